"""What a table leaves open is settled by the person, once for its layout."""

from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal

from agent.payments.banks.statements.model import Ambiguous, Answers, Doubt, Row

Reading = tuple[Row, str, Mapping[str, date | Decimal]]
"""A cell in its row, and its value under each convention that fits it."""


class Doubts:
    def __init__(self, layout: str, answers: Answers, guessing: bool) -> None:
        """With `guessing`, the likeliest choice stands in for a missing answer, for a preview."""
        self._layout, self._guessing = layout, guessing
        self.answers = answers.get(layout, {})
        self.met: list[Doubt] = []

    def settle(self, topic: str, cause: str, choices: dict[str, str]) -> str:
        answer = self.answers.get(topic, "")
        if answer not in choices:
            if not self._guessing:
                error = Ambiguous(cause, "Import it in Settings, under Banks, and say there which is meant.")
                error.layout, error.topic, error.choices = self._layout, topic, choices
                raise error
            answer = next(iter(choices))
        self.met.append(Doubt(topic, cause, choices, answer))
        return answer

    def agree(self, topic: str, readings: Sequence[Reading], ways: Sequence[str], label: str) -> str:
        """Of `ways`, the likeliest first, the one that fits every cell. The person decides between two."""
        fitting = [way for way in ways if all(way in each for _, _, each in readings)]
        for row, cell, each in readings:
            possible = {way: each[way] for way in fitting or ways if way in each}
            if len(set(possible.values())) > 1:
                choices = {way: label.format(value) for way, value in possible.items()}
                cause = f"“{cell}” in line {row.number} could mean {' or '.join(choices.values())}."
                return self.settle(topic, cause, choices)
        return next(iter(fitting), "")
