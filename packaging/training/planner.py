"""The lesson of the `planner` adapter. A file of requests has their language at the start of its name."""

from pathlib import Path

from agent.ask.plan_format import SLOTS, sender_prompt, taught
from training.lesson import Example, Lesson, rows


def _read(path: Path) -> list[Example]:
    if path.stem.startswith("senders"):
        return [Example(sender_prompt(description), words) for description, words in rows(path)]
    return [Example(*taught(path.stem[:2], request, SLOTS.join(jobs))) for request, *jobs in rows(path)]


LESSON = Lesson(_read, rate=7e-4, tokens_a_step=150)
