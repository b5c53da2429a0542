"""What a document calls itself, and whether it says that no transfer is wanted."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from agent.payments.reading.sheet import Cell, Sheet, around
from agent.payments.reading.words import says, words
from agent.text.money import CURRENCY

# The more particular first, since "credit invoice" and "pro forma invoice" contain "invoice".
_KINDS = ("pro_forma", "credit_note", "correction", "reminder", "receipt", "not_a_bill", "invoice")
_TITLE_ROWS = 45
_MAX_MENTIONS = 100
_AFTER_TITLE = re.compile(r"\W*\S*\d| ?[-/(]|:? ?#|.{0,40}\bn[ro°]\.? ?\S*\d")
_ALONE = (
    r"(?<![^\t\n])[^\w\n\t]{0,6}{}(?:[ ,-]+(?:thank you|thanks|danke|merci|\d\d?[./-]\d\d?[./-]\d{2,4}))?"
    r"[^\w\n\t:]{0,6}(?=[\t\n])"
)
_SUM = re.compile(r"\d[.,]\d\d(?![.\d])")
_CREDITOR_ID = re.compile(r"\b[a-z]{2}\d\d ?zzz")
_PART = re.compile(r"\d[.,]\d\d|[€$£] ?\d|%")


def kind_in(folded: str) -> str | None:
    return next((kind for kind in _KINDS if says(kind, folded)), None)


def titles(sheet: Sheet) -> list[tuple[str, Cell]]:
    """The cells that name the kind of document, most prominent first."""
    found: list[tuple[float, str, Cell]] = []
    has_number = says("number_label", sheet.folded)
    for cell in takewhile(lambda cell: cell.row <= _TITLE_ROWS, sheet.cells):
        large = cell.height > 1.15 * sheet.usual_height
        # A page in one size of type has its heading in capitals, on a line of its own.
        capitals = not found and len(sheet.row(cell)) == 1 and sheet.text[cell.start : cell.end].isupper()
        if not (title := _as_title(sheet.says(cell)[:120], large, capitals)):
            continue
        kind, rest = title
        if not large and kind == "receipt" and any(_SUM.search(sheet.says(each)) for each in sheet.row(cell)):
            continue  # a line of the calculation, such as last month's "payment received"
        if kind == "not_a_bill" and cell.page:
            continue  # the terms on the back, or "quote this number"
        # "Quote no.: 12" in an invoice's head refers to another document.
        refers = ":" in rest[:12] or (not re.search(r"\d", rest) if rest else _is_label(sheet, cell))
        if kind == "not_a_bill" and has_number and not large and (refers or rest):
            continue
        if (
            kind == "not_a_bill"
            and len(row := sheet.row(cell)) > 2
            and any(says("number_label", sheet.says(each)) for each in row)
        ):
            continue  # a heading beside "Invoice no."
        size = min(cell.height / sheet.usual_height, 2.5) * large
        found.append(
            (4 * size + (not rest) - 2 * refers - cell.row / 20 + (kind != "not_a_bill"), kind, cell)
        )
    return [(kind, cell) for _, kind, cell in sorted(found, key=lambda each: -each[0])]


def _as_title(text: str, large: bool, capitals: bool) -> tuple[str, str] | None:
    """The kind that the text names, and what follows that word."""
    text = re.sub(r"^(?:[a-z] ){4,}[a-z]\b", lambda spaced: spaced[0].replace(" ", ""), text)
    bare = words("title_prefix", r"^(?:{} )+").sub("", text)
    for kind in _KINDS:
        if match := words(kind).match(bare) or words(kind).match(text):
            rest = match.string[match.end() :].rstrip(" .!")
            follows = _AFTER_TITLE.match(rest) or words("title_suffix", r"[ :-]*{}").match(rest)
            if len(rest) > 75 or not (not rest or follows or large or kind_in(rest)):
                return None
            more = (other for other in _KINDS[:4] if kind == "invoice" and says(other, rest))
            return "credit_note" if re.search(r"\(credit\)", rest) else next(more, kind), rest
    # Any word may qualify a heading, as in "official receipt", but "due on receipt" is none.
    for kind in _KINDS if large or capitals else ():
        if words(kind, r"(?:(?!(?:up)?on )[a-z]+ ){1,2}{}").fullmatch(text):
            return kind, ""
    return None


def _is_label(sheet: Sheet, cell: Cell) -> bool:
    return re.fullmatch(r"\S*\d\S*", sheet.says(sheet.beside(cell))) is not None


def _mentions(flow: str, name: str) -> list[tuple[str, str, str]]:
    return [around(flow, *match.span()) for match in islice(words(name).finditer(flow), _MAX_MENTIONS)]


def _facts(flow: str, name: str) -> list[str]:
    """The sentences in which one of the list's phrases is said outright."""
    sentences = map("".join, _mentions(flow, name))
    return [sentence for sentence in sentences if not says("unreal", sentence) and "?" not in sentence]


