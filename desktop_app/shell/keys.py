"""The sheet of keys that "?" opens."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from agent.ask.abilities import ON_A_MAIL
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Label, button, column, heading, row
from desktop_app.widgets.buttons import key_cap

_KEYS = {
    "Getting around": {
        "J K": "Next and previous",
        "Return": "Take the next step",
        "G": "Go through all that waits",
        "Space": "Scroll the mail",
        "Right Left": "Unfold and fold a sender",
        "/": "Search",
        "V": "Snoozed, sent, all mail",
        "Esc": "Back to the day’s summary",
        "Ctrl+1": "Inbox; 2 to 4 for the other pages",
    },
    "A mail": {
        **{ability.key: ability.title for ability in ON_A_MAIL.values()},
        "Z": "Undo",
        "1 2 3 4": "Sort as Reply, Pay, Read, Skip",
        ".": "More",
    },
    "Writing and deciding": {
        "Ctrl+N": "New mail",
        "Ctrl+K": "Ask Sayso",
        "Ctrl+Return": "Send, or pay",
        "Ctrl+Shift+Return": "Send and archive",
        "Ctrl+Z": "Undo it, within 10 seconds",
        "Ctrl+H": "Snooze it",
        "Ctrl+D": "No reply, or deny",
        "Esc": "Later",
    },
}


class KeySheet(QDialog):
    def __init__(self, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Sayso: keys")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        groups = row(spacing=theme.MARGIN)
        for title, keys in _KEYS.items():
            grid = QGridLayout()
            grid.setSpacing(theme.GAP)
            for number, (combinations, does) in enumerate(keys.items()):
                grid.addLayout(row(*map(key_cap, combinations.split()), None, spacing=2), number, 0)
                grid.addWidget(Label(does, wrap=False), number, 1)
            groups.addLayout(column(heading(title, theme.BODY), grid, None))
        close = row(None, button("Close", self.reject))
        column(heading("Keys"), groups, close, on=self, margin=theme.MARGIN, spacing=theme.WIDE)
