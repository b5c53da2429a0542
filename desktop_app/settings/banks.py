"""The accounts to pay from, their statements, and lines that may be the payment of a bill."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QFileDialog, QWidget

from agent.payments.banks.banks import Banks
from agent.payments.banks.matching import Match, Matcher
from agent.payments.banks.statements.model import Ambiguous
from agent.payments.dropped import load
from agent.payments.payers import PayerAccount, PayerAccounts
from agent.runs.questions import Questions
from agent.store.banks import StatementLine
from agent.text.money import money
from connectors.banks.iban import grouped
from connectors.progress import Progress
from desktop_app.settings.bank_form import BankForm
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
    row,
)
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.statement_columns import StatementColumns
from desktop_app.widgets.text import one_line, short_date
from desktop_app.widgets.watcher import Watcher

_SUFFIXES = "*.csv *.tsv *.txt *.xlsx *.xls *.ods *.xml *.zip *.sta *.mt940 *.940 *.swi *.ofx *.qfx"
_FILES = f"Statements ({_SUFFIXES});;All files (*)"


class _Loaded(NamedTuple):
    accounts: list[PayerAccount]
    suggestions: list[Match]
    lines: list[StatementLine]


class BankSettings(QWidget):
    def __init__(
        self,
        banks: Banks,
        matcher: Matcher,
        payers: PayerAccounts,
        questions: Questions,
        navigation: Navigation,
        watcher: Watcher,
    ) -> None:
        super().__init__()
        self._matcher = matcher
        self._payers = payers
        self._questions = questions
        self._banks = banks
        self._accounts: list[PayerAccount] | None = None
        self._cards = column()
        self.task = TaskBar()
        self._question = Banner("", "warning", button("Answer…", navigation.review))
        self.suggestions = RowList("Suggested matches", "")
        self.lines = RowList(
            "Recent statement lines",
            "No statement yet\nImport one, and Sayso ticks off the bills that it shows paid.",
            "file",
        )
        self.lines.setMinimumHeight(220)
        self._yes = button("&Yes, this paid the bill", partial(self._decide, True))
        self._no = button("&No", partial(self._decide, False))
        self._suggested = QWidget()
        asking = heading("Did these pay your bills?", 1.1)
        column(asking, self.suggestions, row(self._yes, self._no, None), on=self._suggested)
        layout = column(
            row(heading("Accounts to pay from", 1.1), button("&Add an account…", self._edit)),
            self._cards,
            self._suggested,
            row(
                heading("Statements", 1.1),
                button("Start over…", self._forget),
                button("Set &columns…", partial(self._choose, self.set_columns)),
                button("&Import a statement…", partial(self._choose, self.import_file)),
            ),
            self.task,
            self._question,
            self.lines,
            on=self,
        )
        for number in (0, 3):
            layout.itemAt(number).layout().setStretch(0, 1)  # type: ignore[union-attr]
        layout.setStretchFactor(self.lines, 1)
        self._suggested.hide()
        watcher.watch(self, {"banks", "bills"}, self._load, self._show, self.task.banner.error)
        watcher.watch(
            self, {"queue"}, self._open_question, lambda title: self._question.say(title, "warning")
        )

    def import_file(self, path: Path) -> None:
        def work(progress: Progress) -> str | Ambiguous:
            file = load(path)
            try:
                return self._banks.import_statement(file.name, file.data, progress)
            except Ambiguous as doubt:
                return doubt

        def done(result: str | Ambiguous) -> None:
            self._tell(result if isinstance(result, str) else "")
            if isinstance(result, Ambiguous):
                self.set_columns(path, result.layout)

        self.task.start(f"Reading {one_line(path.name, 80)}", work, done)

    def set_columns(self, path: Path, layout: str = "") -> None:
        dialog = StatementColumns(self._banks, self, path, layout)
        dialog.accepted.connect(partial(self.import_file, path))
        dialog.open()

    def _tell(self, news: str) -> None:
        self.task.banner.say(news, "warning" if "\n" in news else "success")

    def _load(self) -> _Loaded:
        return _Loaded(self._payers.all(), self._matcher.suggestions(), self._banks.recent_lines())

    def _open_question(self) -> str:
        asked = self._questions.unanswered()
        return next((question.title for question in asked if question.context.get("from_bank")), "")

    def _show(self, loaded: _Loaded) -> None:
        if loaded.accounts != self._accounts:
            self._accounts = loaded.accounts
            clear(self._cards)
            for account in loaded.accounts:
                self._cards.addWidget(self._card(account))
            if not loaded.accounts:
                needed = "None yet. QR codes work without one; payment files and FinTS need it."
                self._cards.addWidget(Label(needed, muted=True))
        self.lines.show_rows([_line_row(line) for line in loaded.lines])
        rows = [_suggestion_row(match) for match in loaded.suggestions]
        self.suggestions.show_rows(rows)
        self._suggested.setVisible(bool(rows))
        if rows:
            self.suggestions.setFixedHeight(min(len(rows), 3) * self.suggestions.sizeHintForRow(0) + 8)
            if self.suggestions.current_key() is None:
                self.suggestions.select(rows[0].key)

    def _card(self, account: PayerAccount) -> QWidget:
        about = f"{one_line(account.holder, 70)}\n{grouped(account.iban)}"
        if account.can_fints:
            about += "\nFinTS, not yet tried at a live bank"
        actions = {"Fetch statements": self._fetch} if account.can_fints else {}
        line = row(column(heading(one_line(account.label, 60), 1.0), Label(about, muted=True), spacing=2))
        line.setStretch(0, 1)
        for text, act in (actions | {"Change…": self._edit, "Remove…": self._remove}).items():
            line.addWidget(made := button(text, partial(act, account)))
            made.setAccessibleName(f"{text.rstrip('…')}: {account.label}")
        blocked = (
            "The bank has not accepted this PIN, so Sayso will not use it. Enter it again under “Change”."
        )
        return card(line, Banner(blocked if account.pin_blocked else "", "error"))

    def _edit(self, account: PayerAccount | None = None) -> None:
        BankForm(self._payers, self, account).open()

    def _remove(self, account: PayerAccount) -> None:
        if confirm(
            self, f"Remove {one_line(account.label, 60)}?", "Sayso forgets the account and its PIN.", "Remove"
        ):
            self.task.start("Removing", lambda _: self._payers.remove(account.id))

    def _fetch(self, account: PayerAccount) -> None:
        self.task.start("Contacting the bank", partial(self._banks.fetch, account.iban), self._tell)

    def _choose(self, then: Callable[[Path], None]) -> None:
        if chosen := QFileDialog.getOpenFileName(self, "Import a statement", filter=_FILES)[0]:
            then(Path(chosen))

    def _forget(self) -> None:
        detail = (
            "Sayso forgets each line that has not settled a bill, and the columns and answers that you "
            "set for CSV and Excel files. You can import the files again."
        )
        if confirm(self, "Forget the imported statements?", detail, "Forget"):
            self.task.start("Forgetting", lambda _: self._banks.forget_unmatched())

    def _decide(self, paid: bool) -> None:
        if key := self.suggestions.current_key():
            decide = self._matcher.confirm if paid else self._matcher.rule_out
            self.task.start("Saving", lambda _: decide(*key))


def _line_row(line: StatementLine) -> Row:
    came_back = line.returned or (line.is_return and line.bill_id is not None)
    state = "Came back" if came_back else "Paid a bill" if line.bill_id is not None else ""
    detail = " · ".join(filter(None, (short_date(line.day), state, line.name and line.text)))
    title = line.name or line.text or "No details"
    return Row(
        line.id, title, detail, icon="payment", alert=came_back, amount=money(line.money, line.currency)
    )


def _suggestion_row(match: Match) -> Row:
    line, bill = match.line, match.bill
    title = ", ".join(filter(None, (f"Bill from {bill.payee or 'an unnamed payee'}", bill.number)))
    detail = f"Matches {match.strength.reason}: {short_date(line.day)}, {line.name} {line.text}"
    return Row(
        (line.id, match.bill_id), title, detail, icon="question", amount=money(bill.amount, bill.currency)
    )
