"""A small BERT in numpy, which both the embedder and the reranker are. Runs in their child processes."""

import functools
import json
import os
from pathlib import Path
from typing import NamedTuple

# Read when numpy loads. With matrices this small, more threads only take cores from the person.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from tokenizers import Tokenizer

from connectors import child
from connectors.errors import Cancelled, SaysoError, Unavailable

Matrix = NDArray[np.float32]
_WORDS = "embeddings.word_embeddings.weight"


class Taught(NamedTuple):
    """Weights that teaching has added to the first `layers`: a low-rank pair (LoRA) for each dense layer."""

    layers: int
    weights: dict[str, Matrix]


UNTAUGHT = Taught(0, {})


def convert(source: Path, target: Path) -> None:
    """Packs the published files into one, at half the size."""
    with safe_open(source / "model.safetensors", framework="numpy") as weights:
        names = weights.keys()
        tensors = {n.removeprefix("roberta."): weights.get_tensor(n).astype(np.float16) for n in names}
    texts = {name: (source / f"{name}.json").read_text("utf-8") for name in ("config", "tokenizer")}
    try:
        save_file(tensors, target, metadata=texts)
    except SafetensorError:
        raise SaysoError(
            "The model could not be saved.", "Check that the disk has room, then try again."
        ) from None


@functools.cache
def load(path: Path, name: str) -> "Bert":
    try:
        return Bert(path)
    except SafetensorError:
        path.unlink()
        raise Unavailable(f"The {name}'s file was damaged.", "Sayso will download it again.") from None


@functools.cache
def load_taught(path: Path) -> Taught:
    with safe_open(path, framework="numpy") as file:
        names = file.keys()
        weights = {name: file.get_tensor(name).astype(np.float32) for name in names}
        return Taught(int(file.metadata()["layers"]), weights)


class Bert:
    def __init__(self, path: Path) -> None:
        file = safe_open(path, framework="numpy")
        texts, names = file.metadata(), file.keys()
        self._config = json.loads(texts["config"])
        tokenizer = Tokenizer.from_str(texts["tokenizer"])
        tokenizer.padding = None
        self.tokenizer = tokenizer.compile()
        is_roberta = self._config["model_type"] == "xlm-roberta"
        self._first_position = self._config["pad_token_id"] + 1 if is_roberta else 0
        # Four fifths of the file. Only the rows of the words at hand are read.
        self._words = file.get_slice(_WORDS)
        self._weights = {name: file.get_tensor(name).astype(np.float32) for name in names if name != _WORDS}

    def pieces(self, text: str) -> list[int]:
        """The text's tokens. What looks like a special token is taken as plain text."""
        text = text.encode(errors="replace").decode()
        return list(self.tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids)

    def read(
        self, texts: list[list[int]], taught: Taught = UNTAUGHT, marks: Matrix | None = None
    ) -> list[Matrix]:
        """A row for each token. All texts form one matrix, unpadded: only attention takes them apart.

        `marks` has a row for each token, which is added to it before the first layer.
        """
        rows = [self._tokens(ids) for ids in texts]
        cuts = np.cumsum([len(one) for one in rows])[:-1]
        x = self._normalised("embeddings", np.concatenate(rows))
        if marks is not None:
            x += marks
        dense = functools.partial(self.dense, taught=taught)
        for number in range(taught.layers or self._config["num_hidden_layers"]):
            if child.stop_requested.is_set():
                raise Cancelled()
            layer = f"encoder.layer.{number}"
            parts = [dense(f"{layer}.attention.self.{part}", x) for part in ("query", "key", "value")]
            each_text = zip(*(np.split(part, cuts) for part in parts), strict=True)
            heard = np.concatenate([self._attend(*one) for one in each_text])
            x += dense(f"{layer}.attention.output.dense", heard)
            x = self._normalised(f"{layer}.attention.output", x)
            x += dense(f"{layer}.output.dense", _gelu(dense(f"{layer}.intermediate.dense", x)))
            x = self._normalised(f"{layer}.output", x)
        return np.split(x, cuts)

    def _tokens(self, ids: list[int]) -> Matrix:
        x: Matrix = np.concatenate([self._words[one : one + 1] for one in ids], dtype=np.float32)
        x += self._weights["embeddings.position_embeddings.weight"][self._first_position :][: len(ids)]
        x += self._weights["embeddings.token_type_embeddings.weight"][0]
        return x

    def _attend(self, query: Matrix, key: Matrix, value: Matrix) -> Matrix:
        heads = self._config["num_attention_heads"]
        q, k, v = (part.reshape(len(part), heads, -1).swapaxes(0, 1) for part in (query, key, value))
        scores = q @ k.swapaxes(1, 2) * q.shape[2] ** -0.5
        shares = np.exp(scores - scores.max(axis=2, keepdims=True))
        heard: Matrix = shares @ v / shares.sum(axis=2, keepdims=True)
        return heard.swapaxes(0, 1).reshape(query.shape)

    def dense(self, name: str, x: Matrix, taught: Taught = UNTAUGHT) -> Matrix:
        y: Matrix = x @ self._weights[f"{name}.weight"].T
        if taught.weights:
            y += x @ taught.weights[f"{name}.down"].T @ taught.weights[f"{name}.up"].T
        y += self._weights[f"{name}.bias"]
        return y

    def _normalised(self, name: str, x: Matrix) -> Matrix:
        x -= x.mean(axis=1, keepdims=True)
        x /= np.sqrt((x * x).mean(axis=1, keepdims=True) + self._config["layer_norm_eps"])
        x *= self._weights[f"{name}.LayerNorm.weight"]
        x += self._weights[f"{name}.LayerNorm.bias"]
        return x


def _gelu(x: Matrix) -> Matrix:
    """In its usual approximation, since numpy has no error function."""
    x *= 0.5 + 0.5 * np.tanh(x * (0.79788456 + 0.03567741 * x * x))
    return x
