"""Words each possible answer to an ask that has only a few: yes or no, an option, a time."""

import threading
from typing import NamedTuple

from agent.drafting.asking import ask_model, ending
from agent.drafting.faults import is_in_another_language, is_unusable
from agent.drafting.tasks import CLOSED_KINDS, NO_ANSWER, answers_prompt
from agent.text.language import UNKNOWN
from agent.text.words import straight
from connectors.models.base import LanguageModel

YES, NO = "Yes", "No"
_FIXED_LABELS = {"yes_no": [YES, NO], "file": [YES, NO], "acknowledge": [YES]}
_LONGEST_ASK = 400
_LONGEST_BEFORE = 240
_LONGEST_BARE_ASK = 3
_TEMPERATURES = (0.0, 0.6)


class Answer(NamedTuple):
    label: str
    """`YES`, `NO`, or an option or a time in the mail's own words."""
    sentence: str


def answers_to(
    model: LanguageModel,
    kind: str,
    before: str,
    ask: str,
    *,
    language: str,
    cancel: threading.Event | None = None,
) -> list[Answer]:
    """Blocks. Empty for an ask that is not closed, and when the model's answers fail the checks.

    For a file, `YES` says that it is attached. For a time, `NO` comes last and says that none suits.
    """
    language = "en" if language == UNKNOWN else language
    if kind not in CLOSED_KINDS or not model.speaks(language):
        return []
    # Shown another question, the model answers that one. Only a bare "Which?" needs it.
    if before.rstrip().endswith("?") and (kind in _FIXED_LABELS or len(ask.split()) > _LONGEST_BARE_ASK):
        before = ""
    before, ask = ending(before, _LONGEST_BEFORE), ending(ask, _LONGEST_ASK)
    prompt, theirs = answers_prompt(kind, before, ask, language), f"{before} {ask}"
    for temperature in _TEMPERATURES:
        text = ask_model(model, prompt, max_tokens=220, temperature=temperature, cancel=cancel).text
        if text == NO_ANSWER:  # an ask about time that offers none
            break
        lines = [line.partition(" = ") for line in text.splitlines() if line.strip()]
        answers = [Answer(label.strip(), sentence.strip()) for label, _, sentence in lines]
        count = str(len(answers) - 1)  # as in "neither of the two"
        if _has_right_labels(answers, kind, theirs) and not any(
            is_unusable(sentence, language, [count], theirs) or is_in_another_language(sentence, language)
            for _, sentence in answers
        ):
            return answers
    return []


def _has_right_labels(answers: list[Answer], kind: str, theirs: str) -> bool:
    labels = [answer.label for answer in answers]
    if len(answers) < 2 - (kind == "acknowledge") or len({one.sentence for one in answers}) < len(answers):
        return False
    if kind in _FIXED_LABELS:
        return labels == _FIXED_LABELS[kind]
    quoted = _comparable(theirs)
    named = [label for label in labels if label not in (YES, NO)]
    return len(set(labels)) == len(labels) and all(
        word in quoted for label in named for word in _comparable(label).split()
    )


def _comparable(text: str) -> str:
    return " ".join(straight(text).casefold().split())
