"""Shows a bounce on the action whose mail came back."""

from datetime import timedelta

from sqlmodel import col, func, select

from agent.base import clock
from agent.gate.gate import Gate
from agent.gate.kind import Content
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.sending import letter_in
from agent.store.cache import StoredMail
from agent.store.database import Database
from agent.store.tables import MAYBE_HAPPENED, Action, State, Version
from connectors.errors import SaysoError

_REACH = timedelta(days=30)
_HEADER_BYTES = 100_000


class Bounces:
    def __init__(self, database: Database, gate: Gate, mailbox: Mailbox) -> None:
        self._database = database
        self._gate = gate
        self._mailbox = mailbox
        self._dealt_with: set[str] = set()

    def report(self) -> None:
        for bounce in self._mailbox.bounces_since(clock.now() - _REACH):
            if bounce.key in self._dealt_with:
                continue
            action = self._sender_of(bounce)
            if action and action.state == State.SENDING:  # the bounce overtook the server's own answer
                continue
            if action and "bounced" not in action.result:
                self._gate.annotate(action.id, "bounced", f"It came back undelivered: {self._why(bounce)}")
            self._dealt_with.add(bounce.key)

    def _sender_of(self, bounce: StoredMail) -> Action | None:
        # Outlook gives a sent mail an id of its own, which is then the one that a bounce names.
        sent = self._mailbox.find(bounce.bounced_id or "")
        message_id = (sent and sent.original_id) or bounce.bounced_id or ""
        query = (
            select(Action, Version)
            .join(Version, (col(Version.action_id) == Action.id) & (col(Version.number) == Action.version))
            .where(Action.kind == "mail", col(Action.state).in_([State.SENDING, *MAYBE_HAPPENED]))
            .where(Action.changed_at >= bounce.arrived - _REACH)
            .where(func.instr(func.substr(Version.payload, 1, _HEADER_BYTES), message_id.encode()) > 0)
            .order_by(col(Action.id).desc())
        )
        with self._database.read() as session:
            for action, version in session.exec(query):
                if letter_in(Content(version.payload, version.destination)).message_id == message_id:
                    return action
        return None

    def _why(self, bounce: StoredMail) -> str:
        try:
            reason = self._mailbox.read(bounce.key).bounce_reason
        except SaysoError:
            reason = None
        return f"“{(reason or bounce.subject)[:300]}”"
