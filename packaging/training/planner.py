"""The lesson of the `planner` adapter: requests with their plans, and the words of described senders."""

from pathlib import Path

from agent.ask.plan_format import sender_prompt, taught
from training.lesson import Example, Lesson, rows


def _read(path: Path) -> list[Example]:
    if path.stem.startswith("senders"):
        return [Example(sender_prompt(description), words) for description, words in rows(path)]
    return [Example(*taught(line)) for line in path.read_text("utf-8").splitlines()]


LESSON = Lesson(_read, rate=7e-4, tokens_a_step=250)
