"""An action that waits for its yes."""

import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QPaintEvent
from PySide6.QtWidgets import QAbstractSlider, QWidget

from agent.gate.audit import SAYSO
from agent.gate.gate import Review
from agent.oversight.changes import Change
from agent.oversight.safeguards import USUAL_SECONDS
from desktop_app.review.fields import Fields
from desktop_app.review.page import Page
from desktop_app.review.parts import ReviewParts
from desktop_app.widgets.basic import Banner, Label, button, line_edit, row

_CONFIRM_KEYS = "⌘Enter" if sys.platform == "darwin" else "Ctrl+Enter"


class ActionPage(Page):
    """Draws one version with one set of warnings. Any change makes a new page, and so a new second."""

    said_yes = Signal()

    def __init__(
        self,
        parts: ReviewParts,
        review: Review,
        changes: Sequence[Change] = (),
        seconds: float = USUAL_SECONDS,
    ) -> None:
        super().__init__(parts)
        self.review = review
        self.fields = Fields(review, changes)
        if seconds > USUAL_SECONDS:
            self.banner.say("Your last few approvals were very quick, so this one waits a moment.")
        self.fields.responded.connect(self._update_yes)
        action = review.action
        if action.proposed_by != SAYSO:
            self.fields.stack.insertWidget(0, Banner(f"Asked for by {action.proposed_by}."))
        if action.note:
            self.fields.stack.insertWidget(
                0, Banner(action.note, "warning" if action.needs_attention else "info")
            )
        self.arrange(review.view.summary, self.fields, action.context.get("source"))
        self._read_to_the_end = False
        self.area.verticalScrollBar().valueChanged.connect(self._update_yes)
        self.area.verticalScrollBar().rangeChanged.connect(self._update_yes)
        self._drawn_at: float | None = None
        self._second = QTimer(
            self, singleShot=True, interval=int(seconds * 1000), timerType=Qt.TimerType.PreciseTimer
        )
        self._second.timeout.connect(self._update_yes)
        self._bars = {
            "deciding": self._deciding_bar(),
            "editing": self._editing_bar(),
            "denying": self._denying_bar(),
        }
        for bar in self._bars.values():
            self.footer.addWidget(bar)
        self._switch("deciding")

    @property
    def seconds_shown(self) -> float:
        return time.monotonic() - self._drawn_at if self._drawn_at else 0.0

    def confirm_key(self) -> None:
        if self._mode == "editing":
            self._save(self.outdated.emit)
        elif self._mode == "deciding" and self._has_been_seen() and not self._read_to_the_end:
            self.area.verticalScrollBar().triggerAction(QAbstractSlider.SliderAction.SliderPageStepAdd)
        elif self._mode == "deciding" and (unmet := self.fields.unmet()):
            self.area.ensureWidgetVisible(unmet[0])
        else:
            self._say_yes()

    def later(self) -> None:
        if self._mode == "editing":
            self._save(self.postponed.emit)
        else:
            self.postponed.emit()

    def attach(self, paths: Sequence[Path]) -> None:
        if any(field.style == "files" and field.editable for field in self.review.view.fields):
            if self._mode != "editing":
                self._edit()
            self.fields.attach(paths)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._drawn_at is None:
            self._drawn_at = time.monotonic()
            self._second.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._restart_second()

    def _restart_second(self) -> None:
        self._drawn_at = None
        self._second.stop()
        self._update_yes()
        self.update()

    def _has_been_seen(self) -> bool:
        return self._drawn_at is not None and not self._second.isActive()

    def _may_say_yes(self) -> bool:
        attended = self._has_been_seen() and self._read_to_the_end and not self.fields.unmet()
        return attended and self._mode == "deciding"

    def _update_yes(self) -> None:
        hint = f"{_CONFIRM_KEYS} to {self.review.verb[0].lower()}{self.review.verb[1:]}"
        if self._has_been_seen():
            bottom = self.area.verticalScrollBar().value() + self.area.viewport().height()
            self._read_to_the_end |= self.fields.end_of_reading() <= bottom
            hint = hint if self._read_to_the_end else "Scroll to the end first."
        self._hint.setText("A warning needs your attention first." if self.fields.unmet() else hint)
        self.yes.setEnabled(self._may_say_yes())

    def _say_yes(self) -> None:
        if self._may_say_yes():
            self.said_yes.emit()

    def _switch(self, mode: str) -> None:
        self._mode, self.holds_input = mode, mode != "deciding"
        for name, bar in self._bars.items():
            bar.setVisible(name == mode)
        self._restart_second()

    def _deciding_bar(self) -> QWidget:
        self.yes = button(self.review.verb, self._say_yes, primary=True)
        self._hint = Label(muted=True, wrap=False)
        edit = self.key_button("Edit", "Ctrl+E", self._edit)
        edit.setEnabled(any(field.editable for field in self.review.view.fields))
        deny = self.key_button("Deny", "Ctrl+D", self._ask_reason)
        bar = QWidget()
        row(self.later_button(), deny, edit, None, self._hint, self.yes, on=bar)
        return bar

    def _editing_bar(self) -> QWidget:
        hint = Label("You will see the result before anything happens.", muted=True, wrap=False)
        save = button("Save changes", lambda: self._save(self.outdated.emit), primary=True)
        bar = QWidget()
        row(button("Discard changes", self._redraw), None, hint, save, on=bar)
        return bar

    def _denying_bar(self) -> QWidget:
        can_retry = self.review.action.run_id is not None and "machine_text" in self.review.action.context
        hint = "What should be different? (optional)" if can_retry else "Why not? (optional)"
        self._reason = line_edit("Reason", hint=hint)
        self._reason.returnPressed.connect(
            lambda: self._deny(can_retry and bool(self._reason.text().strip()))
        )
        retry = [button("Try again", partial(self._deny, True))] if can_retry else []
        back = button("Back", partial(self._switch, "deciding"))
        bar = QWidget()
        row(back, self._reason, *retry, button("Deny", partial(self._deny, False)), on=bar)
        return bar

    def _edit(self) -> None:
        self._switch("editing")
        self.fields.begin_editing()

    def _redraw(self) -> None:
        self.holds_input = False
        self.wants_item.emit(f"a{self.review.action.id}")

    def _save(self, then: Callable[[], object]) -> None:
        changes, review = self.fields.changes(), self.review

        def saved(_: None) -> None:
            self._redraw()
            then()

        self.do(
            lambda: self.parts.gate.edit(review.action.id, review.digest, changes) if changes else None,
            saved,
        )

    def _ask_reason(self) -> None:
        self._switch("denying")
        self._reason.setFocus()

    def _deny(self, try_again: bool) -> None:
        action, reason = self.review.action, self._reason.text().strip()

        def denied(_: None) -> None:
            self.wants_run.emit(action.run_id) if try_again else self.finished.emit()

        self.holds_input = False
        self.do(lambda: self.parts.gate.deny(action.id, reason, try_again=try_again), denied)
