"""The labelled mails: real office mail from a corpus, and invented private and freelance mail."""

import hashlib
import json
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from agent.sorting.kinds import ASK_KINDS, AskKind
from agent.sorting.pages import Owner
from connectors.errors import SaysoError
from connectors.mail.message import Address, Mail
from connectors.mail.parse import parse

FOLDER = Path(__file__).with_name("mails")
_KIND_OF_LETTER = dict(zip("yctfdao", ASK_KINDS, strict=True))
_MARKED = re.compile(r"\{([yctfdao]):([^{}]*)\}")
_ENGLISH = re.compile(r"\b(?:the|you|and|is|to|for|it)\b", re.I)
_LONGEST_SENTENCE, _FEWEST_WORDS = 400, 12
_AND = {"en": "and", "de": "und", "fr": "et", "es": "y", "it": "e", "pt": "e", "nl": "en"}
_WANTING = ("reply", "asks")


class Span(NamedTuple):
    start: int
    end: int
    kind: AskKind


@dataclass(frozen=True)
class Example:
    mail: Mail
    owner: Owner
    labels: list[str]
    """A label or a kind of mail. Of two, the better is first."""
    asks: list[Span] | None
    """In `mail.new_text`. None where nobody has marked them."""
    own_before: str | None = None


class Invented(NamedTuple):
    """A line of mails.txt or asks.txt."""

    label: str
    language: str
    name: str
    position: str
    thread: str
    subject: str
    text: str


def office_mail(corpus: Path) -> list[Example]:
    data, lines = corpus.read_bytes(), (FOLDER / "office_labels.txt").read_text("utf-8").splitlines()
    if f"# sha256 {hashlib.sha256(data).hexdigest()}" not in lines:
        raise SaysoError(
            f"{corpus} is not the file that was labelled.", "See office_labels.txt for its digest."
        )
    rows = [json.loads(line) for line in data.splitlines()]
    mails = [parse(row["eml"].encode()) for row in rows]
    owners = {
        address: _owner(
            address, [pair for pair in zip(rows, mails, strict=True) if pair[0]["owner"] == address]
        )
        for address in {row["owner"] for row in rows}
    }
    examples = []
    for number, labels, *marks in (line.split() for line in lines if not line.startswith("#")):
        row, mail = rows[int(number)], mails[int(number)]
        asks = [_found_again(mark, row["eml"].partition("\n\n")[2], mail.new_text) for mark in marks]
        found = [ask for ask in asks if ask]
        known = found if len(found) == len(asks) and (found or "reply" not in labels) else None
        examples.append(Example(mail, owners[row["owner"]], labels.split("/"), known))
    return examples


def _owner(address: str, inbox: list[tuple[dict[str, str], Mail]]) -> Owner:
    """The corpus gives a surname and an initial in the folder's name. The headers have the first name."""
    surname, _, initial = inbox[0][0]["path"].split("/")[1].rpartition("-")
    listed = " ".join(name for _, mail in inbox for name in mail.headers.get("x-to", []))
    first = Counter(re.findall(rf"(?i)\b{surname}(?: jr\.)?, +({initial}\w+)", listed)).most_common(1)
    name = f"{first[0][0]} {surname}" if first else ""
    return Owner.of([Address(name, re.sub(r".*<|>", "", address))])


def _found_again(mark: str, body: str, text: str) -> Span | None:
    """The labels count characters in the body as saved, which parsing changes."""
    start, end, letter = re.split("[-:]", mark)
    words = body[int(start) : int(end)][:_LONGEST_SENTENCE].split()
    found = re.search(r"\s+".join(map(re.escape, words)), text)
    return Span(found.start(), found.end(), _KIND_OF_LETTER[letter]) if found else None


def invented_lines() -> Iterator[Invented]:
    for line in _lines("asks.txt"):
        yield Invented(*line.split(" | "))
    kind = ""
    for line in _lines("mails.txt"):
        if line.startswith("["):
            kind = line.strip("[]")
            continue
        subject, _, text = line.partition(" | ")
        thread = "re" if re.match(r"(?i)(?:re|aw):", subject) else "-"
        yield Invented(kind, "en" if _ENGLISH.search(text) else "de", "", "to", thread, subject, text)


