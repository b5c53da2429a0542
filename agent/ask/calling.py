"""The job of using one of the person's tools. Each argument is a quotation of their words."""

import json
import re
import threading
from typing import Any

from agent.ask import choosing
from agent.ask.job import DROPPED, AskedJob
from agent.ask.vocabulary import key_words, quotation
from agent.base.origin import MODEL, PERSON, Value
from agent.llm.models import Models
from agent.runs.steps import Steps
from agent.tools.tools import ToolInfo, Tools
from connectors.errors import SaysoError
from connectors.models.base import LanguageModel, Turn

_MOST_FIELDS = 8
_SYSTEM = (
    "Fill in the tool's fields with words copied from my request. Leave a field empty if I do not say it."
)
_EXAMPLES = [
    ("Book a room", "room, day", "book the blue room for Monday", {"room": "blue", "day": "Monday"}),
    ("Resize pictures", "folder, width", "resize the pictures to 800", {"folder": "", "width": "800"}),
    ("Add a task", "title", "new task, the roof leaks again", {"title": "the roof leaks again"}),
    ("Run tests", "branch", "run the tests", {"branch": ""}),
]


class Calling:
    def __init__(self, models: Models, tools: Tools, steps: Steps, job: AskedJob) -> None:
        self._models = models
        self._tools = tools
        self._steps, self._job = steps, job

    def run(self) -> str:
        steps = self._steps
        tools = {str(tool.id): tool for tool in self._tools.available() if tool.id in self._job.tools}
        if not tools:
            raise SaysoError("That tool is no longer there.", "See Tools in Settings.")
        labels = {key: tool.title or tool.name for key, tool in tools.items()}
        if (chosen := choosing.pick(steps, "which tool", "Which tool do you mean?", labels)) not in tools:
            return DROPPED
        tool = tools[chosen]

        def told(arguments: dict[str, str]) -> str:
            given = "".join(f"\n{name}: {value}" for name, value in arguments.items())
            return f"Chose the tool “{labels[chosen]}”.{given}"

        quoted = steps.do("arguments", lambda: self._arguments(tool), MODEL, told).value
        arguments: dict[str, Value[Any]] = {name: Value(text, PERSON) for name, text in quoted.items()}
        return self._tools.call_in(steps, "call", tool.id, arguments)

    def _arguments(self, tool: ToolInfo) -> dict[str, str]:
        """What the words do not give is left for the dialog to ask."""
        words, title = self._job.words, tool.title or tool.name
        fields = {
            name: one for name, one in tool.schema.get("properties", {}).items() if isinstance(one, dict)
        }
        found = {}
        for name, field in fields.items():
            said = [str(option) for option in field.get("enum", []) if quotation(str(option), words)]
            if len(said) == 1:
                found[name] = said[0]
        free = [name for name, one in fields.items() if "enum" not in one and one.get("type") != "boolean"]
        spare = [word for word in key_words(words) if not choosing.named([word], {0: f"{title} {tool.name}"})]
        if not free or not spare:
            return found
        if len(free) == 1 and (labelled := re.fullmatch(r"[^:]+: (.+)", words)):
            return found | {free[0]: labelled[1]}
        turns = [Turn("system", _SYSTEM)]
        for *asked, answer in _EXAMPLES:
            turns += [_request(*map(str, asked)), Turn("assistant", json.dumps(answer))]
        free = free[:_MOST_FIELDS]
        turns.append(_request(title, ", ".join(free), words))
        properties = {name: {"type": "string"} for name in free}
        filled = _under_schema(self._models.get(urgent=True), turns, properties, self._steps.cancel)
        quoted = {name: quotation(str(filled.get(name, "")), words) for name in free}
        return found | {name: text for name, text in quoted.items() if set(key_words(text)) & set(spare)}


def _request(title: str, fields: str, words: str) -> Turn:
    return Turn("user", f"Tool: {title}\nFields: {fields}\nRequest: {words}")


def _under_schema(
    model: LanguageModel, turns: list[Turn], properties: dict[str, Any], cancel: threading.Event
) -> dict[str, Any]:
    """Empty if the model broke the schema, which a model server may."""
    schema = {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }
    most = 20 * len(properties) + len(turns[-1].content) // 2
    try:
        filled = json.loads(model.complete(turns, max_tokens=most, schema=schema, cancel=cancel).text)
    except ValueError:
        return {}
    return filled if isinstance(filled, dict) else {}
