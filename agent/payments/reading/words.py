"""The word lists in resources/bills, all languages at once: bills often mix them."""

import re
import unicodedata
from functools import cache

from agent.text.phrases import resource

_LISTS = ("amounts", "details", "documents", "parties")
_PLAIN = {"’": "'", "‘": "'", "´": "'", "ʼ": "'", "–": "-", "—": "-", "−": "-", "‑": "-", "‐": "-", "º": "°"}


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        self[code] = _PLAIN.get(character) or unicodedata.normalize("NFD", character.lower())[0]
        return self[code]


_FOLDING = _Folding()


def fold(text: str) -> str:
    """Lower case without accents, letter for letter, so that positions stay the same."""
    return text.translate(_FOLDING)


@cache
def words(name: str, within: str = "{}") -> re.Pattern[str]:
    """Matches whole words in folded text. `within` is a pattern around them, with {} in their place."""
    entry = next(lists[name] for file in _LISTS if name in (lists := resource("bills", file)))
    alternatives = "|".join(re.sub(r"\n\s*", "", pattern) for pattern in entry.values())
    return re.compile(within.replace("{}", f"(?<![a-zß])(?:{alternatives})(?![a-zß])"))


def says(name: str, folded: str) -> bool:
    return words(name).search(folded) is not None
