"""Words and sentences, as far as comparing two short texts needs them."""

import re
import unicodedata
from functools import cache

from agent.text.phrases import pattern, resource

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_SENTENCE_END = re.compile(r"(?<=[.!?？。؟])\s+")
_ABBREVIATION = re.compile(
    r"(?:\b(?:mrs?|ms|dr|prof|st|\w*nr|e\.g|i\.e|z\. ?b|z|ca|bzw|ggf|in[ck]l|ex[ck]l|zzgl|approx|vs"
    r"|tel|geb|mind|evtl|mio|\w*str|ref|reg)|\d)\.$",
    re.I,
)
LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)])\s+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ied|ies|ed|es|en|ly|s|e|y)$")
GAP = re.compile(r"\[[^\[\]\n]{1,80}\]")
CLAUSE_END = re.compile(r"[,;!?\n]|\.(?!\w)| - | (?:but|aber|so|because|and) ")


def straight(text: str) -> str:
    """Same length, so that positions hold."""
    return text.replace("’", "'").replace("\u00a0", " ").replace("\u202f", " ")


def words(text: str) -> list[str]:
    return _WORD.findall(straight(text).lower())


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


@cache
def _roots() -> dict[str, str]:
    groups = [group.split() for group in resource("phrases", "notes")["same"]]
    return {_trimmed(word): _trimmed(group[0]) for group in groups for word in group}


def _trimmed(word: str) -> str:
    bare = unicodedata.normalize("NFKD", word.partition("'")[0]).encode("ascii", "ignore").decode()
    return re.sub(r"(.)\1$", r"\1", _ENDING.sub("", bare or word))[:6]


def stem(word: str) -> str:
    """Equal for the forms of one word and its close synonyms. Crude, but both sides get the same."""
    trimmed = _trimmed(word.lower())
    return _roots().get(trimmed, trimmed)


def stems(text: str) -> set[str]:
    return {stem(word) for word in words(text)}


def split_by_negation(text: str, language: str) -> tuple[str, str]:
    """What the text affirms, and what follows a "not" within its clause."""
    affirmed, denied = [], []
    for clause in CLAUSE_END.split(straight(text)):
        negation = pattern(language, "negation").search(clause)
        affirmed.append(clause[: negation.start()] if negation else clause)
        denied.append(clause[negation.end() :] if negation else "")
    return "\n".join(affirmed), "\n".join(denied)


def sentences(text: str) -> list[str]:
    """Lines that a mail program wrapped are joined again; short lines and list items stand alone."""
    blocks: list[list[str]] = []
    wrapped = False
    for line in text.splitlines():
        item = LIST_ITEM.match(line)
        content = line[item.end() if item else 0 :].strip()
        if content and blocks and not item and (wrapped or (blocks[-1] and content[0].islower())):
            blocks[-1].append(content)
        else:
            blocks.append([content] if content else [])
        wrapped = len(content) > 55
    found: list[list[str]] = []
    for block in filter(None, blocks):
        runs_on = False
        for piece in _SENTENCE_END.split(" ".join(block)):
            if runs_on or (found and _goes_on(found[-1][-1], piece)):
                found[-1].append(piece)
            else:
                found.append([piece])
            runs_on = _runs_on(piece[-12:])
    return [" ".join(pieces) for pieces in found]


def _goes_on(before: str, piece: str) -> bool:
    """As in "9 a.m. sharp" and "policy no. 4471"."""
    if before.endswith(".m."):
        return piece[0].islower()
    return bool(re.search(r"\w (?:[Nn]o|max|min)\.$", before[-8:]) and re.match(r"\S*\d", piece))


def _runs_on(tail: str) -> bool:
    """After a number, only a German ordinal ("am 3. Mai") does."""
    if tail[-2:-1].isdigit():
        return bool(re.search(r"\b(?:am|den|dem|der|vom|zum|bis|oder) \d\d?\.$", tail))
    return bool(_ABBREVIATION.search(tail))
