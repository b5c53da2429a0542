"""The encoder with what it was taught. Runs in a child process; `Tagger` is the other end."""

from pathlib import Path
from typing import NamedTuple

from connectors.models import bert
from connectors.models.tagging import Page, Tagged, Word

_MOST_TOKENS, _MOST_TOKENS_IN_A_WORD = 510, 24
_UNREAD = -20.0


class Tokens(NamedTuple):
    ids: list[int]
    words: list[int]
    """For each token the place of its word, or -1 for the two that enclose the text."""


def tokens_of(model: bert.Bert, page: Page) -> Tokens:
    ids, words = [], []
    for place, word in enumerate(page.words):
        pieces = model.pieces(word.text)[:_MOST_TOKENS_IN_A_WORD]
        ids += pieces
        words += [place] * len(pieces)
    return Tokens([bert.START, *ids[:_MOST_TOKENS], bert.END], [-1, *words[:_MOST_TOKENS], -1])


def tag(path: Path, taught_path: Path, pages: list[Page]) -> list[Tagged]:
    model, taught = bert.load(path, "sorting model"), bert.load_taught(taught_path)
    return [_tagged(model, taught, page) for page in pages]


def _tagged(model: bert.Bert, taught: bert.Taught, page: Page) -> Tagged:
    """The same sums as `Network.forward` in packaging/training/sorter."""
    import numpy as np  # after `bert`, which limits its threads

    weights, facts, tokens = taught.weights, list(page.facts), tokens_of(model, page)
    marks = np.stack([weights["marks"][list(word.marks)].sum(axis=0) for word in [*page.words, Word("", ())]])
    read = model.read(tokens.ids, taught, marks[tokens.words] + weights["fact_marks"][facts].sum(axis=0))
    scores = read @ weights["head.weight"].T + weights["head.bias"]
    kinds = weights["facts"].shape[1]
    averaged, highest, own = np.split(scores, [kinds, 2 * kinds], axis=1)
    whole = averaged.mean(axis=0) + highest.max(axis=0) + weights["facts"][facts].sum(axis=0)
    # A word has the scores of its first token, or of the next word's if it has none.
    firsts = np.searchsorted(tokens.words[1:-1], range(len(page.words))) + 1
    own[-1] = _UNREAD
    return Tagged(whole.tolist(), own[firsts].tolist())
