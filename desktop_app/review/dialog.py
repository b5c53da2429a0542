"""The review window. It goes through the queue one item at a time, and it alone can say yes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QDialog

from agent.gate.approval import approve
from agent.gate.gate import Review
from agent.oversight.changes import Change, changes_in
from agent.oversight.drills import Drill
from agent.oversight.safeguards import USUAL_SECONDS
from agent.runs.queue import waiting
from agent.store.tables import Question, Run, RunState, State
from connectors.errors import SaysoError
from desktop_app.review.action_page import ActionPage
from desktop_app.review.drill_page import DrillPage, RevealPage
from desktop_app.review.ended_page import EndedPage
from desktop_app.review.held_keys import HeldKeys
from desktop_app.review.outgoing import Outgoing
from desktop_app.review.page import Page
from desktop_app.review.parts import ReviewParts
from desktop_app.review.question_page import QuestionPage
from desktop_app.review.working_page import EmptyPage, WorkingPage
from desktop_app.widgets.basic import Banner, bring_forward, column, dropped_paths, fit_to_screen


@dataclass(eq=False)
class _Target:
    """What the window should show. With neither an item nor a run, the next item that waits."""

    item: str | None = None
    run: int | None = None
    chosen: bool = False
    """The person asked for this very item, so it is shown even if it does not wait."""
    closes_if_none: bool = False
    drawn: object = field(default=None, repr=False)


@dataclass(frozen=True)
class _Found:
    target: _Target
    name: str | None
    thing: Review | Question | Run | None
    position: str
    left: int
    changes: Sequence[Change] = ()
    seconds: float = USUAL_SECONDS
    drill: Drill | None = None

    @property
    def look(self) -> object:
        """Differs whenever the page must be drawn afresh."""
        if isinstance(self.thing, Review):
            action = self.thing.action
            return self.name, action.digest, action.state, action.note, self.thing.warning_keys
        if isinstance(self.thing, Run):
            return self.thing.id, self.thing.state, self.thing.note
        return self.name or self.left


class ReviewDialog(QDialog):
    def __init__(self, parts: ReviewParts) -> None:
        super().__init__(None, Qt.WindowType.Window)
        self._parts = parts
        self._target = _Target()
        self._later: set[str] = set()
        self._typed: dict[int, str] = {}
        """Notes for questions that were left for later."""
        self.page: Page | None = None
        self.setObjectName("review")
        self.setWindowTitle("Sayso: review")
        self.setAcceptDrops(True)
        fit_to_screen(self, 1040, 660)
        self._held_keys = HeldKeys(self)
        self.outgoing = Outgoing(parts.gate, parts.policy, parts.watcher)
        self.outgoing.undone.connect(self._bring_back)
        self._error = Banner()
        self._layout = column(self.outgoing, self._error, on=self, margin=16, spacing=6)
        self._loader = parts.watcher.watch(
            self, {"queue", "runs", "mail", "accounts", "settings"}, self._find, self._show, self._failed
        )

    def open_on(self, item: str | None) -> None:
        if not self._holds_input():
            self._later.clear()
            self._go(_Target(item, chosen=item is not None))
        bring_forward(self)

    def open_on_run(self, run_id: int) -> None:
        if not self._holds_input():
            self._go(_Target(run=run_id))
        bring_forward(self)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.isAutoRepeat():
            return
        if self.page is None:
            super().keyPressEvent(event)
            return
        held = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        if (
            event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
            and held == Qt.KeyboardModifier.ControlModifier
        ):
            self.page.confirm_key()
        elif event.key() == Qt.Key.Key_Escape:
            self.page.later()

    def showEvent(self, event: QShowEvent) -> None:
        self.windowHandle().installEventFilter(self._held_keys)

    def closeEvent(self, event: QCloseEvent) -> None:
        # An edit that is under way stays as it is, for when the window is opened again.
        if not self._holds_input():
            self._remove_page()
        self.hide()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if isinstance(self.page, ActionPage) and event.mimeData().hasUrls():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if isinstance(self.page, ActionPage):
            self.page.attach(dropped_paths(event))

    def _holds_input(self) -> bool:
        return self.page is not None and self.page.holds_input

    def _go(self, target: _Target) -> None:
        self._target = target
        if self.page:
            # What is on screen is no longer what the window is about, so it takes no more input.
            self.page.busy, self.page.holds_input = True, False
        self._loader.reload()

    def _bring_back(self, item: str) -> None:
        if not self._holds_input():
            self._go(_Target(item))

    def _postpone(self) -> None:
        if isinstance(self.page, EmptyPage):
            self.close()
            return
        if self._target.item:
            self._later.add(self._target.item)
        self._go(_Target(closes_if_none=not self.outgoing.actions_shown))

    def _find(self) -> _Found:
        """Off the GUI thread."""
        parts, target, later = self._parts, self._target, set(self._later)
        run = parts.runner.get(target.run) if target.run else None
        items = waiting(parts.database)
        names = [item.name for item in items]
        name = target.item if target.chosen or target.item in names else None
        if run:
            name = next((item.name for item in items if item.run_id == run.id), None)
            if not name and run.state in (RunState.READY, RunState.FAILED):
                return _Found(target, None, run, "", len(names))
        name = name or next((name for name in names if name not in later), None)
        if name is None:
            return _Found(target, None, None, "", len(names))
        position = f"{names.index(name) + 1} of {len(names)}" if name in names else ""
        if name.startswith("q"):
            return _Found(target, name, parts.questions.get(int(name[1:])), position, len(names))
        is_new = target.drawn is None or name != target.item
        review = parts.gate.review(int(name[1:]), freshen=is_new)
        changes, seconds = changes_in(parts.gate, review), parts.safeguards.seconds_on_screen()
        drill = parts.drills.before(review) if is_new else None
        return _Found(target, name, review, position, len(names), changes, seconds, drill)

    def _show(self, found: _Found) -> None:
        target = self._target
        if found.target is not target or not self.isVisible():
            return
        self._error.say("")
        if self.page and target.drawn is not None and (self.page.busy or self.page.holds_input):
            return
        if self.page is None or found.look != target.drawn:
            if found.thing is None and target.closes_if_none and target.drawn is None:
                self.close()
                return
            self._remove_page()
            self._draw(self._page_for(found))
            target.drawn, target.item = found.look, found.name
            target.run = found.thing.id if isinstance(found.thing, Run) else None
        if self.page:
            self.page.position.setText(found.position)

    def _failed(self, error: SaysoError) -> None:
        if not self._holds_input():
            self._remove_page()
        self._error.error(error)

    def _draw(self, page: Page) -> None:
        self._remove_page()
        self.page = page
        page.finished.connect(lambda: self._go(_Target()))
        page.postponed.connect(self._postpone)
        page.outdated.connect(self._loader.reload)
        page.wants_run.connect(lambda run_id: self._go(_Target(run=run_id)))
        page.wants_item.connect(lambda item: self._go(_Target(item)))
        self._layout.addWidget(page, 1)
        page.show()
        page.setFocus()

    def _page_for(self, found: _Found) -> Page:
        parts, thing = self._parts, found.thing
        if isinstance(thing, Question):
            return QuestionPage(parts, thing, self._typed.pop(thing.id, ""))
        if isinstance(thing, Run):
            return WorkingPage(parts, thing)
        if thing is None:
            return EmptyPage(parts, found.left)
        if thing.action.state != State.WAITING:
            return EndedPage(parts, thing)
        if found.drill and found.name:
            drill_page = DrillPage(parts, found.drill)
            drill_page.decided.connect(partial(self._reveal, found.drill, found.name))
            return drill_page
        page = ActionPage(parts, thing, found.changes, found.seconds)
        page.said_yes.connect(partial(self._approve, page))
        return page

    def _reveal(self, drill: Drill, real_item: str, caught: bool) -> None:
        self._draw(RevealPage(self._parts, drill, caught, real_item))

    def _remove_page(self) -> None:
        page, self.page = self.page, None
        if isinstance(page, QuestionPage) and page.question.style != "secret":
            self._typed[page.question.id] = page.notes.text()
        if page:
            self._layout.removeWidget(page)
            page.hide()
            page.deleteLater()

    def _approve(self, page: ActionPage) -> None:
        yes = partial(approve, self._parts.gate, page.review, page.fields.responses(), page.seconds_shown)
        page.do(yes, lambda _: page.finished.emit())
