"""Going back to a step of a run, changing it, and carrying on from there as a new branch."""

import uuid
from collections.abc import Mapping
from typing import Any

from sqlmodel import col, select

from agent.base import clock
from agent.base.origin import PERSON
from agent.gate import audit
from agent.gate.gate import Gate
from agent.runs.runner import Runner
from agent.store.tables import Action, Run, RunState, State, Step
from connectors.errors import SaysoError

_REWOUND = "You rewound this run."


def steps_of(gate: Gate, run_id: int) -> list[Step]:
    with gate.database.read() as session:
        return list(session.exec(select(Step).where(Step.run_id == run_id).order_by(col(Step.id))))


def as_text(step: Step, name: str) -> str:
    """One blank of a step, as the person edits it."""
    value = step.value[name] if name else step.value
    return "\n".join(value) if isinstance(value, list) else value or ""


def rewind(gate: Gate, runner: Runner, run_id: int, step_id: int, edits: Mapping[str, str]) -> Run:
    """With no edits the step itself is done again. The branch inherits no approval."""
    steps = steps_of(gate, run_id)
    chosen = next(step for step in steps if step.id == step_id)
    kept = [step.model_dump() for step in steps if step.id < step_id]
    if edits:
        told = "\n".join(["You changed this:", *(_shown(chosen, name, text) for name, text in edits.items())])
        kept.append(
            chosen.model_dump() | {"value": _edited(chosen, edits), "origin": vars(PERSON), "account": told}
        )
    return _branch(gate, runner, runner.get(run_id), kept, {})


def add_hint(gate: Gate, runner: Runner, run_id: int, hint: str) -> Run:
    """Whatever the model has written is written again with the hint."""
    if not hint.strip():
        raise SaysoError("The hint is empty.")
    run, steps = runner.get(run_id), steps_of(gate, run_id)
    first_by_model = next((n for n, step in enumerate(steps) if step.origin["source"] == "model"), len(steps))
    kept = [step.model_dump() for step in steps[:first_by_model]]
    return _branch(gate, runner, run, kept, {"hints": [*run.input.get("hints", []), hint.strip()]})


def _branch(gate: Gate, runner: Runner, old: Run, kept: list[dict[str, Any]], more: dict[str, Any]) -> Run:
    for action in gate.in_state(State.APPROVED, State.SENDING):
        if action.run_id == old.id and not gate.withdraw(action.id, _REWOUND):
            raise SaysoError("This run is sending something right now.", "Rewind it when that has ended.")
    runner.stop(old.id, _REWOUND)
    with gate.change() as session:
        branch = Run(
            skill=old.skill,
            key=f"{old.key}:{uuid.uuid4().hex}",
            title=old.title,
            input=old.input | more,
            state=RunState.READY,
            urgent=True,
            branch_of=old.id,
            created_at=clock.now(),
            changed_at=clock.now(),
        )
        session.add(branch)
        session.flush()
        for step in kept:
            # What ended stays known, so the branch does not do it again. What was withdrawn is proposed anew.
            if step["action_id"] and session.get_one(Action, step["action_id"]).state == State.WITHDRAWN:
                break
            session.add(
                Step(**{name: step[name] for name in step.keys() - {"id", "run_id"}}, run_id=branch.id)
            )
        audit.record(session, "rewound", audit.PERSON, old.title, run_id=branch.id, branch_of=old.id)
    return branch


def _edited(step: Step, edits: Mapping[str, str]) -> Any:
    blanks = {blank["name"]: blank for blank in step.form}
    for name, text in edits.items():
        if name not in blanks or (blanks[name]["choices"] and text not in blanks[name]["choices"]):
            raise SaysoError("That part of the step cannot be changed like this.")
    if "" in edits:
        return edits[""]
    lines = {name: [line for line in text.splitlines() if line.strip()] for name, text in edits.items()}
    return step.value | {
        name: lines[name] if isinstance(step.value[name], list) else edits[name] for name in edits
    }


def _shown(step: Step, name: str, text: str) -> str:
    return next((str(blank["choices"].get(text, text)) for blank in step.form if blank["name"] == name), text)
