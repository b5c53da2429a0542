"""What a mail asks, row by row, with the possible answers, and the text that the chosen ones make."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from difflib import SequenceMatcher
from typing import Any

from agent.text.reply_phrases import cue

LATER = "Later"
_STILL_THE_SAME_SENTENCE = 0.55


@dataclass(frozen=True)
class Option:
    """One way to answer an ask."""

    label: str
    sentence: str
    source: str = ""
    """Names where it came from, for people."""
    opens: dict[str, Any] | None = None
    """That mail or file."""
    attaches: str = ""
    """The name of the file at `opens`, if it goes with the reply."""
    evidence: str | None = None
    """What the model worded it from. None if no model did."""
    notes: str = ""
    """What the person typed or had saved, which can be worded again."""
    doubts: list[str] = field(default_factory=list)
    private: bool = False
    score: float = 1.0
    """How well its guideline fits, before calibration."""
    recurs: bool = False
    """The person has answered this way before."""
    context: dict[str, Any] = field(default_factory=dict)
    """Joins the context of the outgoing mail."""


@dataclass(frozen=True)
class Row:
    text: str
    """A quotation of the mail. Empty for the one row of a mail that asks nothing in particular."""
    kind: str = "open"
    options: list[Option] = field(default_factory=list)
    chosen: Option | None = None
    by_person: bool = False
    before: str = ""
    aside: list[str] = field(default_factory=list)
    """For the person alone: that day's events, or why nothing was filled in."""
    context: dict[str, Any] = field(default_factory=dict)
    """Joins the context of the outgoing mail when the person answers in their own words."""


@dataclass(frozen=True)
class Frame:
    """What stands around the answers."""

    greeting: str = ""
    closing: str = ""
    """The sign-off, the name and the signature."""
    language: str = "und"

    def around(self, text: str) -> str:
        if self.language == "de" and self.greeting.endswith(",") and cue("lower_after_greeting").match(text):
            text = text[0].lower() + text[1:]
        return "\n\n".join([*filter(None, [self.greeting]), text, *filter(None, [self.closing])])

    def split(self, body: str) -> tuple[str, str, str]:
        """The greeting and the closing, as far as they still stand, and the text between them."""
        start = len(self.greeting) if body.startswith(self.greeting) else 0
        end = body.rfind(self.closing, start) if self.closing and self.closing in body[start:] else len(body)
        return body[:start], body[start:end].strip(), body[end:]

    def with_text(self, body: str, text: str) -> str:
        greeting, _, closing = self.split(body)
        return replace(self, greeting=greeting, closing=closing).around(text)


def stored(rows: Sequence[Row]) -> list[dict[str, Any]]:
    return [asdict(row) for row in rows]


def rows_from(values: Sequence[dict[str, Any]]) -> list[Row]:
    def row(value: dict[str, Any]) -> Row:
        chosen = Option(**value["chosen"]) if value.get("chosen") else None
        return replace(Row(**value), options=[Option(**one) for one in value["options"]], chosen=chosen)

    return [row(value) for value in values]


def answers(rows: Sequence[Row]) -> list[Option]:
    """In the order of the asks, except that what is put off comes last."""
    return sorted((row.chosen for row in rows if row.chosen), key=lambda option: option.label == LATER)


def text_of(rows: Sequence[Row]) -> str:
    """One source may answer two asks in the same words. A bare yes is short, and may stand twice."""
    said: list[str] = []
    for option in answers(rows):
        if option.sentence and (option.sentence not in said or " " not in option.sentence):
            said.append(option.sentence)
    return "\n\n".join(said)


def with_answer(text: str, rows: Sequence[Row], number: int, option: Option) -> tuple[str, list[Row]]:
    """The text and the rows after a choice. Whatever the person has written in the text stays."""
    old, after = rows[number].chosen, [*rows]
    after[number] = replace(rows[number], chosen=option, by_person=True)
    if text.casefold() == text_of(rows).casefold():
        return text_of(after), after
    paragraphs = [one for one in text.split("\n\n") if one.strip()]
    is_shared = old and any(row.chosen and row.chosen.sentence == old.sentence for row in after)
    if old and old.sentence and not is_shared:
        if (at := text.lower().find(old.sentence.lower())) >= 0:
            changed = text[:at] + option.sentence + text[at + len(old.sentence) :]
            return "\n\n".join(one for one in changed.split("\n\n") if one.strip()), after
        likeness = [SequenceMatcher(None, old.sentence, one[:2000]).ratio() for one in paragraphs]
        if max(likeness, default=0) >= _STILL_THE_SAME_SENTENCE:
            paragraphs[likeness.index(max(likeness))] = option.sentence
            return "\n\n".join(filter(None, paragraphs)), after
    following = [row.chosen.sentence for row in rows[number + 1 :] if row.chosen]
    place = next((n for n, one in enumerate(paragraphs) if one in following), len(paragraphs))
    if option.sentence not in paragraphs:
        paragraphs.insert(place, option.sentence)
    return "\n\n".join(filter(None, paragraphs)), after


def picked(rows: Sequence[Row], answer: str) -> tuple[list[Row], str]:
    """A question's answer is a line for each open row, in order. Whatever else it holds is notes."""
    after = []
    for row in rows:
        fitting = [
            one for one in row.options if one.sentence and f"{answer}\n".startswith(f"{one.sentence}\n")
        ]
        if fitting and not row.chosen:
            row, answer = (
                replace(row, chosen=fitting[0], by_person=True),
                answer[len(fitting[0].sentence) + 1 :],
            )
        after.append(row)
    return after, answer.strip()


def remarks_on(rows: Sequence[Row]) -> list[str]:
    """For those who do not see the rows."""
    sources = dict.fromkeys(option.source for option in answers(rows) if option.source)
    return [f"Prepared from {source}." for source in sources] + [
        f"Not answered: “{row.text}”" for row in rows if row.text and not row.chosen
    ]


def details_of(rows: Sequence[Row]) -> list[dict[str, Any]]:
    """For `--json`."""
    return [
        {
            "text": row.text,
            "answer": row.chosen.sentence if row.chosen else None,
            "source": (row.chosen.source or None) if row.chosen else None,
            "choices": [option.label for option in row.options],
        }
        for row in rows
        if row.text
    ]
