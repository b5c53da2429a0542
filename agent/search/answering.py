"""Has the language model put a passage into a few words, and lets through only what the passage bears out."""

import logging
import re
import threading
from collections import Counter
from collections.abc import Callable, Sequence

from agent.search.finder import Found
from agent.search.matching import Embed, missing
from agent.search.terms import terms_of
from agent.text.grounding import ungrounded
from agent.text.language import UNKNOWN, detect
from agent.text.phrases import pattern
from agent.text.reply_phrases import cue
from agent.text.values import values_in
from agent.text.words import capitalised, sentences
from connectors.errors import Cancelled, SaysoError
from connectors.models.base import Completion, LanguageModel, Turn

log = logging.getLogger(__name__)
WordFact = Callable[[str, str, str, float], str | None]
"""From a question, a passage, a language and the passage's score. None if the passage does not answer."""
_SUMMARISED_CHARACTERS = 1300
_QUOTED_CHARACTERS = 500
_READ_WHOLE = 250
_YOU = {"my": "your", "am i": "are you", "i": "you"}
_SHARE_OF_KNOWN_WORDS = 0.7
_SUMMARISE = "Summarise the text in at most three short sentences. Use only what it says."


def short_answer(word: WordFact, question: str, found: Found, language: str, embed: Embed | None) -> str:
    """Empty if the passage does not answer, or the model has nothing that can be trusted."""
    about, text, terms = found.context, found.passage.text, terms_of(question)
    # Shown a price for something else, the model gives that.
    if 2 * len(missing(terms, f"{about} {text}", embed)) >= max(3, len(terms)):
        return ""
    try:
        said = (
            word(
                _as_put_to_the_person(question),
                f"{about}: {_around_quote(found)}",
                language,
                found.passage.score,
            )
            or ""
        )
    except Cancelled:
        raise
    except SaysoError as error:
        log.warning("Answering without the language model: %s", error.headline)
        return ""
    # A bare yes or no has nothing in it that code could check.
    said = re.sub(r"(?i)^(?:yes|no|ja|nein)(?:[,.!]\s*|$)", "", " ".join(said.split()))
    # Asked for a car's colour and shown a logo's, a small model says that the car is orange.
    stems = {term.stem for term in terms_of(said, limit=None)}
    asked = [
        term for term in terms_of(question) if term.is_thing and (term.stem in stems or language != "en")
    ]
    # "Which hotel on Harris?" is not answered by "the Harris hotel".
    if cue("question_word").match(question) and stems <= {term.stem for term in terms_of(question)}:
        return ""
    is_translated = detect(text) not in (language, UNKNOWN) and language != "en"
    is_sound = (
        _has_its_values(said, text) if is_translated else is_borne_out(said, text, f"{about} {question}")
    )
    return capitalised(said) if is_sound and not missing(asked, f"{about} {text}", embed) else ""


def _as_put_to_the_person(question: str) -> str:
    """The model was taught to answer for the person, in whose question "my" is what others call "your"."""
    return re.sub(r"(?i)\b(?:my|am I|I)\b", lambda word: _YOU[word[0].lower()], question)


def _around_quote(found: Found) -> str:
    """Reading is what takes the time."""
    lines = found.passage.text.splitlines()
    at = lines.index(found.quote) if found.quote in lines else 0
    is_short = len(found.passage.text) <= _READ_WHOLE
    return "\n".join(lines if is_short else lines[max(0, at - 1) : at + 2])


def lines_that_matter(found: Found, said: str) -> str:
    """The line with most of the answer's figures, or else the one that fits the question best."""
    figures, lines = set(re.findall(r"\d+", said)), [found.quote, *found.passage.text.splitlines()]
    return max(filter(None, lines), key=lambda line: len(figures & set(re.findall(r"\d+", line))))


def summary(model: LanguageModel, title: str, lines: Sequence[str], cancel: threading.Event | None) -> str:
    """Of a long text the model reads only the key sentences, and the summary says so."""
    read = key_lines(lines, _SUMMARISED_CHARACTERS)
    text, kept = " ".join(read), []
    if _reads(model, text):
        completion = _complete(model, f"Text ({title}): {text}\nSummary:", 110, cancel)
        said = sentences(completion.text)
        kept = [one for one in said[: len(said) - completion.cut_off] if is_borne_out(one, text, title)]
    if not kept:
        return "Its key sentences:\n" + "\n".join(f"• {one}" for one in key_lines(lines, _QUOTED_CHARACTERS))
    part = f"\n(From {len(read)} of its {len(lines):,} sentences.)" if len(read) < len(lines) else ""
    return " ".join(kept) + part


def is_borne_out(said: str, text: str, topic: str) -> bool:
    """Each number, date and link must be in `text` itself. Other words may come from `topic` too."""
    if not _has_its_values(said, text):
        return False
    negation = pattern(detect(text), "negation")
    if negation.search(said) and not negation.search(text):
        return False
    known = f"{text} {topic}".lower()
    terms = terms_of(said, limit=None)
    new = [term for term in terms if term.stem.isalpha() and term.word[:5] not in known]
    return (
        bool(terms)
        and len(new) <= len(terms) * (1 - _SHARE_OF_KNOWN_WORDS)
        and not any(t.is_name for t in new)
    )


def _has_its_values(said: str, text: str) -> bool:
    # The marks know a value however it is spelt, but not a code such as "QX7M2P".
    codes = re.findall(r"\b(?=\w*\d)(?=\w*[A-Z])[A-Z\d]{3,}\b", said)
    return all(mark.kind == "promise" for mark in ungrounded(said, [text])) and all(
        one in text for one in codes
    )


def key_lines(lines: Sequence[str], characters: int) -> list[str]:
    """In their order: those that come early, use the text's frequent words, or name a sum or a date."""
    lines = list(dict.fromkeys(lines))
    if sum(map(len, lines)) <= characters:
        return lines
    stems = [{term.stem for term in terms_of(line, limit=None)} for line in lines]
    counts = Counter(stem for some in stems for stem in some)
    usual = [sum(counts[stem] ** 0.5 for stem in some) / (len(some) + 4) for some in stems]
    most = max(usual) or 1
    worth = {n: one / most + 1 / (n + 2) for n, one in enumerate(usual)}
    language = detect(" ".join(lines[:50]))
    for n in sorted(worth, key=worth.__getitem__, reverse=True)[:200]:
        worth[n] += 0.4 * any(v.is_money or v.is_moment for v in values_in(lines[n], language))
    chosen = []
    for n in sorted(worth, key=worth.__getitem__, reverse=True):
        if len(lines[n]) <= characters:
            chosen.append(n)
            characters -= len(lines[n])
    return [lines[n] for n in sorted(chosen)]


def _reads(model: LanguageModel, text: str) -> bool:
    language = detect(text)
    return model.speaks("en" if language == UNKNOWN and text.isascii() else language)


def _complete(
    model: LanguageModel, request: str, max_tokens: int, cancel: threading.Event | None
) -> Completion:
    """Empty if there is no model or it fails: the passage itself still answers."""
    turns = [Turn("system", _SUMMARISE)]
    try:
        return model.complete([*turns, Turn("user", request)], max_tokens=max_tokens, cancel=cancel)
    except Cancelled:
        raise
    except SaysoError as error:
        log.warning("Answering without the language model: %s", error.headline)
        return Completion("")
