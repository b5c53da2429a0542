"""The lesson of the `bills` adapter: `page | reader or - | seller | amount | due | status`.

In a page, " // " ends a row and "¦" a cell.
"""

from pathlib import Path

from agent.payments.reading.prompt import bill_answer, bill_prompt
from training.lesson import Example, Lesson, rows


def _read(path: Path) -> list[Example]:
    return [
        Example(
            bill_prompt(page.replace(" // ", "\n").replace("¦", "|"), reader.strip("-")), bill_answer(*answer)
        )
        for page, reader, *answer in rows(path)
    ]


LESSON = Lesson(_read, rank=4, rate=6e-4)
