"""A page that can say yes, once it has been on screen for a second and scrolled to its end."""

import time
from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QPaintEvent
from PySide6.QtWidgets import QAbstractSlider

from agent.gate.gate import Review
from agent.gate.kind import Response
from agent.oversight.safeguards import USUAL_SECONDS
from desktop_app.review.cautions import CautionBanner
from desktop_app.review.page import Page
from desktop_app.review.parts import ReviewParts
from desktop_app.widgets.basic import Label, button
from desktop_app.widgets.buttons import key_name, with_key


class YesPage(Page):
    said_yes = Signal()

    def __init__(self, parts: ReviewParts, verb: str, seconds: float) -> None:
        super().__init__(parts)
        self.yes = with_key(button(verb, self.say_yes, primary=True), "Ctrl+Return")
        self.yes.setEnabled(False)
        self.hint = Label(muted=True, wrap=False)
        if seconds > USUAL_SECONDS:
            self.banner.say("Your last few approvals were very quick, so this one waits a moment.")
        self._read_to_the_end = False
        self._drawn_at: float | None = None
        self._second = QTimer(
            self, singleShot=True, interval=int(seconds * 1000), timerType=Qt.TimerType.PreciseTimer
        )
        self._second.timeout.connect(self.update_yes)

    @property
    def review(self) -> Review | None:
        """What a yes covers."""
        raise NotImplementedError

    def caution_banners(self) -> list[CautionBanner]:
        raise NotImplementedError

    def end_of_reading(self) -> int:
        """How far down the person must scroll: past everything but a quoted original."""
        raise NotImplementedError

    def obstacle(self) -> str:
        """Why no yes counts just now, for the person."""
        return unmet[0].wanted()[0] if (unmet := self.unmet()) else ""

    @property
    def seconds_shown(self) -> float:
        return time.monotonic() - self._drawn_at if self._drawn_at else 0.0

    def responses(self) -> dict[str, Response]:
        return {banner.caution.key: banner.response() for banner in self.caution_banners()}

    def unmet(self) -> list[CautionBanner]:
        return [one for one in self.caution_banners() if not one.caution.satisfied_by(one.response())]

    def after_the_yes(self) -> Callable[[], object]:
        """What is to be done, off the GUI thread, once the yes has counted."""
        return lambda: None

    def follow_scrolling(self) -> None:
        self.area.verticalScrollBar().valueChanged.connect(self.update_yes)
        self.area.verticalScrollBar().rangeChanged.connect(self.update_yes)

    def confirm_key(self) -> None:
        if self.obstacle() and (unmet := self.unmet()):
            self.area.ensureWidgetVisible(control := unmet[0].wanted()[1])
            control.setFocus(Qt.FocusReason.TabFocusReason)
        elif self._has_been_seen() and not self._read_to_the_end:
            self.area.verticalScrollBar().triggerAction(QAbstractSlider.SliderAction.SliderPageStepAdd)
        else:
            self.say_yes()

    def say_yes(self) -> None:
        if self.may_say_yes():
            self.said_yes.emit()

    def may_say_yes(self) -> bool:
        return self._has_been_seen() and self._read_to_the_end and not self.obstacle()

    def restart_second(self) -> None:
        self._drawn_at, self._read_to_the_end = None, False
        self._second.stop()
        self.update_yes()
        self.update()

    def update_yes(self) -> None:
        hint = ""
        if self._has_been_seen():
            bottom = self.area.verticalScrollBar().value() + self.area.viewport().height()
            self._read_to_the_end |= self.end_of_reading() <= bottom
            hint = "" if self._read_to_the_end else f"{key_name('Ctrl+Return')} to see the rest"
        elif self._second.interval() > USUAL_SECONDS * 1000:
            hint = "One moment…"
        self.hint.setText(self.obstacle() or hint)
        self.yes.setEnabled(self.may_say_yes())

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._drawn_at is None:
            self._drawn_at = time.monotonic()
            self._second.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self.restart_second()

    def _has_been_seen(self) -> bool:
        return self._drawn_at is not None and not self._second.isActive()
