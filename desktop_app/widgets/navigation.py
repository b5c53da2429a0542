"""How one window leads to another without knowing it."""

from collections.abc import Callable
from typing import Any, Protocol

from PySide6.QtWidgets import QWidget

from agent.policy.rules import Rule


class Navigation(Protocol):
    def show_main(self, page: str | None = None) -> None:
        """`page` may also name a section of Activity or Settings."""

    def open_source(self, source: dict[str, Any]) -> None:
        """By its `type`: a mail's `key`, a bill's or run's `id`, a file's `path` or an item's `name`."""

    def review(self, item: str | None = None) -> None:
        """Only ever at the person's request: the dialog does not take focus by itself."""

    def follow(self, run_id: int) -> None:
        """Opens the dialog on whatever this run asks or drafts."""

    def write(self, forwarded_key: str | None = None) -> None: ...

    def snooze(self, at: QWidget, item: str, done: Callable[[], object]) -> None:
        """Asks until when, below `at`, and then snoozes this queued item with its mail."""

    def ask(self) -> None: ...

    def welcome(self) -> None: ...

    def add_account(self, parent: QWidget) -> None: ...

    def edit_rule(self, parent: QWidget, rule: Rule) -> None: ...

    def rule_for_sender(self, parent: QWidget, mail_key: str) -> None: ...

    def quit(self) -> None: ...
