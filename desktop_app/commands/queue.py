"""`queue` and `log`."""

from datetime import datetime
from itertools import groupby

from agent.gate import audit
from agent.replies.rows import details_of
from agent.runs.queue import waiting
from agent.store.tables import State
from desktop_app.commands import Call


def show(call: Call) -> None:
    if not call.arguments.all:
        show_waiting(call)
        return
    show_action(call, *(action.id for action in call.core.gate.in_state(*State)))
    for question in call.core.questions.unanswered():
        show_question(call, question.id)


def show_waiting(call: Call) -> None:
    items = waiting(call.core.database)
    for table, run in groupby(items, lambda item: item.table):
        if table == "action":
            show_action(call, *(item.id for item in run))
        else:
            for item in run:
                show_question(call, item.id)
    listed = {item.id for item in items if item.table == "action"}
    under_way = [a.id for a in call.core.gate.in_state(State.APPROVED, State.SENDING) if a.id not in listed]
    show_action(call, *under_way)
    if not items and not under_way:
        call.say("Nothing waits for you.")


def show_action(call: Call, *action_ids: int) -> None:
    for row, lines in call.core.listing.of(action_ids):
        call.row(row, "" if call.arguments.json else _block(row["id"], row["state"], row["summary"], lines))


def show_question(call: Call, question_id: int) -> None:
    question = call.core.questions.get(question_id)
    choices = [choice["label"] for choice in question.choices]
    source = question.context.get("source", {})
    mail = call.core.mailbox.get(source["key"]) if source.get("type") == "mail" else None
    prepared = call.core.replies.prepared(question.run_id) if question.run_id else None
    asks = details_of(prepared.rows) if prepared else []
    data = {
        "id": f"q{question.id}",
        "kind": "question",
        "state": "waiting",
        "summary": question.title,
        "details": {
            "question": question.text,
            "choices": choices,
            "deadline": question.deadline.isoformat(timespec="seconds"),
            "message_id": mail.message_id if mail else None,
            "from": mail.sender if mail else None,
            "subject": mail.subject if mail else None,
            "asks": asks,
        },
        "warnings": [],
    }
    lines = [question.text, *([" / ".join(choices)] if choices else [])]
    if asks:
        lines = [f"{ask['text']}\n  {ask['answer'] or ' / '.join(ask['choices'])}" for ask in asks]
    call.row(data, _block(f"q{question.id}", "question", question.title, lines))


def log(call: Call) -> None:
    if call.arguments.verify:
        count = audit.verify(call.core.database)
        call.row({"intact": True, "entries": count}, f"The log is intact: {count} entries.")
        return
    with call.core.database.read() as session:
        for entry in audit.oldest_first(session):
            when = datetime.fromisoformat(entry.at).astimezone().strftime("%Y-%m-%d %H:%M:%S")
            text = f"{entry.id:>5}  {when}  {entry.event:<10} {entry.actor}: {' '.join(entry.text.split())}"
            call.row(audit.as_json(entry), text)


def _block(name: str, state: str, summary: str, lines: list[str]) -> str:
    body = "".join(f"\n      {line}".rstrip(" ") for text in lines for line in text.split("\n"))
    return f"{name:<5} [{state}] {summary}{body}\n"
