"""`ask`."""

from typing import Any

from agent.ask.result import Request
from agent.store.passage import Passage
from desktop_app.commands import Call, queue


def ask(call: Call) -> None:
    result = call.core.assistant.take(Request(" ".join(call.arguments.text)), call.progress)
    sources = [_source(call, passage) for passage in result.sources]
    if result.lines:
        cited = [f"Source: {one['title']} ({one['file'] or one['message_id']})" for one in sources]
        data = {"answer": result.text, "sources": sources, "queued": [item.name for item in result.items]}
        call.row(data, "\n".join([result.text, *[""] * bool(cited or result.items), *cited]))
    call.core.assistant.announce(result)
    for item in [] if call.arguments.json else result.items:
        (queue.show_action if item.table == "action" else queue.show_question)(call, item.id)
    if result.items:
        call.say("Open it with “sayso review”.")
    for problem in result.problems:
        call.fail(problem)


def _source(call: Call, passage: Passage) -> dict[str, Any]:
    mail = call.core.mailbox.get(passage.source["key"]) if passage.source["type"] == "mail" else None
    return {
        "title": passage.title,
        "message_id": mail.message_id if mail else None,
        "file": passage.source.get("path"),
        "text": passage.text,
    }
