"""Builds each window from the parts that it uses, and leads from one window to another.

A window's code is imported when it is first shown, which keeps the start quick.
"""

import importlib
import pkgutil
from collections.abc import Callable
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from agent.app.background import Background
from agent.app.core import Core
from agent.policy.rules import Rule, Then, When
from agent.runs.queue import waiting
from agent.store.tables import State
from desktop_app.widgets.basic import bring_forward, confirm, tell
from desktop_app.widgets.files import open_path
from desktop_app.widgets.options import Options
from desktop_app.widgets.tasks import in_background, on_gui_thread
from desktop_app.widgets.watcher import Watcher

if TYPE_CHECKING:
    from connectors.demo.post_office import PostOffice
    from desktop_app.ask.shortcut import Shortcut
    from desktop_app.ask.window import AskWindow
    from desktop_app.review.dialog import ReviewDialog
    from desktop_app.shell.main_window import MainWindow, PageSpecs
    from desktop_app.shell.notifications import Notifications
    from desktop_app.shell.tray import Tray

_BETWEEN_IMPORTS_MS = 1


class Windows(QObject):
    """To the windows themselves, this is only a `Navigation`."""

    def __init__(self, core: Core, background: Background, post_office: "PostOffice | None" = None) -> None:
        super().__init__()
        self.core = core
        self.background = background
        self.post_office = post_office
        self.demo = post_office is not None
        self.watcher = Watcher(core.events, self)
        self.options = Options(core.settings, core.events, self.watcher)

    # From one window to another

    def show_main(self, page: str | None = None) -> None:
        """`page` may also name a section of Activity or Settings."""
        if page:
            self.open_page(page)
        bring_forward(self.main_window)

    def open_page(self, title: str) -> Any:
        for page, sections in (("Activity", self.activity_sections()), ("Settings", self.sections())):
            if title in sections:
                return self.open_page(page).open_section(title)
        return self.main_window.open_page(title)

    def review(self, item: str | None = None) -> None:
        """Only ever at the person's request: the dialog does not take focus by itself."""
        self.dialog.open_on(item)

    def follow(self, run_id: int) -> None:
        """Opens the dialog on whatever this run asks or drafts."""
        self.dialog.open_on_run(run_id)

    def write(self, forwarded_key: str | None = None) -> None:
        self.dialog.write(forwarded_key)

    def ask(self) -> None:
        bring_forward(self.ask_window)

    def quit(self) -> None:
        def decide(unfinished: int) -> None:
            question = "One approved item has" if unfinished == 1 else f"{unfinished} approved items have"
            detail = "Nothing goes out while Sayso is closed. It carries on when you start it again."
            if not unfinished or confirm(None, f"{question} not gone out yet.", detail, "Quit anyway"):
                QApplication.exit()

        def count() -> int:
            return len(self.core.gate.in_state(State.APPROVED, State.SENDING))

        in_background(self, count, decide, lambda _: QApplication.exit())

    def open_source(self, source: dict[str, Any]) -> None:
        if source["type"] == "item":
            self.review(source["name"])
        elif source["type"] == "settings":
            self.show_main(source["section"])
        elif source["type"] == "event":
            from desktop_app.settings.calendar import open_event

            open_event(self.main_window, self.core.agenda, source["entry"])
        elif source["type"] == "file":
            open_path(Path(source["path"]))
        else:
            title = {"mail": "Inbox", "bill": "Bills", "run": "Scratchpad"}[source["type"]]
            self.show_main(title)
            self.open_page(title).reveal(source.get("key") or source["id"])

    def open_from_any_thread(self, window: str) -> None:
        on_gui_thread(self, {"main": self.show_main, "review": self.review, "ask": self.ask}[window])

    def snooze(self, at: QWidget, item: str, done: Callable[[], object]) -> None:
        from desktop_app.mail.snooze_menu import ask_until

        def snooze(until: datetime) -> None:
            sections = self.core.overview.sections()
            lines = [line for line in (*sections.needs_you, *sections.awaited) if item in line.items]
            self.core.handling.snooze(lines, until)

        ask_until(
            at, lambda until: in_background(at, partial(snooze, until), lambda _: done(), partial(tell, at))
        )

    def welcome(self) -> None:
        self._open_wizard(self.main_window, first_run=True)

    def add_account(self, parent: QWidget) -> None:
        self._open_wizard(parent, first_run=False)

    def _open_wizard(self, parent: QWidget, *, first_run: bool) -> None:
        from desktop_app.settings.account_form import AccountForm
        from desktop_app.shell.status_panel import Problems, WorkUnderWay
        from desktop_app.shell.wizard import Wizard, WizardParts

        core, background, watcher = self.core, self.background, self.watcher
        parts = WizardParts(
            AccountForm(core.accounts, core.events, core.settings),
            {"Folders": self.folder_settings, "Calendar": self.calendar_settings},
            lambda: (WorkUnderWay(background, watcher), Problems(background, self, watcher)),
            lambda: [line for line in core.overview.sections().needs_you if line.items],
            core.secrets, self, watcher,
        )  # fmt: skip
        Wizard(parts, parent, first_run=first_run).open()

    def edit_rule(self, parent: QWidget, rule: Rule) -> None:
        from desktop_app.settings.rule_editor import RuleEditor

        RuleEditor(self.core.policy, self.core.tidying, parent, rule).open()

    def rule_for_sender(self, parent: QWidget, mail_key: str) -> None:
        def start(sender: str) -> None:
            self.edit_rule(parent.window(), Rule(When(sender=sender), Then()))

        in_background(parent, lambda: self.core.originals.read(mail_key).sender.address, start)

    # Windows of their own

    def get_ready(self) -> None:
        """Loads the most used windows' code and compiles their queries, so that the first click is quick."""
        packages = [importlib.import_module(f"desktop_app.{name}") for name in ("widgets", "mail", "review")]
        found = [one for each in packages for one in pkgutil.iter_modules(each.__path__, f"{each.__name__}.")]
        modules = [*(one.name for one in found), "desktop_app.pages.inbox", "desktop_app.shell.main_window"]

        def import_next() -> None:
            # PySide6 builds each class at its first import, and crashes if two threads do so at once.
            importlib.import_module(modules.pop(0))
            if modules:
                QTimer.singleShot(_BETWEEN_IMPORTS_MS, self, import_next)

        def load() -> None:
            self.core.overview.sections()
            self.core.summaries.current()
            if actions := [item for item in waiting(self.core.database) if item.table == "action"]:
                self.core.gate.review(actions[0].id)

        QTimer.singleShot(_BETWEEN_IMPORTS_MS, self, import_next)
        in_background(self, load)

    @cached_property
    def main_window(self) -> "MainWindow":
        from desktop_app.review.outgoing import Outgoing
        from desktop_app.shell.help import HelpMenu
        from desktop_app.shell.main_window import MainWindow, Surroundings
        from desktop_app.shell.model_offer import ModelOffer
        from desktop_app.shell.status_panel import Problems, StateLine, WorkUnderWay

        core, background, watcher = self.core, self.background, self.watcher
        outgoing = Outgoing(core.gate, core.policy, watcher)
        outgoing.undone.connect(self.review)
        around = Surroundings(
            StateLine(core.accounts, background, core.policy, watcher),
            WorkUnderWay(background, watcher),
            Problems(background, self, watcher),
            ModelOffer(core.models, lambda id: self.open_page("Model").switch_to(id), watcher),
            outgoing,
            partial(HelpMenu, core.home),
        )
        window = MainWindow("Sayso (demo)" if self.demo else "Sayso", self.pages(), around, self)
        watcher.watch(window, {"queue"}, lambda: len(waiting(core.database)), window.sidebar.show_count)
        return window

    @cached_property
    def dialog(self) -> "ReviewDialog":
        from desktop_app.review.dialog import ReviewDialog
        from desktop_app.review.parts import ReviewParts

        return ReviewDialog(
            ReviewParts(
                bills=self.core.bills,
                drafts=self.core.drafts,
                drills=self.core.drills,
                editing=self.core.editing,
                gate=self.core.gate,
                marking=self.core.marking,
                navigation=self,
                originals=self.core.originals,
                policy=self.core.policy,
                queue=self.core.overview.queue,
                questions=self.core.questions,
                replies=self.core.replies,
                runner=self.core.runner,
                safeguards=self.core.safeguards,
                watcher=self.watcher,
            )
        )

    @cached_property
    def ask_window(self) -> "AskWindow":
        from desktop_app.ask.window import AskWindow

        return AskWindow(self.core.assistant, self.core.reminders, self, self.watcher)

    @cached_property
    def shortcut(self) -> "Shortcut":
        from desktop_app.ask.shortcut import Shortcut

        return Shortcut(self.core.settings, self, self.watcher)

    def tray(self, icon: QSystemTrayIcon) -> "Tray":
        from desktop_app.shell.tray import Tray

        return Tray(
            self.background,
            self.core.database,
            self.core.gate,
            self.core.home,
            self.core.policy,
            self,
            self.watcher,
            icon,
        )

    def notifications(self, icon: QSystemTrayIcon) -> "Notifications":
        from desktop_app.shell.notifications import Notifications

        return Notifications(
            self.core.database, self.core.events, self.core.settings, self, self.watcher, icon
        )

    # The pages of the main window

    def pages(self) -> "PageSpecs":
        from desktop_app.pages.sections import SettingsPage, TabsPage

        return {
            "Inbox": ("inbox", self.inbox_page),
            "Bills": ("payment", self.bills_page),
            "Activity": ("activity", lambda: TabsPage("Activity", self.activity_sections())),
            "Settings": ("settings", lambda: SettingsPage(self.sections(), ("Rules", "Tools", "Model"))),
        }

    def activity_sections(self) -> dict[str, Callable[[], QWidget]]:
        sections = {
            "History": self.activity_page,
            "Scratchpad": self.scratchpad_page,
            "Insights": self.insights_page,
        }
        return {**sections, **({"Arrivals": self.arrivals_page} if self.demo else {})}

    def inbox_page(self) -> QWidget:
        from desktop_app.mail.actions import ActionParts
        from desktop_app.mail.day import Day
        from desktop_app.mail.file_hits import FileHits
        from desktop_app.mail.listing import Listings
        from desktop_app.mail.next_step import NextStep
        from desktop_app.mail.reader import Reader
        from desktop_app.mail.thread import ThreadView
        from desktop_app.pages.inbox import InboxPage

        core, watcher = self.core, self.watcher
        actions = ActionParts(
            core.follow_ups, core.handling, core.journal, core.mail_actions, core.marking, self,
            core.promises, core.replies, core.reply_starter,
        )  # fmt: skip
        thread = ThreadView(core.mailbox, core.originals, core.bills.reader)
        return InboxPage(
            Listings(core.accounts, core.mailbox, core.overview),
            actions,
            Reader(NextStep(core.gate), thread, core.triage),
            Day(core.summaries, self, watcher),
            FileHits(core.library, self, watcher),
            watcher,
        )

    def bills_page(self) -> QWidget:
        from desktop_app.pages.bills import BillsPage

        return BillsPage(
            self.core.banks,
            self.core.bills,
            self.core.dropped,
            self.core.matcher,
            self.core.originals,
            self.core.searches,
            self,
            self.watcher,
        )

    def scratchpad_page(self) -> QWidget:
        from desktop_app.pages.scratchpad import ScratchpadPage

        return ScratchpadPage(self.core.gate, self.core.runner, self, self.watcher)

    def backups_page(self) -> QWidget:
        from desktop_app.settings.backups import BackupsPage

        return BackupsPage(
            self.core.backups, self.core.home, self.core.scheduler, self, self.options, self.watcher
        )

    def activity_page(self) -> QWidget:
        from desktop_app.pages.activity import ActivityPage

        return ActivityPage(self.core.activity, self.core.database, self.core.journal, self, self.watcher)

    def insights_page(self) -> QWidget:
        from desktop_app.pages.insights import InsightsPage

        return InsightsPage(self.core.insights, self, self.options, self.watcher)

    def arrivals_page(self) -> QWidget:
        from desktop_app.pages.arrivals import ArrivalsPage

        assert self.post_office
        return ArrivalsPage(self.post_office, self.watcher)

    def sections(self) -> dict[str, Callable[[], QWidget]]:
        return {
            "Accounts": self.account_settings,
            "Banks": self.bank_settings,
            "Calendar": self.calendar_settings,
            "Folders": self.folder_settings,
            "Guidelines": self.knowledge_settings,
            "Backups": self.backups_page,
            "Rules": self.rule_settings,
            "Oversight": self.oversight_settings,
            "Tools": self.tool_settings,
            "Shortcut": self.shortcut_settings,
            "Model": self.model_settings,
            "General": self.general_settings,
        }

    def account_settings(self) -> QWidget:
        from desktop_app.settings.mail_accounts import AccountSettings

        return AccountSettings(
            self.core.account_remover,
            self.core.accounts,
            self.core.events,
            self.core.secrets,
            self.core.settings,
            self.demo,
            self,
            self.watcher,
        )

    def bank_settings(self) -> QWidget:
        from desktop_app.settings.banks import BankSettings

        return BankSettings(
            self.core.banks, self.core.matcher, self.core.payers, self.core.questions, self, self.watcher
        )

    def calendar_settings(self) -> QWidget:
        from desktop_app.settings.calendar import CalendarSettings

        core = self.core
        return CalendarSettings(core.accounts, core.agenda, core.calendars, core.settings, self.watcher)

    def folder_settings(self) -> QWidget:
        from desktop_app.settings.folders import FolderSettings

        return FolderSettings(
            self.core.backups, self.core.filing, self.core.folders, self.core.scheduler, self, self.watcher
        )

    def knowledge_settings(self) -> QWidget:
        from desktop_app.settings.knowledge import KnowledgeSettings

        return KnowledgeSettings(self.core.knowledge, self.watcher)

    def rule_settings(self) -> QWidget:
        from desktop_app.settings.rules import RuleSettings

        return RuleSettings(self.core.policy, self, self.watcher)

    def oversight_settings(self) -> QWidget:
        from desktop_app.settings.oversight import OversightSettings

        return OversightSettings(self.options)

    def tool_settings(self) -> QWidget:
        from desktop_app.settings.tools import ToolSettings

        return ToolSettings(
            self.core.agents,
            self.core.database,
            self.core.home,
            self.core.runner,
            self.core.secrets,
            self.core.tool_list,
            self.core.tools,
            self.demo,
            self,
            self.watcher,
        )

    def shortcut_settings(self) -> QWidget:
        from desktop_app.ask.settings import ShortcutSettings

        return ShortcutSettings(self.shortcut, self, self.options)

    def model_settings(self) -> QWidget:
        from desktop_app.settings.model import ModelSettings

        return ModelSettings(self.core.models)

    def general_settings(self) -> QWidget:
        from desktop_app.settings.general import GeneralSettings

        return GeneralSettings(self.core.home, self.options, self.demo, self.watcher)
