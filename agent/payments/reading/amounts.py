"""Which of the sums on a bill is to be paid. Labels propose it, and the bill's own arithmetic must agree."""

from collections import Counter
from decimal import Decimal
from itertools import combinations

from agent.payments.reading.reading import Reading
from agent.payments.reading.sheet import Sheet
from agent.payments.reading.sums import Sum, has_words
from agent.payments.reading.words import says, words
from agent.text.dates import find_dates
from agent.text.money import CURRENCY, SHARED_SIGNS, currency_code

_LOWERS = ("paid", "deduction")
_MAX_TOTALS = 60


def _bridges(gap: Decimal, steps: list[Sum]) -> bool:
    """Whether adding and subtracting some of these sums makes up the gap."""
    reachable = {Decimal(0)}
    for step in steps[-7:]:
        reachable |= {value + sign * step.value for value in reachable for sign in (1, -1)}
    return gap in reachable


def _total(sums: list[Sum]) -> tuple[Sum | None, list[Sum]]:
    """The invoice's total, and the totals that it does not account for."""
    totals = [(index, each) for index, each in enumerate(sums) if each.kind in ("gross", "total")]
    in_rows = [pair for pair in totals if not pair[1].under_heading]
    totals = in_rows or sorted(totals, key=lambda pair: abs(pair[1].value))[-1:]
    if not totals:
        return None, []
    (at, total), rivals = totals[0], []
    for index, each in totals[1:_MAX_TOTALS]:
        steps = [
            step for step in sums[at + 1 : index] if step.kind not in ("other", "aside") or step.value < 0
        ]
        if each.value == total.value:
            takes_over = not each.in_prose and (each.kind, total.kind) != ("total", "gross")
        elif _bridges(
            each.value - total.value, [step for step in steps if step.kind != "net"]
        ) and not _is_part(each, total, sums):
            takes_over = True
        else:
            part, whole = sorted((total, each), key=lambda one: abs(one.value))
            part_adds_up = _adds_up(part, sums) and not _adds_up(whole, sums)
            takes_over = (part if part_adds_up else whole) is each
            sections = sum(other.value for _, other in totals if other.value != whole.value)
            is_sure = (
                _adds_up(whole, sums) or sections == whole.value or (whole.kind == "gross" and part is total)
            )
            if not _is_part(part, whole, sums) and (
                part.kind == "gross" or part_adds_up or not is_sure or _adds_up(part, sums)
            ):
                rivals += [part, whole]
        if takes_over:
            at, total = index, each
    return total, [each for each in rivals if each.value != total.value]


def _adds_up(total: Sum, sums: list[Sum]) -> bool:
    """Whether a net amount and the tax near it make this total."""
    near = [each for each in sums if abs(each.cell.row - total.cell.row) <= 10][-60:]
    taxes = [each.value for each in near if each.kind == "tax" and each.value]
    return any(
        total.value - each.value in (*taxes, sum(taxes) or None)
        for each in near
        if each.kind in ("net", "total")
    )


def _is_part(part: Sum, whole: Sum, sums: list[Sum]) -> bool:
    """Whether the smaller sum is the larger one's net amount or tax, said again."""
    return abs(part.value) < abs(whole.value) and any(
        (each.kind in ("tax", "surcharge") and part.value + each.value == whole.value)
        or (each.kind in ("tax", "net") and each.value == part.value)
        for each in sums
    )


def _adjustments(sums: list[Sum]) -> list[Sum]:
    kinds = (*_LOWERS, "previous", "surcharge")
    return list({abs(each.value): each for each in sums if each.kind in kinds or each.value < 0}.values())


def _leads_to(start: Sum, end: Sum, sums: list[Sum]) -> bool:
    gap = end.value - start.value
    paid = sum(
        abs(each.value) for each in sums if each.kind in _LOWERS and each.money.start > start.money.start
    )
    between = [each for each in sums if start.money.start < each.money.start < end.money.start]
    near = {
        each.value
        for each in sums
        if abs(each.cell.row - end.cell.row) < 5 and each.kind in ("other", "total")
    }
    return (
        gap == -paid
        or (start.money.start < end.money.start and -gap in near - {start.value, end.value})
        or _bridges(gap, _adjustments(sums))
        or (gap > 0 and any(each.value == gap and each.cell.row == start.cell.row + 1 for each in sums))
        or _bridges(gap, [s for s in between if s.kind != "aside" or gap > 0])
    )


