"""Takes the README's screenshots from the demo, with the real model: python -m tests.screenshots"""

import os
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QEvent
from PySide6.QtGui import QFont
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from agent.app.background import Background
from agent.runs.queue import waiting
from desktop_app.app.windows import Windows
from desktop_app.session import Session
from desktop_app.widgets import theme
from tests.support.commands import call

FOLDER = Path(__file__).parents[1] / "docs" / "screenshots"


def save(window, name):
    """After the time that a page takes to load and its button to come alive."""
    window.resize(1180, 780)
    deadline = time.monotonic() + 4
    while time.monotonic() < deadline:
        QApplication.processEvents()
        time.sleep(0.01)
    window.grab().save(str(FOLDER / f"{name}.png"))


def main():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    app = QApplication([])
    app.setFont(QFont("Inter", 10))
    theme.apply(app)
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home, Session(Path(home, "demo"), demo=True) as session:
        core = session.core
        call(core, "work")
        reply = next(item for item in waiting(core.database) if "Rachel" in item.title)
        payment = next(item for item in waiting(core.database) if "Millrace" in item.title)
        ui = Windows(core, Background(core), session.post_office)
        for name, item in (("reply", reply.name), ("payment", payment.name)):
            ui.review(item)
            save(ui.dialog, name)
            if name == "reply" and reply.table == "question":
                QTest.keyClick(ui.dialog.page.asks.rows[ui.dialog.page.asks.active], "1")
                save(ui.dialog, name)
        ui.show_main("Inbox")
        save(ui.main_window, "inbox")
        for window in (ui.dialog, ui.main_window, ui):  # while what they show is still open
            window.deleteLater()
        app.sendPostedEvents(None, QEvent.Type.DeferredDelete)


if __name__ == "__main__":
    main()
