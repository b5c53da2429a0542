"""Makes resources/triage/weights.json from the examples beside it: `python -m agent.sorting.train`."""

import hashlib
import json
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import resources
from agent.sorting.features import LAYERS, SCALES, mail_features, read
from agent.sorting.regression import Features, Weights
from connectors.mail.message import Address, Mail
from connectors.mail.quotes import new_text
from connectors.models.embedding import Embedder, numbers
from connectors.progress import Progress

FOLDER = Path(resources.__file__).with_name("triage")
_PENALTY = 0.2
_STEPS = 500
_NEGLIGIBLE = 0.05
Matrix = NDArray[np.float64]


def examples() -> list[tuple[str, str]]:
    """Each mail, with the kind that it stands under."""
    found, heading = [], ""
    for line in (FOLDER / "mails.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            heading = line.strip("[]")
        elif line and not line.startswith("#"):
            found.append((line, heading))
    return found


def as_mail(line: str) -> Mail:
    subject, _, text = line.replace(" / ", "\n\n").partition(" | ")
    nobody = Address("", "")
    return Mail(None, subject, nobody, [], [], [], None, None, [], text, new_text(text), [], "personal", {})


def fit(rows: list[Features], classes: list[str], width: int) -> Weights:
    """Each row's numbers begin with one vector of that width for each of `SCALES`."""
    names = list(dict.fromkeys(classes))
    counts = Counter(term for row in rows for term in row.terms)
    terms = sorted(term for term, count in counts.items() if count > 1)
    given = np.array([row.numbers for row in rows])
    middle = given.mean(axis=0)
    stretch = np.eye(len(middle))
    for index, scale in enumerate(SCALES):
        part = slice(index * width, (index + 1) * width)
        stretch[part, part] = scale * _whitening(given[:, part] - middle[part])
    present = [[row.terms.get(term, 0.0) for term in terms] for row in rows]
    x = np.hstack([(given - middle) @ stretch, np.ones((len(rows), 1)), present])
    weights = _descend(x, np.eye(len(names))[[names.index(one) for one in classes]])
    for_stretched, constant, for_terms = np.split(weights, [len(middle), len(middle) + 1])
    # Folded into the weights, centring and whitening cost nothing when a mail is sorted.
    for_numbers = (stretch @ for_stretched).round(2)
    by_class = np.vstack([for_numbers, constant - middle @ for_numbers]).round(2).T
    telling = {
        term: row.tolist()
        for term, row in zip(terms, for_terms.round(2), strict=True)
        if abs(row).max() > _NEGLIGIBLE
    }
    return {"numbers": dict(zip(names, by_class.tolist(), strict=True)), "terms": telling}


def _whitening(vectors: Matrix) -> Matrix:
    """Damps the directions in which the vectors differ most. Those tell the topic, not what is wanted."""
    spreads, directions = np.linalg.eigh(vectors.T @ vectors / len(vectors))
    damped = spreads + spreads.mean()
    whitening: Matrix = directions / np.sqrt(damped * (spreads / damped).sum())
    return whitening


def _descend(x: Matrix, wanted: Matrix) -> Matrix:
    """Gradient descent with momentum. The weights are kept as a mix of the rows, which are fewer."""
    likeness = x @ x.T
    mix = velocity = np.zeros_like(wanted)
    step = 2 / np.linalg.eigvalsh(likeness)[-1]
    for _ in range(_STEPS):
        odds = np.exp(likeness @ mix)
        velocity = 0.96 * velocity - step * (odds / odds.sum(axis=1, keepdims=True) - wanted + _PENALTY * mix)
        mix = mix + velocity
    return x.T @ mix


def fingerprint() -> str:
    """Of all that the weights are made from, so that a test notices stale ones."""
    texts = [(FOLDER / name).read_text("utf-8") for name in ("cues.toml", "mails.txt")]
    return hashlib.sha256("".join(texts).encode()).hexdigest()


def train(embedder: Embedder) -> dict[str, object]:
    lines, kinds = zip(*examples(), strict=True)
    readings = [read(as_mail(line)) for line in lines]
    vectors = [embedder.embed(reading.passages, layers=LAYERS) for reading in readings]
    rows = list(map(mail_features, readings, vectors))
    return {"made_from": fingerprint(), **fit(rows, list(kinds), len(numbers(vectors[0][0])))}


if __name__ == "__main__":
    model = Embedder()
    model.ensure(Progress())
    (FOLDER / "weights.json").write_text(json.dumps(train(model), separators=(",", ":")) + "\n")
    model.close()
