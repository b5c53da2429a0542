"""What code says and looks for in a reply, from resources/phrases/replies.toml."""

import re
from functools import cache

from agent.text.phrases import in_register, resource


@cache
def cue(name: str, within: str = r"(?<![^\W_]){}(?![^\W_])") -> re.Pattern[str]:
    form = resource("phrases", "replies")["words"][name].replace("\n", "")
    return re.compile(within.replace("{}", f"(?:{form})"), re.I)


def phrase(name: str, language: str, formal: bool, filled_with: str = "") -> str:
    """English stands in for a language that has none."""
    books = resource("phrases", "replies")["say"]
    return in_register(books.get(language, books["en"])[name], formal).replace("NAME", filled_with)
