"""Has the model make a sentence of one point of English notes, and keeps it only if it passes the checks."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from agent.drafting.actors import may_lack_a_comma, misassigned
from agent.drafting.clauses import has_verb, is_written_out, plainest
from agent.drafting.filling import filled, respelt
from agent.drafting.lexicon import is_unknown
from agent.drafting.prompt import exchanges, prefix
from agent.drafting.shorthand import form
from connectors.models.base import Turn

_INDIRECT_QUESTION = re.compile(r"(could you let me know (?:if|whether)) (?!to )(\S+ .+)\?")


@dataclass(slots=True)
class Context:
    question: str
    """What the model may see of the mail."""
    asked: str
    """All of the mail's questions, for the checks."""
    said: list[tuple[str, str]] = field(default_factory=list)
    """The points before this one, each with its sentence."""
    before: str = ""
    """The last of them that was more than a yes or no. It may say who this one is about."""


def sentence_for(point: str, context: Context, ask: Callable[[list[Turn]], str]) -> tuple[str, float] | None:
    """Without its full stop, and with a confidence. None if the point has to stay as typed."""
    if is_written_out(point):
        return point.rstrip("?"), 0.9
    if asking := _INDIRECT_QUESTION.fullmatch(point):
        # Shown the question, the model would answer it.
        clause, confidence = sentence_for(asking[2], Context("", ""), ask) or (asking[2], 0.5)
        return f"{asking[1]} {in_lower_case(clause, asking[2])}", confidence
    is_sentence, mark = has_verb(point), "?" * point.endswith("?")
    if not (is_sentence or context.said) and may_lack_a_comma(point, context.asked):
        return None
    is_past = not context.before and re.match(r"(?:Has|Have|Did) ", context.asked)
    answers = []

    def checked(answer: str, *, loosely: bool = False) -> str | None:
        said = filled(answer, point, context.question, loosely=loosely)
        is_out_of_tense = is_past and form(r"it(?: is|'s) (?:on )?WEEKDAY").match(answer)
        return said if said and has_verb(said + mark) and not is_out_of_tense else None

    def candidates() -> Iterator[tuple[str | None, float]]:
        # What came before says who is meant, but it can also lead the model away from the note.
        informed, alone = exchanges(context.question, [*context.said, [point]]), exchanges("", [[point]])
        for turns in [alone] if informed == alone or (mark and is_sentence) else [informed, alone]:
            answers.append(ask([*prefix(), *turns]))
            yield checked(answers[-1]), 1 - 0.15 * len(answers)
        spelt = respelt(point, " ".join(answers))
        yield spelt.rstrip("?") if is_sentence else plainest(spelt, context.asked, context.before), 0.55
        for answer in answers:
            yield checked(answer, loosely=True), 0.5

    for said, confidence in candidates():
        if said and not misassigned(said, point, context.asked, context.before):
            return said, confidence
    return None


def in_lower_case(sentence: str, noted: str) -> str:
    """For the middle of a sentence. "I", and a name or day that begins the note, keep their capital."""
    first = sentence.partition(" ")[0]
    is_name = first in noted.split() or is_unknown(first.lower())
    if re.match(r"I\b|[A-Z]{2}", first) or (is_name and not form("SUBJECT$|please$").match(first)):
        return sentence
    return sentence[:1].lower() + sentence[1:]
