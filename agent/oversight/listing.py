"""The actions as `sayso queue` lists them, remembered for as long as nothing has changed."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from agent.base import clock
from agent.gate.gate import Gate, Review
from agent.replies.rows import remarks_on, rows_from
from agent.store.database import Database

# The warnings about the others depend on files.
_CHECKED_AGAINST_DATABASES = ("mail", "payment")


class Listed(NamedTuple):
    row: dict[str, Any]
    lines: list[str]
    """The same, for people."""


class Listing:
    def __init__(self, gate: Gate, cache: Database) -> None:
        self._gate = gate
        self._cache = cache
        self._kept: tuple[object, dict[int, Listed]] = (None, {})

    def of(self, action_ids: Sequence[int]) -> list[Listed]:
        hour = clock.now().astimezone().strftime("%Y-%m-%d %H")
        with self._gate.database.holding_generation() as main, self._cache.holding_generation() as cache:
            stamp, kept = self._kept
            if stamp != (main, cache, hour):
                self._kept = (main, cache, hour), (kept := {})
            fresh: dict[int, Listed] = {}
            for review in self._gate.reviews([one for one in action_ids if one not in kept]):
                is_kept = review.kind.category in _CHECKED_AGAINST_DATABASES
                (kept if is_kept else fresh)[review.action.id] = _listed(review)
        return [fresh.get(one) or kept[one] for one in action_ids]


def _listed(review: Review) -> Listed:
    action = review.action
    remarks = [*action.context.get("remarks", []), *remarks_on(rows_from(action.context.get("rows", [])))]
    row = {
        "id": f"a{action.id}",
        "kind": review.kind.category,
        "state": action.state,
        "summary": review.view.summary,
        "details": review.view.details,
        "warnings": [{"code": caution.code, "text": caution.text} for caution in review.cautions],
        "remarks": remarks,
        "note": action.note or None,
        "sha256": hashlib.sha256(review.content.payload).hexdigest(),
    }
    lines = [
        f"{field.label}: {field.value}"
        for field in review.view.fields
        if field.value and field.style != "quote"
    ]
    lines += [f"! {caution.text}" for caution in review.cautions] + ([action.note] if action.note else [])
    return Listed(row, [*lines, *remarks])
