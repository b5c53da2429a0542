"""Words the answer that a passage of the person's own files gives to an ask."""

import threading
from functools import partial

from agent.drafting.asking import ask_model, ending
from agent.drafting.faults import is_unusable
from agent.drafting.tasks import NO_ANSWER, fact_prompt
from agent.text.grounding import ungrounded
from agent.text.language import UNKNOWN
from agent.text.values import values_in
from connectors.models.base import LanguageModel

_LONGEST_ASK = 400
_LONGEST_PASSAGE = 1200


def word_fact(
    model: LanguageModel,
    ask: str,
    passage: str,
    *,
    language: str,
    fit: float = 0.0,
    cancel: threading.Event | None = None,
) -> str | None:
    """Blocks, for longer the longer the passage is. None when the passage does not answer the ask.

    `fit` is the search's chance that it does. The model is quick to find nothing, and must be surer.
    """
    language = "en" if language == UNKNOWN else language
    if not (passage.strip() and model.speaks(language)):
        return None
    ask, passage = ending(ask, _LONGEST_ASK), passage[:_LONGEST_PASSAGE]
    say = partial(ask_model, model, fact_prompt(ask, passage, language), max_tokens=120, cancel=cancel)
    text, first = (said := say()).text, said.tokens[0] if said.tokens else None
    if NO_ANSWER in text and first and first.chance < fit:
        text = say(begun=first.rival).text
    if NO_ANSWER in text or is_unusable(text, language, [passage], ask):
        return None
    # The ask may lend a count or a day ("six pages"). A price is the person's own.
    borrowed = " ".join(
        mark.text for mark in ungrounded(text, [passage], ask, language) if mark.kind == "number"
    )
    return None if any(value.is_money for value in values_in(borrowed, language)) else text