def _carried_further(chosen: Sum, sums: list[Sum]) -> Sum | None:
    """A later line that continues the calculation under a label which the word lists lack."""
    later = [
        each
        for each in sums
        if each.money.start > chosen.money.start and each.cell.row <= chosen.cell.row + 8
    ]
    for step, result in combinations([each for each in later if each.value and each.kind != "aside"][:8], 2):
        if result.kind != "other" or (step.cell.row == result.cell.row and not step.in_prose):
            continue
        lowered = chosen.value - abs(step.value) == result.value and step.kind not in ("tax", "net")
        if chosen.value + step.value == result.value or (
            lowered and (step.kind != "other" or step.value < 0 or not _is_tax(step, result))
        ):
            return result
    return None


def _is_tax(one: Sum, other: Sum) -> bool:
    """Whether two sums could be a net amount and its tax, at a whole or half per cent."""
    tax, net = sorted((abs(one.value), abs(other.value)))
    rate = round(tax / net * 200) / Decimal(200)
    return "%" in one.label + other.label and abs(net * rate - tax) <= Decimal("0.02")


def _loose_ends(total: Sum, sums: list[Sum]) -> list[Sum]:
    """Sums that may change a total, and that its own calculation has not counted."""
    counted = {
        abs(each.value)
        for each in sums
        if each.money.start <= total.money.start
        and not each.in_prose
        and (each.kind != "paid" or _in_column(total, each))
    }
    loose = []
    for each in sums:
        if not each.value or abs(each.value) in counted or each.kind == "aside":
            continue
        follows = each.money.start > total.money.start
        lowers = each.kind == "paid" or (each.kind == "deduction" and "%" not in each.label)
        exceeds = not each.in_prose and each.value > abs(total.value)
        if lowers or (follows and (each.kind == "previous" or exceeds or _continues_column(total, each))):
            loose.append(each)
    return loose


def _in_column(total: Sum, each: Sum) -> bool:
    """A mail has no columns, and a row of sums under their headings counts as one."""
    height = total.cell.height
    edges = (each.cell.x1 - total.cell.x1, each.cell.x0 - total.cell.x0)
    return height == 1 or each.cell.row == total.cell.row or min(map(abs, edges)) < 4 * height


def _continues_column(total: Sum, each: Sum) -> bool:
    directly_under = (
        each.cell.row <= total.cell.row + 2 and each.cell.y0 - total.cell.y1 < 2 * total.cell.height
    )
    may_count = each.kind in ("deduction", "surcharge", "other") and not each.in_prose and not total.in_prose
    return directly_under and may_count and _in_column(total, each)


