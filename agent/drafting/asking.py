"""Puts one of the prompts of `tasks` to the model."""

import threading
from collections.abc import Callable
from functools import cache

from agent.drafting import tasks
from agent.text.phrases import resource
from connectors.models.base import Completion, LanguageModel, Turn

OnText = Callable[[str], None] | None


@cache
def prefix() -> tuple[Turn, ...]:
    """What a model without the adapter reads before each prompt."""
    examples = resource("prompts", "wording")
    prompts: dict[str, Callable[..., str]] = {
        "facts": tasks.fact_prompt,
        "answers": tasks.answers_prompt,
        "changes": tasks.change_prompt,
        "notes": tasks.notes_prompt,
    }
    turns = [Turn("system", examples["system"])]
    for task, prompt in prompts.items():
        for *given, reply in examples[task]:
            turns += [Turn("user", prompt(*given)), Turn("assistant", reply)]
    return (*turns[:-1], turns[-1]._replace(ends_examples=True))


def ask_model(
    model: LanguageModel,
    prompt: str,
    *,
    max_tokens: int,
    cancel: threading.Event | None,
    temperature: float = 0.0,
    begun: str = "",
    on_text: OnText = None,
) -> Completion:
    """Its text is empty if the model does not come to an end. `on_text` gets the whole text so far."""
    pieces = [begun]

    def show(piece: str) -> None:
        pieces.append(piece)
        if on_text:
            on_text("".join(pieces).strip())

    completion = model.complete(
        [*prefix(), Turn("user", prompt)],
        max_tokens=max_tokens,
        temperature=temperature,
        adapter=tasks.ADAPTER,
        begun=begun,
        on_text=show,
        cancel=cancel,
    )
    return (
        Completion("") if completion.cut_off else completion._replace(text=(begun + completion.text).strip())
    )


def ending(text: str, length: int) -> str:
    """The last whole words that fit. What a mail wants tends to stand at its end."""
    text = text.strip()
    return text if len(text) <= length else text[-length:].partition(" ")[2]
