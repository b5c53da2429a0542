"""The text of a document, in sections. For child processes only."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from connectors.decoding import as_text
from connectors.documents import office, tables
from connectors.documents.pages import Page
from connectors.documents.pdf import open_pdf
from connectors.documents.sections import MAX_CHARACTERS, MAX_PAGES, Section, check_readable
from connectors.errors import SaysoError
from connectors.mail.html import html_to_text
from connectors.mail.message import UnreadableMail

_HEADING = re.compile(r"^#{1,6} +(.*)$", re.M)
_CONTROL = re.compile("\x1b\\[[\\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\ufeff\ud800-\udfff]")
_PIPE_TABLE = re.compile(r"^([^|\n]*\|.*\n)[ |:]*-[ |:-]*\n((?:[^|\n]*\|.*\n?)+)", re.M)
_EMPHASIS = re.compile(r"(?<!\w)(\*\*|`)(\S[^\n]{0,300}?)\1(?!\w)")


def read_sections(name: str, data: bytes) -> list[Section]:
    """Paragraphs, and the rows of tables, are separated by an empty line."""
    check_readable(name, len(data))
    sections, length = [], 0
    for section in _sections(name, data) if data else ():
        if (length := length + len(section.text)) > MAX_CHARACTERS:
            raise SaysoError(f"{name} holds more than {MAX_CHARACTERS:,} characters.", "Split it up.")
        if text := _CONTROL.sub("", section.text).strip():
            sections.append(Section(text, " ".join(_CONTROL.sub("", section.heading).split()), section.page))
    return sections


def _sections(name: str, data: bytes) -> Iterator[Section]:
    match PurePath(name).suffix.lower():
        case ".pdf":
            yield from _pdf(name, data)
        case ".docx" | ".odt" | ".ods" | ".xlsx" | ".xlsm":
            yield from office.read(name, data)
        case ".csv" | ".tsv":
            yield Section(tables.as_text(tables.csv_rows(name, _decoded(name, data))))
        case ".html" | ".htm":
            try:
                yield Section(html_to_text(_decoded(name, data)))
            except UnreadableMail:
                raise SaysoError(f"{name} is too large or too deeply nested to read.") from None
        case ".md" | ".markdown":
            yield from _markdown(_decoded(name, data))
        case _:
            yield Section(_decoded(name, data))


def _decoded(name: str, data: bytes) -> str:
    if _is_binary(text := as_text(data)):
        raise SaysoError(f"{name} is not text that Sayso can read.", "Save it again as UTF-8.")
    return "\n".join(text.splitlines())


def _is_binary(text: str) -> bool:
    return len(_CONTROL.findall(start := text[:4000])) > 8 + len(start) // 20


def _markdown(text: str) -> Iterator[Section]:
    def table(found: re.Match[str]) -> str:
        lines = (found[1] + found[2]).splitlines()
        return "\n" + tables.as_text(line.strip().strip("|").split("|") for line in lines) + "\n\n"

    parts = ["", *_HEADING.split(_EMPHASIS.sub(r"\2", text.lstrip("\ufeff")))]
    for heading, body in zip(parts[::2], parts[1::2], strict=True):
        yield Section(_PIPE_TABLE.sub(table, body) if body.strip() else heading, heading.strip("# "))


def _pdf(name: str, data: bytes) -> Iterator[Section]:
    with open_pdf(name, data) as pdf:
        if len(pdf) > MAX_PAGES:
            raise SaysoError(f"{name} has more than {MAX_PAGES} pages.", "Save only the pages that you need.")
        has_text = False
        for number in range(len(pdf)):
            text = _flowing(pdf.words(number))
            has_text |= bool(text.strip())
            yield Section(text, page=number + 1 if len(pdf) > 1 else 0)
        if not has_text:
            raise SaysoError(f"{name} is a scan without text.", "Scan it again with text recognition on.")


def _flowing(page: Page) -> str:
    """In the order of writing, which keeps columns apart."""
    pieces = [word.text for word in page.words[:1]]
    for before, word in zip(page.words, page.words[1:], strict=False):
        step = (word.y1 - before.y1) / max(min(word.y1 - word.y0, before.y1 - before.y0), 1)
        pieces += [" " if abs(step) < 0.5 else "\n" if 0 < step < 1.7 else "\n\n", word.text]
    text = re.sub(r"(?<=[a-zäöüß])-\n(?=[a-zäöüß])", "", "".join(pieces))
    return f"{text}\n\n{' '.join(word.text for word in page.turned)}"
