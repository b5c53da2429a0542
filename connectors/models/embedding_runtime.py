"""The embedding model itself. Runs in a child process; `Embedder` is the other end."""

from pathlib import Path

from connectors.models import bert


def embed(path: Path, texts: list[str]) -> list[bytes]:
    import numpy as np  # after `bert`, which limits its threads

    model = bert.load(path, "sorting model")
    tokens = [model.tokenizer.encode(text.encode(errors="replace").decode()).ids for text in texts]
    means = np.stack([one.mean(axis=0) for one in model.read(tokens)])
    means /= np.linalg.norm(means, axis=1, keepdims=True)
    return [row.tobytes() for row in means]
