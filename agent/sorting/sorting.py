"""Where a mail belongs."""

from dataclasses import dataclass

from agent.store.triage import Label

__all__ = ["LABELS", "Label", "Sorting"]

LABELS: tuple[Label, ...] = ("reply", "pay", "read", "skip")


@dataclass(frozen=True, slots=True)
class Sorting:
    label: Label
    confidence: float
    reason: str
    """A sentence for the person, made by code."""
