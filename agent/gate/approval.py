"""The yes. Only the approval dialog may import this module."""

from collections.abc import Mapping

from agent.base import clock
from agent.gate import states, transitions
from agent.gate.audit import PERSON, SAYSO
from agent.gate.gate import Gate, Review
from agent.gate.kind import Response
from agent.store.tables import State
from connectors.errors import SaysoError


def approve(gate: Gate, drawn: Review, responses: Mapping[str, Response], seconds_shown: float) -> None:
    """Approves exactly what was drawn, once. `responses` are under their cautions' keys."""
    current = gate.review(drawn.action.id)
    if not set(current.warning_keys) <= set(drawn.warning_keys):
        raise states.Changed("There is a new warning about this.")
    for caution in current.cautions:
        if not caution.satisfied_by(responses.get(caution.key)):
            raise SaysoError("One warning still needs your attention.", caution.text)
    # The window may have stood open for hours. What it does not draw, a mail's Date, is renewed.
    kind, fresh = current.kind, current.kind.freshen(current.content)
    same_place = fresh.destination == current.content.destination
    renews = fresh != current.content and same_place and kind.show(fresh) == current.view
    with gate.change() as session:
        action = states.expect(session, drawn.action.id, State.WAITING, digest=drawn.digest)
        if current.digest != drawn.digest:
            raise states.Changed()
        if renews:
            gate.add_version(session, action, fresh, SAYSO)
            states.log(session, action, "renewed", SAYSO)
        action.approved_digest, action.approved_warnings = action.digest, drawn.warning_keys
        action.approved_at, action.tries = clock.now(), 0
        facts = {"warnings": [caution.code for caution in drawn.cautions], "seconds": round(seconds_shown, 1)}
        transitions.move(session, action, State.APPROVED, "approved", PERSON, "", **facts)
        action.due_at = action.approved_at + kind.undo_time(current.content)
