"""A reply's run holds a row for each ask, one draft, and no copy of the mail."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    db = op.get_bind()

    def rows(sql: str, **values: object) -> list[Any]:
        return list(db.execute(sa.text(sql), values))

    def change(step: Any, name: str, value: object, form: str = "[]") -> None:
        sql = "UPDATE step SET name = :name, value = :value, form = :form WHERE id = :id"
        db.execute(sa.text(sql), {"name": name, "value": json.dumps(value), "form": form, "id": step.id})

    def delete(step: Any) -> None:
        db.execute(sa.text("DELETE FROM step WHERE id = :id"), {"id": step.id})

    for run_id, given in rows("SELECT id, input FROM run WHERE skill = 'reply'"):
        steps = {step.name: step for step in rows("SELECT * FROM step WHERE run_id = :id", id=run_id)}
        values = {name: json.loads(str(step.value or "null")) for name, step in steps.items()}
        if read := values.get("read"):
            change(steps["read"], "read", {name: read[name] for name in ("thread", "was_answered")})

        asked = rows("SELECT choices FROM question WHERE run_id = :id AND step = 'decide'", id=run_id)
        if values.get("understand") and (asked or values.get("draft 1")):
            found = values.get("look up") or {}
            choices = json.loads(asked[0].choices) if asked else []
            options = [{"label": one["label"], "sentence": one["value"]} for one in choices if one["value"]]
            notes = found.get("notes", "")
            chosen = None if asked else {"label": notes, "sentence": notes, "source": found.get("source", "")}
            text = " ".join(values["understand"]["questions"])
            row = {"text": text, "options": options, "chosen": chosen and chosen | {"notes": notes}}
            change(steps["understand"], "asks", {"rows": [row], "without_model": False})
        elif "understand" in steps:
            delete(steps["understand"])
        if "look up" in steps:
            delete(steps["look up"])

        last = sum(name.startswith("draft ") for name in steps)
        action_id = steps[f"reply {last}"].action_id if f"reply {last}" in steps else None
        denials = rows(
            "SELECT id, note FROM action WHERE run_id = :id AND json_extract(result, '$.try_again')"
            " ORDER BY id",
            id=run_id,
        )
        if action_id in [denial.id for denial in denials]:
            # It was about to be written again. The earlier tries stay as its history.
            hints = [*json.loads(given).get("hints", []), *(denial.note for denial in denials if denial.note)]
            values = {"input": json.dumps(json.loads(given) | {"hints": hints}), "id": run_id}
            db.execute(sa.text("UPDATE run SET input = :input WHERE id = :id"), values)
        elif draft := values.get(f"draft {last}"):
            step = steps[f"draft {last}"]
            notes = json.loads(given).get("notes") or values.get("decide") or ""
            is_worded = json.loads(step.origin)["source"] == "model"
            loose = [{"label": "", "sentence": draft["body"], "evidence": notes, "notes": notes}] * is_worded
            change(step, "draft", {"body": draft["body"], "loose": loose, "remarks": []}, step.form)
            for name in ("reply", "learn"):
                if f"{name} {last}" in steps:
                    change(steps[f"{name} {last}"], name, values[f"{name} {last}"])
