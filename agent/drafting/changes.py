"""Changes a draft as the person asks: "shorter", "say yes, less formal"."""

import threading

from agent.drafting.asking import OnText, ask_model
from agent.drafting.faults import is_unusable, lost, repeats_an_order
from agent.drafting.tasks import change_prompt
from agent.text.language import UNKNOWN
from connectors.errors import SaysoError
from connectors.models.base import LanguageModel

LONGEST_DRAFT = 2000
_LONGEST_INSTRUCTION = 500
_TEMPERATURES = (0.0, 0.7, 1.0)


def change(
    model: LanguageModel,
    draft: str,
    instruction: str,
    *,
    language: str,
    on_text: OnText = None,
    cancel: threading.Event | None = None,
) -> str:
    """Blocks. `draft` has no greeting or sign-off. It comes back as it was if no change passes."""
    if len(draft) > LONGEST_DRAFT or len(instruction) > _LONGEST_INSTRUCTION:
        raise SaysoError("This is too long for the model to change.", "Edit the text where it stands.")
    language = "en" if language == UNKNOWN else language
    if not (instruction.strip() and model.speaks(language)):
        return draft
    prompt, changed = change_prompt(draft.strip(), instruction, language), list[str]()
    for temperature in _TEMPERATURES:
        text = ask_model(
            model,
            prompt,
            max_tokens=60 + len(prompt) // 2,
            temperature=temperature,
            on_text=on_text,
            cancel=cancel,
        ).text
        if (
            text == draft.strip()
            or is_unusable(text, language, [draft, instruction])
            or repeats_an_order(text, instruction, language)
        ):
            continue
        if not lost(text, draft, language):
            return text
        changed.append(text)
    # When every try drops a value, that is what was asked for.
    return min(changed, key=lambda text: len(lost(text, draft, language)), default=draft)
