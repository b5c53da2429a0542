"""Deleting mail. It goes to Trash, which counts as irreversible because servers empty it."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

from agent.base.events import Events
from agent.base.origin import Origin
from agent.gate.gate import Proposal
from agent.gate.kind import Attempt, Content, Field, Kind, Outcome, View
from agent.mailbox.index import Renumbered
from agent.store.mail_accounts import Account
from agent.store.tables import Action, State
from agent.tidying.moving import MailMover, folder_title, named
from connectors.errors import SaysoError
from connectors.mail.copies import Copy, by_folder


def deletion(account: Account, mails: dict[str, list[Copy]], origin: Origin, proposed_by: str) -> Proposal:
    content = Content(json.dumps(list(mails.values())).encode(), {"account": account.address})
    intent = f"delete:{hashlib.sha256(' '.join(sorted(mails)).encode()).hexdigest()}"
    context: dict[str, Any] = {"about": ", ".join(copies[0].subject for copies in mails.values())[:300]}
    context["keys"] = list(mails)
    if len(mails) == 1:
        context["source"] = {"type": "mail", "key": next(iter(mails))}
    return Proposal(DeleteMailKind.name, intent, content, {"mails": origin}, proposed_by, context, True)


class DeleteMailKind(Kind):
    """Its payload lists each mail with each of its copies."""

    name = "delete_mail"
    category = "delete"
    verb = "Delete"
    past = "deleted"
    copied_fields = ("mails",)
    commits_itself = True

    def __init__(self, mover: MailMover, events: Events, after: Callable[[list[str]], None]) -> None:
        self._mover = mover
        self._events = events
        self._after = after

    def show(self, content: Content) -> View:
        mails, account = _mails(content), content.destination["account"]
        items = [
            {
                "subject": copies[0].subject,
                "from": copies[0].sender,
                "date": copies[0].arrived,
                "message_id": copies[0].message_id,
                "folders": [copy.folder for copy in copies],
            }
            for copies in mails
        ]
        listed = "\n\n".join(
            (f"{number}. " if len(mails) > 1 else "") + _described(copies)
            for number, copies in enumerate(mails, 1)
        )
        fields = [
            Field("account", "Account", account, editable=False),
            Field("effect", "Goes to", "Trash, which your provider may empty at any time", editable=False),
            Field("mails", "Mail", listed, "text", editable=False),
        ]
        what = named([copies[0].subject for copies in mails])
        return View(f"Delete {what}", fields, {"account": account, "items": items})

    def lane(self, content: Content) -> str:
        return f"deleting in {content.destination['account']}"

    def carry_out(self, attempt: Attempt) -> Outcome:
        mails = _mails(attempt.content)
        account = self._mover.account(attempt.content.destination["account"])
        with self._mover.server(account) as server:
            everything = [copy for copies in mails for copy in copies]
            moved = attempt.effects.imap.trash(server, everything, attempt.commit)
        if not moved:
            raise SaysoError(
                "The mail is no longer where it was listed.", "It was moved or deleted elsewhere."
            )
        self._left(account, moved)
        if missed := [copies[0].subject for copies in mails if set(copies).isdisjoint(moved)]:
            listed = ", ".join(named([subject]) for subject in missed)
            note = f"These had been moved elsewhere, and were left alone: {listed}. The rest is in Trash."
            return Outcome(State.DONE, note, needs_attention=True)
        return Outcome(State.DONE, "It is in Trash.")

    def finish(self, action: Action, content: Content) -> None:
        self._after(action.context["keys"])

    def reconcile(self, action: Action, content: Content) -> Outcome | None:
        """Proof is that each mail is in Trash and has left its folders."""
        mails = _mails(content)
        everything = [copy for copies in mails for copy in copies]
        account = self._mover.account(content.destination["account"])
        with self._mover.server(account) as server:
            if not (trash := server.special("trash")):
                return None
            for folder, listed in by_folder(everything).items():
                if server.find(listed, server.imap.select(folder).uidvalidity):
                    return None
            server.imap.select(trash)
            if not all(server.recognise(copies[0]) for copies in mails):
                return None
        self._left(account, everything)
        return Outcome(State.DONE, "It is in Trash, so it was deleted.")

    def _left(self, account: Account, copies: list[Copy]) -> None:
        with suppress(SaysoError, Renumbered):  # the next sync notices anyway
            self._mover.forget(account, copies)
        self._events.changed.emit("mail")


def _mails(content: Content) -> list[list[Copy]]:
    return [[Copy(*copy) for copy in copies] for copies in json.loads(content.payload)]


def _described(copies: list[Copy]) -> str:
    mail, folders = copies[0], ", ".join(folder_title(copy.folder) for copy in copies)
    when = datetime.fromisoformat(mail.arrived).astimezone()
    subject, sender = mail.subject or "(no subject)", mail.sender or "nobody"
    return f"{subject}\nFrom {sender}, {when:%Y-%m-%d %H:%M}, in {folders}"