def note_amount(reading: Reading, sheet: Sheet, sums: list[Sum]) -> None:
    total, rivals = _total(sums)
    dues = [each for each in sums if each.kind == "due"]
    chosen = total
    if dues:
        chosen = _final_due(dues, sums)
        rivals = [each for each in dues if not _leads_to(each, chosen, sums)]
        if total and total.under_heading and total.value < chosen.value:
            total = None  # the last item of a column
        if total and not any(_leads_to(each, chosen, sums) for each in (total, *_nets_with_tax(total, sums))):
            # A sum in the small print does not take the place of a labelled line.
            chosen, other = (total, chosen) if chosen.in_prose and not total.in_prose else (chosen, total)
            rivals.append(other)
        elif total and _adds_fee(chosen, total, sums):
            chosen, rivals = total, [chosen]
        if not total or total.value == chosen.value:
            earlier = {abs(each.value) for each in sums if each.kind == "previous"}
            loose = _loose_ends(max(dues, key=lambda each: (not each.in_prose, each.money.start)), sums)
            rivals += [
                each
                for each in loose
                if each.kind in _LOWERS
                and abs(each.value) not in earlier
                and not _was_deducted(each, chosen, sums)
            ]
    elif total:
        rivals += _loose_ends(total, sums)
    elif not any(each.kind == "tax" and each.value for each in sums):
        # A seller who charges no tax ends on the net amount.
        chosen = total = next((each for each in reversed(sums) if each.kind == "net"), None)
    paid = [each for each in sums if each.kind == "paid" and each.value]
    if not chosen:
        # A receipt may name only what was paid, and a short note only one sum.
        plain = [each for each in sums if each.kind in ("other", "surcharge") and each.money.currency]
        if not (chosen := max(paid or plain, key=lambda each: each.value, default=None)):
            return
        total = chosen
        if paid or len({each.value for each in sums}) > 1 or not chosen.in_prose:
            reading.objections.add("unsure_amount")
    amount = chosen.value
    if further := _carried_further(chosen, sums):
        rivals, chosen, amount = [chosen], further, further.value
    elif not dues and (lowering := [each for each in rivals if each.kind in _LOWERS]):
        amount -= sum({abs(each.value) for each in lowering})
        rivals = [chosen]
    settles = any(abs(each.value) == chosen.value for each in paid) and not any(
        s.kind == "previous" for s in sums
    )
    if settles and not dues and sheet.source != "ocr":
        reading.objections.add("paid")
    elif settles and (not total or total.value == chosen.value):
        reading.objections.add("maybe_paid")
    if any(_is_tendered(each, chosen) for each in sums):
        reading.objections.add("maybe_paid")
    if parts := _schedule(chosen, sums, sheet) or (total and _schedule(total, sums, sheet)):
        reading.objections.add("instalments")
        if any(each.value == amount for each in parts):
            chosen, amount, rivals = parts[0], parts[0].value, []
    if chosen.money.ambiguous and not any(s.value == amount and not s.money.ambiguous for s in sums):
        reading.objections.add("unsure_amount")
        reading.amount_may_be_unprinted = True
    if (
        not dues
        and chosen.under_heading
        and any(each.value > abs(amount) for each in sums if each.kind != "aside")
    ):
        reading.objections.add("unsure_amount")
    if rivals:
        reading.objections.add("unsure_amount")
        reading.amount_may_be_unprinted |= any(each.kind in _LOWERS for each in rivals)
        reading.rivals["amount"] = list(dict.fromkeys(str(abs(each.value)) for each in rivals))[:5]
    if any(each.kind == "previous" and each.value for each in sums) and total and amount > total.value:
        reading.objections.add("previous_balance")
    reading.note("amount", amount, sheet.place(chosen.money.start, chosen.money.end))
    if total:
        reading.note("total", total.value, sheet.place(total.money.start, total.money.end))
    reading.note("currency", _currency(sheet, chosen, sums), reading.places["amount"])


def is_changed_in_words(amount: Decimal, sums: list[Sum], sheet: Sheet) -> bool:
    """Whether a note beside or after the calculation names a sum that the calculation lacks.

    A deposit can be worded in endless ways, so such a sum is a doubt unless it is known to be harmless.
    """
    listed = [each for each in sums if not each.in_prose]
    first = next((each for each in (*listed, *sums) if each.value == amount and each.kind != "other"), None)
    if not first:
        return False
    values = {each.value for each in sums}
    later = [each for each in sums if each.money.start > first.money.start and each.kind != "aside"]
    if first.kind != "due" and any(each.value > amount and each.value - amount in values for each in later):
        return True
    top = min([first.cell, *(each.cell for each in listed if each.kind == "net")])
    notes_from = first.money.end if first.in_prose else sheet.row(top)[0].start
    known = {abs(each.value) for each in sums if not each.in_prose or each.money.start < notes_from}
    return any(
        each.in_prose
        and each.money.currency
        and each.kind not in ("aside", "tax", "net")
        and 0 < abs(each.value) < amount
        and abs(each.value) not in known
        and not any(other.value - abs(each.value) == amount for other in sums)
        and not any(says(name, sheet.sentence(*each.money[2:4])) for name in ("aside", "harmless_sum"))
        for each in sums
    )


