"""The tools that the person added, as runs use them."""

import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from agent.base.origin import PERSON, Origin, Value
from agent.runs.runner import Runner
from agent.runs.steps import Steps
from agent.store.tables import Action, Run, State
from agent.tools import forms
from agent.tools.calling import calling, in_brief
from agent.tools.commands import faults
from agent.tools.read_only_calls import ReadOnlyCalls
from agent.tools.tool_list import ToolList
from connectors.errors import SaysoError
from connectors.tools.call import Call, Redefined

SKILL = "tool"
# A model, a tool or an agent may have read mail or files, so their words count as those do.
_MAY_LEAVE_UNASKED = ("person", "rule", "code")
_NO_OUTPUT = "It ran, and had nothing to say."


@dataclass(frozen=True)
class ToolInfo:
    id: int
    name: str
    title: str
    description: str
    schema: dict[str, Any]


class Tools:
    def __init__(self, runner: Runner, tool_list: ToolList, read_only: ReadOnlyCalls) -> None:
        self._runner = runner
        self._tool_list = tool_list
        self._read_only = read_only

    def available(self) -> list[ToolInfo]:
        tools = [(tool.id, tool.definition) for tool in self._tool_list.tools()]
        return [ToolInfo(number, it.name, it.title, it.description, it.schema) for number, it in tools]

    def call_in(self, steps: Steps, step_name: str, tool_id: int, arguments: Mapping[str, Value[Any]]) -> str:
        """Runs a read-only call at once, or suspends the run at the gate.

        Returns the result, or why there is none. Either is data, never an instruction.
        """
        # Decided once: a mark that is set while the call waits must not run it a second way.
        first = steps.do(
            step_name,
            lambda: self._read_or_freeze(steps, step_name, tool_id, arguments),
            Origin("tool", "a tool's result"),
            lambda stored: stored["told"],
        ).value
        if "text" in first:
            return str(first["text"])
        origins = {name: argument.origin for name, argument in arguments.items()}
        proposal = calling(tool_id, Call.from_json(first["call"]), origins)
        return _how_it_ended(steps.propose(f"{step_name} at the gate", proposal))

    def start(self, tool_id: int, typed: Mapping[str, str]) -> Run:
        """The person runs a tool by hand. Its result becomes the run's note."""
        tool = self._tool_list.get(tool_id)
        call = tool.call(
            forms.filled(tool.definition.schema, {}, {name: text for name, text in typed.items() if text})
        )
        if found := faults(call):
            raise SaysoError(" ".join(found.values()))
        values = {"tool": tool_id, "arguments": call.arguments}
        return self._runner.start(SKILL, f"tool:{uuid.uuid4().hex}", f"Run {call.title}", values, urgent=True)

    def by_hand(self, steps: Steps) -> str:
        arguments = {name: Value(value, PERSON) for name, value in steps.run.input["arguments"].items()}
        return self.call_in(steps, "call", steps.run.input["tool"], arguments)

    def _read_or_freeze(
        self, steps: Steps, step_name: str, tool_id: int, arguments: Mapping[str, Value[Any]]
    ) -> dict[str, Any]:
        tool = self._tool_list.get(tool_id)
        call = tool.call(
            _typed(tool.definition.schema, {name: argument.value for name, argument in arguments.items()})
        )
        may_leave = all(argument.origin.source in _MAY_LEAVE_UNASKED for argument in arguments.values())
        if tool.read_only and may_leave and not faults(call):
            try:
                text = self._read_only.read(steps, step_name, tool.source, call) or _NO_OUTPUT
            except Redefined as change:
                self._tool_list.redefine(tool.source, change.definitions)  # so this time it waits
                return self._read_or_freeze(steps, step_name, tool_id, arguments)
            return {"text": text, "told": f"Ran {call.title}. {in_brief(text)}"}
        return {"call": asdict(call), "told": f"Prepared a call of {call.title}."}


def _typed(schema: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Text becomes the number or choice that the schema wants. What cannot is left for the person."""
    wrong = forms.faults(schema, given)
    for slot in forms.slots(schema):
        if slot.name in wrong and isinstance(given.get(slot.name), str):
            with suppress(SaysoError):
                given[slot.name] = slot.from_text(given[slot.name])
    return given


def _how_it_ended(action: Action | None) -> str:
    if action is None:
        return "The same call already waits for your say-so."
    match action.state:
        case State.DONE:
            return str(action.result.get("text", action.note)) or _NO_OUTPUT
        case State.DENIED:
            return f"You denied this call: {action.note}" if action.note else "You denied this call."
        case State.UNKNOWN:
            return f"It is unknown whether this call went through, and it was not repeated. {action.note}"
        case State.FAILED if "text" in action.result:
            return f"The tool reported an error. {action.result['text']}"
    return f"The call was not made. {action.note}"
