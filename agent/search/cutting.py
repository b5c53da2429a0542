"""Cuts text into passages that the embedding model can read whole, with one sentence or row a line."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from agent.store.passage import Piece
from agent.text.dates import names_of
from agent.text.words import sentences
from connectors.documents.sections import Section

_LONGEST = 340
_KEPT_TOGETHER = "\0"


def pieces(sections: Iterable[Section], about: str, within: str = "") -> list[Piece]:
    """`about` says what the whole is about. `within` names an attachment."""
    found = []
    for section in sections:
        heading = section.heading[:80]
        place = ", ".join(filter(None, [within, f"page {section.page}" if section.page else ""]))
        context = ". ".join(filter(None, [about, heading]))
        found += [Piece(place, context, text) for text in _passages(section.text)]
    return found


def about_file(path: PurePath) -> str:
    """Its name and the folders that it is in, as words."""
    words = " ".join([*path.parent.parts[-2:], path.stem, path.suffix])
    return " ".join(re.sub(r"[_.]|(?<=[a-z]{2})(?=[A-Z])", " ", words).split())


def _passages(text: str) -> Iterator[str]:
    lines: list[str] = []
    for paragraph in re.split(r"\n\s*\n", text):
        new = _lines(paragraph)
        # A paragraph that would fit into a passage of its own is not torn apart.
        if _length(lines) > _LONGEST / 3 and _length(lines) + _length(new) > _LONGEST:
            yield "\n".join(lines)
            lines = []
        for line in new:
            if lines and _length(lines) + len(line) > _LONGEST:
                yield "\n".join(lines)
                lines = []
            lines.append(line)
    if lines:
        yield "\n".join(lines)


def _length(lines: list[str]) -> int:
    return sum(map(len, lines))


def _lines(paragraph: str) -> list[str]:
    """The day in "3. Mai" is neither a sentence's end nor a list's number, and "- 5" may be a minus."""
    months = "|".join(names_of("months", "de"))
    glued = re.sub(rf"(?i)(\b\d\d?\.)\s+(?=(?:{months})\b)", rf"\1{_KEPT_TOGETHER}", paragraph)
    glued = re.sub(r"(?m)^( *(?:\d\d?[.)]|-(?= +\d))) +", rf"\1{_KEPT_TOGETHER}", glued)
    whole = (" ".join(one.replace(_KEPT_TOGETHER, " ").split()) for one in sentences(glued))
    return [
        line
        for one in whole
        for line in ([one] if len(one) <= _LONGEST else textwrap.wrap(one, _LONGEST, break_on_hyphens=False))
    ]
