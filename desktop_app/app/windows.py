"""Builds each window from the parts that it uses, and leads from one window to another.

A window's code is imported when it is first shown, which keeps the start quick.
"""

import importlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from agent.app.background import Background
from agent.app.core import Core
from agent.policy.rules import Rule, Then, When
from agent.runs.queue import waiting
from agent.store.tables import State
from desktop_app.widgets.basic import bring_forward, confirm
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
        if page:
            self.main_window.open_page(page)
        bring_forward(self.main_window)

    def review(self, item: str | None = None) -> None:
        """Only ever at the person's request: the dialog does not take focus by itself."""
        self.dialog.open_on(item)

    def follow(self, run_id: int) -> None:
        """Opens the dialog on whatever this run asks or drafts."""
        self.dialog.open_on_run(run_id)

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

    def show_settings(self, section: str) -> None:
        self.show_main("Settings")
        self.main_window.pages["Settings"].open_section(section)  # type: ignore[attr-defined]

    def open_source(self, source: dict[str, Any]) -> None:
        if source["type"] == "item":
            self.review(source["name"])
        elif source["type"] == "file":
            open_path(Path(source["path"]))
        else:
            title = {"mail": "Mail", "bill": "Bills", "run": "Scratchpad"}[source["type"]]
            self.show_main(title)
            self.main_window.pages[title].reveal(source.get("key") or source["id"])  # type: ignore[attr-defined]

    def open_from_any_thread(self, window: str) -> None:
        on_gui_thread(self, {"main": self.show_main, "review": self.review, "ask": self.ask}[window])

    def welcome(self) -> None:
        self._open_wizard(self.main_window, first_run=True)

    def add_account(self, parent: QWidget) -> None:
        self._open_wizard(parent, first_run=False)

    def _open_wizard(self, parent: QWidget, *, first_run: bool) -> None:
        from desktop_app.shell.wizard import Wizard

        Wizard(
            self.core.accounts,
            self.background,
            self.core.events,
            self.core.secrets,
            self.core.settings,
            self,
            self.options,
            self.watcher,
            parent,
            first_run=first_run,
        ).open()

    def edit_rule(self, parent: QWidget, rule: Rule) -> None:
        from desktop_app.settings.rule_editor import RuleEditor

        RuleEditor(self.core.policy, self.core.tidying, parent, rule).open()

    def rule_for_sender(self, parent: QWidget, mail_key: str) -> None:
        def start(sender: str) -> None:
            self.edit_rule(parent.window(), Rule(When(sender=sender), Then()))

        in_background(parent, lambda: self.core.originals.read(mail_key).sender.address, start)

    # Windows of their own

    def get_ready(self) -> None:
        """Loads the review window's code and queries in the background, so that the first click is quick."""

        def load() -> None:
            importlib.import_module("desktop_app.review.dialog")
            if actions := [item for item in waiting(self.core.database) if item.table == "action"]:
                self.core.gate.review(actions[0].id)

        in_background(self, load)

    @cached_property
    def main_window(self) -> "MainWindow":
        from desktop_app.shell.main_window import MainWindow

        return MainWindow(
            self.background,
            self.core.gate,
            self.core.home,
            self.core.policy,
            self.demo,
            self,
            self.watcher,
            self.pages(),
        )

    @cached_property
    def dialog(self) -> "ReviewDialog":
        from desktop_app.review.dialog import ReviewDialog
        from desktop_app.review.parts import ReviewParts

        return ReviewDialog(
            ReviewParts(
                bills=self.core.bills,
                database=self.core.database,
                drills=self.core.drills,
                gate=self.core.gate,
                knowledge=self.core.knowledge,
                navigation=self,
                originals=self.core.originals,
                policy=self.core.policy,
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
        pages: PageSpecs = {
            "Waiting": ("waiting", self.waiting_page),
            "Today": ("today", self.today_page),
            "Mail": ("mail", self.mail_page),
            "Bills": ("payment", self.bills_page),
            "Summary": ("file", self.summary_page),
            "Scratchpad": ("tool", self.scratchpad_page),
            "Backups": ("backup", self.backups_page),
            "Activity": ("activity", self.activity_page),
            "Insights": ("insights", self.insights_page),
            "Settings": ("settings", self.settings_page),
        }
        return pages | ({"Arrivals": ("sent", self.arrivals_page)} if self.demo else {})

    def waiting_page(self) -> QWidget:
        from desktop_app.pages.waiting import WaitingPage

        return WaitingPage(self.core.accounts, self.core.database, self.core.gate, self, self.watcher)

    def today_page(self) -> QWidget:
        from desktop_app.pages.today import TodayPage

        return TodayPage(
            self.core.bills,
            self.core.embedder,
            self.core.originals,
            self.core.reply_starter,
            self.core.triage,
            self,
            self.watcher,
        )

    def mail_page(self) -> QWidget:
        from desktop_app.pages.mail import MailPage

        return MailPage(
            self.core.accounts,
            self.core.composer,
            self.core.follow_ups,
            self.core.journal,
            self.core.library,
            self.core.mail_actions,
            self.core.mailbox,
            self.core.originals,
            self.core.replies,
            self,
            self.watcher,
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

    def summary_page(self) -> QWidget:
        from desktop_app.pages.summary import SummaryPage

        return SummaryPage(self.core.summaries, self, self.options, self.watcher)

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

    def settings_page(self) -> QWidget:
        from desktop_app.pages.settings import SettingsPage

        return SettingsPage(self.sections())

    # The sections of Settings

    def sections(self) -> dict[str, Callable[[], QWidget]]:
        return {
            "Accounts": self.account_settings,
            "Banks": self.bank_settings,
            "Folders": self.folder_settings,
            "Guidelines": self.knowledge_settings,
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

        return GeneralSettings(self.core.home, self.demo, self.watcher)
