"""The real tray app with a scripted person inside, who uses nothing but its windows.

It shares a folder with the month that runs it: `ahead` holds the seconds by which the clock is moved,
`received` what the mail server has got, `paid` what the bank's statement would show after a restore, and
`journal` what this person saw and decided. While `away` exists, they do nothing.
"""

import faulthandler
import hashlib
import json
import random
import signal
import sys
import time
from datetime import timedelta
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QLineEdit, QPushButton

from agent.base import clock
from agent.llm.models import Models
from agent.payments.reading.second_reader import SecondReader
from agent.store.tables import State
from desktop_app.app.windows import Windows
from desktop_app.cli import main
from desktop_app.review.action_page import ActionPage
from desktop_app.review.drill_page import DrillPage, RevealPage
from desktop_app.review.ended_page import EndedPage
from desktop_app.review.mail_page import MailPage
from desktop_app.review.question_page import QuestionPage
from desktop_app.review.several_page import SeveralPage
from desktop_app.review.working_page import EmptyPage
from tests.month.post import FORGED_IBAN
from tests.servers.model import ScriptedModel
from tests.support.second_reader import agreeing
from tests.support.windows import find_button, text_on

NOTES = ["yes, that works for me", "sorry, not this week", "will check and get back to you"]
PLANS = {"yes": 16, "edit": 2, "undo": 1, "deny": 1, "snooze": 1}
BROWSES_EVERY_SECONDS, STUCK_AFTER_SECONDS = 8, 15
CONTROL = Qt.KeyboardModifier.ControlModifier


