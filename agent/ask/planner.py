"""From the person's words to their jobs. No mail, file or clipboard is within its reach."""

import json
import re
import threading
from dataclasses import replace
from typing import Any

from agent.ask import choosing, grammar
from agent.ask.job import AskedJob
from agent.ask.people import People
from agent.ask.vocabulary import key_words, keys, pattern, quotation, spaced, vocabulary
from agent.llm.models import Models
from agent.mailbox.mailbox import Mailbox
from agent.text import moments
from agent.text.language import detect
from agent.text.words import straight
from agent.tools.tools import Tools
from connectors.errors import SaysoError
from connectors.models.base import LanguageModel, Turn
from connectors.models.embedding import Embedder

LONGEST_REQUEST = 2000
_LONGEST_FOR_THE_MODEL = 400


class Planner:
    def __init__(self, mailbox: Mailbox, models: Models, embedder: Embedder, tools: Tools) -> None:
        self._mailbox = mailbox
        self._models = models
        self._embedder = embedder
        self._tools = tools

    def plan(self, typed: str, cancel: threading.Event) -> list[AskedJob]:
        if len(typed) > LONGEST_REQUEST:
            raise SaysoError(
                f"That is longer than the {LONGEST_REQUEST:,} characters that a request may have.",
                "Say what you want in a sentence, and add long text from the clipboard or as a file.",
            )
        words = " ".join(straight(typed).encode(errors="replace").decode().split())
        if not keys(words):
            raise SaysoError("There is nothing to do yet.", "Type a question or a job.")
        people = People(self._mailbox.known_correspondents())
        if jobs := grammar.jobs_in(words, people, strangers=False):
            return jobs
        if grammar.is_question(words):
            return [AskedJob("answer", words)]
        if tools := self._tools_named(words):
            return [AskedJob("tool", words, tools=tools)]
        return grammar.jobs_in(words, people, strangers=True) or [self._by_model(words, people, cancel)]

    def _tools_named(self, words: str) -> list[int]:
        """The tools whose whole name the person said, the longest names first."""
        names = {tool.id: key_words(spaced(tool.title or tool.name)) for tool in self._tools.available()}
        fitting = {
            tool: len(name) for tool, name in names.items() if name and choosing.named(name, {"": words})
        }
        return [tool for tool, length in fitting.items() if length == max(fitting.values())]

    def _by_model(self, words: str, people: People, cancel: threading.Event) -> AskedJob:
        """The model chooses among the kinds that the words make possible, and may only quote them."""
        text = grammar.bare(words)
        if text.endswith("?") or len(words) > _LONGEST_FOR_THE_MODEL:
            return AskedJob("answer", words)
        mentions = list(people.mentions(text, strangers=False))
        described = {
            tool.id: [spaced(tool.title or tool.name), tool.description] for tool in self._tools.available()
        }
        tools = choosing.meant(text, described, self._embedder, cancel)
        # "Open a support ticket" begins as the tool's own description does.
        verbs = {tool: " ".join(one.partition(" ")[0] for one in described[tool]) for tool in tools}
        if by_verb := choosing.named(text.split()[:1], verbs):
            return AskedJob("tool", words, tools=by_verb)
        evidence = {
            "mail": mentions,
            "send": mentions,
            "pay": pattern("about_money").search(text),
            "remind": moments.take(text)[0],
            "summarise": pattern("about_a_text").search(text),
            "tool": tools,
        }
        kinds: list[Any] = ["answer", *(kind for kind, found in evidence.items() if found)]
        if kinds == ["answer"]:
            return AskedJob("answer", words)
        turns = [Turn("system", vocabulary()["model"]["system"])]
        for request, kind, part in vocabulary()["model"]["examples"]:
            turns += [
                Turn("user", request),
                Turn("assistant", json.dumps({"job": kind, "text": part}, ensure_ascii=False)),
            ]
        properties = {"job": {"enum": kinds}, "text": {"type": "string"}}
        filled = under_schema(self._models.get(urgent=True), [*turns, Turn("user", text)], properties, cancel)
        kind = next((one for one in kinds if one == filled.get("job")), kinds[0])
        part = quotation(str(filled.get("text", "")), text)
        language = "de" if detect(text) == "de" else "en"
        if kind in ("mail", "send"):
            return _to_people(AskedJob(kind, words, mentions[0].names, language=language), part)
        if kind == "tool":
            return AskedJob("tool", words, tools=tools)
        return AskedJob(kind, words, what=text if kind == "remind" else part or text)


def under_schema(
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


def _to_people(job: AskedJob, part: str) -> AskedJob:
    """A small model often quotes too much or too little, or takes a file's name for a message."""
    clause = re.search(r"(?:\bthat|:|,(?= dass)) (.+)", job.words.partition(job.who[0])[2])
    if job.kind == "mail" and clause and len(clause[1].split()) > 2:
        return replace(job, say=clause[1])
    part = "" if job.who[0] in part else part
    is_a_thing = re.search(rf"\b(?:the|my|our|den|die|das|mein\w*) {re.escape(part)}\b", job.words, re.I)
    if part and (job.kind == "send" or (is_a_thing and len(part.split()) < 3)):
        return replace(job, kind="send", what=part)
    return replace(job, kind="mail", say=part)
