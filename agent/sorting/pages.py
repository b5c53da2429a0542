"""A mail as the sorting model reads it, seen from the person's side. Teaching prepares it the same way."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple

from anyascii import anyascii

from connectors.mail.message import Address, Mail
from connectors.mail.quotes import new_text
from connectors.models.tagging import Page, Word

# In characters. A page is some 200 tokens.
_PAGE, _SUBJECT, _QUOTED, _FORWARDED = 800, 90, 130, 550
_MOST_PAGES = 8
_BARE_NOTE = 120
_GREETING = 30
_WRAPPED_LINE = 55
_WORD = re.compile(r"(?P<link><?(?:https?://|www\.)\S+)|[^\s。？！，]{1,30}[。？！，]?")
_LETTERS = re.compile(r"[^\W\d_]{2,}")
_RULE = re.compile(r"(\W|_)\1{2,}")
_FORWARD = re.compile(r"\s*(?:fwd?|wg|tr|rv|enc|i|doorst|转发)\s?[:：]", re.I)
_REPLY = re.compile(r"\s*(?:re|aw|r|res|sv|antw)\s?[:：]", re.I)
_QUOTE_MARKS = re.compile(r"^[> \t]+", re.M)
_QUOTE_HEADER = re.compile(r"^(?:\*?[\w -]{1,12}:\*?\s.*|[-_]{2}.*|.*\d:\d\d.*|.*@.*)$", re.M)
_SENTENCE_END = re.compile(r"[.!?…。？！؟][\"'”»)]*$")
_ABBREVIATION = re.compile(
    r"\(?(?:\w\.)+|(?i:mrs?|ms|dr|prof|st|nr|ca|bzw|ggf|inkl|incl|approx|vs|sra?)\.|\d\d\."
)
_QUESTION_END = re.compile(r"[?？؟][!\"'”»)]*$")
_NO_NAMES = frozenset(["mr", "mrs", "ms", "dr", "the", "and", "team", "info", "hello", "hi", "mail", "all"])
_STAND_IN = "Alex"


class Mark(IntEnum):
    """The trained file has a row for each, so a change here needs new teaching."""

    SUBJECT = 0
    TEXT = auto()
    QUOTED = auto()
    FORWARDED = auto()
    STARTS_LINE = auto()
    OWN_NAME = auto()
    OTHER_RECIPIENT = auto()
    SENDER_NAME = auto()
    IN_TO = auto()
    IN_CC = auto()
    NOT_LISTED = auto()
    FIRST_IN_TO = auto()
    ONE_IN_TO = auto()
    FEW_IN_TO = auto()
    SEVERAL_IN_TO = auto()
    CROWD_IN_TO = auto()
    HAS_COPIES = auto()
    SAME_DOMAIN = auto()
    IS_REPLY = auto()
    IS_FORWARD = auto()
    FOLLOWS_OWN_MAIL = auto()
    FOLLOWS_OWN_QUESTION = auto()
    GREETS_OWNER = auto()
    GREETS_OTHER = auto()
    GOES_ON = auto()
    OPENS_SENTENCE = auto()
    IN_QUESTION = auto()


@dataclass(frozen=True)
class Owner:
    addresses: frozenset[str]
    names: frozenset[str]

    @classmethod
    def of(cls, people: Iterable[Address]) -> "Owner":
        people = list(people)
        return cls(frozenset(one.address.lower() for one in people), _names(people))


class Sheet(NamedTuple):
    page: Page
    first: int
    """The place among the page's words where those of `mail.new_text` begin."""
    spans: list[tuple[int, int]]
    """Where each of those stands in `mail.new_text`."""


def sheets(mail: Mail, owner: Owner, own_before: str | None = None) -> list[Sheet]:
    """At least one. `own_before` is the person's mail that this one answers; otherwise its quote is used."""
    if not owner.addresses or mail.sender.address.lower() in owner.addresses:
        owner = Owner.of(mail.to[:1])  # a sent mail is read as its recipient would read it
    recipients = [*mail.to, *mail.cc][:200]
    own = owner.names | _names(one for one in recipients if one.address.lower() in owner.addresses)
    names = (
        dict.fromkeys(_names(recipients[:12]), Mark.OTHER_RECIPIENT)
        | dict.fromkeys(_names([mail.sender]), Mark.SENDER_NAME)
        | dict.fromkeys(own, Mark.OWN_NAME)
    )
    text = mail.new_text[: _PAGE * _MOST_PAGES]
    written = list(_words(text, Mark.TEXT, names))
    quoted, quotes_owner = _quoted(mail, own)
    if own_before is None and quotes_owner:
        own_before = quoted
    is_forward = bool(_FORWARD.match(mail.subject)) or (not text and bool(quoted))
    if is_forward and len(text) < _BARE_NOTE:
        earlier = _words(quoted[:_FORWARDED], Mark.FORWARDED, names)
    else:
        earlier = _words((own_before or quoted)[:_QUOTED], Mark.QUOTED, names)
    greeted = {mark for word, (start, _) in written if start < _GREETING for mark in word.marks}
    facts = _facts(mail, owner) | {
        Mark.IS_FORWARD: is_forward,
        Mark.FOLLOWS_OWN_MAIL: own_before is not None,
        Mark.FOLLOWS_OWN_QUESTION: "?" in (own_before or ""),
        Mark.GREETS_OWNER: Mark.OWN_NAME in greeted,
        Mark.GREETS_OTHER: Mark.OTHER_RECIPIENT in greeted,
        Mark.GOES_ON: len(text) > _PAGE,
    }
    holding = tuple(int(mark) for mark, holds in facts.items() if holds)
    before = [word for word, _ in _words(mail.subject[:_SUBJECT], Mark.SUBJECT, names)]
    after = [word for word, _ in earlier]
    return [
        Sheet(
            Page([*before, *(word for word, _ in part), *after], holding),
            len(before),
            [span for _, span in part],
        )
        for part in _parts(written)
    ]


