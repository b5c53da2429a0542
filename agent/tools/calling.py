"""A call of a server's tool, or a run of a command."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, replace

from sqlmodel import col, select

from agent.base.origin import Origin
from agent.gate.gate import Proposal
from agent.gate.kind import Attempt, Caution, Changes, Content, Field, Kind, Outcome, View
from agent.runs.questions import Questions
from agent.store.database import Database
from agent.store.tables import Action, State
from agent.text.sizes import shown
from agent.tools import forms
from agent.tools.commands import faults
from agent.tools.input_requests import Interview
from agent.tools.tool_list import ToolList, fingerprint
from connectors.errors import SaysoError
from connectors.tools.call import Call, Redefined

_ARGUMENT = "argument:"
_LONGEST_NOTE = 300


def calling(tool_id: int, call: Call, origins: Mapping[str, Origin]) -> Proposal:
    same = json.dumps(call.arguments, sort_keys=True).encode()
    intent = f"tool:{tool_id}:{hashlib.sha256(same).hexdigest()}"
    by_field = {_ARGUMENT + name: origin for name, origin in origins.items()}
    about = ", ".join(f"{name}: {str(value)[:100]}" for name, value in call.arguments.items())[:200]
    context = {
        "tool": tool_id,
        "fingerprint": fingerprint(call.place, call.definition),
        "about": shown(about),
    }
    return Proposal(ToolKind.name, intent, _content(call), by_field, context=context)


def in_brief(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_NOTE else f"{line[:_LONGEST_NOTE]}…"


class ToolKind(Kind):
    name = "tool"
    category = "tool"
    verb = "Run"
    past = "completed"
    commits_itself = True

    def __init__(self, database: Database, tool_list: ToolList, questions: Questions) -> None:
        self._database = database
        self._tool_list = tool_list
        self._questions = questions

    def show(self, content: Content) -> View:
        call = _call(content)
        place, slots = call.place, forms.slots(call.definition.schema, call.arguments)
        fields = [_field(slot, call) for slot in slots]
        details = {"tool": call.definition.name, "arguments": call.arguments}
        about = [
            call.definition.description,
            *(f"{s.label}: {s.description}" for s in slots if s.description),
        ]
        if call.is_server:
            details["server"] = call.source
            fields = [
                Field("tool", "Tool", call.definition.name, editable=False),
                Field("server", "Server", f"{call.source}: {place}", editable=False),
                *fields,
            ]
            exact = [Field("sent", "Sent as", forms.as_json(call.arguments), "quote", editable=False)]
        else:
            words = call.argument_list()
            details |= {"command": words, "folder": place.folder}
            listed = "\n".join(f"{number:>2}  {shown(word)}" for number, word in enumerate(words[1:], 1))
            fields += [
                Field("program", "Program", words[0], "code", editable=False),
                Field("words", "Arguments", listed, "code", editable=False),
                Field("folder", "Folder", place.folder, "code", editable=False),
            ]
            exact = []
        fields += [
            Field("secrets", "Secrets", ", ".join(place.secret_names), editable=False),
            Field("about", "Described as", "\n".join(about).strip(), "quote", editable=False),
        ]
        return View(f"Run {call.title}", fields + exact, details)

    def edit(self, content: Content, changes: Changes) -> Content:
        call = _call(content)
        typed = {name.removeprefix(_ARGUMENT): str(text) for name, text in changes.items()}
        call = replace(call, arguments=forms.filled(call.definition.schema, call.arguments, typed))
        if found := faults(call):
            raise SaysoError(" ".join(found.values()))
        return _content(call)

    def check(self, action: Action, content: Content) -> list[Caution]:
        call = _call(content)
        cautions = [
            Caution("invalid", f"{text} Choose Edit to put it right.", _ARGUMENT + name, blocks=True)
            for name, text in faults(call).items()
        ]
        for name in call.arguments:
            source = action.context["origins"].get(_ARGUMENT + name, {}).get("source")
            if source in ("mail", "file"):
                text = f"This comes from a {source}, and the call hands it to “{call.source}”."
                cautions.append(Caution("leaves", text, _ARGUMENT + name))
        same = select(Action).where(Action.intent == action.intent, Action.id != action.id)
        with self._database.read() as session:
            latest = session.exec(same.order_by(col(Action.id).desc())).first()
        if latest and latest.state == State.FAILED and "text" in latest.result:
            text = "The same call ended with an error last time, and may have done part of its work."
            cautions.append(Caution("failed_before", text))
        return cautions

    def obsolete(self, action: Action) -> str | None:
        if not (tool := self._tool_list.find(action.context["tool"])):
            return "The tool was removed."
        return None if tool.fingerprint == action.context["fingerprint"] else "The tool has changed since."

    def lane(self, content: Content) -> str:
        return f"tool {_call(content).source}"

    def carry_out(self, attempt: Attempt) -> Outcome:
        call, source = _call(attempt.content), self._tool_list.get(attempt.action.context["tool"]).source
        secrets, ask = self._tool_list.secrets_of(source), Interview(self._questions, call)
        try:
            result = attempt.effects.tools.call(call, secrets, attempt.commit, ask)
        except Redefined as change:
            self._tool_list.redefine(source, change.definitions)  # which withdraws this action
            raise
        if result.is_error:
            note = f"It reported an error, and may have done part of its work. {in_brief(result.text)}"
            return Outcome(State.FAILED, note, {"text": result.text}, needs_attention=True)
        return Outcome(State.DONE, in_brief(result.text), {"text": result.text})


def _field(slot: forms.Slot, call: Call) -> Field:
    text = slot.as_text(call.arguments[slot.name]) if slot.name in call.arguments else ""
    field = Field(_ARGUMENT + slot.name, slot.label, text)
    if slot.choices:
        labels = [label for label, _ in slot.choices]
        return replace(field, style="choice", choices=tuple(labels if slot.required else ["", *labels]))
    if slot.type == "string":
        return replace(field, style="text")
    return replace(field, style="code") if slot.type == "json" else field


def _content(call: Call) -> Content:
    frozen = asdict(call)
    return Content(json.dumps(frozen).encode(), {"source": call.source, "tool": call.definition.name})


def _call(content: Content) -> Call:
    return Call.from_json(json.loads(content.payload))
