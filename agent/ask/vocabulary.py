"""The words of resources/ask, and the ways in which Ask compares words."""

import re
from functools import cache
from typing import Any

from agent.text.phrases import resource


def vocabulary() -> dict[str, Any]:
    return resource("ask", "requests")


def told(name: str, language: str, **values: object) -> str:
    """One of Ask's own sentences, in the language of the request."""
    return str(resource("ask", "answers")[language][name]).format(**values)


@cache
def pattern(name: str) -> re.Pattern[str]:
    return re.compile(vocabulary()[name], re.I | re.S)


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(vocabulary()[name].split())


def means_this(what: str) -> bool:
    return not what or bool(pattern("this").fullmatch(what))


def keys(text: str) -> list[str]:
    """The text's words and numbers, equal for "Jürgen", "Juergen" and "JURGEN"."""
    from anyascii import anyascii

    return [re.sub("(?<=[aou])e", "", word) for word in re.findall("[a-z]+|[0-9]+", anyascii(text).lower())]


def key_words(text: str, *ignored: str) -> list[str]:
    """The words that say which thing is meant. `ignored` names more lists of those that do not."""
    idle = listed("small").union(*map(listed, ignored))
    found = re.findall(r"\w+(?:[-./,]\w+)*", re.sub(r"['’]s\b", "", text))
    return [word for word in found if word.lower() not in idle]


def language_named(text: str) -> str:
    """The code of the language in "the French one" or "auf Englisch". Empty if it names none."""
    beginnings = {code: tuple(names.split()) for code, names in vocabulary()["languages"].items()}
    return next((code for key in keys(text) for code in beginnings if key.startswith(beginnings[code])), "")


def quotation(part: str, words: str) -> str:
    """The part as the person spelt it, or nothing if they did not say it."""
    found = re.search(rf"(?<![\w@.-]){re.escape(part.strip())}(?![\w@]|[.,-]\w)", words, re.I)
    return found[0] if found else ""


def spaced(name: str) -> str:
    """A file's or a tool's name as words."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name)
