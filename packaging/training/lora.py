"""A low-rank adapter on the publisher's weights, and its GGUF file."""

from pathlib import Path
from typing import Any

import gguf
import numpy as np
import torch
from torch import Tensor, nn

from training.lesson import Lesson
from training.packing import Pack

_SCALE = 2.0
_MISTAKE_WEIGHT = 3.0


class _LowRank(nn.Module):
    def __init__(self, frozen: nn.Linear, rank: int, rows: Tensor) -> None:
        super().__init__()
        self.frozen = frozen
        self.rows = rows  # the order in which GGUF keeps the rows of `b`
        bound = frozen.in_features**-0.5
        self.a = nn.Parameter(torch.empty(rank, frozen.in_features).uniform_(-bound, bound))
        self.b = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, x: Tensor) -> Tensor:
        return self.frozen(x) + (x @ self.a.T.to(x.dtype)) @ (_SCALE * self.b.T).to(x.dtype)


class Adapter:
    def __init__(self, model: Any, lesson: Lesson) -> None:
        self._model = model.requires_grad_(False)
        self._rank = lesson.rank
        self._parts: dict[str, _LowRank] = {}
        config = model.config
        names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config.num_hidden_layers)
        rotary_heads = {"q_proj": config.num_attention_heads, "k_proj": config.num_key_value_heads}
        for name, module in list(model.model.layers[-lesson.layers :].named_modules()):
            if (projection := name.rpartition(".")[2]) in lesson.projections:
                full_name = next(known for known, other in model.named_modules() if other is module)
                rows = torch.arange(module.out_features)
                if heads := rotary_heads.get(projection):  # as in connectors.models.convert
                    rows = rows.reshape(heads, 2, -1).swapaxes(1, 2).flatten()
                part = self._parts[f"{names.get_name(full_name)}.weight"] = _LowRank(module, self._rank, rows)
                model.set_submodule(full_name, part)
        self.weights = nn.ParameterList(w for part in self._parts.values() for w in (part.a, part.b))

    def loss(self, pack: Pack) -> Tensor:
        unseen = torch.full((len(pack.tokens), len(pack.tokens)), -torch.inf, dtype=torch.bfloat16)
        for place, path in enumerate(pack.paths):
            unseen[place, path] = 0
        states = self._model.model(
            input_ids=torch.tensor([pack.tokens]),
            position_ids=torch.tensor([[len(path) - 1 for path in pack.paths]]),
            attention_mask={"full_attention": unseen[None, None]},
            use_cache=False,
        ).last_hidden_state[0]
        places, tokens, wanted = map(torch.tensor, zip(*pack.targets, strict=True))
        surprise = nn.functional.cross_entropy(
            self._model.lm_head(states[places]).float(), tokens, reduction="none"
        )
        regret = -torch.log1p(-0.99 * torch.exp(-surprise))
        return torch.where(wanted, surprise, _MISTAKE_WEIGHT * regret).mean()

    @torch.no_grad()
    def start_from(self, path: Path) -> None:
        """The earlier adapter may have a lower rank, and fewer layers or projections."""
        for tensor in gguf.GGUFReader(path).tensors:
            name, _, half = tensor.name.rpartition(".")
            part, values = self._parts[name], torch.from_numpy(tensor.data.astype(np.float32))
            if half == "lora_a":
                part.a[: len(values)] = values
            else:
                part.b[part.rows, : values.shape[1]] = values

    def save(self, path: Path) -> None:
        writer = gguf.GGUFWriter(path, self._model.config.model_type)
        writer.add_type(gguf.GGUFType.ADAPTER)
        writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
        writer.add_float32(gguf.Keys.Adapter.LORA_ALPHA, _SCALE * self._rank)
        for name, part in self._parts.items():
            writer.add_tensor(f"{name}.lora_a", part.a.detach().half().numpy())
            writer.add_tensor(f"{name}.lora_b", part.b.detach()[part.rows].half().numpy())
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
