"""A second opinion on a mail from its words alone. It errs on other mails than the encoder does."""

import math
import re
from array import array
from functools import cache
from importlib.resources import files
from itertools import pairwise
from zlib import crc32

from agent.sorting.kinds import MAIL_KINDS
from agent.sorting.pages import Mark
from connectors.models.tagging import Page

ROWS = 2**16
STEP = 0.04
"""terms.bin has a row for each fact and each digest of a term: a byte for each kind, in such steps."""
_TOKEN = re.compile(r"([^\W\d_]{1,6})[^\W\d_]*|([?!€$£%])|\d+")
_ALL_TERMS = 3.0


def weighed_rows(page: Page) -> dict[int, float]:
    """Beginnings of words, alone and in pairs. All together weigh the same, however long the mail."""
    text = " ".join(word.text for word in page.words if Mark.QUOTED not in word.marks).lower()
    tokens = [word or sign or "0" for word, sign in _TOKEN.findall(text)]
    terms = {*tokens, *map(" ".join, pairwise(["^", *tokens]))}
    rows = [len(Mark) + crc32(term.encode(errors="replace")) % (ROWS - len(Mark)) for term in terms]
    return dict.fromkeys(page.facts, 0.3) | dict.fromkeys(rows, _ALL_TERMS / math.sqrt(len(rows) or 1))


def scores(page: Page) -> list[float]:
    """Log-odds for each kind of mail."""
    table, kinds, rows = _table(), len(MAIL_KINDS), weighed_rows(page)
    return [STEP * sum(table[row * kinds + n] * weight for row, weight in rows.items()) for n in range(kinds)]


@cache
def _table() -> "array[int]":
    return array("b", (files("resources") / "triage" / "terms.bin").read_bytes())
