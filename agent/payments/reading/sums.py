"""Each sum on a bill, and what its label and the arithmetic around it say that it is."""

import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

from agent.payments.reading.sheet import Cell, Sheet
from agent.payments.reading.words import says, words
from agent.text.money import CURRENCY, Money, find_money

# In a short label the first of these that matches decides; in a sentence, the one nearest to the sum.
_KINDS = ("previous", "paid", "net", "tax", "due", "deduction", "surcharge", "gross", "total")
_LETTERS = re.compile("[a-z]{2}")
_LABEL_WORDS = 6
_MAX_SUMS = 5000
_MAX_ITEMS = 300


@dataclass
class Sum:
    money: Money
    cell: Cell
    label: str
    kind: str
    in_prose: bool = False
    under_heading: bool = False

    @property
    def value(self) -> Decimal:
        return self.money.value


def labelled_sums(sheet: Sheet) -> list[Sum]:
    monies = list(islice(find_money(sheet.folded), _MAX_SUMS))
    cells = [sheet.cell_at(money.end - 1) for money in monies]
    with_money = set(cells)
    sums = []
    for index, (money, cell) in enumerate(zip(monies, cells, strict=True)):
        limit = monies[index - 1].end if index else 0
        label = sheet.before(money.start, min(max(money.start - limit, 0), 160))
        rest = sheet.prose[money.end : money.end + 60].partition("\n")[0].partition("\t")[0]
        in_prose = len(f"{label} {rest}".split()) > _LABEL_WORDS + 1 or (
            rest.endswith(".") and (len(label.split()) > 2 or (bool(label) and len(rest.split()) > 1))
        )
        in_prose = in_prose or (len(rest.split()) > 2 and says("ask", label))
        following = index + 1 < len(monies) and cells[index + 1].row == cell.row
        mid_table = following and not has_words(sheet.folded[money.end : monies[index + 1].start])
        if not has_words(label) and not mid_table:
            label = _row_label(sheet, cell, money) or label
        kind = "other" if mid_table and not in_prose else _kind(label, rest)
        if (
            kind == "due"
            and not in_prose
            and index
            and cells[index - 1].row == cell.row
            and sheet.pages
            and not has_words(sheet.folded[limit : money.start])
        ):
            kind = "total"  # after other figures, it is likelier an item such as "balance of works"
        found = Sum(money, cell, label, kind, in_prose)
        if kind == "other" and not in_prose and (sheet.pages or not following):
            _take_heading(sheet, found, with_money)
        sums.append(found)
    listed = [each for each in sums if not each.in_prose]
    _unlabel_items(listed)
    _label_by_tax(listed)
    return sums


def _unlabel_items(listed: list[Sum]) -> None:
    """Lines that add up to the net amount are items, even one called "balance of works"."""
    ends = list({each.cell.row: each for each in listed}.values())[-_MAX_ITEMS:]
    for at, net in enumerate(ends):
        is_taxed = at + 1 < len(ends) and ends[at + 1].kind == "tax"
        if net.kind != "net" and not is_taxed:
            continue
        rest = net.value
        for first in range(at - 1, -1, -1):
            if (rest := rest - ends[first].value) == 0:
                for item in ends[first:at]:
                    if item.kind in ("due", "gross", "total") and len(item.label.split()) > 1:
                        item.kind = "other"
                break


def _label_by_tax(listed: list[Sum]) -> None:
    """A sum, its tax and the two together are net, tax and gross, whatever else they are called."""
    for net, tax, gross in zip(listed, listed[1:], listed[2:], strict=False):
        is_tax = tax.kind == "tax" or (tax.kind == "other" and "%" in tax.label)
        if is_tax and tax.value > 0 and net.value + tax.value == gross.value:
            if net.kind in ("other", "total"):
                net.kind = "net"
            if gross.kind in ("other", "tax", "surcharge"):
                gross.kind = "gross"


def has_words(text: str) -> bool:
    return _LETTERS.search(CURRENCY.sub("", text)) is not None


def _row_label(sheet: Sheet, cell: Cell, money: Money) -> str:
    before = sheet.folded[max(sheet.row(cell)[0].start, money.start - 200) : money.start]
    return next((part for part in reversed(before.split("\t")) if has_words(part)), "")


def _take_heading(sheet: Sheet, found: Sum, with_money: set[Cell]) -> None:
    """Under a heading, the last sum of a column is the one that the heading names."""
    below = sheet.under(found.cell)
    if below in with_money and not has_words(sheet.says(below)):
        return
    above = sheet.column(found.cell, 5, -1, 2)
    heading = next((cell for cell in above if cell not in with_money or has_words(sheet.says(cell))), None)
    if not heading or heading in with_money:
        return
    label = sheet.says(heading)[-80:]
    alone = len(sheet.row(found.cell)) == 1 and not has_words(found.label)
    if (kind := _kind(label, "")) != "other" and (
        alone or kind in ("due", "gross", "total", "paid", "previous")
    ):
        found.label, found.kind, found.under_heading = label, kind, not alone and kind != "due"


def _kind(label: str, rest: str) -> str:
    label, with_tax = words("with_tax").subn("", label.strip(" :-"))
    label = re.sub(r"\(.*?\)", lambda aside: aside[0] if says("net", aside[0]) else "", label).strip()
    if says("aside", label) or words("aside", r"\W*{}").match(rest):
        return "aside"
    if re.match(r" ?(?:\+|plus|zzgl\.?|excl?\.?|piu|mas) ?(?:vat|tax|mwst|ust|btw|iva|tva)| ?ht\b", rest):
        return "net"
    ends = {kind: found[-1].end() for kind in _KINDS if (found := list(words(kind).finditer(label)))}
    if with_tax:
        ends.pop("net", None)
    if "due" in ends and re.search(r"\b(?:after|nach|apres|na|tras|dopo)\b", label):
        return "due"
    if "previous" in ends:
        return "previous"
    in_sentence = len(label.split()) > (3 if re.search(r" (?:of|von|de|van|di)$", label) else _LABEL_WORDS)
    kind = max(ends, key=ends.__getitem__, default="other") if in_sentence else next(iter(ends), "other")
    if kind == "total" and in_sentence:
        kind = next(
            (
                other
                for other in ("paid", "due", "surcharge", "deduction")
                if ends.get(other, -99) > ends[kind] - 25
            ),
            kind,
        )
    if kind in ("paid", "deduction") and re.search(r"\b(?:leaving|leaves)$", label):
        return "due"
    if kind in ("gross", "total", "other") and (says("ask", label) or words("asked", " ?{}").match(rest)):
        return "due"
    if kind in ("gross", "total", "other") and words("paid", r" ?(?:\w+ ){0,2}{}").match(rest):
        return "paid"
    if kind == "other" and re.match(r" (?:in total|altogether|insgesamt|au total|in totaal|en total)", rest):
        return "total"
    return "gross" if with_tax and kind in ("total", "other") and len(label) < 30 else kind
