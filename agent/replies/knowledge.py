"""What the person has told Sayso: guidelines, saved replies and remembered answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import col, select

from agent.base import clock
from agent.base.events import Events
from agent.drafting.checks import content
from agent.gate import audit
from agent.gate.gate import Review
from agent.gate.kind import Caution
from agent.store.database import Database
from agent.store.knowledge import Guidance
from agent.text.phrases import pattern
from agent.text.values import values_in
from agent.text.words import sentences, stems, straight
from connectors.errors import SaysoError
from connectors.models.embedding import Embedder, similarity

GAP = re.compile(r"\[[^\W\d_][^\[\]\n]{0,30}\]")
_LONGEST = 5000
_MOST_SENTENCES = 24
# Closeness of meaning, from the embedding model: unrelated up to the first, the same from the second on.
_UNRELATED, _SAME_TOPIC = 0.35, 0.7
_SIMILAR_QUESTION, _SAME_QUESTION = 0.6, 0.8
_WAYS_OF_ASKING = """tell remind confirm know need like want again may kindly wondering
bitte nochmal noch mal eigentlich kurz können könnten kannst könntest sollen soll dürfen darf
mir uns dir ihnen"""
_WORTH_OFFERING = 0.3


@dataclass(frozen=True)
class Match:
    guidance: Guidance
    score: float
    """From 0 to 1, before calibration."""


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

    def best_for(self, sender: str, subject: str, questions: Sequence[str], language: str) -> Match | None:
        """A remembered answer to this very question, or else the guideline that fits best."""
        known = [guidance for guidance in self.all() if guidance.sender in ("", sender)]
        asked = " ".join(questions)
        if not known or not asked:
            return None
        remembered = [g for g in known if g.sender and _has_same_things(g.asked, asked, language)]
        if same := self._closest(remembered, asked, _SAME_QUESTION):
            return Match(same[0], 1.0)
        wordings = [(g, line) for g in known if not g.sender for line in g.asked.splitlines() if line.strip()]
        # The subject helps a question like "What would that be?", but never decides alone.
        probes = [
            *[s for question in questions for s in sentences(question)][:_MOST_SENTENCES],
            f"{subject}. {asked}",
        ]
        rows = self._closeness([line for _, line in wordings], probes)
        matches = [
            Match(guidance, _score(max(row))) for (guidance, _), row in zip(wordings, rows, strict=True)
        ]
        return max((m for m in matches if m.score >= _WORTH_OFFERING), key=lambda m: m.score, default=None)

    def remembered_like(self, questions: Sequence[str], limit: int) -> list[str]:
        """Answers to similar questions, whoever asked them. They are only for the person to pick from."""
        remembered = [guidance for guidance in self.all() if guidance.sender and questions]
        similar = self._closest(remembered, " ".join(questions), _SIMILAR_QUESTION)
        return list(dict.fromkeys(guidance.answer for guidance in similar))[:limit]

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


def _score(closeness: float) -> float:
    return min(1.0, max(0.0, (closeness - _UNRELATED) / (_SAME_TOPIC - _UNRELATED)))


def _has_same_things(one: str, other: str, language: str) -> bool:
    """Embeddings barely tell Monday from Friday, 100 euros from 900, or a logo on bags from one on mugs."""

    def things(text: str) -> tuple[list[str], set[str], bool]:
        values = sorted(text[value.start : value.end].casefold() for value in values_in(text, language))
        denies = bool(pattern(language, "negation").search(straight(text)))
        return values, content(text, language).keys() - stems(_WAYS_OF_ASKING), denies

    return things(one) == things(other)


def unfilled_gaps(review: Review) -> list[Caution]:
    body, gaps = review.view.details.get("body") or "", review.action.context.get("gaps", [])
    if not (left := [gap for gap in GAP.finditer(body) if gap[0] in gaps]):
        return []
    text = f"Fill in {', '.join(dict.fromkeys(gap[0] for gap in left))} before sending: choose Edit."
    return [Caution("gap", text, "body", tuple(gap.span() for gap in left), blocks=True)]
