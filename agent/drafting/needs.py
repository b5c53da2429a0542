"""What a mail wants from the person. When in doubt, a decision."""

import re
from dataclasses import dataclass
from typing import Literal

from agent.drafting.answers import QuickAnswer, quick_answers
from agent.drafting.voice import is_formal, language_of
from agent.text.phrases import LANGUAGES, pattern, say
from agent.text.words import sentences, straight, words
from connectors.mail.message import Mail

__all__ = ["Needs", "QuickAnswer", "assess", "receipt_for"]

_READ = 20_000
_MOST_QUESTIONS = 12
_LONGEST_RECEIPT = 60
_LONGEST_BARE_QUESTION = 10
_LONGEST_CONTEXT = 240
_QUESTION_MARK = re.compile(r"[?？؟](?![\w=])")


@dataclass(frozen=True, slots=True)
class Needs:
    kind: Literal["decision", "acknowledge", "none"]
    questions: list[str]
    answers: list[QuickAnswer]
    language: str


def assess(mail: Mail) -> Needs:
    language = language_of(mail)
    said = _content(mail, language)
    wants_receipt = [s for s in said if _receipt_asked(s, language)]
    if wants_receipt and len(mail.new_text) <= _READ:
        rest = [s for s in said if s not in wants_receipt]
        text = " ".join(s for s in map(straight, rest) if not _only_pleasant(s, language))
        # That a parcel or a payment has come, only the person knows.
        is_here = mail.attachments or not any(pattern(language, "arrival").search(straight(s)) for s in said)
        if is_here and not _questions(rest, language) and _is_slight(mail, text, language):
            return Needs("acknowledge", [], [], language)
    questions = _questions(said, language) or _questions([mail.subject] * ("?" in mail.subject), language)
    if not questions and language in LANGUAGES and len(mail.new_text) <= _READ:
        text = straight(" ".join(said))
        if text and not words(pattern(language, "closing", r"\b{}\b").sub("", _unnamed(text, mail))):
            return Needs("acknowledge" if mail.attachments else "none", [], [], language)
        text = " ".join(s for s in map(straight, said) if not _only_pleasant(s, language))
        if pattern(language, "delivery").search(text) and _is_slight(mail, text, language):
            return Needs("acknowledge", [], [], language)
    answers = quick_answers(questions, language, is_formal(mail, language), said)
    return Needs("decision", questions, answers, language)


def receipt_for(mail: Mail, language: str, formal: bool) -> str:
    """The acknowledgement that fits the mail."""
    asked = {_receipt_asked(sentence, language) for sentence in _content(mail, language)}
    if mail.attachments:
        return say(language, "arrived" if "arrival" in asked else "receipt_files", formal)
    return say(language, "seen" if "seeing" in asked else "receipt", formal)


def _receipt_asked(sentence: str, language: str) -> str:
    """Which kind, if the sentence asks for a receipt and for nothing else."""
    if re.search(r"(?i)\b(?:and|und)\b", sentence):
        return ""
    return next(
        (kind for kind in ("arrival", "seeing") if pattern(language, kind).search(straight(sentence))), ""
    )


def _is_slight(mail: Mail, text: str, language: str) -> bool:
    matters = pattern(language, "matter").search(f"{mail.subject}\n{text}")
    return not matters and len(text.split()) <= _LONGEST_RECEIPT


def _content(mail: Mail, language: str) -> list[str]:
    """The sentences, without a greeting line or a sign-off."""
    lines = mail.new_text[:_READ].strip().splitlines()
    if len(lines) > 1 and pattern(language, "greeting", r"{}\b[^?,]{0,40}[,:!]?\s*").fullmatch(lines[0]):
        del lines[0]
    for index in range(max(1, len(lines) - 4), len(lines)):
        below = " ".join(lines[index + 1 :])
        closes = pattern(language, "sign_off", r"{}[,.!]?").fullmatch(lines[index].strip())
        if closes and len(below.split()) <= 4 and re.fullmatch(r"[^?!]*", below) and below == below.title():
            del lines[index:]
            break
    return sentences("\n".join(lines))


def _unnamed(text: str, mail: Mail) -> str:
    names = set(words(" ".join(person.name for person in [mail.sender, *mail.to])))
    return " ".join(word for word in words(text) if word not in names)


def _only_pleasant(sentence: str, language: str) -> bool:
    pleasant = pattern(language, "pleasantry").search(sentence)
    return bool(pleasant) and not pattern(language, "delivery").search(sentence)


def _asks(sentence: str, language: str) -> bool:
    rest, pleasantries = pattern(language, "pleasantry").subn("", sentence)
    if _QUESTION_MARK.search(rest):
        return True
    if pleasantries:
        # "Let me know if you have any questions" asks nothing; "Please find it attached and sign" does.
        rest = re.sub(r"(?i)(?:please |just )?let (?:me|us) know|^please|please\W*$", "", rest)
        return bool(
            pattern(language, "request").search(rest) or re.search(r"\band (?:sign|send|return)", rest)
        )
    return bool(pattern(language, "request").search(sentence))


def _questions(said: list[str], language: str) -> list[str]:
    asked = list(dict.fromkeys(s for s in said if _asks(straight(s), language)))
    pointed = [s for s in asked if not pattern(language, "nudge", r"{}\W*").fullmatch(s)]
    found: list[str] = []
    for question in (pointed or asked)[:_MOST_QUESTIONS]:
        before = said[max(0, said.index(question) - 1)]
        if before in found and pattern(language, "urging").match(straight(question)):
            continue
        if _leans_on(question, before, language):
            # "We need a flyer. Could you do that?" is one question.
            found = [*(one for one in found if one != before), f"{before} {question}"]
        else:
            found.append(question)
    return found


def _leans_on(question: str, before: str, language: str) -> bool:
    is_bare = len(question.split()) <= _LONGEST_BARE_QUESTION and pattern(language, "refers_back").search(
        question
    )
    is_statement = before.endswith((".", "!")) and len(before) <= _LONGEST_CONTEXT and before != question
    return bool(is_bare) and is_statement and not _only_pleasant(straight(before), language)
