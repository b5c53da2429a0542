"""The review window. It goes through the queue one item at a time, and it alone can say yes."""

import logging
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QDialog

from agent.gate.approval import approve
from agent.gate.gate import Review
from agent.oversight.drills import Drill
from agent.replies.drafts import Draft
from agent.store.tables import Question, Run, State
from connectors.errors import SaysoError
from desktop_app.review.action_page import ActionPage
from desktop_app.review.drill_page import DrillPage, RevealPage
from desktop_app.review.ended_page import EndedPage
from desktop_app.review.finding import Found, Target, find, look_of
from desktop_app.review.held_keys import HeldKeys
from desktop_app.review.mail_page import MailPage
from desktop_app.review.outgoing import Outgoing
from desktop_app.review.page import Page
from desktop_app.review.parts import ReviewParts
from desktop_app.review.question_page import QuestionPage
from desktop_app.review.several_page import SeveralPage
from desktop_app.review.working_page import EmptyPage, WorkingPage
from desktop_app.review.yes_page import YesPage
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Banner, bring_forward, column, dropped_paths, fit_to_screen
from desktop_app.widgets.tasks import in_background

log = logging.getLogger(__name__)
_OUTGOING_WIDTH, _ABOVE_THE_BUTTONS, _BESIDE_THE_COUNTER = 0.34, 112, 96


