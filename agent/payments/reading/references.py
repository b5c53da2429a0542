"""The invoice's number, and the reference that the seller wants on the transfer."""

import re
from collections.abc import Iterator
from typing import Literal

from stdnum import iso11649
from stdnum.ch import esr

from agent.payments.reading.reading import Reading
from agent.payments.reading.sheet import Cell, Sheet
from agent.payments.reading.words import says, words
from agent.text.dates import find_dates
from agent.text.letters import Found

_NUMBER = re.compile(
    r"[ :.#°]*(?:\(\d{3}\) )?(?:(?:no|nr|n|num|number|nummer|numero|is)\b[ :.#°]*)?"
    r"((?:[a-z]{1,4} (?=\d{3}))?(?=[\w/.-]{0,30}\d)[a-z0-9](?:[\w/.-]{0,38}[a-z0-9])?)(?![\w%€]|,\d| ?[€%])"
)
_RF = re.compile(r"\brf\d\d(?: ?[a-z0-9]{1,4}){1,6}\b")
_SWISS = re.compile(r"(?<!\d)\d\d(?: ?\d{5}){5}(?!\d)")
_BELGIAN = re.compile(r"(?:\+\+\+|(?<![\d/])) ?(\d{3}) ?/ ?(\d{4}) ?/ ?(\d{5})(?![\d/]) ?(?:\+\+\+)?")
_REFERENCE_END = re.compile(
    r"\.(?: |$)|[,;\"“”»]| \(| [-|·•] | (?:iban|bic|when|with|as|on|so|to|in|and|by"
    r"|an|auf|bis|bei|op|naar|voor|binnen|en|al|lors|sur|dans|entro)\b"
)


def reference_type(reference: str) -> Literal["RF", "QRR"] | None:
    compact = reference.replace(" ", "")
    if iso11649.is_valid(compact) and compact.isalnum():
        return "RF"
    return "QRR" if re.fullmatch("[0-9]{27}", compact) and esr.is_valid(compact) else None


def _number_in(sheet: Sheet, start: int, end: int) -> Found[str] | None:
    match = _NUMBER.match(sheet.folded, start, end)
    if not match or re.fullmatch(r"\d+\.\d\d", match[1]):
        return None
    if any(
        each.start == 0 and each.end >= len(match[1])
        for each in find_dates(sheet.folded[match.start(1) : end][:30], False)
    ):
        return None
    number = sheet.text[match.start(1) : match.end(1)]
    return Found(number, *match.span(1)) if " " not in number or number.split()[0].isupper() else None


def _numbers(sheet: Sheet, title: Cell | None) -> Iterator[Found[str] | None]:
    kinds = ("credit_note", "correction", "invoice", "receipt")
    for kind in kinds:
        if title and (match := words(kind).search(sheet.folded, title.start, title.end)):
            yield _number_in(sheet, match.end(), title.end)
            if later := words("bare_number_label").search(sheet.folded, match.end(), title.end):
                yield _number_in(sheet, later.end(), title.end)
    labels = list(words("number_label").finditer(sheet.folded))[:50]
    for match in labels:
        # What fills its cell comes first: the cell beside the label may be "4 Foundry Yard".
        beside = [(_number_in(sheet, start, end), end) for start, end in sheet.after(match.end())]
        yield from (found for found, end in beside if found and found.end == end)
        yield from (found for found, _ in beside)
    for match in labels:
        cell = sheet.cell_at(match.start())
        if not sheet.pages and match.start() == cell.start and (below := sheet.under(cell)):
            yield _number_in(sheet, below.start, below.end)
    for kind in kinds:
        for match in list(words(kind).finditer(sheet.prose))[:50]:
            yield _number_in(sheet, match.end(), sheet.cell_at(match.end() - 1).end)
    if title and (last := re.search(r"\S*\d\S*$", sheet.says(title))):
        yield _number_in(sheet, title.start + last.start(), title.end)
    for match in list(words("bare_number_label", r"(?<![^\t\n])(?:{}|#)").finditer(sheet.folded))[:5]:
        places = sheet.after(match.end())
        yield from (
            found for place in places if (found := _number_in(sheet, *place)) and len(found.value) > 2
        )
    for match in list(words("invoice", r"(?<![^\t\n]){}:?(?=[\t\n])").finditer(sheet.folded))[:5]:
        for start, end in sheet.after(match.end()):
            if (found := _number_in(sheet, start, end)) and found.end == end:
                yield found


