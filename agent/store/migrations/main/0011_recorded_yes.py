"""Takes back the hand-offs that a restore made without a yes, and lets what only waited wait again.

Also, for bills: what a stranger said of one, and whether the person was asked if it is still to pay.
"""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

_WITHOUT_A_YES = """
    SELECT id, kind, intent, state, version, digest, summary, run_id, context FROM action
    WHERE approved_digest IS NULL AND (state = 'handed_off' AND kind = 'payment'
        OR state = 'unknown' AND needs_attention) ORDER BY id"""
_NOTES = {
    "waiting": "A restore had moved this on without your yes.",
    "unknown": "A restore had handed this over again. It may have been paid since the backup.",
    "withdrawn": "A restore had moved this on without your yes, and it is no longer needed.",
}


def upgrade() -> None:
    op.add_column("bill", sa.Column("hearsay", sa.String(), nullable=False, server_default=""))
    op.add_column("bill", sa.Column("asked", sa.Boolean(), nullable=False, server_default="0"))
    run = op.get_bind().exec_driver_sql
    for action in run(_WITHOUT_A_YES).all():
        story = run(
            "SELECT event, data, at FROM auditentry WHERE action_id = ? ORDER BY id", (action.id,)
        ).all()
        restore = max((at for at, entry in enumerate(story) if entry.event == "unknown"), default=0)
        context = json.loads(action.context)
        standing = run("SELECT standing FROM bill WHERE id = ?", (context.get("bill"),)).scalar()
        rival = "SELECT 1 FROM action WHERE intent = ? AND id > ? AND state NOT IN ('denied', 'withdrawn')"
        if json.loads(story[restore - 1].data)["state"] != "waiting":
            state = "unknown"
        elif standing in ("paid", "not_to_pay") or run(rival, (action.intent, action.id)).first():
            state = "withdrawn"
        else:
            state, context["restored"] = "waiting", story[restore].at[:10]
        if state != action.state:
            run(
                "UPDATE action SET state = ?, note = ?, context = ?, result = '{}', due_at = NULL, "
                "needs_attention = ? WHERE id = ?",
                (
                    state,
                    _NOTES[state],
                    json.dumps(context),
                    state == "unknown" and standing != "paid",
                    action.id,
                ),
            )
            _log(action, state)


def _log(action: Any, state: str) -> None:
    """As `agent.gate.audit` wrote an entry at this revision."""
    run = op.get_bind().exec_driver_sql
    last_id, last_hash = json.loads(run("SELECT value FROM setting WHERE name = 'audit_head'").scalar_one())
    facts = {"digest": action.digest, "kind": action.kind, "state": state, "version": action.version}
    at, text = datetime.now(UTC).isoformat(timespec="milliseconds"), f"{action.summary}. {_NOTES[state]}"
    entry = (last_id + 1, at, "corrected", "Sayso", action.id, action.run_id, text, json.dumps(facts))
    digest = hashlib.sha256(json.dumps([last_hash, *entry]).encode()).hexdigest()
    columns = "id, at, event, actor, action_id, run_id, text, data, hash"
    run(f"INSERT INTO auditentry ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*entry, digest))
    run("UPDATE setting SET value = ? WHERE name = 'audit_head'", (json.dumps([entry[0], digest]),))
