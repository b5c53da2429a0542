"""When a bill was issued, when it is due, and what paying early saves."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal

from agent.payments.reading.bill import Discount
from agent.payments.reading.sheet import Sheet
from agent.payments.reading.words import says, words
from agent.text.dates import find_dates
from agent.text.letters import Found
from agent.text.money import CENT, Money

_PERCENT = re.compile(r"(?<![\d.,])(\d(?:[.,]\d{1,3})?) ?%")
_TRADE_TERMS = re.compile(r"(?<![\d/])([1-5])%? ?/ ?(\d\d),? n(?:et)? ?/?\d\d")
_MAX_DATES = 300


def discount_on(
    amount: Decimal, percent: Decimal, deadline: date, base: Decimal | None = None
) -> Discount | None:
    saving = ((base or amount) * percent / 100).quantize(CENT, ROUND_HALF_UP)
    return Discount(amount - saving, deadline) if 0 < saving < amount else None


class Terms:
    def __init__(self, sheet: Sheet, month_first: bool | None, issued: date | None = None) -> None:
        self._sheet = sheet
        self._dates = find_dates(sheet.prose, month_first)[:_MAX_DATES]
        self.issued = None if issued else self._find_issued()
        self._start = issued or (self.issued and self.issued.value)

    def due(self) -> Found[date] | None:
        """With several dates the latest, since the earlier ones are a discount's or a reminded invoice's."""
        sheet = self._sheet
        stated = list(self._labelled("due_label", r"{}(?: (?:am|bis|zum|on|by|le|op|el|il)\b){0,2}"))
        for found in self._dates:
            lead = sheet.before(found.start)
            if words("until", r"{}(?: \w+){0,2},? $").search(lead) and says(
                "paying", sheet.sentence(*found[1:])
            ):
                stated.append(found)
        if stated:
            return max(stated)
        periods = [
            Found(self._start + timedelta(days.value), days.start, days.end)
            for days in self._periods()
            if self._start
            and says("paying", sentence := self._with_label(days.start, days.end))
            and not says("end_of_month", sentence)
            and not says("aside", sheet.before(days.start)[-25:])
            and not re.search("verzug|interest|overdue|late|retard", sheet.before(days.start))
        ]
        if periods:
            return max(periods)
        for match in words("at_once").finditer(sheet.prose):
            if self._start and says("paying", self._with_label(*match.span())):
                return Found(self._start, *match.span())
        return None

    def discount(self, amount: Decimal, monies: list[Money]) -> Found[Discount] | None:
        sheet = self._sheet
        if self._start and (trade := _TRADE_TERMS.search(sheet.prose)):
            offer = discount_on(amount, Decimal(trade[1]), self._start + timedelta(int(trade[2])))
            return Found(offer, *trade.span()) if offer else None
        periods = self._periods()
        for word in list(words("early_discount").finditer(sheet.prose))[:20]:
            start = word.start() - len(sheet.before(word.start()))
            end = start + len(sheet.sentence(*word.span()))
            percents = list(_PERCENT.finditer(sheet.prose, start, end))
            deadlines = [each for each in self._dates if start <= each.start < end] or [
                Found(self._start + timedelta(each.value), each.start, each.end)
                for each in periods
                if self._start and start <= each.start < end
            ]
            deadlines = [each for each in deadlines if each.value != self._start]
            if (
                not percents
                or not deadlines
                or not (word[0].startswith("skonto") or says("paying", sheet.prose[start:end]))
            ):
                continue
            percent = Decimal(percents[0][1].replace(",", "."))
            if offer := discount_on(amount, percent, min(deadlines).value):
                # The seller's own rounding, or a discount on a part only, is in the printed sum.
                printed = [
                    m.value
                    for m in monies
                    if start <= m.start < end and offer.amount - CENT <= m.value < amount
                ]
                return Found(offer._replace(amount=printed[0]) if printed else offer, start, end)
        return None

    def _with_label(self, start: int, end: int) -> str:
        cell = self._sheet.cell_at(start)
        labels = (
            (self._sheet.beside(cell, -1), self._sheet.under(cell, -1)) if cell.end - cell.start < 30 else ()
        )
        return " ".join([*map(self._sheet.says, labels), self._sheet.sentence(start, end)])

    def _periods(self) -> list[Found[int]]:
        found = words("days", r"(?<![\d.,-])(\d{1,3}) ?{}|\bnet ?(\d\d)(?![\d.,]\d|\d)").finditer(
            self._sheet.prose
        )
        return [Found(int(match[1] or match[2]), *match.span()) for match in found][:_MAX_DATES]

    def _find_issued(self) -> Found[date] | None:
        if labelled := next(self._labelled("issued_label"), None):
            return labelled
        sheet = self._sheet
        if labelled := next(self._labelled("date_label", r"(?<![^\t\n]){}(?= ?[:\t\n]| \d)"), None):
            return labelled
        for found in self._dates[:3]:
            lead = sheet.before(found.start)
            if re.fullmatch(r"(?:[a-z -]{3,25}, )?(?:(?:den|am|le|il|a|del|vom) )?", lead) and not says(
                "due_label", self._with_label(*found[1:])
            ):
                return found
            if says("invoice", lead) and re.search(r" (?:vom|du|del|van|of|de fecha) $", lead):
                return found
        return None

    def _labelled(self, label: str, within: str = "{}") -> Iterator[Found[date]]:
        sheet = self._sheet
        for match in list(words(label, within).finditer(sheet.prose))[:_MAX_DATES]:
            cell = sheet.cell_at(match.end() - 1)
            for start, end in (*sheet.after(match.end()), (match.end(), match.end() + 22)):
                found = next(
                    (each for each in self._dates if start <= each.start < min(end, start + 24)), None
                )
                if found and not re.search(r"\d|\n|[a-z]:.", sheet.prose[start : found.start].lstrip(" :")):
                    yield found
                    break
            else:
                yield from self._in_table(match.start(), cell.start, cell.end)

    def _in_table(self, label: int, start: int, end: int) -> Iterator[Found[date]]:
        """A mail's table has lost its columns: its nth date heading names the nth date in the next line."""
        sheet = self._sheet
        headings = sheet.folded[start:end]
        if (
            sheet.pages
            or len(headings) > 120
            or re.search(r"\d", headings)
            or not (below := sheet.under(sheet.cell_at(start)))
        ):
            return
        dates = [each for each in self._dates if below.start <= each.start < below.end]
        spans = sorted(
            {
                m.span()
                for name in ("issued_label", "due_label", "date_label")
                for m in words(name).finditer(headings)
            },
            key=lambda span: (span[0], -span[1]),
        )
        columns = [
            span for index, span in enumerate(spans) if all(span[0] >= other[1] for other in spans[:index])
        ]
        if len(columns) > len(dates):
            columns = [
                span for span in columns if not says("due", headings[max(0, span[0] - 8) : span[1]].rjust(40))
            ]
        if len(columns) == len(dates):
            yield from (
                found for (first, _), found in zip(columns, dates, strict=True) if first == label - start
            )
