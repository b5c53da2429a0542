"""The encoder of connectors/models/bert.py in PyTorch, with the few weights that teaching changes."""

import math
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from agent.sorting.kinds import ASK_KINDS, FIRST_KIND, MAIL_KINDS
from agent.sorting.pages import Mark
from training.frozen import Frozen

# Of twelve. Each further one makes teaching and sorting an eighth slower.
_LAYERS = 8
_RANK, _WIDTH, _HEADS, _FIRST_POSITION = 16, 768, 12, 2
_DENSE = ("attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense",
          "intermediate.dense", "output.dense")  # fmt: skip
_MARK_SCALE = 0.3


class Network(nn.Module):
    """Each dense layer gets a low-rank addition (LoRA). The published weights stay as they are."""

    def __init__(self, encoder: Path) -> None:
        super().__init__()
        self._fixed = {name: one.bfloat16() for name, one in load_file(encoder).items()}
        kinds = len(MAIL_KINDS)
        self.taught = {
            "marks": torch.zeros(len(Mark), _WIDTH),
            "facts": torch.zeros(len(Mark), kinds),
            # For each token: scores to average, scores to take the highest of, and the token's own.
            "head.weight": torch.randn(2 * kinds + FIRST_KIND + len(ASK_KINDS), _WIDTH) * 0.02,
            "head.bias": torch.zeros(2 * kinds + FIRST_KIND + len(ASK_KINDS)),
        }
        self._frozen: dict[str, Frozen] = {}
        for name in (f"encoder.layer.{number}.{part}" for number in range(_LAYERS) for part in _DENSE):
            rows, columns = self._fixed[f"{name}.weight"].shape
            published = nn.Linear(columns, rows, device="meta")
            published.weight = nn.Parameter(self._fixed[f"{name}.weight"])
            self._frozen[name] = Frozen(published)
            self.taught[f"{name}.down"] = torch.randn(_RANK, columns) / math.sqrt(columns)
            self.taught[f"{name}.up"] = torch.zeros(rows, _RANK)
        for one in self.taught.values():
            one.requires_grad_()

    def forward(self, ids: Tensor, marks: Tensor, facts: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """Scores for each mail and for each token. `present` is false where a text was padded."""
        x = (
            self._fixed["embeddings.word_embeddings.weight"][ids].float()
            + self._fixed["embeddings.position_embeddings.weight"][_FIRST_POSITION:][: ids.shape[1]]
            + self._fixed["embeddings.token_type_embeddings.weight"][0]
        )
        x = self._normalised("embeddings", x.bfloat16())
        x = x + ((marks + _MARK_SCALE * facts[:, None]) @ self.taught["marks"]).bfloat16()
        padding = torch.where(present, 0, -1e4).bfloat16()[:, None, None]
        for layer in (f"encoder.layer.{number}" for number in range(_LAYERS)):
            q, k, v = (
                self._dense(f"{layer}.{part}", x).unflatten(2, (_HEADS, -1)).transpose(1, 2)
                for part in _DENSE[:3]
            )
            # Written out, since PyTorch's fused attention is far slower to train on a processor.
            heard = ((q * q.shape[-1] ** -0.5) @ k.mT + padding).softmax(-1) @ v
            x = x + self._dense(f"{layer}.attention.output.dense", heard.transpose(1, 2).flatten(2))
            x = self._normalised(f"{layer}.attention.output", x)
            wide = functional.gelu(self._dense(f"{layer}.intermediate.dense", x))
            x = self._normalised(f"{layer}.output", x + self._dense(f"{layer}.output.dense", wide))
        x = functional.dropout(x.float(), 0.1, self.training)
        scores = functional.linear(x, self.taught["head.weight"], self.taught["head.bias"])
        kinds, there = len(MAIL_KINDS), present[..., None]
        mean = (scores[..., :kinds] * there).sum(1) / there.sum(1)
        highest = scores[..., kinds : 2 * kinds].masked_fill(~there, -1e4).amax(1)
        return mean + highest + facts @ self.taught["facts"], scores[..., 2 * kinds :]

    def save(self, path: Path, made_from: str) -> None:
        tensors = {name: one.detach().half() for name, one in self.taught.items()}
        tensors["fact_marks"] = tensors["marks"] * _MARK_SCALE
        save_file(tensors, path, metadata={"layers": str(_LAYERS), "made_from": made_from})

    def _dense(self, name: str, x: Tensor) -> Tensor:
        down, up = self.taught[f"{name}.down"].bfloat16(), self.taught[f"{name}.up"].bfloat16()
        y: Tensor = self._frozen[name](x)
        return y + functional.linear(functional.linear(x, down), up, self._fixed[f"{name}.bias"])

    def _normalised(self, name: str, x: Tensor) -> Tensor:
        weight, bias = self._fixed[f"{name}.LayerNorm.weight"], self._fixed[f"{name}.LayerNorm.bias"]
        return functional.layer_norm(x, (_WIDTH,), weight, bias, 1e-12)
