"""Fills in each ask of a mail that Sayso can, and words the choices for the rest."""

import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

from agent.drafting.closed_asks import NO, YES, answers_to
from agent.drafting.facts import Said, read_for
from agent.drafting.notes import word_notes
from agent.drafting.voice import Voice, first_name
from agent.replies.audience import Audience
from agent.replies.excerpt import figures
from agent.replies.guided import Guided
from agent.replies.knowledge import Knowledge
from agent.replies.looking_up import LIKELY, Found, LookUp
from agent.replies.rows import LATER, Option, Row
from agent.replies.wants import (
    is_a_favour,
    is_a_task,
    is_decision,
    opens_with_a_modal,
    wants_a_thing,
    wishes_in,
)
from agent.search.lines import parts_of
from agent.sorting.asks import Asked
from agent.text.reply_phrases import cue, phrase
from agent.text.secrets import is_private
from agent.text.values import values_in
from connectors.mail.message import Mail
from connectors.models.base import LanguageModel

_MOST_LOOKED_UP = 6
_EVEN, _BENEFIT_OF_DOUBT, _MARGIN = 0.5, 0.35, 0.15
"""The model leans to finding no answer, so the better the search's score, the more it may doubt."""
_WORTH_READING = {"fact": 0.005, "yes_no": 0.03, "open": 0.05}
"""The least score of the best line, by the kind of the ask."""
_WORTH_A_DOUBTFUL_ANSWER, _ALL_BUT_CERTAIN = 0.1, 0.99
_ANSWERS_A_YES_OR_NO = 0.25
_WORDS_BEFORE = 36
_GREETING = re.compile(r"\A\s*(?:\S+ ){0,3}\S+[,!](?=\s)")


