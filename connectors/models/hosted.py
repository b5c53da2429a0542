"""What local models and endpoints share: each call is made by a child process, which ends when idle."""

import threading
from collections.abc import Callable, Collection, Sequence
from typing import Any

from connectors.child import Child
from connectors.idle_child import IdleChild
from connectors.models import chat
from connectors.models.base import Completion, Turn

IDLE_SECONDS = 90.0
# Long enough to load a large file from a slow disk, at low priority, on a busy computer.
_SILENCE_SECONDS = 300.0


class HostedModel(IdleChild):
    def __init__(self, child: Child, languages: Collection[str], idle_seconds: float = IDLE_SECONDS) -> None:
        super().__init__(child, idle_seconds)
        self.languages = languages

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
        function, *target = self._target(turns, adapter)
        request = chat.request(turns, max_tokens, temperature, stop, schema)
        if begun:
            request["begun"] = chat.as_text(begun)
        answer = chat.Answer(on_text, trim=not begun)
        with self._using(cancel) as child:
            child.call(
                function, *target, request, timeout=_SILENCE_SECONDS, on_report=answer.add, cancel=cancel
            )
        return answer.completion()

    def speaks(self, language: str) -> bool:
        return language in self.languages

    def _target(self, turns: Sequence[Turn], adapter: str) -> tuple[Any, ...]:
        """The child's function, and the arguments that go before the request."""
        raise NotImplementedError
