"""A request, and what comes of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent.runs.queue import Item
from agent.store.passage import Passage


@dataclass(frozen=True)
class Request:
    words: str
    """What the person typed. It alone decides what is done."""
    pasted: str = ""
    files: Sequence[Path] = ()


@dataclass
class Result:
    lines: list[str] = field(default_factory=list)
    sources: list[Passage] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    """What now waits for the person."""
    problems: list[str] = field(default_factory=list)
    steps_back: list[Callable[[], object]] = field(default_factory=list)
    """Together they take back what was done without a yes."""

    @property
    def text(self) -> str:
        return "\n\n".join(self.lines)

    def undo(self) -> None:
        while self.steps_back:
            self.steps_back.pop()()
