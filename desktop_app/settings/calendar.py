"""The person's calendars, their working hours, and the times that they have agreed to by mail."""

from datetime import time
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QLocale, QTime, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QFileDialog, QTimeEdit, QWidget

from agent.calendar.agenda import Agenda
from agent.calendar.calendars import Added, Calendars, Status
from agent.calendar.entry import Entry
from agent.calendar.free import WorkingHours
from agent.mailbox.accounts import Accounts
from agent.store.mail_accounts import Account
from agent.store.settings import Settings
from connectors.errors import SaysoError
from desktop_app.widgets.basic import (
    Banner,
    Label,
    TaskBar,
    button,
    card,
    clear,
    column,
    confirm,
    heading,
    line_edit,
    row,
    tell,
)
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import menu_text
from desktop_app.widgets.watcher import Watcher

_ABOUT = "Sayso reads your calendars to offer and accept only free times. It never writes to them."
_WHERE = (
    "Google and Outlook give a private address in their calendar settings, which needs no user name. "
    "iCloud, Fastmail, Nextcloud and others take their CalDAV address with a user name and password."
)
_KINDS = {"caldav": "CalDAV account", "feed": "Private address", "file": "File"}
_MOST_AGREED = 30


def open_event(owner: QWidget, agenda: Agenda, entry: Entry) -> None:
    """In the person's calendar program."""

    def show(path: Path) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
            tell(
                owner,
                SaysoError("No program here opens calendar files.", f"Import {path} into your calendar."),
            )

    in_background(owner, partial(agenda.as_file, entry), show, partial(tell, owner))


class CalendarSettings(QWidget):
    def __init__(
        self, accounts: Accounts, agenda: Agenda, calendars: Calendars, settings: Settings, watcher: Watcher
    ) -> None:
        super().__init__()
        self._agenda = agenda
        self._calendars = calendars
        self.task = TaskBar()
        self._cards, self._finders, self._agreed = column(), column(), column()
        self.address = line_edit("Calendar address", hint="Address, such as https://…")
        self.user = line_edit("User name", hint="User name (CalDAV only)")
        self.password = line_edit("Password", hint="Password", secret=True)
        for field in (self.address, self.user, self.password):
            field.returnPressed.connect(self._add_typed)
        adding = card(
            heading("Add a calendar", 1.1),
            self._finders,
            Label(_WHERE, muted=True),
            self.address,
            row(self.user, self.password),
            row(button("&Add", self._add_typed), button("Choose an .ics &file…", self._choose), None),
        )
        self.hours = _Hours(settings, watcher)
        column(
            Label(_ABOUT, muted=True), self.task, self._cards, adding, self.hours, self._agreed, None, on=self
        )
        failed = self.task.banner.error
        watcher.watch(self, {"calendar"}, calendars.statuses, self._show_calendars, failed)
        watcher.watch(self, {"accounts"}, accounts.all, self._show_accounts, failed)
        watcher.watch(self, {"calendar", "queue"}, agenda.agreed_by_mail, self._show_agreed, failed)

    def _show_calendars(self, statuses: list[Status]) -> None:
        clear(self._cards)
        for calendar, doubt, read in statuses:
            remove = button("Remove…", partial(self._remove, calendar.key, calendar.name))
            remove.setAccessibleName(f"Remove: {calendar.name}")
            again = button("Read now", lambda: self.task.start("Reading", self._calendars.refresh_all))
            where = Label(f"{_KINDS[calendar.kind]}, {calendar.address}, {read}", muted=True)
            self._cards.addWidget(
                card(heading(calendar.name, 1.1), where, Banner(doubt, "warning"), row(None, again, remove))
            )

    def _show_accounts(self, accounts: list[Account]) -> None:
        clear(self._finders)
        for account in accounts:
            find = button(
                menu_text(f"Find the calendar of {account.address}"), partial(self._find, account.id)
            )
            self._finders.addLayout(row(find, None))

    def _show_agreed(self, entries: list[Entry]) -> None:
        clear(self._agreed)
        lines = []
        for entry in entries[:_MOST_AGREED]:
            text = entry.dated_line()
            buttons = (
                button("Open in my calendar", partial(open_event, self, self._agenda, entry)),
                button("Free this time", partial(self._release, entry)),
            )
            for one in buttons:
                one.setAccessibleName(f"{one.text()}: {text}")
            lines.append(row(Label(text), *buttons))
            lines[-1].setStretch(0, 1)
        if lines:
            about = Label("These count as busy, and are in none of your calendars yet.", muted=True)
            self._agreed.addWidget(card(heading("Agreed by mail", 1.1), about, *lines))

    def _add_typed(self) -> None:
        self._add(self.address.text(), self.user.text().strip(), self.password.text())

    def _choose(self) -> None:
        if chosen := QFileDialog.getOpenFileName(self, "Choose a calendar", "", "Calendars (*.ics *.ical)")[
            0
        ]:
            self._add(chosen)

    def _add(self, typed: str, user: str = "", password: str = "") -> None:
        add = partial(self._calendars.add, typed, user, password)
        self.task.start("Reading the calendar", lambda progress: add(progress.cancel), self._added)

    def _find(self, account_id: int) -> None:
        find = partial(self._calendars.add_from_account, account_id)
        self.task.start("Looking for the calendar", lambda progress: find(progress.cancel), self._added)

    def _added(self, added: Added) -> None:
        for field in (self.address, self.user, self.password):
            field.clear()
        self.task.banner.say(str(added), "warning" if added.unreadable else "info")

    def _remove(self, key: str, name: str) -> None:
        if confirm(self, f"Remove {name} from Sayso?", "The calendar itself stays as it is.", "Remove"):
            self.task.start("Removing", lambda _: self._calendars.remove(key))

    def _release(self, entry: Entry) -> None:
        if confirm(
            self, f"Free the time of “{entry.title}”?", "Sayso may offer it again. Nobody is told.", "Free it"
        ):
            self.task.start("Saving", lambda _: self._agenda.release(entry))


