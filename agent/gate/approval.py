"""The yes. Only the approval dialog may import this module."""

from collections.abc import Mapping
from datetime import timedelta

from agent.base import clock
from agent.gate import states
from agent.gate.audit import PERSON
from agent.gate.gate import Gate, Review
from agent.gate.kind import Response
from agent.store.tables import State
from connectors.errors import SaysoError

UNDO_WINDOW = timedelta(seconds=10)


def approve(gate: Gate, drawn: Review, responses: Mapping[str, Response], seconds_shown: float) -> None:
    """Approves exactly what was drawn, once. `responses` are under their cautions' keys."""
    current = gate.review(drawn.action.id)
    if not set(current.warning_keys) <= set(drawn.warning_keys):
        raise states.Changed("There is a new warning about this.")
    for caution in current.cautions:
        if not caution.satisfied_by(responses.get(caution.key)):
            raise SaysoError("One warning still needs your attention.", caution.text)
    with gate.change() as session:
        action = states.expect(session, drawn.action.id, State.WAITING, digest=drawn.digest)
        warnings = [caution.code for caution in drawn.cautions]
        seconds = round(seconds_shown, 1)
        states.move(session, action, State.APPROVED, "approved", PERSON, warnings=warnings, seconds=seconds)
        action.approved_digest, action.approved_warnings = drawn.digest, drawn.warning_keys
        action.approved_at = clock.now()
        action.due_at = action.approved_at + UNDO_WINDOW
