"""A drill: it looks like an action until the person decides, and then says what it was."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from agent.oversight.drills import Drill
from desktop_app.review.action_page import ActionPage
from desktop_app.review.page import Page
from desktop_app.review.parts import ReviewParts
from desktop_app.widgets.basic import Banner, Label, button, column, row


class DrillPage(ActionPage):
    """Its buttons lead to the reveal and nowhere else."""

    decided = Signal(bool)

    def __init__(self, parts: ReviewParts, drill: Drill) -> None:
        super().__init__(parts, drill.copy)
        self._drill = drill
        self.said_yes.connect(partial(self._decide, caught=False))

    def _edit(self) -> None:
        self._decide(caught=True)

    def _ask_reason(self) -> None:
        self._decide(caught=True)

    def _decide(self, *, caught: bool) -> None:
        record = partial(self.parts.drills.record, self._drill, caught=caught)
        self.do(record, lambda _: self.decided.emit(caught))


class RevealPage(Page):
    holds_input = True

    def __init__(self, parts: ReviewParts, drill: Drill, caught: bool, real_item: str) -> None:
        super().__init__(parts)
        self._real_item = real_item
        result = "Well spotted." if caught else "For the next few days, Sayso will ask you for a closer look."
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
        onward = button("Show the real one", self.confirm_key, primary=True)
        self.footer.addLayout(row(self.later_button(), None, onward))
        self.setFocusProxy(onward)

    def confirm_key(self) -> None:
        self.wants_item.emit(self._real_item)
