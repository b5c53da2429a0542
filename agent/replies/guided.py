"""Answers an ask from a guideline or a remembered answer, if one holds for it."""

from collections.abc import Callable
from dataclasses import replace

from agent.drafting.facts import Said
from agent.drafting.faults import lost
from agent.drafting.notes import is_written_out
from agent.replies.audience import Audience
from agent.replies.knowledge import Knowledge, Match
from agent.replies.looking_up import PRIVATE, Found
from agent.replies.rows import Option
from agent.sorting.asks import Asked
from agent.text.phrases import LANGUAGES, pattern
from agent.text.reply_phrases import cue
from agent.text.secrets import gives_secret, is_private
from agent.text.words import GAP, straight
from connectors.mail.message import Mail

_LOOSE, _FITTING, _CLOSE = 0.25, 0.55, 0.75
_MOST_READ = 2
_SHORT_GUIDELINE = 200
# The model leans to finding that none holds, so the closer a guideline is, the more it may doubt.
_EVEN, _MOST_DOUBT = 0.5, 0.9
_MOST_DOUBT_UNASKED = 0.65
_AS_CLOSE = 0.2


class Guided:
    """For one mail. `read` is None without a model. `from_notes` words an answer that is taken to fit."""

    def __init__(
        self,
        knowledge: Knowledge,
        read: Callable[[Asked, str, float], Said | None] | None,
        from_notes: Callable[[str, str, str], Option],
        is_sure: Callable[[float], bool],
        mail: Mail,
        audience: Audience,
        language: str,
    ) -> None:
        self._knowledge = knowledge
        self._read = read
        self._from_notes = from_notes
        self._is_sure = is_sure
        self._mail = mail
        self._audience = audience
        self._language = language

    def answer(self, ask: Asked, before: str, *, about_a_time: bool = False) -> Found:
        sender = "" if about_a_time else self._mail.sender.address
        matches = self._knowledge.matches_for(sender, self._mail.subject, ask.text, before, self._language)
        # An embedding barely sees "maintenance" in "could you mow and weed?", so a request may be less close.
        least = _LOOSE if ask.kind == "yes_no" and not about_a_time else _FITTING
        for match in [one for one in matches if one.score >= matches[0].score - _AS_CLOSE][:_MOST_READ]:
            option, fits = (
                self._worded(ask, match) if match.is_same or match.score >= least else (None, False)
            )
            if option:
                return self._offered(ask, match, replace(option, score=match.score), fits)
        return Found([])

    def _can_judge(self, match: Match) -> bool:
        """A saved reply is sent as it stands, and the model does not read it."""
        answer = match.guidance.answer
        return bool(self._read) and not (
            len(answer) > _SHORT_GUIDELINE or GAP.search(answer) or match.guidance.sender
        )

    def _worded(self, ask: Asked, match: Match) -> tuple[Option | None, bool]:
        """And whether it surely fits."""
        asked, answer = match.guidance.asked.splitlines()[0], match.guidance.answer
        source = f"your {'remembered answer to' if match.guidance.sender else 'guideline for'} “{asked}”"
        if self._read and self._can_judge(match):
            said = self._read(ask, f"My rule for “{asked}”: {answer}", min(_EVEN + match.score, _MOST_DOUBT))
            if said and not lost(said.text, answer, self._language):
                # The model will apply any rule to any request, so it never decides in doubt and alone.
                fits = said.is_sure or (match.score >= _FITTING and said.doubt < _MOST_DOUBT_UNASKED)
                option = Option(said.text, said.text, source, evidence=answer, notes=answer)
                return option, fits and self._is_sure(max(match.score, match.JUDGED))
            if not match.is_same:
                is_close = said or match.score >= _CLOSE
                return (self._from_notes(ask.text, answer, source) if is_close else None), False
        sendable = self._read or is_written_out(answer, self._language)
        return self._from_notes(ask.text, answer, source), bool(sendable) and self._is_sure(match.score)

    def _offered(self, ask: Asked, match: Match, option: Option, fits: bool) -> Found:
        saved = match.guidance.answer
        if _is_reversed(saved, option.sentence):
            # The model can turn a no into a yes. The person's own words are offered instead.
            option, fits = Option(saved, saved, option.source, notes=saved, doubts=[saved]), False
        if is_private(ask.text) or gives_secret(option.sentence):
            return Found([replace(option, label=f"Answer from {option.source}", private=True)], aside=PRIVATE)
        # A remembered answer is for its sender, and not for whoever they put in copy or Reply-To.
        is_theirs = self._audience.known or self._audience.addresses == {match.guidance.sender}
        if fits and match.by_the_ask and (is_theirs or not match.guidance.sender):
            return Found([option], sure=True)
        is_close = match.by_the_ask and (fits or match.score >= _FITTING)
        likely = option.evidence == saved and self._can_judge(match) and is_close
        return Found([option], aside=f"Sayso is not sure that {option.source} fits.", likely=likely)


def _is_reversed(guideline: str, said: str) -> bool:
    opens_with_yes = cue("yes", r"^{}\b").match
    if opens_with_yes(guideline):
        return _says_no(said) and not _says_no(guideline)
    return _says_no(guideline) and (not _says_no(said) or bool(opens_with_yes(said)))


def _says_no(text: str) -> bool:
    """In any language, since a guideline need not be in the mail's."""
    return any(pattern(language, "negation").search(straight(text)) for language in LANGUAGES)
