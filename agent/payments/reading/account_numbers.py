"""Where the money is to go: IBANs, domestic accounts, and payment links."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from stdnum import iban as ibans
from stdnum import numdb

from agent.payments.reading.bill import Own
from agent.payments.reading.domestic import note_domestic
from agent.payments.reading.reading import Reading
from agent.payments.reading.sheet import Sheet
from agent.payments.reading.words import says, words
from agent.text.letters import Found

_IBAN_START = re.compile(r"(?:(?<![a-z0-9/=])|(?<=iban))([a-z]{2}) ?[0-9]{2}(?! ?zzz)")
_IBAN_PART = re.compile(r"[ .\t-]?([a-z0-9]+)")
_BIC = re.compile(r"(?:BIC|SWIFT|Swift|Bic)[^\n]{0,12}?\s?\b([A-Z]{6}[A-Z0-9]{2}(?:[A-Z0-9]{3})?)\b")
_LINK = re.compile(r"(?:https?://|(?<![\w@./-])(?:www|pay|paypal(?=\.me))\.)[^\s<>\"]{4,2000}")
_LINK_TAIL = re.compile(r"(?!https?:|www\.|\d{1,2}\n)(?=\S*[\d/=_])[\w/=&?%.#-]+\n")


def valid_iban(text: str) -> str | None:
    compact = "".join(text.split()).upper()
    return (
        compact
        if re.fullmatch("[A-Z0-9]+", compact) and ibans.is_valid(compact, check_country=False)
        else None
    )


def note_destination(reading: Reading, sheet: Sheet, own: Own) -> None:
    _note_iban(reading, sheet, own)
    if not note_domestic(reading, sheet) and not reading.ibans:
        _note_link(reading, sheet)
    for match in words("account_changed").finditer(sheet.prose):
        if not says("unreal", sheet.before(match.start())):
            reading.objections.add("account_changed")


def _iban_length(country: str) -> int:
    layout = numdb.get("iban").info(country.upper())[0][1].get("bban")
    return 4 + sum(map(int, re.findall(r"\d+", layout))) if layout else 0


def _find_ibans(sheet: Sheet) -> Iterator[Found[str | None]]:
    """The value is None for what is called an IBAN and fails its check. Nothing is ever repaired."""
    taken = 0
    for start in _IBAN_START.finditer(sheet.folded):
        if start.start() < taken or not (length := _iban_length(start[1])):
            continue
        cell = sheet.cell_at(start.start())
        text, end = _gather(sheet, "", start.start(), cell.end, length)
        tries = [(text, end)]
        if len(text) < length and not sheet.folded[end : cell.end].strip("- "):
            # It may go on in the cell below, in the next line, or after a wide gap.
            wraps = [below.start] if (below := sheet.under(cell)) else []
            tries += [_gather(sheet, text, at, at + 80, length) for at in (*wraps, cell.end + 1)]
        valid = next(((iban, stop) for each, stop in tries if (iban := valid_iban(each))), None)
        if valid:
            taken = valid[1]
            yield Found(valid[0], start.start(), taken)
            continue
        is_called_iban = "iban" in sheet.folded[max(0, start.start() - 12) : start.start()]
        has_its_shape = len(text) == length and sum(map(str.isdigit, text)) > length - 8
        is_masked = "xxx" in text or sheet.text[end : end + 2].strip().startswith("*")
        if (is_called_iban or has_its_shape) and len(text) > 12 and not is_masked:
            yield Found(None, start.start(), end)


def _gather(sheet: Sheet, text: str, position: int, limit: int, length: int) -> tuple[str, int]:
    while len(text) < length and (part := _IBAN_PART.match(sheet.folded, position, limit)):
        if len(text) > 12 and len(text + part[1]) > length and part[1].isalpha():
            break
        text, position = text + part[1], part.end()
    return text, position


def _lead_in(sheet: Sheet, start: int, limit: int) -> str:
    """The words that introduce an account: before it, or heading its block."""
    cell = sheet.cell_at(start)
    lead = sheet.before(start, min(start - limit, 160))
    if len(lead) < 25:
        for other in (sheet.beside(cell, -1), *sheet.column(cell, 2, -1)):
            if other and other.start >= limit:
                lead = f"{sheet.says(other)[-160:]} {lead}"
    return lead


def _last(name: str, text: str) -> int:
    return max((match.end() for match in words(name).finditer(text)), default=-1)


def _note_iban(reading: Reading, sheet: Sheet, own: Own) -> None:
    mine = set(map(valid_iban, own.ibans))
    currency = reading.values.get("currency", "").lower()
    ranked, limit, in_sentences, in_fields = [], 0, set(), set()
    for found in _find_ibans(sheet):
        words_before = len(re.findall("[a-z]{2,}", sheet.before(found.start, min(found.start - limit, 160))))
        lead, limit = _lead_in(sheet, found.start, limit), found.end
        if _last("payers_account", lead) > _last("our_account", lead):
            reading.names_payers_account = True
            continue
        if found.value is None:
            reading.objections.add("bad_iban")
        elif found.value in mine:
            reading.objections.add("own_account")
        else:
            beside = lead[-40:] + sheet.folded[found.end : found.end + 7].partition("\n")[0]
            in_currency = bool(currency and re.search(rf"(?<!\d )\b{currency}\b(?! ?\d)", beside))
            is_ours = says("our_account", lead)
            may_be_payers = _last("customer", lead[-60:]) > _last("our_account", lead[-60:])
            is_current = not says("former_account", lead[-60:])
            is_labelled = "iban" in lead[-12:]
            rank = (is_current, not may_be_payers, in_currency, is_labelled, is_ours)
            # A sentence that sends the money to an account of its own may have been slipped in.
            if words_before > 3 and is_current and not may_be_payers:
                in_sentences.add(found.value)
            elif is_labelled:
                in_fields.add(found.value)
            ranked.append((rank, Found(found.value, found.start, found.end)))
    if not ranked:
        return
    reading.objections.discard("own_account")
    ranked.sort(key=lambda each: each[0], reverse=True)
    reading.ibans = list(dict.fromkeys(each.value for _, each in ranked))
    (is_current, *_), best = ranked[0]
    reading.note("iban", best.value, sheet.place(best.start, best.end))
    reading.account_start = best.start
    if not is_current:
        reading.objections.add("account_changed")
    bics = set(_BIC.findall(sheet.text))
    if len(bics) == len(reading.ibans) == 1 and (bic := bics.pop())[4:6] == reading.ibans[0][:2]:
        reading.note("bic", bic)
    is_diverted = bool(in_fields and in_sentences - in_fields and not in_sentences & in_fields)
    if is_diverted or (len(reading.ibans) > 1 and says("assigned", sheet.prose)):
        reading.objections.add("several_accounts")


def _note_link(reading: Reading, sheet: Sheet) -> None:
    links, limit = [], 0
    for match in _LINK.finditer(sheet.folded):
        link = sheet.text[match.start() : match.end()].rstrip(".,;:!)]")
        is_cut = link[-1] in "-=?&_" or (
            sheet.folded[match.end()] == "\n" and _LINK_TAIL.match(sheet.folded, match.end() + 1)
        )
        lead, limit = _lead_in(sheet, match.start(), limit), match.end()
        own_line = sheet.before(match.start(), 100)
        if says("pay_link", own_line if len(own_line) > 8 else lead[-100:]) or "paypal.me/" in match[0]:
            try:
                host = urlsplit(link if "://" in link else "//" + link).hostname or ""
            except ValueError:
                continue
            if is_cut:
                reading.objections.add("cut_link")
            links.append((host.removeprefix("www."), link, sheet.place(*match.span())))
    if links:
        # A link's visible text comes first and its target second.
        _, link, where = links[1] if len(links) > 1 and "://" not in links[0][1] else links[0]
        reading.values["account_fields"] = {"Payment link": link}
        reading.note("account", link, where)
        if len({host for host, _, _ in links}) > 1:
            reading.objections.add("several_accounts")
