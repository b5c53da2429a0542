"""LemmInflect's word tables, searched as they are stored.

The library itself would bring numpy and 65 MB into the tray for good. The tables as bytes take 3 MB.
"""

import gzip
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_VERB_TAGS = ("VBD", "VBN", "VBG", "VBZ")


def lemmas(word: str) -> dict[str, list[str]]:
    """By part of speech: "paid" is {"VERB": ["pay"], ...}."""
    found = {part.upper(): forms.lower().split("/") for part, forms in _rows("lemma", word)}
    return found | _corrections("lemma").get(word, {})


def verb_forms(verb: str) -> dict[str, list[str]]:
    """By Penn tag. The tables leave out a participle that equals the past."""
    found = {"VB": [verb]}
    for part, *forms in _rows("infl", verb):
        if part == "verb":
            found |= {tag: form.split("/") for tag, form in zip(_VERB_TAGS, forms, strict=False) if form}
    found |= _corrections("infl").get(verb, {})
    return {"VBN": found.get("VBD", [])} | found


def _stored(name: str) -> bytes:
    library = find_spec("lemminflect")
    assert library and library.origin
    return (Path(library.origin).parent / "resources" / name).read_bytes()


@cache
def _table(name: str) -> bytes:
    return gzip.decompress(_stored(f"{name}_lu.csv.gz"))


@cache
def _corrections(name: str) -> dict[str, dict[str, list[str]]]:
    found: dict[str, dict[str, list[str]]] = {}
    for line in _stored(f"{name}_overrides.csv").decode().splitlines():
        if line.strip() and not line.startswith("#"):
            word, tag, form = line.strip().split(",")
            found.setdefault(word, {})[tag] = [form]
    return found


def _rows(name: str, word: str) -> Iterator[list[str]]:
    """The lines are sorted by their first field."""
    table, wanted = _table(name), word.encode(errors="replace")

    def word_at(offset: int) -> bytes:
        start = table.rfind(b"\n", 0, offset) + 1
        return table[start : table.index(b",", start)]

    at = bisect_left(range(len(table)), wanted, key=word_at)
    while at < len(table) and word_at(at) == wanted:
        end = table.index(b"\n", at)
        yield table[at:end].decode().split(",")[1:]
        at = end + 1
