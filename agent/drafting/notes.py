"""From the person's hurried notes to sentences. The model words them, code checks the result."""

import re
import threading
from collections.abc import Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from agent.drafting.asking import OnText, ask_model, ending, prefix
from agent.drafting.doubts import doubted, forks
from agent.drafting.faults import (
    asks_it_back,
    cue,
    is_in_another_language,
    is_unusable,
    loses_a_question,
    lost,
    repeats_an_order,
)
from agent.drafting.tasks import notes_prompt
from agent.text.language import UNKNOWN, detect
from agent.text.words import sentences, straight, words
from connectors.models.base import LanguageModel, Turn

# Someone who types more than this has written the mail.
LONGEST_NOTES = 900
_MOST_OF_THEIR_TEXT = 400
_TEMPERATURES = (0.7, 0.9, 1.0, 1.0, 1.2)
_SAMPLES = 2
_MOST_TRIES = 3


class Worded(NamedTuple):
    text: str
    doubts: Sequence[str] = ()
    """Sentences of `text` that deserve a second look."""
    as_typed: bool = False
    """The model found no wording that passed the checks, so these are the notes themselves."""


def word_notes(
    model: LanguageModel,
    their_text: str,
    notes: str,
    *,
    language: str,
    avoid: Sequence[str] = (),
    on_text: OnText = None,
    cancel: threading.Event | None = None,
) -> Worded:
    """Blocks. `their_text` is what the notes answer: the ask if there is one, and empty for a new mail.

    `avoid` holds the wordings already shown; one of them comes back only if the model finds no other.
    `on_text` gets the whole text so far, which the result replaces.
    """
    notes = notes.strip()
    if not notes or len(notes) > LONGEST_NOTES or (is_written_out(notes, language) and not avoid):
        return Worded(notes)
    language = _language_of(notes, language)
    if not model.speaks(language):
        return Worded(notes, as_typed=True)
    their_text = ending(their_text, _MOST_OF_THEIR_TEXT)
    ask = partial(
        ask_model, model, notes_prompt(their_text, notes, language), max_tokens=60 + len(notes), cancel=cancel
    )
    first = ask(on_text=None if avoid else on_text)
    # Another wording begins where the model was least sure. Without an adapter, chance has to find one.
    others = chain(
        (ask(begun=begun).text for begun in forks(first, language)),
        (ask(temperature=temperature).text for temperature in _TEMPERATURES),
    )

    def gaps(text: str) -> int:
        return len(lost(text, notes, language)) + loses_a_question(text, notes)

    samples: list[str] = []
    for text in chain([first.text], islice(others, _MOST_TRIES + len(avoid))):
        if not (
            is_unusable(text, language, [notes], their_text)
            or is_in_another_language(text, language)
            or repeats_an_order(text, notes, language)
            or asks_it_back(text, their_text, notes)
        ):
            samples.append(text)
        if len(samples) >= _SAMPLES and any(one not in avoid and not gaps(one) for one in samples):
            break
    if not samples:
        return Worded(notes, as_typed=True)
    text = min(samples, key=lambda sample: (sample in avoid, gaps(sample)))
    if gaps(text):
        return Worded(text, sentences(text))
    return Worded(text, doubted(text, samples, first, language))


def turns_for(their_text: str, notes: str, language: str) -> list[Turn]:
    """What `word_notes` would put to the model, which can read it while the person is still typing."""
    notes = notes.strip()[:LONGEST_NOTES]
    prompt = notes_prompt(ending(their_text, _MOST_OF_THEIR_TEXT), notes, _language_of(notes, language))
    return [*prefix(), Turn("user", prompt)]


def _language_of(notes: str, language: str) -> str:
    return next((code for code in (language, detect(notes)) if code != UNKNOWN), "en")


def is_written_out(notes: str, language: str) -> bool:
    """Whole sentences, addressed to the reader in the reader's language. They go as typed."""
    if detect(notes) not in (language, UNKNOWN) and language != UNKNOWN and len(words(notes)) > 3:
        return False
    said = sentences(straight(notes))
    is_order = any(
        cue(code, "telling", r"(?:^|[,;] ){}\b").search(one) for one in said for code in {"en", language}
    )
    is_punctuated = all(re.fullmatch(r"[¿¡\"“(\[]?[^\W\da-z].*[.!?:][\"”)]?", one) for one in said)
    return is_punctuated and not is_order and len(words(notes)) >= 3 * len(said)
