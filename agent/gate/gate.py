"""Where irreversible actions wait. Everything that can be done to one, except approving and running it."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any

from sqlmodel import Session, col, select

from agent.base import clock
from agent.base.events import Events, Notice
from agent.base.origin import PERSON as FROM_PERSON
from agent.base.origin import Origin
from agent.gate import restored, states, transitions
from agent.gate.audit import PERSON, SAYSO
from agent.gate.kind import Caution, Changes, Content, Kind, Outcome, View
from agent.store.database import Database
from agent.store.tables import LIVE, MAYBE_HAPPENED, Action, State, Version
from agent.text.dates import day
from connectors.disk import CannotSave
from connectors.errors import SaysoError, Unavailable
from connectors.visible import valid

log = logging.getLogger(__name__)
_UNDONE = ".undone"
_REVIEWED_AT_ONCE = 50


@dataclass(frozen=True)
class Proposal:
    kind: str
    intent: str
    """What it achieves, such as the mail answered. Only one action per intent can be live."""
    content: Content
    origins: Mapping[str, Origin]
    proposed_by: str = SAYSO
    context: dict[str, Any] = field(default_factory=dict)
    replaces: bool = False
    """Whether it takes the place of one that waits with the same intent."""


@dataclass(frozen=True)
class Review:
    """All that the dialog draws for one version of one action."""

    action: Action
    kind: Kind
    content: Content
    view: View
    cautions: list[Caution]

    @property
    def digest(self) -> str:
        return self.content.digest(self.kind.name)

    @property
    def verb(self) -> str:
        return self.view.verb or self.kind.verb

    @property
    def warning_keys(self) -> list[str]:
        return sorted(caution.key for caution in self.cautions)


Check = Callable[[Review], list[Caution]]


class Gate:
    def __init__(self, database: Database, events: Events) -> None:
        self.database = database
        self.events = events
        self.kinds: dict[str, Kind] = {}
        self.checks: list[Check] = []
        """Checks across kinds. They see the cautions so far and can only add to them."""
        self.unsaved_undos = {int(mark.stem) for mark in database.path.parent.glob(f"[0-9]*{_UNDONE}")}
        """Actions whose yes was taken back while the disk took nothing. The executor honours that."""

    def register(self, kind: Kind) -> None:
        self.kinds[kind.name] = kind

    @contextmanager
    def change(self) -> Iterator[Session]:
        with self.database.write() as session:
            yield session
        self.events.changed.emit("queue")

    def propose(self, proposal: Proposal, *, announce: bool = True) -> Action:
        """Queues it, or returns the live action that already has its intent."""
        with self.change() as session:
            action, is_new = self.add(session, proposal)
        if is_new and announce:
            self.announce(action)
        return action

    def add(self, session: Session, proposal: Proposal, run_id: int | None = None) -> tuple[Action, bool]:
        kind = self.kinds[proposal.kind]
        for name in kind.copied_fields:
            if name not in proposal.origins or proposal.origins[name].source == "model":
                raise SaysoError(f"Sayso refused a draft whose “{name}” has no trustworthy source.")
        same_intent = select(Action).where(Action.intent == proposal.intent, col(Action.state).in_(LIVE))
        if live := session.exec(same_intent).first():
            if not proposal.replaces:
                return live, False
            if live.state != State.WAITING:
                raise SaysoError("An earlier draft of this is already approved.", "Undo that one first.")
            transitions.move(session, live, State.WITHDRAWN, "withdrawn", SAYSO, "Replaced by a new draft.")
            session.flush()
        origins = {name: asdict(origin) for name, origin in proposal.origins.items()}
        action = Action(
            kind=kind.name,
            intent=proposal.intent,
            state=State.WAITING,
            version=0,
            digest="",
            summary="",
            proposed_by=proposal.proposed_by,
            run_id=run_id,
            context={**proposal.context, "origins": origins},
            created_at=clock.now(),
            changed_at=clock.now(),
        )
        session.add(action)
        session.flush()
        self.add_version(session, action, proposal.content, proposal.proposed_by)
        states.log(session, action, "proposed", proposal.proposed_by)
        return action, True

    def announce(self, action: Action) -> None:
        self.events.notice.emit(Notice("Waiting for your say-so", action.summary, review=True))

    def get(self, action_id: int) -> Action:
        with self.database.read() as session:
            return session.get_one(Action, action_id)

    def in_state(self, *wanted: State) -> list[Action]:
        with self.database.read() as session:
            query = select(Action).where(col(Action.state).in_(wanted)).order_by(col(Action.id))
            return list(session.exec(query))

    def review(self, action_id: int, *, freshen: bool = False) -> Review:
        [review] = self.reviews([action_id], freshen=freshen)
        return review

    def reviews(self, action_ids: Sequence[int], *, freshen: bool = False) -> Iterator[Review]:
        """Reads several in one query, since a query costs more than the checks do."""
        for start in range(0, len(action_ids), _REVIEWED_AT_ONCE):
            some = action_ids[start : start + _REVIEWED_AT_ONCE]
            with self.database.read() as session:
                stored = states.with_contents(session, some)
                earlier = states.last_that_may_have_happened(session, [one.intent for one, _ in stored])
            for action, content in stored:
                yield self._review(action, content, earlier.get(action.intent), freshen)

    def _review(self, action: Action, content: Content, earlier: Action | None, freshen: bool) -> Review:
        review = Review(action, self.kinds[action.kind], content, View(action.summary, [], {}), [])
        if not content.payload:  # erased with its account
            return review
        try:
            if freshen and action.state == State.WAITING and self._renew(review):
                return self.review(action.id)
            return self._drawn(review, self._repeats(earlier) if earlier else [])
        except Unavailable:
            raise
        except Exception:
            log.exception("Action %d cannot be shown", action.id)
            return self.unreadable(review)

    def unreadable(self, review: Review) -> Review:
        """Stands in for one that cannot be drawn, so that it can be denied and holds up no other."""
        text = "Sayso cannot show what this would do, so it cannot be approved. Deny it, and ask for it anew."
        cautions = [Caution("unreadable", text, blocks=True)] if review.action.state in LIVE else []
        return replace(review, view=View(review.action.summary, [], {}), cautions=cautions)

    def _renew(self, review: Review) -> bool:
        if (fresh := review.kind.freshen(review.content)) == review.content:
            return False
        with suppress(states.Changed), self.change() as session:
            action = states.expect(session, review.action.id, State.WAITING, digest=review.action.digest)
            self.add_version(session, action, fresh, SAYSO)
            states.log(session, action, "renewed", SAYSO)
        return True

    def _drawn(self, bare: Review, repeats: list[Caution]) -> Review:
        action, kind, content = bare.action, bare.kind, bare.content
        review = Review(action, kind, content, kind.show(content), [])
        if action.state in LIVE:
            own = kind.check(action, content)
            # A kind that found the repeat itself can say more about it.
            review.cautions.extend(own if any(c.code == "duplicate" for c in own) else repeats + own)
            review.cautions.extend(restored.cautions(action, kind))
            for check in self.checks:
                review.cautions.extend(check(review))
        return review

    def edit(self, action_id: int, digest: str, changes: Changes) -> None:
        """Makes a new version from the one with this digest. The kind and the intent never change."""
        before = self.review(action_id)
        if not changes.keys() <= {field.name for field in before.view.fields if field.editable}:
            raise SaysoError("That part cannot be edited.")
        if before.digest != digest:
            raise states.Changed()
        content = before.kind.edit(before.content, changes)
        if before.kind.show(content).fields == before.view.fields:
            return
        with self.change() as session:
            action = states.expect(session, action_id, State.WAITING, digest=digest)
            self.add_version(session, action, content, PERSON)
            origins = action.context["origins"] | dict.fromkeys(changes, asdict(FROM_PERSON))
            action.context = action.context | {"origins": origins}
            states.log(session, action, "edited", PERSON, fields=sorted(changes))

    def deny(self, action_id: int, reason: str = "", *, try_again: bool = False) -> None:
        with self.change() as session:
            action = states.expect(session, action_id, State.WAITING)
            action.result = {"try_again": try_again}
            transitions.move(session, action, State.DENIED, "denied", PERSON, reason)

    def undo(self, action_id: int) -> None:
        # A full disk still takes an empty file, which holds the action back across a restart too.
        mark = self.database.path.with_name(f"{action_id}{_UNDONE}")
        try:
            self._undo(action_id)
        except CannotSave as error:
            self.unsaved_undos.add(action_id)
            with suppress(OSError):
                mark.touch()
            advice = "It is held back while Sayso runs. Free some space before you quit."
            raise CannotSave(error.headline, advice) from error
        except states.Changed:
            self._forget_undo(action_id, mark)
            raise
        self._forget_undo(action_id, mark)

    def _forget_undo(self, action_id: int, mark: Path) -> None:
        self.unsaved_undos.discard(action_id)
        mark.unlink(missing_ok=True)

    def _undo(self, action_id: int) -> None:
        with self.change() as session:
            action = states.expect(session, action_id, *State)
            if action.state in (State.SENDING, *MAYBE_HAPPENED):
                raise states.Changed("It is too late to take this back.", "See Activity for what happened.")
            states.expect(session, action_id, State.APPROVED)
            transitions.move(session, action, State.WAITING, "undone", PERSON, "Undone.")

    def hurry(self, action_id: int) -> None:
        """Ends the undo window of an approved action, or looks for proof of an unknown one now."""
        with self.change() as session:
            states.expect(session, action_id, State.APPROVED, State.UNKNOWN).due_at = clock.now()

    def withdraw(self, action_id: int, reason: str) -> bool:
        """False if it is too late."""
        try:
            with self.change() as session:
                action = states.expect(session, action_id, State.WAITING, State.APPROVED)
                notices = self.withdraw_in(session, action, reason)
        except states.Changed:
            return False
        for notice in notices:
            self.events.notice.emit(notice)
        return True

    def withdraw_in(self, session: Session, action: Action, reason: str) -> list[Notice]:
        """Within a larger change. Returns what to tell the person once that is on disk."""
        was_approved = action.state == State.APPROVED
        transitions.move(session, action, State.WITHDRAWN, "withdrawn", SAYSO, reason)
        title = f"Not {self.kinds[action.kind].past}"
        return [Notice(title, f"{action.summary}. {reason}", urgent=True)] if was_approved else []

    def withdraw_obsolete(self) -> None:
        for action in self.in_state(State.WAITING, State.APPROVED):
            try:
                reason = self.kinds[action.kind].obsolete(action)
            except Unavailable:
                raise
            except Exception:
                log.exception("Action %d cannot be checked", action.id)
                continue
            if reason:
                self.withdraw(action.id, reason)

    def doubt_unfinished(self, backup_day: date) -> None:
        """After a restore."""
        with self.change() as session:
            restored.doubt_unfinished(session, backup_day)

    def settle(self, action_id: int, outcome: Outcome, actor: str) -> None:
        """Records the end of an attempt: its direct result, later proof, or the person's word."""
        with self.change() as session:
            action = states.expect(session, action_id, State.SENDING, State.UNKNOWN)
            transitions.move(session, action, outcome.state, outcome.state.value, actor, outcome.note)
            action.result, action.needs_attention = outcome.result, outcome.needs_attention
            if outcome.state == State.DONE:
                action.due_at = clock.now()

    def annotate(self, action_id: int, event: str, note: str) -> None:
        """Adds later news, such as a bounce, to an action that has ended, and brings it to the person."""
        with self.change() as session:
            action = states.expect(session, action_id, *MAYBE_HAPPENED)
            if event in action.result:
                return
            action.note, action.needs_attention = note, True
            action.result = action.result | {event: note}
            states.log(session, action, event, SAYSO, note)
        self.events.notice.emit(Notice(action.summary, note, review=True, urgent=True))

    def acknowledge(self, action_id: int) -> None:
        """The person has seen how it ended."""
        with self.change() as session:
            session.get_one(Action, action_id).needs_attention = False

    def propose_again(self, action_id: int) -> Action:
        """Queues a copy of an action that has ended. It needs a yes of its own."""
        with self.change() as session:
            return self.add_again(session, action_id)

    def add_again(self, session: Session, action_id: int) -> Action:
        ended = states.expect(session, action_id, *(set(State) - set(LIVE)))
        if not (content := states.content_of(session, ended)).payload:
            raise SaysoError("This was erased when its account was removed.")
        ended.needs_attention = False
        origins = {name: Origin(**origin) for name, origin in ended.context["origins"].items()}
        context = ended.context | {"copy_of": ended.id}
        copy = Proposal(ended.kind, ended.intent, content, origins, ended.proposed_by, context)
        return self.add(session, copy)[0]

    def versions(self, action_id: int) -> list[Version]:
        with self.database.read() as session:
            query = select(Version).where(Version.action_id == action_id).order_by(col(Version.number))
            return list(session.exec(query))

    def add_version(self, session: Session, action: Action, content: Content, author: str) -> None:
        """No earlier yes covers it, since its digest is another."""
        action.version += 1
        action.digest = content.digest(action.kind)
        action.summary = valid(self.kinds[action.kind].show(content).summary)
        action.changed_at = clock.now()
        session.add(
            Version(
                action_id=action.id,
                number=action.version,
                payload=content.payload,
                destination=content.destination,
                author=author,
                created_at=clock.now(),
            )
        )

    def _repeats(self, earlier: Action) -> list[Caution]:
        past = self.kinds[earlier.kind].past
        what = f"was already {past}" if earlier.state == State.DONE else f"may already have been {past}"
        when = day(earlier.created_at.astimezone().date())
        return [Caution("duplicate", f"One like this, from {when}, {what}. This would be a second one.")]
