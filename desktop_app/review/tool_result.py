"""All that a tool answered, where the note above it has only the start."""

from PySide6.QtWidgets import QWidget

from agent.gate.gate import Review
from desktop_app.widgets.basic import Label, column
from desktop_app.widgets.text_box import TextBox


class ToolResult(QWidget):
    def __init__(self, review: Review) -> None:
        super().__init__()
        text = review.action.result.get("text", "")
        if text not in review.action.note:
            column(
                Label("The tool's answer", muted=True), TextBox("The tool's answer", text, "code"), on=self
            )
