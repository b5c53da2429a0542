"""Each bill and where it stands."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QSplitter, QWidget

from agent.gate.audit import PERSON
from agent.gate.kind import File
from agent.mailbox.originals import Originals
from agent.payments import dropped
from agent.payments.banks.banks import Banks
from agent.payments.banks.matching import Matcher
from agent.payments.bills.bills import Bills
from agent.payments.bills.export import STATUS_WORDS, as_csv
from agent.payments.bills.ledger import Entry, Status, today
from agent.payments.bills.searches import Searches
from agent.payments.dropped import DroppedFiles
from agent.text.money import money
from agent.text.sizes import counted
from desktop_app.review.bill_source import BillSource
from desktop_app.review.hand_off import save_as
from desktop_app.widgets import theme
from desktop_app.widgets.basic import (
    Banner,
    Label,
    TaskBar,
    button,
    clear,
    column,
    heading,
    row,
    rule,
    search_field,
)
from desktop_app.widgets.buttons import IconButton, on_key, pop_up
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.statement_columns import StatementColumns
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import menu_text, one_line, sentence, short_date
from desktop_app.widgets.watcher import Watcher

_ORDER = list(STATUS_WORDS)
_UNDER_WAY: tuple[Status, ...] = ("handed_off", "sent", "unknown")
_VIEWS: dict[str, tuple[Status, ...]] = {
    "Current": tuple(status for status in _ORDER if status not in ("not_to_pay", "history")),
    "Due": ("overdue", "due", "waiting"),
    "Overdue": (),
    "Waiting for you": ("waiting", "approved"),
    "Handed over or sent": _UNDER_WAY,
    "Possibly paid": ("possibly_paid",),
    "Paid": ("paid",),
    "All": tuple(_ORDER),
}
_GROUPS: dict[Status, str] = {
    **dict.fromkeys(_VIEWS["Due"], "To pay"),
    **dict.fromkeys(("approved", *_UNDER_WAY), "Under way"),
}
"""Any other status is a group of its own."""
_NO_BILLS = "No bills yet\nSayso finds them in your mail and your folders. You can also drop a file here."
_MOST_LINES, _MOST_CHECKED = 4, 25
_Loaded = tuple[list[Entry], set[int], list[str], bool]


class BillsPage(QWidget):
    def __init__(
        self,
        banks: Banks,
        bills: Bills,
        dropped: DroppedFiles,
        matcher: Matcher,
        originals: Originals,
        searches: Searches,
        navigation: Navigation,
        watcher: Watcher,
    ) -> None:
        super().__init__()
        self._banks = banks
        self._dropped = dropped
        self._matcher = matcher
        self._originals = originals
        self._searches = searches
        self._navigation = navigation
        self._bills = bills
        self._entries: dict[int, Entry] = {}
        self._suspect: set[int] = set()
        self._wanted: int | None = None
        self._drawn: Entry | None = None
        self._pile: list[tuple[Sequence[Path], bool]] = []
        self.list = RowList("Bills", _NO_BILLS, "payment", bare=True)
        self.list.selected.connect(self._describe)
        self.list.opened.connect(self._open)
        for keys, by in (("J", 1), ("K", -1)):
            on_key(self.list, keys, partial(self.list.step, by), repeats=True)
        self._view = QComboBox()
        self._view.setAccessibleName("Which bills to show")
        self._view.addItems(list(_VIEWS))
        self._view.currentTextChanged.connect(self._fill)
        self._search = search_field("Search bills", "Payee or number")
        self._search.textChanged.connect(self._fill)
        self.tasks = TaskBar()
        self._unread = Banner(
            "", "warning", button("Dismiss", partial(self._do, self._searches.forget_problems))
        )
        self._maybe_paid = Banner("", "info", button("Compare", self._show_statements))
        self._doubts = column(self._maybe_paid)
        self._facts, self._source = column(spacing=10), column()
        self._details, left, self._right = QWidget(), QWidget(), QWidget()
        column(self._facts, self._source, on=self._details, margin=theme.WIDE, spacing=12).setStretch(1, 1)
        column(self._details, on=self._right)
        self._details.hide()
        self._edge = rule(upright=True)
        self._total = Label(muted=True)
        more: dict[str, Callable[[], object]] = {
            "&Import a statement…": partial(self._choose, True),
            "&Export as a table…": self._export,
        }
        self._more = IconButton("more", "More", lambda: pop_up(self._more, "More", more))
        add = IconButton("plus", "Add a bill", partial(self._choose, False), role="quiet")
        top = row(heading("Bills"), add, self._more, spacing=theme.TIGHT)
        top.setStretch(0, 1)
        head = column(
            top,
            self._total,
            row(self._view, self._search),
            self._unread,
            self.tasks,
            self._doubts,
            spacing=theme.GAP,
        )
        head.setContentsMargins(theme.WIDE, 12, theme.GAP, theme.GAP)
        listing = column(head, self.list, spacing=theme.TIGHT)
        row(listing, self._edge, on=left, spacing=0)
        sides = QSplitter(childrenCollapsible=False, handleWidth=1)
        sides.addWidget(left)
        sides.addWidget(self._right)
        sides.setSizes([4200, 5800])
        column(sides, on=self)
        self.setFocusProxy(self.list)
        self._loader = watcher.watch(
            self, {"bills", "queue", "banks"}, self._load, self._show, self.tasks.banner.error
        )

    def reveal(self, bill_id: int) -> None:
        self._wanted = bill_id
        self._loader.reload()

    def add_files(self, paths: Sequence[Path], are_statements: bool = False) -> None:
        """Files that are dropped while others are being read wait their turn."""
        if paths:
            self._pile.append((paths, are_statements))
        if self._pile and not self.tasks.busy:
            paths, are_statements = self._pile.pop(0)
            work = partial(self._dropped.add_files, paths, are_statements=are_statements)
            self.tasks.start("Reading", work, self._added, lambda _: self._pile.clear())

    def _choose(self, statements: bool) -> None:
        names = QFileDialog.getOpenFileNames(self, "Import statements" if statements else "Add bills")[0]
        self.add_files([Path(name) for name in names], statements)

    def _added(self, report: dropped.Report) -> None:
        amiss = report.problems or any("\n" in line for line in report.lines)
        self.tasks.banner.say(_first_lines(report.problems + report.lines), "warning" if amiss else "success")
        for layout in dict.fromkeys(doubt.layout for _, doubt in report.doubts):
            self._ask(layout, [path for path, doubt in report.doubts if doubt.layout == layout])
        if report.bill_ids:
            self.reveal(report.bill_ids[0])
        self.add_files([])

    def _ask(self, layout: str, paths: list[Path]) -> None:
        """Once for all the files of one bank."""
        dialog = StatementColumns(self._banks, self, paths[0], layout)
        dialog.accepted.connect(partial(self.add_files, paths, True))
        dialog.open()

    def _show_statements(self) -> None:
        self._navigation.show_main("Banks")

    def _export(self) -> None:
        def table() -> File:
            return File(f"bills-{today()}.csv", as_csv(self._bills.all()))

        in_background(
            self, table, lambda file: save_as(self, file, self.tasks.banner), self.tasks.banner.error
        )

    def _load(self) -> _Loaded:
        entries = sorted(self._bills.all(), key=_place)
        to_pay = [entry.id for entry in entries if entry.status in _VIEWS["Due"]][:_MOST_CHECKED]
        return (
            entries,
            set(filter(self._bills.signs_of_forgery, to_pay)),
            self._searches.problems(),
            bool(self._matcher.suggestions()),
        )

    def _show(self, loaded: _Loaded) -> None:
        entries, self._suspect, problems, suggested = loaded
        for part in (self._view, self._search, self._total, self._right, self._edge):
            part.setVisible(bool(entries))
        self._maybe_paid.say(
            "Your statement has lines that may have paid some of these." if suggested else ""
        )
        self._entries = {entry.id: entry for entry in entries}
        self._total.setText(_to_pay(entries, self._suspect))
        self._unread.say(_first_lines(problems), "warning")
        self._fill()
        if self._wanted in self._entries:
            if not self.list.select(self._wanted):
                self._search.clear()
                self._view.setCurrentText("All")
                self.list.select(self._wanted)
            self._wanted = None
        self._describe(self.list.current_key())

    def _fill(self) -> None:
        view, words = self._view.currentText(), self._search.text().casefold().strip()
        shown = [
            entry
            for entry in self._entries.values()
            if (entry.is_late if view == "Overdue" else entry.status in _VIEWS[view])
            and words in f"{entry.payee} {entry.number}".casefold()
        ]
        self.list.when_empty = (
            "No such bills\nChoose “All”, or search for less." if self._entries else _NO_BILLS
        )
        self.list.show_rows([_row(entry, entry.id in self._suspect) for entry in shown])
        if shown and self.list.current_key() is None:
            self.list.select(shown[0].id)

    def _describe(self, bill_id: int | None) -> None:
        entry, before = self._entries.get(bill_id or 0), self._drawn
        self._drawn = entry
        self._details.setVisible(entry is not None)
        if entry is None or entry == before:
            return
        clear(self._facts)
        self._facts.addWidget(heading(one_line(_title(entry), 90)))
        self._facts.addWidget(Label(one_line(f"{_state(entry)}. {entry.note}", 400), muted=True))
        self._facts.addWidget(forged := Banner("", "error"))
        signs = partial(self._bills.signs_of_forgery, entry.id)
        in_background(forged, signs, lambda text: forged.say(one_line(text, 700), "error"), forged.error)
        choices, needs_you = self._choices(entry), entry.status not in ("paid", "debit", "not_to_pay")
        buttons = [
            button(menu_text(text), act, primary=needs_you and not at)
            for at, (text, act) in enumerate(choices.items())
        ]
        self._facts.addLayout(row(*buttons, None))
        if before is None or before.id != entry.id:
            clear(self._source)
            self._source.addWidget(BillSource(self._bills, self._originals, {"id": entry.id}), 1)

    def _choices(self, entry: Entry) -> dict[str, Callable[[], object]]:
        bills, show = self._bills, partial(self._open, entry.id)
        paid = {"I paid this": partial(self._do, partial(bills.i_paid, entry.id))}
        aside = {"Set aside": partial(self._do, partial(bills.dismiss, entry.id))}
        reopen = partial(self._do, partial(bills.reopen, entry.id, "You said that it is not paid.", PERSON))
        pay = partial(self._pay, entry.id)
        if entry.status in ("waiting", "approved"):
            return {"Review": show, **paid, **aside}
        if entry.status in _UNDER_WAY:
            return {"Show the payment": show, **paid, "It is not paid": reopen}
        if entry.status == "paid":
            return {"It is not paid": reopen}
        if entry.status in ("debit", "not_to_pay"):
            return (paid if entry.status == "debit" else {}) | {"Pay anyway…": pay}
        if entry.id in self._suspect:
            return {**aside, "Pay anyway…": pay, **paid}
        return {"Pay…": pay, **paid, **aside}

    def _open(self, bill_id: int) -> None:
        entry = self._entries[bill_id]
        if entry.status in ("due", "overdue"):
            self._pay(bill_id)
        elif entry.action_id:
            self._navigation.review(f"a{entry.action_id}")

    def _pay(self, bill_id: int) -> None:
        queue = partial(self._bills.queue, bill_id)
        in_background(
            self, queue, lambda action: self._navigation.review(f"a{action.id}"), self.tasks.banner.error
        )

    def _do(self, work: Callable[[], object]) -> None:
        in_background(self, work, failed=self.tasks.banner.error)


def _group(status: Status) -> str:
    return _GROUPS.get(status, STATUS_WORDS[status])


_GROUP_ORDER = [_group(status) for status in _ORDER]


def _place(entry: Entry) -> tuple[int, bool, int]:
    return _GROUP_ORDER.index(_group(entry.status)), not entry.is_late, _ORDER.index(entry.status)


def _first_lines(lines: list[str]) -> str:
    more = [f"And {len(lines) - _MOST_LINES} more."] if len(lines) > _MOST_LINES else []
    return "\n".join([*(one_line(line, 240) for line in lines[:_MOST_LINES]), *more])


def _to_pay(entries: list[Entry], suspect: set[int]) -> str:
    totals: dict[str, Decimal] = defaultdict(Decimal)
    for entry in entries:
        if entry.status in _VIEWS["Due"] and entry.amount and entry.id not in suspect:
            totals[entry.currency] += entry.amount
    sums = " and ".join(money(total, currency) for currency, total in totals.items())
    return f"{sums or 'Nothing'} to pay" + f" · {counted(len(suspect), 'bill')} may be forged" * bool(suspect)


def _title(entry: Entry) -> str:
    return (entry.payee or entry.file_name or "Unnamed payee") + (f", {entry.number}" if entry.number else "")


def _state(entry: Entry) -> str:
    words = STATUS_WORDS[entry.status]
    if entry.paid_on:
        return f"Paid on {short_date(entry.paid_on)}"
    if not entry.due or entry.status in ("paid", "not_to_pay", "history"):
        return f"{words}, dated {short_date(entry.dated)}"
    due = f"overdue since {short_date(entry.due)}" if entry.is_late else f"due on {short_date(entry.due)}"
    return due[0].upper() + due[1:] if entry.status in ("due", "overdue") else f"{words}, {due}"


def _row(entry: Entry, suspect: bool) -> Row:
    alert = suspect or entry.status == "unknown"
    icon = (
        "alert"
        if alert
        else "clock"
        if entry.is_late
        else "sent"
        if entry.status in _UNDER_WAY
        else "payment"
    )
    group = _group(entry.status)
    state = "May be forged: check it first" if suspect else sentence(_state(entry).removeprefix(f"{group}, "))
    amount = money(entry.amount, entry.currency)
    return Row(entry.id, _title(entry), state, "", icon, alert, amount, entry.is_late, group)
