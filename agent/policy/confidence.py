"""Turns a raw score into the chance of being right, judged by the person's own decisions."""

import math
from datetime import datetime
from typing import Literal

from sqlmodel import col, select

from agent.base import clock
from agent.base.events import Events
from agent.store.database import Database
from agent.store.settings import Option
from agent.store.triage import Outcome

Kind = Literal["sorting", "draft"]

THRESHOLD: Option[float] = Option("confidence_threshold", 0.5)
"""Below this, a run pauses and says what it is unsure of."""

_REMEMBERED = 300
_TRUST_IN_RAW = 3.0  # about a dozen decisions weigh as much as the raw score does
_CERTAIN = 0.99


class Confidence:
    def __init__(self, database: Database, events: Events) -> None:
        self._database = database
        self._events = events
        self._fits: dict[Kind, tuple[int, float, float]] = {}

    def calibrated(self, kind: Kind, raw: float) -> float:
        """With no decisions yet it is the raw score. A higher raw score never gives a lower result."""
        slope, shift = self._fit(kind)
        return _chance(slope * _odds(raw) + shift)

    def observe(self, kind: Kind, raw: float, right: bool) -> None:
        calibrated = self.calibrated(kind, raw)
        with self._database.write() as session:
            session.add(Outcome(kind=kind, raw=raw, calibrated=calibrated, right=right, at=clock.now()))
        self._events.changed.emit("confidence")

    def history(self, kind: Kind) -> list[tuple[datetime, float, bool]]:
        """Oldest first: when, how sure Sayso was at the time, and whether it was right."""
        return [(one.at, one.calibrated, one.right) for one in reversed(self._latest(kind, None))]

    def _latest(self, kind: Kind, limit: int | None) -> list[Outcome]:
        query = select(Outcome).where(Outcome.kind == kind).order_by(col(Outcome.id).desc()).limit(limit)
        with self._database.read() as session:
            return list(session.exec(query))

    def _fit(self, kind: Kind) -> tuple[float, float]:
        newest = next((one.id for one in self._latest(kind, 1)), 0)
        if kind not in self._fits or self._fits[kind][0] != newest:
            seen = [(_odds(one.raw), one.right) for one in self._latest(kind, _REMEMBERED)]
            self._fits[kind] = (newest, *_platt(seen))
        return self._fits[kind][1:]


def _platt(seen: list[tuple[float, bool]]) -> tuple[float, float]:
    """Logistic regression on the log-odds, drawn towards changing nothing."""
    slope, shift = 1.0, 0.0
    # Steps that are sized by the steepest possible curve cannot overshoot.
    slope_step = 1 / (4 * _TRUST_IN_RAW + sum(x * x for x, _ in seen) / 4)
    shift_step = 1 / (_TRUST_IN_RAW + len(seen) / 4)
    for _ in range(100):
        pull = sum((right - _chance(slope * x + shift)) * x for x, right in seen)
        slope = max(0.1, slope + slope_step * (pull - 4 * _TRUST_IN_RAW * (slope - 1)))
        pull = sum(right - _chance(slope * x + shift) for x, right in seen)
        shift += shift_step * (pull - _TRUST_IN_RAW * shift)
    return slope, shift


def _odds(chance: float) -> float:
    chance = min(max(chance, 1 - _CERTAIN), _CERTAIN)
    return math.log(chance / (1 - chance))


def _chance(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))
