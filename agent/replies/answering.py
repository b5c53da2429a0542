"""Fills in each ask of a mail that Sayso can, and words the choices for the rest."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

from agent.drafting.closed_asks import NO, YES, answers_to
from agent.drafting.facts import word_fact
from agent.drafting.faults import lost
from agent.drafting.notes import is_written_out, word_notes
from agent.drafting.voice import Voice, first_name
from agent.replies.audience import Audience
from agent.replies.knowledge import Knowledge, Match
from agent.replies.looking_up import PRIVATE, Found, LookUp
from agent.replies.rows import LATER, Option, Row
from agent.search.terms import terms_of
from agent.sorting.asks import Asked
from agent.text.phrases import LANGUAGES, pattern
from agent.text.reply_phrases import cue, phrase
from agent.text.secrets import gives_secret, is_private
from agent.text.values import values_in
from agent.text.words import GAP, straight
from connectors.mail.message import Mail
from connectors.models.base import LanguageModel

_LIKELY = 0.3
"""The least score at which a passage is read for an ask that does not call for a fact."""
_FITTING, _CLOSE = 0.55, 0.75
_SHORT_GUIDELINE = 200
_MOST_LOOKED_UP = 6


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
        self._is_sure = is_sure
        self._mail = mail
        self._audience = audience
        self._voice = voice
        self._language = voice.language
        self._cancel = cancel

    def rows(self, asks: Sequence[Asked], settled: dict[int, Row | None]) -> list[Row]:
        """`settled` has the rows that are made elsewhere, by their ask's place. None is part of another."""
        said = {ask.text for ask in asks}
        asks = [replace(ask, before="") if any(one in ask.before for one in said) else ask for ask in asks]
        rows = [
            self._guided(ask, settled[n]) if n in settled else self._row(ask, n) for n, ask in enumerate(asks)
        ]
        found = [row for row in rows if row] or [Row("", options=[Option("Thanks", self._say("received"))])]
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
        guided = self._by_guideline(ask, remembered=False) if row else Found([])
        if not row or not guided.options:
            return row
        chosen = guided.options[0] if guided.sure else None
        return replace(row, options=[*guided.options, *row.options], chosen=chosen)

    def _row(self, ask: Asked, number: int) -> Row:
        row = Row(ask.text, ask.kind, before=ask.before)
        guided = self._by_guideline(ask)
        if guided.sure:
            return replace(row, options=guided.options, chosen=guided.options[0])
        if ask.kind == "acknowledge" and not is_private(ask.text):
            # In fixed words, so that a misread ask cannot come out as a yes.
            received = Option("Thanks", self._say("received"))
            return replace(row, options=[received], chosen=received)
        # A long list of questions must not keep the next mail waiting for minutes.
        closed = self._closed(ask) if ask.kind == "file" and number < _MOST_LOOKED_UP else []
        found = self._found(ask, closed) if number < _MOST_LOOKED_UP else Found([])
        if found.sure:
            return replace(row, options=[*found.options, *closed[1:]], chosen=found.options[0])
        # Without a file, a yes would say that one is attached.
        closed = closed[1:] if ask.kind == "file" else self._closed(ask, plainly=number >= _MOST_LOOKED_UP)
        offers = [*guided.options, *found.options]
        earlier = self._knowledge.answered_like(ask.text, self._language)
        closed = [replace(one, recurs=any(one.label == old.label for old in earlier)) for one in closed]
        again = [one for one in earlier if one.notes and one.sentence not in [o.sentence for o in offers]]
        public, private = ([one for one in offers if one.private == wanted] for wanted in (False, True))
        # The key that usually means Yes must not give away a secret, or an old answer to a new decision.
        first = [*closed, *public] if self._asks_to_decide(ask) else [*public, *closed]
        aside = guided.aside or found.aside
        return replace(row, options=[*first, *again[:2], *private], aside=[aside] if aside else [])

    def _found(self, ask: Asked, closed: list[Option]) -> Found:
        def cover(name: str) -> str:
            return closed[0].sentence if closed else self._say("attached", name)

        def word(asked: str, passage: str, fit: float) -> str | None:
            return self._fact(asked if len(terms_of(asked)) > 1 else f"{ask.before} {asked}", passage, fit)

        look_up, worder = self._look_up, word if self._model else None
        if ask.kind == "file":
            return look_up.file(ask.text, cover)
        if cue("sending").search(ask.text):
            found = look_up.file(ask.text, cover, clearly=True)
            if found.options:
                return found
        if ask.kind == "fact":
            found = look_up.fact(ask.text, worder)
            return found if found.options or found.aside else self._file_to_offer(ask)
        if ask.kind == "time" or self._names_a_time(ask):
            return Found([])
        # A file or an old mail can say whether the person is insured. It cannot agree to anything.
        if self._asks_to_decide(ask):
            return self._file_to_offer(ask)
        found = look_up.fact(ask.text, worder, at_least=_LIKELY)
        if ask.kind == "yes_no" and found.options:
            return found
        return found._replace(sure=False) if found.options else self._file_to_offer(ask)

    def _file_to_offer(self, ask: Asked) -> Found:
        found = self._look_up.file(ask.text, lambda name: self._say("attached", name), clearly=True)
        return Found(found.options, aside=found.aside if found.aside == PRIVATE else "")

    def _by_guideline(self, ask: Asked, *, remembered: bool = True) -> Found:
        mail, sender = self._mail, self._mail.sender.address if remembered else ""
        match = self._knowledge.best_for(sender, mail.subject, [ask.text], self._language)
        # Within one trade everything is somewhat alike. Only a yes or no may take a loose fit.
        if not match or (match.score < _FITTING and ask.kind != "yes_no" and not match.is_same):
            return Found([])
        option, fits = self._worded_guideline(ask, match)
        if not option:
            return Found([])
        option, saved = replace(option, score=match.score), match.guidance.answer
        if _says_no(saved) != _says_no(option.sentence):
            # The model can turn a no into a yes. The person's own words are offered instead.
            option, fits = Option(saved, saved, option.source, notes=saved, doubts=[saved]), False
        if is_private(ask.text) or gives_secret(option.sentence):
            return Found([replace(option, label=f"Answer from {option.source}", private=True)], aside=PRIVATE)
        # A remembered answer is for its sender, and not for whoever they put in copy or Reply-To.
        is_theirs = self._audience.known or self._audience.addresses == {match.guidance.sender}
        if fits and (is_theirs or not match.guidance.sender):
            return Found([option], sure=True)
        return Found([option], aside=f"Sayso is not sure that {option.source} fits.")

    def _worded_guideline(self, ask: Asked, match: Match) -> tuple[Option | None, bool]:
        """And whether it surely fits. The model judges that where the wording of the ask differs."""
        guidance, sure = match.guidance, self._is_sure(match.score)
        asked, answer = guidance.asked.splitlines()[0], guidance.answer
        source = f"your {'remembered answer to' if guidance.sender else 'guideline for'} “{asked}”"
        is_saved_reply = len(answer) > _SHORT_GUIDELINE or GAP.search(answer) or guidance.sender
        if self._model and not is_saved_reply and not match.is_same:
            if not (sentence := self._fact(ask.text, f"{asked} {answer}", max(match.score, _FITTING))):
                return (self.from_notes(ask.text, answer, source) if match.score >= _CLOSE else None), False
            if not lost(sentence, answer, self._language):
                option = Option(sentence, sentence, source, evidence=answer, notes=answer)
                return option, self._is_sure(max(match.score, match.JUDGED))
        sendable = self._model or is_written_out(answer, self._language)
        return self.from_notes(ask.text, answer, source), bool(sure and sendable)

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

    def _fact(self, ask: str, passage: str, fit: float) -> str | None:
        model = self._model
        return (
            word_fact(model, ask, passage, language=self._language, fit=fit, cancel=self._cancel)
            if model
            else None
        )

    def _asks_to_decide(self, ask: Asked) -> bool:
        is_closed = ask.kind in ("yes_no", "choice")
        return is_closed and bool(ask.kind == "choice" or cue("asks_to_decide").search(ask.text))

    def _names_a_time(self, ask: Asked) -> bool:
        return any(value.is_moment for value in values_in(ask.text, self._language))

    def _say(self, name: str, filled_with: str = "") -> str:
        return phrase(name, self._language, self._voice.formal, filled_with)


def _says_no(text: str) -> bool:
    """In any language, since a guideline need not be in the mail's."""
    return any(pattern(language, "negation").search(straight(text)) for language in LANGUAGES)
