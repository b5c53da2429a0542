"""Finds what the review window should show. All of it runs off the GUI thread."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from agent.gate.gate import Review
from agent.oversight.changes import Change, changes_in
from agent.oversight.drills import Drill
from agent.oversight.safeguards import USUAL_SECONDS
from agent.replies.drafts import Draft, drawn_from
from agent.store.tables import Question, Run, RunState, State
from connectors.errors import SaysoError
from desktop_app.review.parts import ReviewParts


@dataclass(eq=False)
class Target:
    """With no item, run or new mail, the next item that waits."""

    item: str | None = None
    run: int | None = None
    writes: str | None = None
    """The key of a mail to forward, or "" for a new mail."""
    chosen: bool = False
    """The person asked for this very item, so it is shown even if it does not wait."""
    closes_if_none: bool = False
    drawn: object = field(default=None, repr=False)


@dataclass(frozen=True)
class Found:
    target: Target
    name: str | None
    thing: Review | Question | Run | None
    waiting: Sequence[str]
    draft: Draft | None = None
    changes: Sequence[Change] = ()
    seconds: float = USUAL_SECONDS
    drill: Drill | None = None

    @property
    def look(self) -> object:
        """Differs whenever the page must be drawn afresh."""
        if isinstance(self.thing, Review):
            return look_of(self.thing)
        if isinstance(self.thing, Run):
            return self.thing.id, self.thing.state, self.thing.note
        return self.name or ("new mail" if self.target.writes is not None else len(self.waiting))


def look_of(review: Review) -> object:
    action = review.action
    return action.id, action.digest, action.state, action.note, review.warning_keys


def find(parts: ReviewParts, target: Target, later: Collection[str]) -> Found:
    items = parts.queue()
    names = [item.name for item in items]
    if target.writes is not None:
        return Found(
            target, None, None, names, None if target.drawn else parts.drafts.new(target.writes or None)
        )
    name = target.item if target.chosen or target.item in names else None
    if target.run:
        run = parts.runner.get(target.run)
        name = next((item.name for item in items if item.run_id == run.id), None)
        if not name and run.state in (RunState.READY, RunState.FAILED):
            return Found(target, None, run, names)
    name = name or next((name for name in names if name not in later), None)
    if name is None:
        return Found(target, None, None, names)
    is_new, seconds = target.drawn is None or name != target.item, parts.safeguards.seconds_on_screen()
    if name.startswith("q"):
        question, draft = parts.questions.get(int(name[1:])), None
        with suppress(
            SaysoError
        ):  # with its mail out of reach, it can still be answered in words or dismissed
            draft = parts.drafts.for_question(question) if is_new else None
        return Found(target, name, question, names, draft, seconds=seconds)
    review = parts.gate.review(int(name[1:]), freshen=is_new)
    if review.kind.name == "mail" and review.view.fields and review.action.state == State.WAITING:
        drill = parts.drills.before(review) if is_new else None
        if drill:
            parts.drills.shown(drill)  # before it is drawn, so that no decision can reach the log first
        return Found(target, name, review, names, drawn_from(review), seconds=seconds, drill=drill)
    changes = changes_in(parts.gate, review) if review.view.fields else []
    return Found(target, name, review, names, changes=changes, seconds=seconds)
