"""From the person's notes to the body of a mail. The model words it, code checks it."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass

from agent.drafting.answers import numbered_lead, yes_and_no
from agent.drafting.feedback import revised, voice_after
from agent.drafting.needs import assess, receipt_for
from agent.drafting.open_questions import by_number, open_questions
from agent.drafting.prompt import needed_question, prefix
from agent.drafting.voice import Voice, in_tone, without_frame
from agent.drafting.wording import Worded, Worder, together
from agent.text.phrases import ready_made
from connectors.errors import SaysoError
from connectors.mail.message import Mail
from connectors.models.base import LanguageModel

__all__ = ["Draft", "prefix", "write_new", "write_reply"]

OnText = Callable[[str], None] | None

_VERDICTS = dict.fromkeys(["yes", "ja", "oui", "sí", "sì", "si"], 0) | dict.fromkeys(
    ["no", "nein", "non", "nee"], 1
)


@dataclass(frozen=True, slots=True)
class Draft:
    body: str
    open_questions: list[str]
    as_typed: bool
    """Some or all of the notes stand as they were typed."""
    confidence: float
    """From the checks alone, and not calibrated: 1 without the model, less for each retry."""
    unheeded: bool = False
    """The feedback could not be followed, or it changed nothing."""


def write_reply(
    model: LanguageModel,
    mail: Mail,
    notes: str,
    voice: Voice,
    *,
    feedback: str = "",
    previous: str = "",
    on_text: OnText = None,
    cancel: threading.Event | None = None,
) -> Draft:
    """Blocks. `on_text` gets the whole body so far, and last of all the final one.

    `feedback` has a line for each denial. `previous` is the draft that the last one was about.
    """
    questions, notes = assess(mail).questions, without_frame(notes, voice)
    worder = _worder(model, voice_after(voice, feedback), on_text, cancel, " ".join(questions))

    def first_draft() -> Worded:
        language, formal = worder.voice.language, worder.voice.formal
        answers = by_number(notes, questions)
        if not answers or not numbered_lead(max(answers), language, formal):
            return _answer(worder, notes or receipt_for(mail, language, formal), questions)
        parts = [
            together([Worded(numbered_lead(n, language, formal)), _answer(worder, text, [questions[n]])], " ")
            for n, text in answers.items()
        ]
        return together(parts, "\n\n")

    still_open = open_questions(questions, notes, voice.language)
    return _finished(worder, first_draft, feedback, _unframed(previous, voice), still_open, on_text)


def write_new(
    model: LanguageModel,
    notes: str,
    voice: Voice,
    *,
    feedback: str = "",
    previous: str = "",
    on_text: OnText = None,
    cancel: threading.Event | None = None,
) -> Draft:
    if not notes.strip():
        raise SaysoError("There is nothing to write yet.", "Type a few words on what the mail should say.")
    worder = _worder(model, voice_after(voice, feedback), on_text, cancel)
    return _finished(
        worder,
        lambda: worder.word(without_frame(notes, voice)),
        feedback,
        _unframed(previous, voice),
        [],
        on_text,
    )


def _worder(
    model: LanguageModel, voice: Voice, on_text: OnText, cancel: threading.Event | None, asked: str = ""
) -> Worder:
    def show(text: str) -> None:
        if on_text:
            on_text(_framed(text, voice, closed=False))

    return Worder(model, voice, show, cancel, asked)


def _answer(worder: Worder, notes: str, questions: list[str]) -> Worded:
    language, formal = worder.voice.language, worder.voice.formal
    verdict = _VERDICTS.get(notes.lower().rstrip(".!"))
    if verdict is not None and len(questions) == 1:
        answers = yes_and_no(questions[0], language, formal)
        # To "Would you mind?", a bare yes can mean either.
        notes = answers[verdict].notes if answers and answers[0].label == "Yes" else notes
    if fixed := ready_made(notes, language, formal):
        return Worded(fixed, 1.0, not worder.model.speaks(language))
    return worder.word(notes, needed_question(questions, notes))


def _finished(
    worder: Worder,
    first_draft: Callable[[], Worded],
    feedback: str,
    denied: str,
    still_open: list[str],
    on_text: OnText,
) -> Draft:
    voice, reasons, unheeded = worder.voice, [line for line in feedback.splitlines() if line.strip()], False
    if reasons and denied and voice.language == "en":
        # The denied draft has the earlier reasons in it already.
        worded, reasons = Worded(denied, 0.9), reasons[-1:]
    else:
        worded = first_draft()
    for reason in reasons:
        changed = revised(worder, worded, reason)
        unheeded = changed is None or (changed.text == worded.text and voice_after(voice, reason) is voice)
        worded = changed or worded
    body = _framed(worded.text if worded.confidence < 1 else _after_greeting(worded.text, voice), voice)
    if on_text:
        on_text(body)
    return Draft(body, still_open, worded.as_typed, worded.confidence, unheeded)


def _after_greeting(text: str, voice: Voice) -> str:
    """German carries on in lower case after the comma."""
    if voice.language != "de" or not voice.greeting.endswith(","):
        return text
    return re.sub(r"^(?:Vielen|Ja|Nein|Das|Die|Ich|Leider|Meine|Zu)\b", lambda match: match[0].lower(), text)


def _framed(text: str, voice: Voice, *, closed: bool = True) -> str:
    return "\n\n".join(filter(None, [voice.greeting, text, voice.sign_off if closed else ""]))


def _unframed(body: str, voice: Voice) -> str:
    for tried in (voice, in_tone(voice, formal=True), in_tone(voice, formal=False)):
        if body.startswith(tried.greeting) and body.endswith(tried.sign_off):
            return body.removeprefix(tried.greeting).removesuffix(tried.sign_off).strip()
    return ""
