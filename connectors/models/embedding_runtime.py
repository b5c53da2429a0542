"""The embedding model itself. Runs in a child process; `Embedder` is the other end."""

from pathlib import Path

from connectors.models import bert

_MOST_TOKENS = 126


def embed(path: Path, texts: list[str]) -> list[bytes]:
    import numpy as np  # after `bert`, which limits its threads

    model = bert.load(path, "search model")
    tokens = ([bert.START, *model.pieces(text)[:_MOST_TOKENS], bert.END] for text in texts)
    means = np.stack([rows.mean(axis=0) for rows in model.read_each(tokens)])
    means /= np.linalg.norm(means, axis=1, keepdims=True)
    return [row.tobytes() for row in means]