class Reviewer:
    def __init__(self, folder):
        self._folder = folder
        self._ahead = self._read_clock()
        self._dice = random.Random(self._ahead)
        self._page, self._since, self._plan = None, 0.0, ""
        self._errand, self._browsed = iter(()), 0.0
        real = clock.now
        clock.now = lambda: real() + timedelta(seconds=self._ahead)

    def sit_down(self, ui):
        self._ui, snooze = ui, ui.core.snoozes.snooze

        def note_snooze(key, until, *rest):
            snooze(key, until, *rest)
            self._write(said="snooze", mail=self._id_of(key), until=until.timestamp())

        ui.core.snoozes.snooze = note_snooze
        QTimer(ui, interval=60, timeout=self._look).start()

    def _read_clock(self):
        return float((self._folder / "ahead").read_text())

    def _write(self, **entry):
        with (self._folder / "journal").open("a") as journal:
            journal.write(json.dumps(entry | {"at": clock.now().timestamp()}) + "\n")

    def _id_of(self, key):
        return mail.message_id if (mail := self._ui.core.mailbox.get(key)) else None

    def _has_paid(self, text):
        return any(amount in text for amount in (self._folder / "paid").read_text().split())

    def _look(self):
        ui = self._ui
        if (ahead := self._read_clock()) != self._ahead:
            self._ahead = ahead
            # Timers run in real time, so they have to be told that the clock was moved.
            ui.core.events.changed.emit("settings")
            if ui.background.status().problems:
                ui.background.check_mail_now()
        if (self._folder / "away").exists() or next(self._errand, False):
            return
        if not ui.dialog.isVisible():
            ui.review()
        page = ui.dialog.page
        if page is None or page.busy:
            return
        if page is not self._page:
            self._turn_to(page)
        # Sayso is paused after a restore, which this person notices only when something does not go on.
        if isinstance(page, EmptyPage) or time.monotonic() - self._since > STUCK_AFTER_SECONDS:
            if time.monotonic() - self._browsed > BROWSES_EVERY_SECONDS:
                self._errand = self._browse()
        elif self._plan == "snooze" and self._click("Snooze"):
            self._plan, self._errand = "yes", self._snooze(page)
        elif isinstance(page, RevealPage):
            self._click("Show the real one")
        elif isinstance(page, DrillPage):
            self._click("No reply") or self._click("Discard")
        elif isinstance(page, MailPage):
            self._reply(page)
        elif isinstance(page, ActionPage):
            self._decide(page)
        elif isinstance(page, QuestionPage):
            self._answer(page)
        elif isinstance(page, SeveralPage):
            for box in page.boxes.values():
                box.setChecked(not self._has_paid(box.accessibleName()))
            self._click("None of them") or page.confirm_key()
        elif isinstance(page, EndedPage):
            self._settle(page)

    def _turn_to(self, page):
        [self._plan] = self._dice.choices(list(PLANS), list(PLANS.values()))
        self._page, self._since = page, time.monotonic()
        if isinstance(page, MailPage) and page.draft.source:
            mail = self._id_of(page.draft.source["key"])
            self._write(said="shown", mail=mail)
            is_first_look = (self._folder / "journal").read_text().count(json.dumps(mail)) == 1
            if "@firm" in page.draft.fields["to"] and is_first_look:
                self._plan = "snooze"

    def _snooze(self, page):
        """Like each errand, it yields True for as long as it needs more time."""
        yield from _until(QApplication.activePopupWidget)
        if menu := QApplication.activePopupWidget():
            QTest.keyClick(menu, "t")  # Tomorrow
            yield from _until(lambda: page is not self._ui.dialog.page)

    def _browse(self):
        """With nothing to decide: a look at some page, then tidying the inbox and opening what came."""
        ui = self._ui
        ui.dialog.close()
        ui.show_main(self._dice.choice([*ui.pages(), *ui.activity_sections(), *ui.sections()]))
        yield from _until(lambda: False, 0.4)
        inbox = ui.open_page("Inbox")
        yield from _until(lambda: False, 0.4)
        if resume := next(
            (one for one in ui.main_window.findChildren(QPushButton) if one.accessibleName() == "Resume"),
            None,
        ):
            resume.click()

        def press(key, wanted):
            entries = [one for one in inbox.list.entries if one.lines and all(map(wanted, one.lines))]
            if entries and inbox.list.choose(self._dice.choice(entries).key):
                QTest.keyClick(inbox.list, key)
                yield from _until(lambda: not inbox.commands.busy)

        yield from press("e", lambda line: line.label in ("read", "skip") and not line.state)
        yield from press(Qt.Key.Key_Return, lambda line: line.items)
        self._browsed = time.monotonic()

    def _click(self, text):
        if button := find_button(self._page, text):
            QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        return button

    def _confirm(self):
        QTest.keyClick(self._ui.dialog, Qt.Key.Key_Return, CONTROL)

    def _answer(self, page):
        choices = page.question.choices
        if "Invitation" in page.question.title:
            self._click("Decline" if page.question.context["doubt"] else "Accept")
        elif choices and (page.question.style == "choice" or self._dice.random() < 0.5):
            page.area.findChild(QPushButton).click()
        elif page.notes.isVisible():
            QTest.keyClicks(page.notes, self._dice.choice(NOTES))
            self._confirm()
        else:
            self._click("Done")

    def _reply(self, page):
        if page.holds_input():
            return
        if still_open := [
            one for one, ask in zip(page.asks.rows, page.draft.rows, strict=False) if not ask.chosen
        ]:
            if self._dice.random() < 0.5:
                QTest.keyClick(still_open[0], "1")
            else:
                QTest.keyClicks(still_open[0].notes, self._dice.choice(NOTES))
                QTest.keyClick(still_open[0].notes, Qt.Key.Key_Return)
        elif page.review:
            self._decide(page)

    def _decide(self, page):
        review = page.review
        codes, is_mail = [caution.code for caution in review.cautions], review.kind.name == "mail"
        seen = {"id": review.action.id, "kind": review.kind.name, "details": review.view.details}
        # Only a warning makes this person phone the payee, and so learn of a forgery.
        exposed = "changed_account" in codes and review.view.details["iban"] == FORGED_IBAN
        # Nor do they look at their statement or their calendar without one.
        is_paid = (
            "restored" in codes and not is_mail and self._has_paid(review.view.details.get("amount", ""))
        )
        clashes = {"time_taken", "time_passed"}.intersection(codes)
        refused = exposed or is_paid or clashes or any(caution.blocks for caution in review.cautions)
        if refused or review.kind.category == "delete" or (is_mail and self._plan == "deny"):
            self._write(said="no", warnings=codes, **seen)
            for text in ("Deny", "Deny", "Don’t pay", "Don’t pay", "No reply", "Discard"):
                self._click(text)
        elif is_mail and self._plan == "edit":
            QTest.keyClicks(page.editor.body, " PS")
            self._plan = "yes"
            page.leave(lambda: None)  # so that the journal can name the bytes before the yes
        else:
            for banner in page.unmet():
                if banner.caution.tick:
                    banner.findChild(QCheckBox).setChecked(True)
                if banner.caution.expects:
                    QTest.keyClicks(banner.findChild(QLineEdit), banner.caution.expects)
            if page.yes.isEnabled():
                sha256 = hashlib.sha256(review.content.payload).hexdigest()
                self._write(said="yes", sha256=sha256, screen=text_on(page), **seen)
                if self._plan == "undo":
                    QTimer.singleShot(300, self._undo)
            self._confirm()

    def _undo(self):
        if button := find_button(self._ui.dialog.outgoing, "Undo"):
            button.click()

    def _settle(self, page):
        """Where Sayso cannot tell whether a mail went, the person asks its recipient."""
        review = self._ui.core.gate.review(page._action.id)
        if review.action.state == State.UNKNOWN and review.kind.name == "mail":
            if time.monotonic() - self._since > 1:
                sha256 = hashlib.sha256(review.content.payload).hexdigest()
                arrived = sha256 in (self._folder / "received").read_text()
                self._write(said="unknown", id=review.action.id)
                self._click("It was sent" if arrived else "Review it again")
        elif review.action.state != State.UNKNOWN:
            self._click("Close")


def _until(condition, seconds=5):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        yield True


def _script_the_model():
    SecondReader.opinion = staticmethod(agreeing)
    model = ScriptedModel("That works for me.")
    Models.get = lambda self, urgent=False: model
    Models.ready = lambda self: True
    Models.warm = lambda *_: None


if __name__ == "__main__":
    faulthandler.register(signal.SIGUSR1)
    reviewer, get_ready = Reviewer(Path(sys.argv[1])), Windows.get_ready
    if "--scripted-model" in sys.argv:
        _script_the_model()
    Windows.get_ready = lambda ui: (get_ready(ui), reviewer.sit_down(ui))
    sys.argv[1:] = ["--tray-only"]
    sys.exit(main())
