"""The word lists in resources/bills, all languages at once: bills often mix them."""

import re
from functools import cache

from agent.text.phrases import resource

_LISTS = ("amounts", "details", "documents", "parties")


@cache
def words(name: str, within: str = "{}") -> re.Pattern[str]:
    """Matches whole words in folded text. `within` is a pattern around them, with {} in their place."""
    entry = next(lists[name] for file in _LISTS if name in (lists := resource("bills", file)))
    alternatives = "|".join(re.sub(r"\n\s*", "", pattern) for pattern in entry.values())
    return re.compile(within.replace("{}", f"(?<![a-zß])(?:{alternatives})(?![a-zß])"))


def says(name: str, folded: str) -> bool:
    return words(name).search(folded) is not None