def note_number(reading: Reading, sheet: Sheet, title: Cell | None) -> None:
    if found := next(filter(None, _numbers(sheet, title)), None):
        reading.note("number", found.value, sheet.place(found.start, found.end))
    first_on_page: dict[int, str] = {}
    for match in list(words("number_label").finditer(sheet.folded))[:200]:
        for place in sheet.after(match.end()):
            if (found := _number_in(sheet, *place)) and len(found.value) > 2:
                first_on_page.setdefault(sheet.cell_at(found.start).page, found.value)
                break
    if len(set(first_on_page.values())) > 1:
        reading.objections.add("several_bills")


def _structured(reading: Reading, sheet: Sheet) -> Iterator[Found[str]]:
    for match in _RF.finditer(sheet.folded):
        parts = sheet.text[match.start() : match.end()].split(" ")
        # A short word after the reference looks like one more group.
        for count in range(len(parts), 0, -1):
            if reference_type(text := " ".join(parts[:count])) and text.isupper():
                yield Found(text.replace(" ", ""), match.start(), match.start() + len(text))
                break
    for match in _SWISS.finditer(sheet.folded):
        if reference_type(match[0]) and reading.values.get("iban", "")[:2] in ("CH", "LI"):
            yield Found(match[0].replace(" ", ""), *match.span())
    for match in _BELGIAN.finditer(sheet.folded):
        digits = "".join(match.groups())
        if (int(digits[:10]) % 97 or 97) == int(digits[10:]):
            yield Found("+++{}/{}/{}+++".format(*match.groups()), match.start(1), match.end(3))
        elif "+++" in match[0]:
            reading.objections.add("bad_reference")


def _stated(reading: Reading, sheet: Sheet) -> Iterator[Found[str]]:
    labels = list(words("reference_label").finditer(sheet.prose))[:20]
    for match in list(
        words("reference_before", r"(?<!\S)[\"'“]?([\w/.-]{3,35})[\"'”]? {}").finditer(sheet.prose)
    )[:20]:
        if re.search(r"\d", match[1]) and not sheet.prose[match.start() - 2 : match.start() - 1].isdigit():
            yield Found(sheet.text[match.start(1) : match.end(1)], *match.span(1))
    if reading.account_start is not None:
        row = sheet.cell_at(reading.account_start).row
        bare = words("bare_reference_label", r"(?:(?<![^\t\n])|(?<=[,.|·] )){}(?=[.:\t\n ])").finditer(
            sheet.folded
        )
        labels += [match for match in bare if -4 <= sheet.cell_at(match.start()).row - row <= 4]
    for match in labels:
        for start, end in sheet.after(match.end()):
            if (
                sheet.prose[end : end + 1] == " "
                and start == match.end()
                and not re.search(r"\d", sheet.prose[start:end])
            ):
                end += 60
            lead = re.match(
                r"[ :.\"“„«]*(?:\([^)]*\)[ :]*)?"
                r"(?:(?:bitte|please|use|quote|is|het|de|la|el|der|die)\b[ :]*)*",
                sheet.prose[start:end],
            )
            start += lead.end() if lead else 0
            text = sheet.prose[start:end].partition("\n")[0].partition("\t")[0]
            if start > match.end() + 2 or sheet.folded[match.end()] in ":\t\n":
                ending = _REFERENCE_END.search(
                    re.sub(r"(?<=:)\.|(?<=\bnr)\.|(?<=\bn)\.|(?<=\bno)\.", "_", text)
                )
            else:
                ending = _REFERENCE_END.search(text)
                if label := words("number_label", r"{}[ .:]*").match(text):
                    start, text = start + label.end(), text[label.end() :]
                    ending = _REFERENCE_END.search(text)
            value = (
                sheet.text[start : start + (ending.start() if ending else len(text))]
                .replace("\n", " ")
                .strip()
            )
            is_code = re.search(r"\d", value) or (value.isupper() and start < match.end() + 3)
            if (
                is_code
                and 2 < len(value) <= 140
                and not says("issued_label", text)
                and sum(map(str.islower, value.split())) < 3
            ):
                yield Found(value, start, start + len(value))
                break


def note_reference(reading: Reading, sheet: Sheet) -> None:
    if found := next(_structured(reading, sheet), None) or next(_stated(reading, sheet), None):
        reading.note("reference", found.value, sheet.place(found.start, found.end))
