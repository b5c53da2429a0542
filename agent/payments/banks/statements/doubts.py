"""What a CSV file leaves open is settled by the person, once for its layout."""

from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal

from agent.payments.banks.statements.grid import Row
from connectors.banks.statements.model import Ambiguous, Answers

Reading = tuple[Row, str, Mapping[str, date | Decimal]]
"""A cell in its row, and its value under each convention that fits it."""


class Doubts:
    def __init__(self, layout: str, answers: Answers) -> None:
        self._layout = layout
        self._answers = answers.get(layout, {})

    def settle(self, topic: str, cause: str, choices: dict[str, str]) -> str:
        if (answer := self._answers.get(topic, "")) in choices:
            return answer
        error = Ambiguous(cause, "Import it in Settings, under Banks, where you can say which is meant.")
        error.layout, error.topic, error.choices = self._layout, topic, choices
        raise error

    def agree(self, topic: str, readings: Sequence[Reading], label: str) -> str:
        """The convention that fits every cell. The person chooses where that leaves a real difference."""
        fitting = set.intersection(*(set(each) for _, _, each in readings)) if readings else set()
        for row, cell, each in readings:
            possible = {way: value for way, value in each.items() if way in fitting or not fitting}
            if len(set(possible.values())) > 1:
                choices = {way: label.format(value) for way, value in possible.items()}
                cause = f"“{cell}” in line {row.number} could mean {' or '.join(choices.values())}."
                return self.settle(topic, cause, choices)
        return min(fitting, default="")
