"""The publisher's matrices in 8 bits, which a processor multiplies twice as fast as in 16."""

from typing import Any

import torch
from torch import Tensor, nn

_BLOCK = 64
# Hadamard's matrix spreads a few huge activations over their block, so that rounding keeps the small ones.
_SPREAD = torch.ones(1, 1, dtype=torch.bfloat16)
while len(_SPREAD) < _BLOCK:
    _SPREAD = torch.kron(torch.tensor([[1, 1], [1, -1]], dtype=torch.bfloat16), _SPREAD)
_SPREAD /= _BLOCK**0.5


def _spread(rows: Tensor) -> Tensor:
    """Its own inverse."""
    return (rows.reshape(-1, _BLOCK) @ _SPREAD).view(-1, rows.shape[-1])


def _rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Whole numbers, and each row's step. bfloat16 may overshoot by one, hence 126."""
    step = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_min(1e-30) / 126
    return (rows / step).round_().to(torch.int8), step


def _times(rows: Tensor, matrix: Tensor) -> Tensor:
    whole, step = _rounded(rows)
    return torch._int_mm(whole, matrix).to(rows.dtype).mul_(step)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, whole: Tensor, steps: Tensor) -> Tensor:
        context.matrix = whole, steps
        return _times(_spread(x), whole.T).mul_(steps).view(*x.shape[:-1], -1)

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor, None, None]:
        whole, steps = context.matrix
        rows = (slope * steps).reshape(-1, len(steps))
        return _spread(_times(rows, whole)).view(*slope.shape[:-1], -1), None, None


class Frozen(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.out_features, self.in_features = linear.weight.shape
        self._whole, steps = _rounded(_spread(linear.weight.detach()))
        self._steps = steps.flatten()

    def forward(self, x: Tensor) -> Tensor:
        return _Product.apply(x, self._whole, self._steps)


def freeze(model: nn.Module) -> None:
    """The output layer stays as it is: its slopes differ too widely in size to be rounded."""
    for name in [name for name, module in model.named_modules() if isinstance(module, nn.Linear)]:
        if name != "lm_head":
            model.set_submodule(name, Frozen(model.get_submodule(name)))