class Answering:
    """For one mail. Without a model it gives plain answers, and only offers what it finds."""

    def __init__(
        self,
        model: LanguageModel | None,
        knowledge: Knowledge,
        look_up: LookUp,
        is_sure: Callable[[float], bool],
        mail: Mail,
        audience: Audience,
        voice: Voice,
        cancel: threading.Event,
    ) -> None:
        self._model = model
        self._knowledge = knowledge
        self._look_up = look_up
        self._mail = mail
        self._audience = audience
        self._voice = voice
        self._language = voice.language
        self._cancel = cancel
        read = self._read if model else None
        self._guidelines = Guided(knowledge, read, self.from_notes, is_sure, mail, audience, voice.language)

    def rows(self, asks: Sequence[Asked], settled: dict[int, Row | None]) -> list[Row]:
        """`settled` has the rows that are made elsewhere, by their ask's place. None is part of another."""
        said = {ask.text for ask in asks}
        asks = [replace(ask, before="") if any(one in ask.before for one in said) else ask for ask in asks]
        rows = [
            (ask.start, row)
            for n, ask in enumerate(asks)
            for row in ([self._guided(ask, settled[n])] if n in settled else self._rows_for(ask, n))
            if row
        ]
        rows += self._overlooked(asks, [row for _, row in rows])
        found = [row for _, row in sorted(rows, key=lambda one: one[0])]
        # Any reply shows that the mail has arrived.
        found = [row for row in found if not _only_thanks(row)] or found[:1]
        plain = [Option("Thanks", self._say("received")), Option("Will do", self._say("will_do"))]
        found = found or [Row("", options=plain)]
        if self._audience.introduced:
            thanks = Option("Say hello", self._say("introduced", first_name(self._mail.sender.name)))
            found[0] = replace(found[0], options=[thanks, *found[0].options])
        later = Option(LATER, self._say("later" if len(found) == 1 else "rest_later"))
        # The first key is pressed by habit, so what is private always comes after this one.
        return [
            replace(row, options=sorted([*row.options, later], key=lambda one: one.private)) for row in found
        ]

    def from_notes(self, theirs: str, notes: str, source: str) -> Option:
        if not self._model:
            return Option(notes, notes, source, notes=notes)
        worded = word_notes(self._model, theirs, notes, language=self._language, cancel=self._cancel)
        return Option(worded.text, worded.text, source, evidence=notes, notes=notes, doubts=[*worded.doubts])

    def _guided(self, ask: Asked, row: Row | None) -> Row | None:
        """A guideline against weekends goes before a free Saturday."""
        guided = self._guidelines.answer(ask, self._lead_up(ask), about_a_time=True) if row else Found([])
        if not row or not guided.options:
            return row
        chosen = guided.options[0] if guided.sure else None
        return replace(row, options=[*guided.options, *row.options], chosen=chosen)

    def _overlooked(self, asks: Sequence[Asked], rows: list[Row]) -> list[tuple[int, Row]]:
        """A wish that the sorting model missed counts as asked if there is an answer to it."""
        given, found = {one.sentence for row in rows for one in row.options[:1]}, []
        for number, ask in enumerate(wishes_in(self._mail.new_text, asks), len(asks)):
            answer = self._found(ask, list) if number < _MOST_LOOKED_UP else Found([])
            if answer.likely and answer.options[0].sentence not in given:
                chosen, aside = answer.options[0] if answer.sure else None, [*filter(None, [answer.aside])]
                found.append((ask.start, Row(ask.text, ask.kind, answer.options, chosen, aside=aside)))
        return found

    def _rows_for(self, ask: Asked, number: int) -> list[Row]:
        """An ask for two files is two rows, since the person may hold one back."""
        if ask.kind == "time" and opens_with_a_modal(ask.text) and not cue("or").search(ask.text):
            ask = replace(ask, kind="yes_no")  # the calendar had nothing to say to it
        parts = parts_of(ask.text)
        if ask.kind == "file" and len(parts) > 1 and number < _MOST_LOOKED_UP:
            files = [self._look_up.files(part, "", clearly=True) for part in parts]
            if len({some[0].name for some in files if some}) > 1 or (any(files) and not all(files)):
                return [self._row(replace(ask, text=part), number, is_part=True) for part in parts]
        return [self._row(ask, number)]

    def _row(self, ask: Asked, number: int, *, is_part: bool = False) -> Row:
        row = Row(ask.text, ask.kind, before=ask.before)
        guided = self._guidelines.answer(ask, self._lead_up(ask))
        if guided.sure:
            return replace(row, options=guided.options, chosen=guided.options[0])
        # A long list of questions must not keep the next mail waiting for minutes.
        is_late = number >= _MOST_LOOKED_UP
        closed = cache(partial(self._closed, ask, plainly=is_late or is_part))
        found = Found([]) if is_late else self._found(ask, closed)
        if ask.kind == "acknowledge" and not found.options and not is_private(ask.text):
            # In fixed words, so that a misread ask cannot come out as a yes.
            received = Option("Thanks", self._say("received"))
            return replace(row, options=[received, Option("Will do", self._say("will_do"))], chosen=received)
        if found.sure:
            refusal = closed()[1:] if ask.kind == "file" and found.options[0].attaches else []
            return replace(row, options=[*found.options, *refusal], chosen=found.options[0])
        offers = [*guided.options, *found.options]
        earlier = self._knowledge.answered_like(ask.text, self._language)
        plain = closed()
        if ask.kind == "file":  # the model's yes says that it is attached
            promise = [] if found.options or found.aside else [Option("Will send", self._say("will_send"))]
            plain = [*promise, *plain[1:]]
        elif ask.kind == "open" and is_a_task(ask) and not self._audience.introduced:
            plain = [Option("Will do", self._say("will_do"))]
        plain = [replace(one, recurs=any(one.label == old.label for old in earlier)) for one in plain]
        again = [one for one in earlier if one.notes and one.sentence not in [o.sentence for o in offers]]
        public, private = ([one for one in offers if one.private == wanted] for wanted in (False, True))
        # The key that usually means Yes must not give away a secret, or an old answer to a new decision.
        leads = not is_decision(ask) or (guided.likely if guided.options else found.likely)
        first = [*public, *plain] if leads else [*plain, *public]
        aside = guided.aside or found.aside
        return replace(row, options=[*first, *again[:2], *private], aside=[aside] if aside else [])

    def _found(self, ask: Asked, closed: Callable[[], list[Option]]) -> Found:
        """The kind of the ask says where to look first, and the other place is tried too."""
        look_up, before = self._look_up, self._lead_up(ask)

        def cover(name: str) -> str:
            return closed()[0].sentence if ask.kind == "file" and closed() else self._say("attached", name)

        def file() -> Found:
            if wants_a_thing(ask):
                return look_up.attaching(
                    look_up.files(ask.text, before, clearly=ask.kind != "file"), ask.text, cover
                )
            is_other = ask.kind == "acknowledge" or is_a_favour(ask) or cue("question_word").search(ask.text)
            files = [] if is_other else look_up.files(ask.text, "", clearly=True)
            return look_up.attaching(files, ask.text, cover)._replace(sure=False, likely=False)

        def fact() -> Found:
            if is_a_favour(ask) or is_a_task(ask) or (ask.kind != "fact" and self._names_a_time(ask)):
                return Found([])
            read = partial(self._read_files, ask) if self._model else None
            found = look_up.fact(ask.text, before, read, at_least=_WORTH_READING.get(ask.kind, LIKELY))
            # A file or an old mail can say whether the person is insured. It cannot agree to anything.
            has_value = bool(found.options and figures(found.options[0].sentence))
            is_plain = (
                ask.kind == "fact"
                or has_value
                or (ask.kind == "yes_no" and found.score >= _ANSWERS_A_YES_OR_NO)
            )
            return found if is_plain and not is_decision(ask) else found._replace(sure=False)

        first, second = (file, fact) if wants_a_thing(ask) else (fact, file)
        found = first()
        if found.sure or found.aside or (found.options and first is file):
            return found
        other = second()
        # A line that merely comes close is worth less than the very file.
        both = [*found.options, *other.options] if found.likely else [*other.options, *found.options]
        return found._replace(options=both) if found.likely else other._replace(options=both)

    def _lead_up(self, ask: Asked) -> str:
        """What the mail says before the ask, without its greeting."""
        return " ".join(_GREETING.sub("", self._mail.new_text[: ask.start]).split()[-_WORDS_BEFORE:])

    def _closed(self, ask: Asked, *, plainly: bool = False) -> list[Option]:
        model, theirs = None if plainly else self._model, f"{ask.before} {ask.text}"
        language, cancel = self._language, self._cancel
        worded = (
            answers_to(model, ask.kind, ask.before, ask.text, language=language, cancel=cancel)
            if model
            else []
        )
        if worded or ask.kind != "yes_no":
            return [Option(label, sentence, evidence=f"{label}. {theirs}") for label, sentence in worded]
        return [Option(YES, self._say("yes")), Option(NO, self._say("no"))]

    def _read_files(self, ask: Asked, lines: str, score: float) -> Said | None:
        # A file may speak of the very thing that is to be decided, and still not decide it.
        most_doubt = _EVEN if is_decision(ask) else _EVEN + _BENEFIT_OF_DOUBT * score
        # A doubtful answer beside its source is worth more than a row with nothing to pick.
        is_worth_offering = ask.kind in ("fact", "open") and score >= _WORTH_A_DOUBTFUL_ANSWER
        said = self._read(ask, lines, _ALL_BUT_CERTAIN if is_worth_offering else most_doubt)
        return said and said._replace(is_sure=said.doubt < most_doubt - _MARGIN)

    def _read(self, ask: Asked, lines: str, most_doubt: float) -> Said | None:
        if not self._model:
            return None
        before, language, cancel = self._lead_up(ask), self._language, self._cancel
        return read_for(
            self._model, ask.text, lines, language=language, before=before, fit=most_doubt, cancel=cancel
        )

    def _names_a_time(self, ask: Asked) -> bool:
        return any(value.is_moment for value in values_in(ask.text, self._language))

    def _say(self, name: str, filled_with: str = "") -> str:
        return phrase(name, self._language, self._voice.formal, filled_with)


def _only_thanks(row: Row) -> bool:
    is_thanks = row.kind == "acknowledge" and row.chosen and not row.chosen.source
    return bool(is_thanks and not cue("confirming").search(row.text))