def is_stated_twice(amount: Decimal, sums: list[Sum]) -> bool:
    """As due and once more as a result, as a billing system does. Its notes do not change the sum."""
    kinds = [each.kind for each in sums if each.value == amount and each.kind in ("due", "gross", "total")]
    is_lowered = any(each.in_prose and each.kind in _LOWERS and each.value for each in sums)
    return "due" in kinds and len(kinds) > 1 and not is_lowered


def _adds_fee(due: Sum, total: Sum, sums: list[Sum]) -> bool:
    """Whether a later total is what is due and more, with no payment to explain the difference."""
    gap = total.value - due.value
    lowering = [each for each in sums if each.kind in _LOWERS or each.value < 0]
    return gap > 0 and total.money.start > due.money.start and not _bridges(gap, lowering)


def _schedule(chosen: Sum, sums: list[Sum], sheet: Sheet) -> list[Sum]:
    """Dated sums after the amount that add up to it, unless one of them is paid."""
    later = [each for each in sums if each.money.start > chosen.money.start and 0 < each.value < chosen.value]
    rows = {each.cell.row: sheet.row(each.cell) for each in later[:_MAX_TOTALS]}
    dated = {at for at, row in rows.items() if find_dates(sheet.folded[row[0].start : row[-1].end], False)}
    parts = [each for each in later if each.cell.row in dated]
    # Items have dates too, and may follow a summary; they are followed by their total in turn.
    if len(dated) < 2 or sum(each.value for each in parts) != chosen.value:
        return []
    is_last = all(each.value != chosen.value or each.money.start < parts[-1].money.start for each in sums)
    made = {
        abs(each.value)
        for each in sums
        if each.kind == "paid" or (each.kind in _LOWERS and each not in parts)
    }
    return parts if is_last and made.isdisjoint(each.value for each in parts) else []


def _is_tendered(each: Sum, total: Sum) -> bool:
    """The total once more, right under it and with another label, is how a till prints the payment."""
    is_repeat = abs(each.value) == total.value and each.cell.row == total.cell.row + 1
    is_unknown = each.kind == "other" and not each.in_prose and has_words(each.label)
    return is_repeat and is_unknown and not any(says(name, each.label) for name in ("transfer", "due_label"))


def _was_deducted(payment: Sum, due: Sum, sums: list[Sum]) -> bool:
    return any(each.value - abs(payment.value) == due.value for each in sums)


def _nets_with_tax(total: Sum, sums: list[Sum]) -> list[Sum]:
    """A plain "total" may be of one section only. The net amount then leads to what is due."""
    return [each for each in sums if each.kind == "net"][-3:] if total.kind == "total" else []


def _final_due(dues: list[Sum], sums: list[Sum]) -> Sum:
    """The last line of the calculation, unless it is a part of an earlier one."""
    dues[:] = dues[-20:]
    listed = [each for each in dues if not each.in_prose]
    last = dues[-1]
    if listed and last.in_prose:
        is_lowered = any(each.kind in _LOWERS and each.money.start > listed[-1].money.start for each in sums)
        if not (is_lowered if last.value < listed[-1].value else _leads_to(listed[-1], last, sums)):
            last = listed[-1]
    return next(each for each in (*reversed(listed), *dues) if each.value == last.value)


def _currency(sheet: Sheet, chosen: Sum, sums: list[Sum]) -> str | None:
    stated = [
        currency_code(sign[0])
        for label in words("currency").finditer(sheet.folded)
        for start, end in sheet.after(label.end())
        if (sign := CURRENCY.search(sheet.folded, start, min(end, start + 12)))
    ]
    named = [each.money.currency for each in sums if each.value == chosen.value]
    anywhere = Counter(currency_code(sign) for sign in CURRENCY.findall(sheet.folded))
    in_label = [currency_code(sign) for sign in CURRENCY.findall(chosen.label)]
    only = (
        [code for code in anywhere if code not in SHARED_SIGNS]
        if len(anywhere.keys() - SHARED_SIGNS) == 1
        else []
    )
    on_sums = {each.money.currency for each in sums} - {None}
    choices = [
        chosen.money.currency,
        *in_label,
        *named,
        *stated,
        *(on_sums if len(on_sums) == 1 else ()),
        *only,
    ]
    return next(filter(None, choices), None)
