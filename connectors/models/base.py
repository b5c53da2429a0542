"""What the rest of Sayso may ask of a language model."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from connectors.errors import SaysoError


class PromptTooLong(SaysoError):
    """The turns do not fit into what the model can read at once. A shorter prompt may."""


class Turn(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str
    ends_examples: bool = False
    """All up to here is the same in each prompt and holds nothing of the person's, so it may be saved."""


class Token(NamedTuple):
    start: int  # in the completion's text
    chance: float
    rival: str  # the likeliest token that was not chosen
    rival_chance: float


class Completion(NamedTuple):
    text: str
    mean_logprob: float | None = None
    cut_off: bool = False
    tokens: Sequence[Token] = ()  # only from an adapter, or from a local model that is held to a schema


class LanguageModel(Protocol):
    def complete(
        self,
        turns: Sequence[Turn],
        *,
        max_tokens: int,
        temperature: float = 0.0,
        stop: Sequence[str] = (),
        schema: dict[str, Any] | None = None,
        adapter: str = "",
        begun: str = "",
        on_text: Callable[[str], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Completion:
        """Blocks. `on_text` gets each new piece; `schema` constrains the answer to that JSON schema.

        A model that has the named `adapter` reads only the last turn. Any other needs the turns before it.
        Only an adapter can carry on from an answer that is `begun`; the completion holds the rest.
        """
        ...

    def speaks(self, language: str) -> bool:
        """Whether it writes this language (an ISO 639-1 code) well enough to be sent."""
        ...
