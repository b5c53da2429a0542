"""The phrase books in resources/phrases: what is said, and recognised, in each language."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

LANGUAGES = ("en", "de", "fr", "nl", "es", "it", "pt")
_REGISTERS = re.compile(r"\{([^{}|]*)\|([^{}|]*)\}")


@cache
def resource(folder: str, name: str) -> dict[str, Any]:
    return tomllib.loads((files("resources") / folder / f"{name}.toml").read_text(encoding="utf-8"))


def phrases_in(language: str) -> dict[str, Any]:
    """English stands in for a language without a book."""
    return resource("phrases", language if language in LANGUAGES else "en")


@cache
def pattern(language: str, name: str, within: str = "{}") -> re.Pattern[str]:
    """One that the book lacks matches nothing."""
    form = phrases_in(language)["patterns"].get(name, "(?!)")
    return re.compile(within.replace("{}", f"(?:{form})"), re.I | re.M)


def in_register(template: str, formal: bool) -> str:
    return _REGISTERS.sub(r"\2" if formal else r"\1", template)


def say(language: str, name: str, formal: bool) -> str:
    return in_register(phrases_in(language)["say"][name], formal)
