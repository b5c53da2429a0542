"""Erases what the main database holds of some mails: in runs, questions, actions, the journal and the log."""

import json
import re
from collections.abc import Callable
from typing import Any

from sqlmodel import Session, col, delete, select

from agent.gate import audit
from agent.gate.audit import ERASED
from agent.store.bills import BillSearch
from agent.store.calendar import Invitation
from agent.store.inbox import Awaited, Promised, Snooze
from agent.store.jobs import JournalEntry
from agent.store.tables import LIVE, Action, AuditEntry, Question, QuestionState, Run, Step, Version
from agent.store.triage import Lesson, SortedMail

_MAIL_KEY = re.compile(r"(?<![\w-])[0-9a-f]{32}\b")
_BY_MAIL_KEY = (
    (SortedMail, SortedMail.key),
    (Lesson, Lesson.key),
    (BillSearch, BillSearch.place),
    (Invitation, Invitation.mail_key),
    (Snooze, Snooze.key),
    (Awaited, Awaited.key),
    (Promised, Promised.key),
)
# What says that a mail went out, and to whom, is the log's purpose and quotes nothing.
_RECORD_OF_SENDING = ("proposed", "approved", "attempted", "done", "unknown")


def keys_in(*values: Any) -> set[str]:
    """Wherever a mail's text is copied, its key stands beside it as the source."""
    return set(_MAIL_KEY.findall(json.dumps(values)))


def runs_about(session: Session, keys: set[str]) -> set[int]:
    holders = (
        select(Run.id, Run.input),
        select(Step.run_id, Step.value, Step.origin),
        select(Question.run_id, Question.context, Question.choices),
        select(Action.run_id, Action.context).where(Action.kind != "payment"),
    )
    return {
        run_id
        for query in holders
        for run_id, *values in session.exec(query)
        if run_id and not keys.isdisjoint(keys_in(*values))
    }


def erase(
    session: Session, keys: set[str], run_ids: set[int], address: str, is_theirs: Callable[[Action], bool]
) -> None:
    """The runs must have ended. Payments and their bills stay."""
    _erase_runs(session, run_ids)
    actions = [
        action
        for action in session.exec(
            select(Action).where(Action.kind != "payment", col(Action.state).not_in(LIVE))
        )
        if action.run_id in run_ids or keys & keys_in(action.context) or is_theirs(action)
    ]
    _erase_actions(session, actions)
    journal = _erase_journal(session, keys, address)
    for table, key in _BY_MAIL_KEY:
        for gone in keys.intersection(session.exec(select(key))):
            session.exec(delete(table).where(col(key) == gone))
    action_ids, mails = {one.id for one in actions}, {one.id for one in actions if one.kind == "mail"}

    def quotes_mail(entry: AuditEntry) -> bool:
        if entry.action_id:
            is_record = entry.action_id in mails and entry.event in _RECORD_OF_SENDING
            return entry.action_id in action_ids and not is_record
        data = audit.data_of(entry)
        return entry.run_id in run_ids or data.get("deed", data.get("undoes")) in journal

    audit.erase(session, quotes_mail, f"Erased what was kept of the mail of {address}.")


def _erase_runs(session: Session, run_ids: set[int]) -> None:
    for run_id in run_ids:
        run = session.get_one(Run, run_id)
        run.title, run.note = ERASED, ""
        run.input = {name: value for name, value in run.input.items() if name in ("mail", "mails")}
        session.exec(delete(Step).where(col(Step.run_id) == run_id))
        closed = select(Question).where(Question.run_id == run_id, Question.state != QuestionState.OPEN)
        for question in session.exec(closed):
            question.title, question.text, question.choices, question.context = ERASED, "", [], {}
            question.answer = question.fallback = None


def _erase_actions(session: Session, actions: list[Action]) -> None:
    """Each keeps its state and its digest."""
    for action in actions:
        action.summary = action.summary if action.kind == "mail" else ERASED
        # Which mail it followed up, or which action it copied, quotes nothing and is still looked up.
        links = {n: v for n, v in action.context.items() if type(v) is int or _MAIL_KEY.fullmatch(str(v))}
        action.context, action.result = links | {"origins": {}}, {}
        action.note = "Its account was removed, and its text erased."
        action.approved_warnings, action.needs_attention, action.due_at = [], False, None
    with audit.unlocked(session, "version"):
        for action in actions:
            for version in session.exec(select(Version).where(Version.action_id == action.id)):
                version.payload, version.destination = b"", {}


def _erase_journal(session: Session, keys: set[str], address: str) -> set[int]:
    """What was done with these mails can no longer be undone."""
    erased = set()
    for entry in session.exec(select(JournalEntry)):
        copies = entry.data.get("moves") or entry.data.get("changed") or []
        if any(one["account"] == address for one in copies) or keys & keys_in(entry.data):
            entry.text, entry.data, entry.undone_at = ERASED, {}, entry.undone_at or entry.at
            erased.add(entry.id)
    return erased
