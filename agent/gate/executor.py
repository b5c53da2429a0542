"""The one executor: it alone carries out approved actions, and it runs in the process that holds the lock."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from sqlmodel import col, select

from agent.base import clock
from agent.base.events import Notice
from agent.base.worker import Worker
from agent.gate import restored, states, transitions
from agent.gate.audit import SAYSO
from agent.gate.gate import Gate, Review
from agent.gate.kind import UNDO_TIME, Attempt, Content, Kind, Outcome
from agent.store.tables import Action, State
from connectors.errors import OutcomeUnknown, SaysoError, Unavailable
from connectors.irreversible import Effects

log = logging.getLogger(__name__)
_RETRY_SECONDS = (5, 15, 30, 60, 120, 300)
_LOOK_AGAIN_FOR = timedelta(days=2)


class Executor:
    def __init__(self, gate: Gate, paused: Callable[[], bool] = lambda: False) -> None:
        self._gate = gate
        self._paused = paused
        self._busy: dict[int, str] = {}
        """The lane of each action that a thread is working on."""
        self._unrecorded: dict[int, Callable[[], None]] = {}
        """How to note the end of an attempt, kept until the disk has taken it."""
        self.worker = Worker("executor", self._dispatch)

    def recover(self) -> None:
        """At start: whatever was being sent when the last process ended may or may not have gone."""
        for action in self._gate.in_state(State.SENDING):
            self._unknown(action.id, "Sayso was interrupted at the decisive moment.")

    def run_due(self) -> None:
        """Does all that is due, on this thread."""
        self._record_late()
        for action in self._scheduled():
            if self._is_due(action):
                self._advance(action.id)

    def _record_late(self) -> None:
        for action_id in self._gate.unsaved_undos.copy():
            with suppress(states.Changed):
                self._gate.undo(action_id)
        for action_id in self._unrecorded.copy().keys() - self._busy.copy().keys():
            with suppress(states.Changed):
                self._unrecorded.get(action_id, lambda: None)()
            self._unrecorded.pop(action_id, None)

    def _scheduled(self) -> list[Action]:
        with self._gate.database.read() as session:
            query = select(Action).where(col(Action.due_at).is_not(None)).order_by(col(Action.due_at))
            scheduled = list(session.exec(query))
        return [self._rescheduled(action) if _waits_too_long(action) else action for action in scheduled]

    def _rescheduled(self, action: Action) -> Action:
        """The clock was set back. How much of the undo time had passed is unknown, so it starts again."""
        with self._gate.change() as session:
            if _waits_too_long(current := session.get_one(Action, action.id)):
                current.due_at = clock.now() + UNDO_TIME
            return current

    def _is_due(self, action: Action) -> bool:
        if action.state == State.APPROVED and self._has_lapsed(action):
            return True
        return action.due_at is not None and action.due_at <= clock.now() and not self._paused()

    def _has_lapsed(self, action: Action) -> bool:
        if action.approved_at is None:
            return True
        # A clock that was set back must not stretch an approval.
        return abs(clock.now() - action.approved_at) > self._gate.kinds[action.kind].approval_lasts

    def _dispatch(self) -> datetime | None:
        self._record_late()
        now, scheduled = clock.now(), self._scheduled()
        for action in scheduled:
            if action.id in self._busy or not self._is_due(action):
                continue
            kind, content = self._load(action)
            after = "restored" if action.state == State.WAITING else f"after {action.id}"
            lane = kind.lane(content) if action.state == State.APPROVED else after
            if lane not in list(self._busy.values()):
                self._busy[action.id] = lane
                threading.Thread(target=self._advance_and_wake, args=(action.id,), daemon=True).start()
        return min((a.due_at for a in scheduled if a.due_at and a.due_at > now), default=None)

    def _advance_and_wake(self, action_id: int) -> None:
        try:
            self._advance(action_id)
        except Exception:
            # The disk refused even the note of a failure. The next regular look tries again.
            log.exception("Could not record action %d", action_id)
            del self._busy[action_id]
        else:
            del self._busy[action_id]
            self.worker.wake()

    def _load(self, action: Action) -> tuple[Kind, Content]:
        with self._gate.database.read() as session:
            return self._gate.kinds[action.kind], states.content_of(session, action)

    def _advance(self, action_id: int) -> None:
        action = self._gate.get(action_id)
        with suppress(states.Changed):
            if not self._is_due(action):
                return
            if action.state == State.APPROVED:
                self._attempt(action)
            else:
                self._follow_up(action)
        self._unrecorded.pop(action_id, None)

    def _attempt(self, action: Action) -> None:
        kind, content = self._load(action)
        if self._has_lapsed(action):
            self._ask_again(action, "lapsed", f"It was not {kind.past} in time, so it needs a new yes.")
            return
        if content.digest(kind.name) != action.approved_digest:
            self._fail(action, False, "What is stored is not what you approved.")
            return
        committed = False

        def commit() -> None:
            nonlocal committed
            self._commit(action, content.digest(kind.name))
            committed = True
            self._unrecorded[action.id] = partial(
                self._unknown, action.id, "Sayso could not save how it went."
            )

        try:
            if not self._last_look(action, kind, content):
                return
            if not kind.commits_itself:
                commit()
            outcome = kind.carry_out(Attempt(action, content, Effects, commit))
        except states.Changed:
            raise
        except OutcomeUnknown as error:
            self._unknown(action.id, str(error))
        except Unavailable as error:
            self._retry_later(action, committed, str(error))
        except SaysoError as error:
            self._fail(action, committed, str(error))
        except Exception:
            log.exception("Action %d raised", action.id)
            if committed:
                self._unknown(action.id, "Something unexpected went wrong on the way.")
            else:
                self._fail(action, committed, "Something unexpected went wrong before it began.")
        else:
            self._unrecorded[action.id] = partial(self._settle, action, outcome)
            self._settle(action, outcome)

    def _last_look(self, action: Action, kind: Kind, content: Content) -> bool:
        kind.refresh(action, content)
        if reason := kind.obsolete(action):
            self._gate.withdraw(action.id, reason)
            return False
        if restored.was_restored(action) and self._happened_since_backup(action, kind, content):
            return False
        review: Review = self._gate.review(action.id)
        if not set(review.warning_keys) <= set(action.approved_warnings):
            self._ask_again(action, "held", "A new warning came up after your yes. Please look again.")
            return False
        return True

    def _happened_since_backup(self, action: Action, kind: Kind, content: Content) -> bool:
        if proof := kind.reconcile(action, content):
            self._gate.withdraw(action.id, f"This was done after the backup was made. {proof.note}")
        return proof is not None

    def _commit(self, action: Action, digest: str) -> None:
        if self._paused() or action.id in self._gate.unsaved_undos:
            raise states.Changed()
        with self._gate.change() as session:
            current = states.expect(session, action.id, State.APPROVED, digest=digest)
            same_yes = current.approved_at == action.approved_at and current.approved_digest == digest
            window_over = current.due_at is not None and current.due_at <= clock.now()
            if not same_yes or not window_over or self._has_lapsed(current):
                raise states.Changed()
            transitions.move(session, current, State.SENDING, "attempted", SAYSO)

    def _ask_again(self, action: Action, event: str, note: str) -> None:
        with self._gate.change() as session:
            current = states.expect(session, action.id, State.APPROVED, digest=action.digest)
            transitions.move(session, current, State.WAITING, event, SAYSO, note)
            current.needs_attention = True
        self._tell(f"Not {self._gate.kinds[action.kind].past}", current)

    def _retry_later(self, action: Action, committed: bool, note: str) -> None:
        with self._gate.change() as session:
            state = State.SENDING if committed else State.APPROVED
            current = states.expect(session, action.id, state, digest=action.digest)
            if committed:
                transitions.move(session, current, State.APPROVED, "postponed", SAYSO, note)
            elif current.approved_at != action.approved_at:
                return
            elif current.note != note:
                current.note = note
                states.log(session, current, "postponed", SAYSO, note)
            _back_off(current)

    def _fail(self, action: Action, committed: bool, note: str) -> None:
        with self._gate.change() as session:
            state = State.SENDING if committed else State.APPROVED
            current = states.expect(session, action.id, state, digest=action.digest)
            transitions.move(session, current, State.FAILED, "failed", SAYSO, note)
            current.needs_attention = True
        self._tell(f"Not {self._gate.kinds[action.kind].past}", current)

    def _unknown(self, action_id: int, note: str) -> None:
        with self._gate.change() as session:
            action = states.expect(session, action_id, State.SENDING)
            transitions.move(session, action, State.UNKNOWN, "unknown", SAYSO, note)
            action.needs_attention, action.due_at = True, clock.now()
        self._tell(f"Sayso cannot tell whether this was {self._gate.kinds[action.kind].past}", action)

    def _settle(self, action: Action, outcome: Outcome) -> None:
        self._gate.settle(action.id, outcome, SAYSO)
        if outcome.state == State.FAILED:
            self._tell(f"Not {self._gate.kinds[action.kind].past}", self._gate.get(action.id))
        elif outcome.state == State.HANDED_OFF and outcome.needs_attention:
            self._tell("One step is left for you", self._gate.get(action.id))

    def _follow_up(self, action: Action) -> None:
        """Finishes a done action, or looks for proof of an unknown or restored one. None of it can send."""
        kind, content = self._load(action)
        finished, proof = False, None
        try:
            if action.state == State.DONE:
                kind.finish(action, content)
                finished = True
            elif action.state == State.WAITING:
                if self._happened_since_backup(action, kind, content):
                    return
                finished = True
            else:
                proof = kind.reconcile(action, content)
        except Exception as error:
            log.warning("The follow-up of action %d failed: %s", action.id, type(error).__name__)
        if proof and (action.has_yes or proof.state != State.HANDED_OFF):
            self._settle(action, proof)
            return
        with self._gate.database.write() as session:
            current = states.expect(session, action.id, action.state)
            # The first look always counts: the computer may have been off for longer than this.
            given_up = (
                current.tries >= len(_RETRY_SECONDS) and clock.now() - current.changed_at > _LOOK_AGAIN_FOR
            )
            _back_off(current)
            if finished or given_up:
                current.due_at = None

    def _tell(self, title: str, action: Action) -> None:
        notice = Notice(title, f"{action.summary}. {action.note}", review=True, urgent=True)
        self._gate.events.notice.emit(notice)


def _waits_too_long(action: Action) -> bool:
    longest = timedelta(seconds=_RETRY_SECONDS[-1]) if action.tries else UNDO_TIME
    return action.due_at is not None and action.due_at > clock.now() + longest


def _back_off(action: Action) -> None:
    action.due_at = clock.now() + timedelta(
        seconds=_RETRY_SECONDS[min(action.tries, len(_RETRY_SECONDS) - 1)]
    )
    action.tries += 1
