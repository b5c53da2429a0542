"""A run at work: its draft streams in. There is nothing here to approve yet."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QProgressBar, QWidget

from agent.store.tables import Run, RunState
from desktop_app.review.page import Page
from desktop_app.review.parts import ReviewParts
from desktop_app.widgets.basic import Banner, Label, button, column, row
from desktop_app.widgets.painting import Emptiness
from desktop_app.widgets.text_box import TextBox


class WorkingPage(Page):
    def __init__(self, parts: ReviewParts, run: Run) -> None:
        super().__init__(parts)
        self._run_id = run.id
        self._draft = TextBox("The draft so far", style="letter")
        failed = run.state == RunState.FAILED
        bar = QProgressBar(minimum=0, maximum=0, textVisible=False)
        bar.setAccessibleName("Drafting")
        waits = f"{run.note} Sayso will carry on as soon as it can." if run.note else ""
        news = Banner(run.note, "error") if failed else Banner(waits)
        content = QWidget()
        column(
            news, *([] if run.note else [Label("Writing…", muted=True), bar]), self._draft, None, on=content
        )
        source: dict[str, Any] | None = (
            {"type": "mail", "key": run.input["mail"]} if "mail" in run.input else None
        )
        self.arrange(run.title, content, source)
        stop = partial(
            self.do, partial(parts.runner.stop, run.id, "You stopped it."), lambda _: self.finished.emit()
        )
        self.footer.addLayout(row(self.later_button(), *([] if failed else [button("Stop", stop)]), None))
        parts.watcher.drafting.connect(self._show_draft)

    def _show_draft(self, run_id: int, text: str) -> None:
        if run_id == self._run_id:
            self._draft.display(text)


class EmptyPage(Page):
    def __init__(self, parts: ReviewParts, left_for_later: int) -> None:
        super().__init__(parts)
        news = (
            f"That is all for now\n{left_for_later} left for later."
            if left_for_later
            else "Nothing needs you\nSayso will tell you when something does."
        )
        close = row(None, button("Close", self.later))
        column(Emptiness("check", news), self.banner, close, on=self).setStretch(0, 1)
