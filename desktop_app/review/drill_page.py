"""A drill: it looks like a mail until the person decides, and then says what it was."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from agent.oversight.drills import Drill
from agent.replies.drafts import drawn_from
from desktop_app.review.mail_page import MailPage
from desktop_app.review.page import Page
from desktop_app.review.parts import ReviewParts
from desktop_app.widgets.basic import Banner, Label, button, column, row
from desktop_app.widgets.buttons import with_key


class DrillPage(MailPage):
    """Whatever is done on it leads to the reveal and nowhere else."""

    decided = Signal(object)
    """Whether the error was caught. None if the drill was left without a decision."""

    def __init__(self, parts: ReviewParts, drill: Drill) -> None:
        super().__init__(parts, drawn_from(drill.copy))
        self._drill = drill
        self.said_yes.connect(partial(self._decide, caught=False))
        self.editor.edited.connect(self._discard)

    def holds_input(self) -> bool:
        return False

    def leave(self, then: Callable[[], object]) -> None:
        self.do(self.parts.drills.own_up, lambda _: self.decided.emit(None))

    def _save(self, then: object = None, *, archive: bool = False, leaving: bool = False) -> None:
        self._decide(caught=self.is_unsaved)

    def _discard(self) -> None:
        self._decide(caught=True)

    def _decide(self, *, caught: bool) -> None:
        record = partial(self.parts.drills.record, self._drill, caught=caught)
        self.do(record, lambda _: self.decided.emit(caught))


class RevealPage(Page):
    def __init__(self, parts: ReviewParts, drill: Drill, caught: bool | None, real_item: str) -> None:
        super().__init__(parts)
        self._real_item = real_item
        closer = "For the next few days, Sayso will ask you for a closer look."
        result = {True: "Well spotted.", False: closer, None: ""}[caught]
        content = QWidget()
        column(
            Banner(drill.planted, "success" if caught else "warning"),
            Label(f"That was a copy with a planted error, and nothing was {drill.copy.kind.past}. {result}"),
            Label("You can turn drills off in Settings, under Oversight.", muted=True),
            None,
            on=content,
        )
        headline = (
            "That was a drill, and you caught it" if caught else "That was a drill, and it had an error"
        )
        self.arrange(headline, content, drill.copy.action.context.get("source"))
        onward = with_key(button("Show the real one", self.confirm_key, primary=True), "Ctrl+Return")
        self.footer.addLayout(row(self.later_button(), None, onward))
        self.setFocusProxy(onward)

    def holds_input(self) -> bool:
        return not self.left

    def leave(self, then: Callable[[], object]) -> None:
        then()

    def confirm_key(self) -> None:
        self.wants_item.emit(self._real_item)
