"""What an adapter is taught from. `training/NAME.py` holds a `Lesson` called `LESSON`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

EXAMPLES = Path(__file__).parent / "examples"


class Example(NamedTuple):
    prompt: str  # made by the function that the app calls
    reply: str
    mistake: str = ""  # a wrong reply that the model is taught to like less


@dataclass(frozen=True)
class Lesson:
    read: Callable[[Path], list[Example]]  # one file of examples/NAME
    rank: int = 8
    layers: int = 24  # counted from the top; the layers below need no backward pass
    projections: tuple[str, ...] = ("q_proj", "v_proj", "o_proj", "down_proj")
    rate: float = 4e-4
    tokens_a_step: int = 400


def rows(path: Path) -> list[list[str]]:
    """One example a line, with " | " between its fields."""
    lines = path.read_text("utf-8").splitlines()
    return [[field.strip() for field in line.split(" | ")] for line in lines if line.strip()]