def objections(sheet: Sheet) -> set[str]:
    flow = sheet.flow()
    asks = bool(_facts(flow, "transfer_request"))
    settled = [
        each for each in _facts(flow, "settled") if not says("deduction", each) and not says("previous", each)
    ]
    whole = any(not _PART.search(each) and not _labels_a_sum(sheet, each) for each in settled)
    stamps = list(_stamps(sheet, "paid_stamp"))
    checks = {
        _debit(flow, asks): True,
        "paid": any(not _is_in_table(sheet, each) for each in stamps) or (whole and not asks),
        "maybe_paid": whole or stamps or (not asks and _hints_at_payment(sheet, flow)),
        "mentions_payment": settled or _facts(flow, "thanks_for_payment"),
        "no_request": says("no_request", flow),
        "void": list(_stamps(sheet, "void_stamp")),
        "other_means": not asks and _names_other_means(sheet),
        "refund": not asks and any(not says("previous", each) for each in _facts(flow, "refunded")),
        "instalments": any(not says("optional", "".join(each)) for each in _mentions(flow, "instalments")),
    }
    return {why for why, applies in checks.items() if why and applies}


def _names_other_means(sheet: Sheet) -> bool:
    """Whether a field for the way of paying holds anything but a transfer or a period."""
    for label in islice(words("means_label", r"{}(?= ?[:\t\n])").finditer(sheet.folded), _MAX_MENTIONS):
        stated = " ".join(sheet.folded[start:end] for start, end in sheet.after(label.end())).strip()
        nearby = stated + sheet.folded[label.end() : label.end() + 80]
        is_open = any(says(name, nearby) for name in ("transfer", "days", "bank", "sort_code", "at_once"))
        is_named = re.search("[a-z]{2}", stated) and not re.match(r"\W*iban", stated)
        if is_named and not is_open and not says("invoice", stated[:12]):
            return True
    return False


def _hints_at_payment(sheet: Sheet, flow: str) -> bool:
    """No list holds each way of saying "paid", so any such word outside the calculation is a doubt."""
    return any(
        not _SUM.search(each)
        and not _labels_a_sum(sheet, each)
        and not any(says(name, each) for name in ("previous", "deduction", "small_print", "yet_to_happen"))
        and each.strip(" :") not in _headings(sheet)
        for each in _facts(flow, "paid_hint")
    )


def _headings(sheet: Sheet) -> set[str]:
    return {sheet.says(cell).strip(" :") for cell in sheet.cells if len(sheet.row(cell)) > 3}


def _debit(flow: str, asks: bool) -> str:
    announced = _facts(flow, "debited")
    if any(not says("condition", lead) for lead, _, _ in _mentions(flow, "debit_failed")):
        return "" if asks and not any(says("again", each) for each in announced) else "maybe_debit"
    if announced:
        return "maybe_debit" if asks else "direct_debit"
    # The sentence may go on with a condition or a denial: "will be debited if there are funds".
    hedged = any(
        not says("unreal", lead) and not says("surcharge", lead + rest) and "?" not in rest
        for lead, _, rest in _mentions(flow, "debited")
    )
    hints = _facts(flow, "debit_hint")
    is_creditor = _CREDITOR_ID.search(flow) and not says("transfer", flow)
    return (
        "maybe_debit" if hedged or is_creditor or any(not _heads_an_offer(flow, one) for one in hints) else ""
    )


def offers_debit(sheet: Sheet, asks: bool) -> bool:
    """Whether it announces none, and either asks for payment or has an offer beside each word of a debit."""
    if _CREDITOR_ID.search(sheet.folded) or _facts(sheet.flow(), "debited"):
        return False
    if asks:
        return True
    for match in islice(words("debit_hint").finditer(sheet.folded), _MAX_MENTIONS):
        cell = sheet.cell_at(match.start())
        is_whole_sentence = sheet.says(cell).endswith(".") and sheet.text[cell.start].isupper()
        block = [cell] if is_whole_sentence else [*sheet.column(cell, 1, -1), cell, *sheet.column(cell, 1)]
        if not says("unreal", " ".join(map(sheet.says, block))):
            return False
    return True


def _heads_an_offer(flow: str, sentence: str) -> bool:
    following = flow.partition(sentence)[2].lstrip().partition("\n")[0]
    return len(sentence.split()) <= 3 and not re.search(r"[\d:.]", sentence) and says("unreal", following)


def _labels_a_sum(sheet: Sheet, sentence: str) -> bool:
    """Whether words such as "already paid" are a line of the calculation."""
    start = sheet.folded.find(sentence)
    if start < 0 or len(sentence) > 45:
        return False
    return any(_SUM.search(sheet.folded[first:last]) for first, last in sheet.after(start + len(sentence)))


def _is_in_table(sheet: Sheet, cell: Cell) -> bool:
    """In a row of items, "paid" may be said of that item alone."""
    row = sheet.row(cell)
    return len(row) > 2 and sheet.says(row[0]).isdigit() and cell.height < 1.4 * sheet.usual_height


def _stamps(sheet: Sheet, name: str) -> Iterator[Cell]:
    for match in islice(words(name, _ALONE).finditer(sheet.folded), _MAX_MENTIONS):
        cell = sheet.cell_at(match.start())
        if match[0] == "payee" and sheet.text[cell.start : cell.end].isascii():
            continue  # the English word, not "payée"
        neighbours = f"{sheet.says(sheet.beside(cell))} {sheet.says(sheet.under(cell))}"
        shouts = not sheet.pages and len(sheet.row(cell)) == 1 and sheet.text[cell.start : cell.end].isupper()
        if CURRENCY.fullmatch(sheet.says(sheet.beside(cell))):
            continue  # a box to be filled in
        if shouts or cell.height > 1.4 * sheet.usual_height or not _SUM.search(neighbours):
            yield cell
