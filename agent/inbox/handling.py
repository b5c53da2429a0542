"""Being done with lines of the inbox, in one step that can be taken back."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from agent.gate.audit import PERSON
from agent.gate.gate import Gate
from agent.gate.states import Changed
from agent.inbox.lines import AWAITED, PAYMENTS, Line
from agent.inbox.marking import Marking
from agent.inbox.promises import Promises
from agent.inbox.snoozes import Snoozes
from agent.replies.awaited import AwaitedAnswers
from agent.replies.reply import SKILL, Replies
from agent.runs.journal import Journal
from agent.runs.runner import Runner
from agent.store.tables import State
from agent.text.sizes import counted
from agent.tidying.mail_actions import MOST_AT_ONCE, MailActions
from agent.tidying.moving import NothingToDo

Step = Callable[[], object]


@dataclass(frozen=True)
class Handled:
    text: str
    steps_back: Sequence[Step]

    def undo(self) -> None:
        for step in self.steps_back:
            step()


class Handling:
    def __init__(
        self,
        gate: Gate,
        runner: Runner,
        journal: Journal,
        replies: Replies,
        mail_actions: MailActions,
        marking: Marking,
        snoozes: Snoozes,
        awaited: AwaitedAnswers,
        promises: Promises,
    ) -> None:
        self._gate = gate
        self._runner = runner
        self._journal = journal
        self._replies = replies
        self._mail_actions = mail_actions
        self._marking = marking
        self._snoozes = snoozes
        self._awaited = awaited
        self._promises = promises

    def archive(self, lines: Sequence[Line]) -> Handled:
        """Also drops the replies, follow-ups and reminders on offer for them. A payment goes on waiting."""
        keys, back, text = [key for line in lines for key in line.in_inbox], list[Step](), "Dismissed."
        if keys:
            unread = self._marking.unread().intersection(keys)
            self._marking.opened(unread)
            for start in range(0, len(keys), MOST_AT_ONCE):
                entry = self._mail_actions.archive(keys[start : start + MOST_AT_ONCE])
                back.append(partial(self._journal.undo, entry.id))
                text = f"Archived {counted(len(keys), 'mail')}." if start else entry.text
            back += [partial(self._marking.set_read, unread, False), *self._drop_replies(set(keys))]
        for line in lines:
            back += self._dismiss(line)
        if not back:
            raise NothingToDo(
                "That is not in your inbox." if not lines[0].items else "Open it to decide on it."
            )
        self._snoozes.forget(keys)
        stays = " The payment still waits for you." * any(line.state in PAYMENTS for line in lines)
        return Handled(text + stays, back)

    def snooze(self, lines: Sequence[Line], until: datetime) -> Step:
        """Returns what takes it back."""
        for line in lines:
            self._snoozes.snooze(line.key, until, f"{line.who}: {line.subject}", line.items)
        return partial(self.wake, lines)

    def wake(self, lines: Sequence[Line]) -> None:
        self._snoozes.forget([key for line in lines for key in (line.key, *line.in_inbox)])

    def _drop_replies(self, keys: set[str]) -> list[Step]:
        reason, waiting = "You archived the mail.", self._gate.in_state(State.WAITING)
        drafts = [one for one in waiting if one.context.get("answers", {}).get("key") in keys]
        approved = {action.run_id for action in self._gate.in_state(State.APPROVED, State.SENDING)}
        back: list[Step] = [partial(self._gate.propose_again, draft.id) for draft in drafts]
        for run in self._runner.unfinished(SKILL):
            if run.input["mail"] in keys and run.id not in approved:
                self._runner.stop(run.id, reason, PERSON)
                if all(draft.run_id != run.id for draft in drafts):
                    back.append(partial(self._replies.start, run.input["mail"], None))
        for draft in drafts:  # one that Undo brought back has no run
            self._gate.withdraw(draft.id, reason)
        return back

    def _dismiss(self, line: Line) -> list[Step]:
        back: list[Step] = []
        if line.mail and line.state in (*AWAITED, "promise"):
            part = self._promises if line.state == "promise" else self._awaited
            part.set_open(line.mail.key, False)
            back.append(partial(part.set_open, line.mail.key, True))
        if line.state == "follow_up":
            draft = int(line.items[0][1:])
            with suppress(Changed):
                self._gate.deny(draft, "You no longer wait for an answer.")
                back.append(partial(self._gate.propose_again, draft))
        return back
