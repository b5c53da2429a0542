"""What the person has told Sayso: guidelines, saved replies and remembered answers."""

import re
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean
from typing import ClassVar

from sqlmodel import col, func, select

from agent.base import clock
from agent.base.events import Events
from agent.gate import audit
from agent.gate.gate import Review
from agent.gate.kind import Caution
from agent.replies.rows import LATER, Option, rows_from
from agent.search.matching import literal
from agent.search.terms import terms_of
from agent.store.database import Database
from agent.store.knowledge import Guidance
from agent.store.tables import Action, State
from agent.text.phrases import pattern
from agent.text.secrets import gives_secret, is_private
from agent.text.values import values_in
from agent.text.words import sentences, stems, straight
from connectors.errors import SaysoError
from connectors.models.embedding import Embedder, similarity

GAP = re.compile(r"\[[^\W\d_][^\[\]\n]{0,30}\]")
_LONGEST = 5000
_MOST_SENTENCES = 24
# Closeness of meaning, from the embedding model: unrelated up to the first, the same from the second on.
_UNRELATED, _SAME_TOPIC = 0.35, 0.75
_SHARED_WORDS = 0.25
_SIMILAR_QUESTION, _SAME_QUESTION = 0.6, 0.8
_WAYS_OF_ASKING = """tell remind confirm know need like want again may kindly wondering
bitte nochmal noch mal eigentlich kurz können könnten kannst könntest sollen soll dürfen darf
mir uns dir ihnen"""
_FAINTLY_ALIKE = 0.15
_ANSWERS_RECALLED = 100


@dataclass(frozen=True)
class Match:
    guidance: Guidance
    score: float
    """From 0 to 1, before calibration."""
    is_same: bool = False
    """It asks about the same things, in whatever words."""
    by_the_ask: bool = True
    """False if it is close only to what stands around the ask."""
    JUDGED: ClassVar[float] = 0.8
    """The score of a guideline in which the model has found the answer."""