def _lines(name: str) -> list[str]:
    lines = (FOLDER / name).read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def invented_mail(lines: list[Invented], chance: random.Random) -> list[Example]:
    """Each time in other surroundings, so that neither length nor headers give the label away."""
    chat: dict[str, list[str]] = {}
    questions: dict[str, list[str]] = {}
    for line in lines:
        if line.label == "informs" or (line.label == "read" and line.position == "to"):
            chat.setdefault(line.language, []).append(max(line.text.split(" / "), key=len))
        elif line.label in _WANTING:
            questions.setdefault(line.language, []).append(_unmarked(line.text)[0])
    asks = {
        language: [m for one in lines if one.language == language for m in _MARKED.finditer(one.text)]
        for language in questions
    }
    marked = [line for line in lines if _MARKED.search(line.text)]
    varied = [_varied(line, asks[line.language], chance) for line in chance.sample(marked, len(marked) // 5)]
    examples = []
    for line in lines + varied:
        if line.label in (*_WANTING, "read", "informs") and chance.random() < 0.2:
            line = _padded(line, chance.choice(chat.get(line.language, [""])), chance)
        earlier = chance.choice(questions.get(line.language, [""]))
        examples.append(_in_an_inbox(line, earlier, chance))
    return examples


def _varied(line: Invented, asks: list[re.Match[str]], chance: random.Random) -> Invented:
    """With another mail's ask after one of its own, in the same sentence or the next. Some are hurried."""
    own, other, text = chance.choice(list(_MARKED.finditer(line.text))), chance.choice(asks), line.text
    words = other[2] if other[2][-1] in ".?!" else other[2] + chance.choice(".?")
    if own[2][-1] in ".?!" and len(words.split()) > 3:
        also = _AND.get(line.language, "")
        if chance.random() < 0.5:
            joint = chance.choice([f" {also} ", f", {also} ", f", {also} ", ", "])
            both = f"{{{own[1]}:{own[2][:-1].rstrip()}}}{joint}{{{other[1]}:{_first(str.lower, words)}}}"
        else:
            both = f"{own[0]} {{{other[1]}:{_first(str.upper, words)}}}"
        text = text[: own.start()] + both + text[own.end() :]
    if chance.random() < 0.12:
        text = re.sub(r"[?¿]", chance.choice(["", "."]), text.lower())
    return line._replace(text=text)


def without_asks(lines: list[Invented]) -> list[Invented]:
    """Twins that lack each sentence with an ask. They show that the chat around an ask is no sign of one."""
    twins = []
    for line in lines:
        sentences = re.split(r"(?<=[.?!/]) ", _MARKED.sub(lambda ask: "\0" + ask[2][-1], line.text))
        rest = " ".join(one for one in sentences if "\0" not in one)
        if rest != line.text and len(rest.split()) >= _FEWEST_WORDS:
            twins.append(line._replace(label="informs", text=rest))
    return twins


def _first(change: Callable[[str], str], words: str) -> str:
    return words if re.match(r"I\b", words) else change(words[:1]) + words[1:]


def _padded(line: Invented, padding: str, chance: random.Random) -> Invented:
    paragraphs = line.text.split(" / ")
    paragraphs.insert(chance.randint(len(paragraphs[0]) < 30, max(1, len(paragraphs) - 1)), padding)
    return line._replace(text=" / ".join(paragraphs))


def _unmarked(marked: str) -> tuple[str, list[Span]]:
    text, spans = "", []
    pieces = _MARKED.split(marked.replace(" / ", "\n\n"))
    for before, letter, words in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
        text += before
        spans.append(Span(len(text), len(text) + len(words), _KIND_OF_LETTER[letter]))
        text += words
    return text + pieces[-1], spans


def _in_an_inbox(line: Invented, earlier: str, chance: random.Random) -> Example:
    text, spans = _unmarked(line.text)
    where, _, more = line.position.partition("+")
    is_alone = line.position == "to"
    # People are also called "Mum" or by a surname, and get mail at addresses that Sayso does not know.
    me = Address("" if is_alone and chance.random() < 0.2 else line.name, "1@own.example")
    listed = Address("", "2@own.example") if is_alone and chance.random() < 0.08 else me
    others = [Address("", f"{n}@other.example") for n in range(int(more or 0))]
    greeted = re.match(r"(?:\w+ )?([A-Z]\w+)[,:]", text)
    if others and greeted and greeted[1] != line.name and chance.random() < 0.7:
        others[0] = Address(greeted[1], others[0].address)
    to, cc = (others[:1], [me, *others[1:]]) if where == "cc" else ([listed, *others], [])
    chance.shuffle(to)
    if is_alone and chance.random() < 0.1:
        cc = [Address("", "0@other.example")]
    sender = Address("", "3@own.example" if chance.random() < 0.1 else "3@sender.example")
    parent = "<1@own.example>" if line.thread in ("re", "answer") else None
    mail = Mail(None, line.subject, sender, to, cc, [], None, parent, [], text, text, [], "personal", {})
    example = Example(mail, Owner.of([me]), [line.label], spans or (None if line.label in _WANTING else []))
    if line.thread == "answer" or (parent and is_alone and chance.random() < 0.6):
        asked = line.thread == "answer" or chance.random() < 0.5
        return replace(example, own_before=earlier if asked else earlier.replace("?", "."))
    if parent and chance.random() < 0.5:
        mail.text += f"\n\nFrom: 4@other.example\n\n{earlier}"
    return example


def split(office: list[Example]) -> tuple[list[Example], list[Example]]:
    """The mail to teach with, and that of every sixth owner, on which thresholds are set."""
    held_back = sorted({min(one.owner.addresses) for one in office})[::6]
    taught = [one for one in office if min(one.owner.addresses) not in held_back]
    return taught, [one for one in office if min(one.owner.addresses) in held_back]


def fingerprint() -> str:
    """Of the examples, to tell whether the trained file was made from them as they are."""
    lines = [line for name in ("asks.txt", "mails.txt", "office_labels.txt") for line in _lines(name)]
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()