class _Hours(QWidget):
    def __init__(self, settings: Settings, watcher: Watcher) -> None:
        super().__init__()
        self._settings = settings
        self._banner = Banner()
        self.opens, self.closes = QTimeEdit(), QTimeEdit()
        self.days = [QCheckBox(QLocale("en").dayName(n, QLocale.FormatType.ShortFormat)) for n in range(1, 8)]
        for edit, name in ((self.opens, "Work begins at"), (self.closes, "Work ends at")):
            edit.setAccessibleName(name)
            edit.editingFinished.connect(self._save)
        for day in self.days:
            day.clicked.connect(self._save)
        about = Label("Sayso offers times only within these, and asks you about any other.", muted=True)
        times = row(Label("From", wrap=False), self.opens, Label("to", wrap=False), self.closes, None)
        column(
            card(
                heading("Working hours", 1.1), about, times, row(*self.days, None, spacing=18), self._banner
            ),
            on=self,
        )
        watcher.watch(self, {"settings"}, partial(WorkingHours.of, settings), self._show, self._banner.error)

    def _show(self, hours: WorkingHours) -> None:
        self.opens.setTime(QTime(hours.opens.hour, hours.opens.minute))
        self.closes.setTime(QTime(hours.closes.hour, hours.closes.minute))
        for number, day in enumerate(self.days):
            day.setChecked(number in hours.days)

    def _save(self) -> None:
        opens, closes = (cast(time, edit.time().toPython()) for edit in (self.opens, self.closes))
        hours = WorkingHours(opens, closes, tuple(n for n, day in enumerate(self.days) if day.isChecked()))
        in_background(
            self, partial(hours.save, self._settings), lambda _: self._banner.say(""), self._banner.error
        )
