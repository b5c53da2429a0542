"""Has the model word the notes, and keeps only what passes the checks."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from agent.drafting.answers import yes_and_no
from agent.drafting.checks import MISSING, faults
from agent.drafting.lexicon import is_unknown
from agent.drafting.orders import Orders
from agent.drafting.points import Point, is_prose, points_in
from agent.drafting.prompt import request, whole_prefix
from agent.drafting.sentence import Context, in_lower_case, sentence_for
from agent.drafting.shorthand import spelt_out
from agent.drafting.voice import Voice
from agent.text.language import UNKNOWN, detect
from agent.text.words import capitalised, sentences, words
from connectors.errors import Cancelled
from connectors.models.base import LanguageModel, Turn

# Someone who types more than this has written the mail.
LONGEST_NOTES = 900
_TEMPERATURES = (0.0, 0.4, 0.8)


class Worded(NamedTuple):
    text: str
    confidence: float = 1.0
    as_typed: bool = False


def as_typed(notes: str) -> Worded:
    return Worded(notes, 0.3, True)


def together(parts: list[Worded], between: str) -> Worded:
    text = between.join(part.text for part in parts if part.text)
    return Worded(text, min(part.confidence for part in parts), any(part.as_typed for part in parts))


@dataclass(frozen=True, slots=True)
class Worder:
    model: LanguageModel
    voice: Voice
    show: Callable[[str], None]
    cancel: threading.Event | None
    asked: str = ""
    """The mail's questions, which the model does not see."""

    def orders(self) -> Orders:
        names = words(self.voice.to or self.voice.greeting.partition(" ")[2])
        return Orders(self.voice.language, self.voice.formal, names, self.asked)

    def word(self, notes: str, question: str = "") -> Worded:
        """`question` is shown to the model, to say what the first point is about."""
        self._stop_if_cancelled()
        language, noted_in = self.voice.language, detect(notes)
        if language == "en" and all(is_prose(one, self.orders()) for one in sentences(notes)):
            return Worded(notes)
        if language != "en" and (ordered := self._only_orders(notes)):
            return Worded(ordered)
        if len(notes) > LONGEST_NOTES:
            return as_typed(notes)
        if not self.model.speaks(language):
            return as_typed(self._addressed(notes))
        is_foreign = noted_in not in ("en", UNKNOWN) and not _looks_english(notes)
        if is_foreign and not self.model.speaks(noted_in):
            return as_typed(notes)
        if language != "en" or is_foreign:
            return self.whole(" ".join(notes.split()), question) or as_typed(self._addressed(notes))
        orders, done = self.orders(), list[Worded]()
        for paragraph in re.split(r"\n\s*\n", notes):
            shown = "".join(f"{part.text}\n\n" for part in done)
            done.append(self._by_points(points_in(paragraph, orders), "" if done else question, shown))
        worded = together(done, "\n\n")
        if orders.is_unclear:
            return as_typed(worded.text)
        return worded if worded.text else as_typed(notes)

    def whole(self, notes: str, question: str = "", feedback: str = "") -> Worded | None:
        language, keep = self.voice.language, ""
        for attempt, temperature in enumerate(_TEMPERATURES):
            asked = request(notes, question, feedback, keep, language)
            text = capitalised(self._complete([*whole_prefix(), asked], self.show, temperature=temperature))
            found = faults(text, notes, language, question=question, feedback=feedback)
            keep = ", ".join(fault.removeprefix(MISSING) for fault in found if fault.startswith(MISSING))
            if not found and not (feedback and text == notes):
                return Worded(text, 0.8 - 0.15 * attempt)
        return None

    def _only_orders(self, notes: str) -> str:
        orders = self.orders()
        pieces = [
            piece for piece in re.split(r"[,.!\n] *| und ", notes) if piece and not orders.is_style(piece)
        ]
        done = [orders.carry_out(piece) for piece in pieces if orders.is_order(piece)]
        return " ".join(f"{capitalised(text)}." for text, _ in done) if len(done) == len(pieces) else ""

    def _addressed(self, notes: str) -> str:
        """English notes that stay English, without the "tell her" that was meant for Sayso."""
        orders = Orders("en", self.voice.formal, self.orders().names)
        pieces = re.split(r"([,;.!] +|\n+| and (?=tell|ask|thank))", notes)
        if not any(map(orders.is_order, pieces[::2])):
            return notes
        pieces[::2] = [orders.carry_out(piece)[0] for piece in pieces[::2]]
        return capitalised("".join(pieces).lstrip(",;.! "))

    def _by_points(self, points: list[Point], question: str, shown: str) -> Worded:
        text, end, parts, context = "", "", [Worded("")], Context(question, self.asked)
        for point in points:
            joint = (point.joint or f"{end} ") if text else ""
            part = self._one(point, context, shown + text + joint)
            said = point.opening + in_lower_case(self._in_full(part.text, point, question), point.text)
            if part.as_typed and end == "." and not point.joint:
                # A second dash would make brackets of the two.
                joint = ", " if parts[-1].as_typed else " – "
            text += joint + (said if joint.startswith((",", " –")) else capitalised(said)) + point.tail
            end = point.end
            parts.append(part)
            self.show(shown + text + end)
        return together(parts, "")._replace(text=text + end)

    def _in_full(self, said: str, point: Point, question: str) -> str:
        """The yes of "yes, but only until 3" needs a sentence to hang that on."""
        if said.lower() == "ok" and point.tail:
            return "that is OK"
        if (
            said.lower() == "yes"
            and point.tail
            and (answers := yes_and_no(question, "en", self.voice.formal))
        ):
            return answers[0].notes.rstrip(".") if answers[0].label == "Yes" else said
        return said

    def _one(self, point: Point, context: Context, shown: str) -> Worded:
        def ask(turns: list[Turn]) -> str:
            return self._complete(turns, lambda text: self.show(shown + text))

        note = point.text + "?" * (point.end == "?")
        found = (point.text, 1.0) if point.settled else sentence_for(note, context, ask)
        if found:
            context.said.append((note, capitalised(found[0]) + point.end))
        elif not context.said:
            context.question = ""  # The next point is not the answer to it.
        context.before = context.before if point.is_lead else point.text
        return Worded(*found) if found else as_typed(point.text)

    def _complete(self, turns: list[Turn], show: Callable[[str], None], temperature: float = 0.0) -> str:
        self._stop_if_cancelled()
        pieces: list[str] = []

        def on_text(piece: str) -> None:
            pieces.append(piece)
            show("".join(pieces).strip())

        most = 20 + len(turns[-1].content) // 2
        done = self.model.complete(
            turns, max_tokens=most, stop=["\n"], on_text=on_text, cancel=self.cancel, temperature=temperature
        )
        return "" if done.cut_off else done.text.strip()

    def _stop_if_cancelled(self) -> None:
        if self.cancel and self.cancel.is_set():
            raise Cancelled()


def _looks_english(notes: str) -> bool:
    """Terse notes have few of the words by which a language is told."""
    found = words(spelt_out(notes))
    return len(found) < 3 or sum(not is_unknown(word) for word in found) >= len(found) * 0.6