class ReviewDialog(QDialog):
    def __init__(self, parts: ReviewParts) -> None:
        super().__init__(None, Qt.WindowType.Window)
        self._parts = parts
        self._target = Target()
        self._later: set[str] = set()
        self._shown: set[str] = set()
        """In this sitting. Those that no longer wait are what the counter has counted."""
        self._typed: dict[int, str] = {}
        """Notes for questions that were left for later."""
        self._unfinished: dict[str, Draft] = {}
        """New mails and forwards that were left before they could be queued."""
        self.page: Page | None = None
        self.setObjectName("review")
        self.setWindowTitle("Sayso: review")
        self.setAcceptDrops(True)
        fit_to_screen(self, 1180, 820)
        self._held_keys = HeldKeys(self)
        self._error = Banner()
        self._layout = column(self._error, on=self, margin=theme.WIDE, spacing=6)
        self.outgoing = Outgoing(parts.gate, parts.policy, parts.watcher)
        self.outgoing.setParent(self)
        self.outgoing.undone.connect(lambda item: self._leave_for(Target(item)))
        for watched in (self, self.outgoing):
            watched.installEventFilter(self)
        self._loader = parts.watcher.watch(
            self,
            {"queue", "runs", "mail", "accounts", "settings"},
            lambda: find(parts, self._target, set(self._later)),
            self._show,
            self._failed,
        )

    def open_on(self, item: str | None) -> None:
        if item or not self._holds_input():
            self._later.clear()
            self._leave_for(Target(item, chosen=item is not None))
        bring_forward(self)

    def open_on_run(self, run_id: int) -> None:
        self._leave_for(Target(run=run_id))
        bring_forward(self)

    def write(self, forwarded: str | None = None) -> None:
        """A new mail, or a forward of the mail with this key."""
        self._leave_for(Target(writes=forwarded or ""))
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

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """What is on its way out floats over the foot of a mail or in the corner, but never over a bill."""
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            width, outgoing = int(self.width() * _OUTGOING_WIDTH), self.outgoing
            height = max(0, outgoing.heightForWidth(width)) if outgoing.has_news else 0
            if self.page and self.page.is_beside_mail:
                outgoing.setGeometry(theme.MARGIN, self.height() - height - _ABOVE_THE_BUTTONS, width, height)
            else:
                outgoing.setGeometry(self.width() - width - _BESIDE_THE_COUNTER, theme.TIGHT, width, height)
            outgoing.raise_()
        return False

    def showEvent(self, event: QShowEvent) -> None:
        self.windowHandle().installEventFilter(self._held_keys)

    def closeEvent(self, event: QCloseEvent) -> None:
        if isinstance(self.page, DrillPage):
            event.ignore()
            self.page.later()
            return
        self.hide()
        self._shown.clear()
        # What cannot be saved stays as it is, for when the window is opened again.
        if page := self.page:
            page.leave(lambda: self._clear() if self.page is page and not self.isVisible() else None)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if isinstance(self.page, MailPage) and event.mimeData().hasUrls():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if isinstance(self.page, MailPage):
            self.page.attach(dropped_paths(event))

    def _holds_input(self) -> bool:
        return self.page is not None and self.page.holds_input()

    def _leave_for(self, target: Target) -> None:
        if self.page and not self.page.left and not isinstance(self.page, DrillPage):
            self.page.leave(partial(self._go, target))
        else:
            self._go(target)

    def _go(self, target: Target) -> None:
        self._keep_unfinished()
        self._target = target
        if self.page:
            # What is on screen is no longer what the window is about, so it takes no more input.
            self.page.busy = self.page.left = True
        self._loader.reload()

    def _finish(self) -> None:
        writes = self._target.writes
        self._go(Target(closes_if_none=writes is not None))
        if writes is not None:
            self._unfinished.pop(writes, None)

    def _postpone(self) -> None:
        if isinstance(self.page, EmptyPage) or self._target.writes is not None:
            self.close()
            return
        if self._target.item:
            self._later.add(self._target.item)
        self._go(Target(closes_if_none=not self.outgoing.actions_shown))

    def _show(self, found: Found) -> None:
        target = self._target
        if found.target is not target or not self.isVisible():
            return
        self._error.say("")
        if self.page and target.drawn is not None and (self.page.busy or self.page.holds_input()):
            return
        if self.page is None or found.look != target.drawn:
            if found.thing is None and target.closes_if_none and target.drawn is None:
                self.close()
                return
            self._remove_page()
            self._draw(self._page_or_stand_in(found))
            target.drawn, target.item = found.look, found.name
            target.run = found.thing.id if isinstance(found.thing, Run) else None
        if self.page:
            self.page.item = found.name
            self._shown.update(name for name in found.waiting if name == found.name)
            done = len(self._shown.difference(found.waiting))
            place = done + len(self._later.intersection(found.waiting) - {found.name}) + 1
            total = done + len(found.waiting)
            self.page.position.setText(f"{place} of {total}" if found.name in found.waiting else "")

    def _failed(self, error: SaysoError) -> None:
        if not self._holds_input():
            self._clear()
        self._error.error(error)

    def _draw(self, page: Page) -> None:
        self._remove_page()
        self.page = page
        page.finished.connect(self._finish)
        page.postponed.connect(self._postpone)
        page.outdated.connect(self._loader.reload)
        page.wants_run.connect(lambda run_id: self._go(Target(run=run_id)))
        page.wants_item.connect(lambda item: self._go(Target(item)))
        self._layout.addWidget(page, 1)
        page.show()
        page.setFocus()
        self.outgoing.raise_()

    def _page_or_stand_in(self, found: Found) -> Page:
        try:
            return self._page_for(found)
        except Exception:
            if not isinstance(found.thing, Review):
                raise
            log.exception("Action %d cannot be drawn", found.thing.action.id)
            return ActionPage(self._parts, self._parts.gate.unreadable(found.thing))

    def _page_for(self, found: Found) -> Page:
        parts, thing = self._parts, found.thing
        page: YesPage
        if found.drill and found.name:
            page = DrillPage(parts, found.drill)
            page.decided.connect(partial(self._reveal, found.drill, found.name))
            return page
        if found.draft:
            writes = found.target.writes
            draft = found.draft if writes is None else self._unfinished.pop(writes, found.draft)
            page = MailPage(parts, draft, found.seconds, came_to_write=found.target.run is not None)
            page.saved.connect(partial(self._follow, page))
        elif isinstance(thing, Question) and thing.style == "several":
            return SeveralPage(parts, thing)
        elif isinstance(thing, Question):
            return QuestionPage(parts, thing, self._typed.pop(thing.id, ""))
        elif isinstance(thing, Run):
            return WorkingPage(parts, thing)
        elif thing is None:
            return EmptyPage(parts, len(found.waiting))
        elif thing.action.state != State.WAITING:
            return EndedPage(parts, thing)
        else:
            page = ActionPage(parts, thing, found.changes, found.seconds)
        page.said_yes.connect(partial(self._approve, page))
        return page

    def _follow(self, page: Page, saved: Review) -> None:
        """The page stays while its question becomes a draft, or its draft a new version."""
        if page is self.page and not page.left:
            self._shown.discard(page.item or "")
            page.item = f"a{saved.action.id}"
            self._shown.add(page.item)
            self._target = Target(page.item, drawn=look_of(saved))

    def _reveal(self, drill: Drill, real_item: str, caught: bool | None) -> None:
        self._draw(RevealPage(self._parts, drill, caught, real_item))

    def _keep_unfinished(self) -> None:
        page, writes = self.page, self._target.writes
        if isinstance(page, MailPage) and not page.left and writes is not None:
            self._unfinished[writes] = page.draft

    def _clear(self) -> None:
        self._remove_page()
        self._target.drawn = None

    def _remove_page(self) -> None:
        self._keep_unfinished()
        page, self.page = self.page, None
        if isinstance(page, QuestionPage) and page.question.style != "secret":
            self._typed[page.question.id] = page.notes.text()
        if isinstance(page, DrillPage):
            in_background(self, self._parts.drills.own_up)
        if page:
            self._layout.removeWidget(page)
            page.hide()
            page.deleteLater()

    def _approve(self, page: YesPage) -> None:
        if not (review := page.review):
            return
        yes = partial(approve, self._parts.gate, review, page.responses(), page.seconds_shown)
        afterwards = page.after_the_yes()

        def approved(_: None) -> None:
            in_background(self, afterwards, failed=self._error.error)
            if review.kind.category == "payment":  # its own code to scan comes next, not an older one's
                self._go(Target(f"a{review.action.id}", chosen=True))
            else:
                self._finish()

        page.do(yes, approved)
