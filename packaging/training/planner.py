"""The lesson of the `planner` adapter. A file's name begins with the language of its requests."""

from pathlib import Path

from agent.ask.plan_format import SLOTS, taught
from training.lesson import Example, Lesson, rows


def _read(path: Path) -> list[Example]:
    return [Example(*taught(path.stem[:2], request, SLOTS.join(jobs))) for request, *jobs in rows(path)]


LESSON = Lesson(_read, rate=7e-4, tokens_a_step=150)