_Placed = tuple[Word, tuple[int, int]]


def _parts(words: list[_Placed]) -> list[list[_Placed]]:
    """A page that is nearly full ends with its sentence, so that no ask is cut in two."""
    parts: list[list[_Placed]] = [[]]
    for placed in words:
        if part := parts[-1]:
            length = placed[1][0] - part[0][1][0]
            if length > _PAGE * (0.85 if Mark.OPENS_SENTENCE in placed[0].marks else 1.1):
                parts.append([])
        parts[-1].append(placed)
    return parts


def _facts(mail: Mail, owner: Owner) -> dict[Mark, bool]:
    to = [one.address.lower() in owner.addresses for one in mail.to]
    copied = any(one.address.lower() in owner.addresses for one in mail.cc)
    domain = "@" + mail.sender.address.lower().rpartition("@")[2]
    return {
        Mark.IN_TO: any(to),
        Mark.IN_CC: copied and not any(to),
        Mark.NOT_LISTED: not copied and not any(to),
        Mark.FIRST_IN_TO: any(to[:1]),
        Mark.ONE_IN_TO: len(to) == 1,
        Mark.FEW_IN_TO: 2 <= len(to) <= 3,
        Mark.SEVERAL_IN_TO: 4 <= len(to) <= 9,
        Mark.CROWD_IN_TO: len(to) >= 10,
        Mark.HAS_COPIES: bool(mail.cc),
        Mark.SAME_DOMAIN: any(address.endswith(domain) for address in owner.addresses),
        Mark.IS_REPLY: bool(mail.in_reply_to or _REPLY.match(mail.subject)),
    }


def _names(people: Iterable[Address]) -> frozenset[str]:
    told = " ".join((one.name or one.address.partition("@")[0])[:80] for one in people)
    return frozenset(_plain(name) for name in _LETTERS.findall(told)) - _NO_NAMES


def _plain(name: str) -> str:
    return anyascii(name).lower()


def _words(text: str, part: Mark, names: dict[str, Mark]) -> Iterator[_Placed]:
    sentences: list[list[_Placed]] = []
    last = "."
    for word, span in _single_words(text, part, names):
        if Mark.STARTS_LINE in word.marks or (
            _SENTENCE_END.search(last) and not _ABBREVIATION.fullmatch(last)
        ):
            sentences.append([])
            word = Word(word.text, (*word.marks, int(Mark.OPENS_SENTENCE)))
        sentences[-1].append((word, span))
        last = word.text
    for sentence in sentences:
        more = (int(Mark.IN_QUESTION),) if _QUESTION_END.search(sentence[-1][0].text) else ()
        yield from ((Word(word.text, word.marks + more), span) for word, span in sentence)


def _single_words(text: str, part: Mark, names: dict[str, Mark]) -> Iterator[_Placed]:
    end = line_start = 0
    for found in _WORD.finditer(text):
        marks, gap = [part], text[end : found.start()]
        word = "www" if found["link"] else _RULE.sub(r"\1\1", found[0])
        if "\n" in gap:
            if gap.count("\n") > 1 or end - line_start < _WRAPPED_LINE or not word[0].isalpha():
                marks.append(Mark.STARTS_LINE)
            line_start = found.start()
        end = found.end()
        if (name := _LETTERS.search(word)) and (mark := _whose(name[0], word, found.start(), names)):
            marks.append(mark)
            word = word.replace(name[0], _STAND_IN, 1) if mark == Mark.OWN_NAME else word
        yield Word(word, tuple(map(int, marks))), found.span()


def _whose(name: str, word: str, start: int, names: dict[str, Mark]) -> Mark | None:
    """A greeting may be in lower case, or shorten the name. Elsewhere "bill" is no name."""
    plain, greets = _plain(name), start < _GREETING
    if plain in names and (name[0].isupper() or start < _GREETING / 3):
        return names[plain]
    if greets and len(plain) > 2 and name[0].isupper() and word[-1] in ",:-":
        fitting = {mark for known, mark in names.items() if known.startswith(plain)}
        return min(fitting, default=None)
    return None


def _quoted(mail: Mail, own_names: frozenset[str]) -> tuple[str, bool]:
    """The mail that is quoted or forwarded below, and whether its header names the person as its writer."""
    tail = mail.new_text[-40:].rpartition("\n")[2]
    start = mail.text.find(tail, max(0, len(mail.new_text) - 60))
    rest = _QUOTE_MARKS.sub("", mail.text[start + len(tail) :][:4000]) if start >= 0 else ""
    lines = rest.split("\n")
    header = next((n for n, line in enumerate(lines) if _names_a_writer(line)), None)
    if header is None:
        return "", False
    body = next((n for n in range(header + 1, len(lines)) if _is_prose(lines[n])), len(lines))
    writer = {_plain(name) for name in _LETTERS.findall(lines[header])}
    is_own = bool(own_names) and len(writer & own_names) >= min(2, len(own_names))
    return new_text("\n".join(lines[body:])), is_own


def _names_a_writer(line: str) -> bool:
    return bool(re.match(r"\*?(?:From|Von|De|Da|Van) ?:|.*\d:\d\d.*:\s*$|.*@.*:\s*$", line[:300]))


def _is_prose(line: str) -> bool:
    return bool(line.strip()) and not _QUOTE_HEADER.match(line[:300]) and line.count(";") < 2