class Knowledge:
    def __init__(self, database: Database, events: Events, embedder: Embedder) -> None:
        self._database = database
        self._events = events
        self._embedder = embedder
        self._vectors: dict[str, bytes] = {}

    def all(self) -> list[Guidance]:
        with self._database.read() as session:
            return list(session.exec(select(Guidance).order_by(col(Guidance.id).desc())))

    def save(self, asked: str, answer: str, sender: str = "", id: int | None = None) -> None:
        asked, answer = asked.strip(), answer.strip()
        if not asked or not answer:
            raise SaysoError("Something is missing.", "Say what people ask, and what you answer.")
        if max(len(asked), len(answer)) > _LONGEST:
            raise SaysoError(f"That is longer than {_LONGEST} characters.", "Split it into several.")
        with self._database.write() as session:
            same = session.exec(
                select(Guidance).where(Guidance.asked == asked, Guidance.sender == sender)
            ).first()
            saved = Guidance(asked=asked, answer=answer, sender=sender, changed_at=clock.now())
            if kept := id or (same.id if same else None):
                saved.id = kept
            session.merge(saved)
            audit.record(session, "remembered", audit.PERSON, f"What to say to: {asked}")
        self._events.changed.emit("knowledge")

    def delete(self, id: int) -> None:
        with self._database.write() as session:
            if guidance := session.get(Guidance, id):
                session.delete(guidance)
                audit.record(session, "forgotten", audit.PERSON, f"What to say to: {guidance.asked}")
        self._events.changed.emit("knowledge")

    def matches_for(self, sender: str, subject: str, ask: str, before: str, language: str) -> list[Match]:
        """A remembered answer to this very ask, or else the guidelines that may bear on it, best first."""
        known = [guidance for guidance in self.all() if guidance.sender in ("", sender)]
        if not known or not ask:
            return []
        remembered = [g for g in known if g.sender and _has_same_things(g.asked, ask, language)]
        if same := self._closest(remembered, ask, _SAME_QUESTION):
            return [Match(same[0], 1.0, is_same=True)]
        wordings = [(g, line) for g in known if not g.sender for line in g.asked.splitlines() if line.strip()]
        # What stands around it helps an ask like "Would you be up for it?", but never decides alone.
        own = sentences(ask)[:_MOST_SENTENCES] or [ask]
        probes = [*own, *(f"{one} {ask}" for one in [f"{subject}.", *sentences(before)[-2:]])]
        rows = zip(wordings, self._closeness([line for _, line in wordings], probes), strict=True)
        fits = [
            (
                max(row) + (shared := _SHARED_WORDS * _shared(line, ask)),
                max(row[: len(own)]) + shared,
                one,
                line,
            )
            for (one, line), row in rows
        ]
        best: dict[int | None, Match] = {}
        for fit, alone, guidance, line in sorted(fits, key=lambda one: -one[0]):
            if fit >= _FAINTLY_ALIKE:
                is_same = _has_same_things(line, ask, language)
                best.setdefault(guidance.id, Match(guidance, _score(fit), is_same, alone > _UNRELATED))
        return list(best.values())

    def last_change(self) -> datetime | None:
        with self._database.read() as session:
            newest = session.exec(select(Guidance).order_by(col(Guidance.changed_at).desc())).first()
        return newest.changed_at if newest else None

    def answered_like(self, ask: str, language: str) -> list[Option]:
        """What the person has answered to the like, whoever asked, newest first. It is only ever offered."""
        if any(value.is_moment for value in values_in(ask, language)) or is_private(ask):
            return []  # a yes to Monday says nothing about Friday
        earlier = [(one.asked, Option("", one.answer, notes=one.answer)) for one in self.all() if one.sender]
        earlier += self._sent_answers()
        rows = zip(earlier, self._closeness([asked for asked, _ in earlier], [ask]), strict=True)
        alike = {
            one.sentence: one
            for (_, one), [closeness] in rows
            if closeness >= _SIMILAR_QUESTION and not gives_secret(one.sentence)
        }
        return [
            Option(f"As before: {said}", said, notes=said, recurs=True) if one.notes else one
            for said, one in alike.items()
        ]

    def _sent_answers(self) -> list[tuple[str, Option]]:
        context = col(Action.context)
        query = select(context["rows"]).where(
            Action.state == State.DONE, func.json_array_length(context, "$.rows") > 0
        )
        with self._database.read() as session:
            sent = session.exec(query.order_by(col(Action.id).desc()).limit(_ANSWERS_RECALLED)).all()
        return [
            (row.text, row.chosen)
            for rows in sent
            for row in rows_from(rows)
            if row.text
            and row.by_person
            and row.chosen
            and row.chosen.label != LATER
            and not row.chosen.source
        ]

    def _closest(self, known: list[Guidance], asked: str, at_least: float) -> list[Guidance]:
        """Best first, and of equals the newest."""
        rows = zip(known, self._closeness([guidance.asked for guidance in known], [asked]), strict=True)
        return [one for one, [closeness] in sorted(rows, key=lambda row: -row[1][0]) if closeness >= at_least]

    def _closeness(self, known: list[str], probes: list[str]) -> list[list[float]]:
        """By meaning; until the embedding model has been fetched, by the share of the same words."""
        embedder = self._embedder
        if not known or not embedder.ready():
            return [
                [len(stems(one) & stems(probe)) / (len(stems(one)) or 1) for probe in probes] for one in known
            ]
        new = [text for text in known if text not in self._vectors]
        self._vectors.update(zip(new, embedder.embed(new), strict=True))
        vectors = embedder.embed(probes)
        return [[similarity(self._vectors[one], probe) for probe in vectors] for one in known]


def _shared(guideline: str, asked: str) -> float:
    """In one trade all asks are close in meaning, and it takes their words to tell them apart."""
    return fmean(literal(terms_of(guideline), asked) or [0])


def _score(closeness: float) -> float:
    return min(1.0, max(0.0, (closeness - _UNRELATED) / (_SAME_TOPIC - _UNRELATED)))


def _has_same_things(one: str, other: str, language: str) -> bool:
    """Embeddings barely tell Monday from Friday, 100 euros from 900, or a logo on bags from one on mugs."""

    def things(text: str) -> tuple[list[str], set[str], bool]:
        values = sorted(text[value.start : value.end].casefold() for value in values_in(text, language))
        denies = bool(pattern(language, "negation").search(straight(text)))
        return values, stems(" ".join(term.word for term in terms_of(text))) - stems(_WAYS_OF_ASKING), denies

    return things(one) == things(other)


def unfilled_gaps(review: Review) -> list[Caution]:
    body, gaps = review.view.details.get("body") or "", review.action.context.get("gaps", [])
    if not (left := [gap for gap in GAP.finditer(body) if gap[0] in gaps]):
        return []
    text = f"Fill in {', '.join(dict.fromkeys(gap[0] for gap in left))} before sending."
    return [Caution("gap", text, "body", tuple(gap.span() for gap in left), blocks=True)]
