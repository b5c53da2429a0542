"""Who is to be paid. Each sign that a name is the seller's adds to its score."""

import re
from collections import defaultdict
from collections.abc import Iterator

from agent.payments.reading.bill import Own, Place
from agent.payments.reading.reading import Reading
from agent.payments.reading.sheet import Cell, Sheet
from agent.payments.reading.standing import kind_in
from agent.payments.reading.words import says, words
from agent.text.letters import Found, fold
from agent.text.names import legal_form, name_key
from connectors.mail.message import Address

_SEPARATOR = re.compile(
    r" [-|·•●∙▪/] | ?[|·•●∙▪] ?|,(?! ?(?:inc|llc|ltd|llp|pllc|p\.c|s\.? ?[larc]|e\.m|lda)\b)"
    r"|;| <| \((?!haft|uk\))|\t|\n"
)
_NAME_END = re.compile(
    r"\b(?:iban|bic|swift|sort code|account (?:n|#)|routing|bank:|o\.v\.v|onder vermelding"
    r"|ref(?:erence)?\b|causale|presso|bei der|and (?:mail|send|include)|for|is|uber|with|using|quoting"
    r"|within|by|at|met|mit|unter|avec|indicando|entro|binnen|voor)\b|(?<=[a-z]{4})\.(?: |$)"
)
_DOMAIN = re.compile(r"(?:@|www\.|https?://)((?:[a-z0-9-]+\.)+)[a-z]{2,}")
POSTCODE = re.compile(
    r"\b\d{4,5}(?: ?[a-z]{2})? [a-z]{3}|\b[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}\b|\b[a-z]{2},? \d{5}\b"
)
# "Transfer it to NAME, IBAN …" names the account's holder as a label would.
_PAY_TO = r"{}[^\n\t]{0,40}? (?:to|an|aan)(?= [^\n\t\d]{3,70}\b(?:iban|sort code)\b)"
_LABELS = ("no_name", "number_label", "issued_label", "due_label", "sort_code", "reference_label")
_SURE, _LEAD = 3, 1.5
_MAX_NAMES = 300


def is_own(name: str, own: Own) -> bool:
    parts = set(re.findall(r"\w+", fold(name)))
    return bool(parts) and any(
        name_key(name) == name_key(mine)
        or (len(mine.split()) > 1 and set(re.findall(r"\w+", fold(mine))) <= parts)
        for mine in own.names
    )


def _has_own_initials(name: str, own: Own) -> bool:
    """A. Winter may be Alex Winter, or a relative."""
    parts = re.findall(r"\w+", fold(name))
    return any(
        len(parts) > 1 and (parts[0], parts[-1]) == (mine[0][0], mine[-1])
        for each in own.names
        if len(mine := fold(each).split()) > 1
    )


def _name_at(sheet: Sheet, start: int, end: int, *, in_sentence: bool = False) -> Found[str] | None:
    lead = re.match(
        r"[ :\"©]*(?:(?<=© )\d{4} )?(?:(?:name|nom|naam|nombre|firma|company) ?: ?)?", sheet.folded[start:end]
    )
    start += lead.end() if lead else 0
    text = _SEPARATOR.split(sheet.folded[start : min(end, start + 120)])[0]
    if in_sentence:
        text = _SEPARATOR.split(sheet.prose[start : start + 120])[0]
        text = _NAME_END.split(text)[0]
    forms = [form for form in legal_form(r"(?<= ){}\.?").finditer(text) if _is_form(sheet, start, form)]
    if forms and (in_sentence or re.match(r" (?:is |au capital|\w+ ?:|.*\d)", text[forms[-1].end() :])):
        text = text[: forms[-1].end()]
    if text.endswith(".") and not re.search(r"(?:\.[a-z]|\b(?:inc|co|corp|ltd))\.$", text):
        text = text[:-1]
    name = sheet.text[start : start + len(text)].replace("\n", " ").rstrip(' :"')
    text = text[: len(name)]
    plausible = (
        2 < len(name) <= 70
        and len(name.split()) <= 8
        and name != name.lower()
        and (forms or not re.match(r"\d+[a-z]?,? ", text))  # a house number
        and not re.search(r"[:@€$£%#?]|www\.|\d{3}", text)
        and not legal_form(r"{}\.?").fullmatch(text)
        and (
            forms
            or not (re.search(r"\d", text[1:]) or kind_in(text) or any(says(each, text) for each in _LABELS))
        )
        and (
            name[0].isupper()
            or name[0].isdigit()
            or forms
            or (in_sentence and name.split()[0] != name.split()[0].lower())
        )
        and sum(word.islower() and len(word) > 3 for word in name.split()) <= 2
    )
    return Found(name, start, start + len(name)) if plausible else None


def _is_form(sheet: Sheet, start: int, form: re.Match[str]) -> bool:
    """ "se", "sa" and "co" are also ordinary words, which are written small."""
    return (
        "." in form[0][:-1]
        or len(form[0]) > 3
        or not sheet.text[start + form.start() : start + form.end()].islower()
        or form[0] in ("bv", "nv", "srl", "ltd")
    )


def _label_cells(sheet: Sheet, name: str) -> Iterator[tuple[Cell, int]]:
    for match in words(name, r"(?<![^\t\n]){}(?: ?:|(?=[\t\n])|(?<=spett\.le))").finditer(sheet.folded):
        yield sheet.cell_at(match.start()), match.end()


def _named_after(sheet: Sheet, label_end: int, *, in_sentence: bool = False) -> Found[str] | None:
    places = list(sheet.after(label_end))
    if not in_sentence:
        places.reverse()
    for start, end in places:
        text = sheet.folded[start:end].strip(" :")
        if words("buyer").fullmatch(text) or words("holder").match(text):
            continue
        if found := _name_at(sheet, start, end, in_sentence=in_sentence):
            return found
    return None


def _block_names(sheet: Sheet, cell: Cell, label_end: int) -> list[Found[str]]:
    """A block with fields, such as "Name: …", or with the name as its first line."""
    for line in sheet.column(cell, 4, reach=1.6):
        if (field := re.match(r"(?:name|nom|naam|nombre) ?:", sheet.says(line))) and (
            found := _named_after(sheet, line.start + field.end(), in_sentence=True)
        ):
            return [found]
    if found := _named_after(sheet, label_end):
        return [found]
    lines = (
        line for line in sheet.column(cell, 4) if ":" not in sheet.says(line) + sheet.says(sheet.beside(line))
    )
    found = next((_name_at(sheet, line.start, line.end) for line in lines), None)
    return [found] if found and label_end == cell.end else []


def customers_on(sheet: Sheet) -> list[str]:
    """The names under a label such as "Bill to". A bare "to" also heads the slip that goes to the seller."""
    labels = [(cell, end) for cell, end in _label_cells(sheet, "buyer") if end - cell.start > 4]
    return [found.value for cell, end in labels[:20] for found in _block_names(sheet, cell, end)]


def _stack_around(sheet: Sheet, start: int | None) -> list[Cell]:
    """The block of an account that stands under its label. What is beside such a block is another column."""
    if start is None or not sheet.pages or (account := sheet.cell_at(start)).start != start:
        return []
    lines = [*sheet.column(account, 8, -1, reach=1.6), *sheet.column(account, 8, reach=1.6)]
    return [line for line in lines if abs(line.x0 - account.x0) < account.height]


def _is_table_heading(sheet: Sheet, cell: Cell) -> bool:
    row = sheet.row(cell)
    return len(row) > 2 and all(re.search(r"\d", sheet.says(sheet.under(each))) for each in row[:10])


class _Scores:
    def __init__(self, sheet: Sheet, own: Own) -> None:
        self.sheet, self.own = sheet, own
        self.signs: dict[str, dict[str, float]] = defaultdict(dict)
        self.labels: set[str] = set()
        self.spellings: dict[str, list[Found[str]]] = defaultdict(list)

    def add(self, found: Found[str] | None, sign: str, weight: float) -> None:
        if found and (key := name_key(found.value)) and (key in self.signs or len(self.signs) < _MAX_NAMES):
            self.signs[key][sign] = max(weight, self.signs[key].get(sign, weight))
            self.spellings[key].append(found)
            self.labels.add(sign)

    def from_labels(self, account_start: int | None) -> None:
        sheet = self.sheet
        stack = _stack_around(sheet, account_start)

        def is_near(cell: Cell) -> bool:
            return account_start is not None and (
                cell in stack or abs(cell.row - sheet.cell_at(account_start).row) <= 4
            )

        holders = [match.end() for match in words("holder").finditer(sheet.prose)]
        holders += [
            end
            for cell, end in _label_cells(sheet, "bare_holder")
            if is_near(cell) and (sheet.folded[end - 1] == ":" or cell in stack or len(sheet.row(cell)) < 4)
        ]
        holders += [match.end() for match in words("paying", _PAY_TO).finditer(sheet.prose)]
        slip = words("return_slip").search(sheet.folded)
        for label_end in holders[:20]:
            cell = sheet.cell_at(label_end - 1)
            is_stacked = cell in stack and not sheet.folded[label_end : cell.end].strip(" :")
            line = sheet.under(cell) if is_stacked else None
            found = _name_at(sheet, line.start, line.end) if line else None
            found = found or _named_after(sheet, label_end, in_sentence=True)
            if found and not is_near(cell) and is_own(found.value, self.own):
                continue  # the holder of the contract, not of the account
            self.add(found, "holder", 9)
            if found:
                self.spellings[name_key(found.value)].insert(0, found)
        for label, weight in (("seller", 5), ("buyer", -8)):
            for cell, end in list(_label_cells(sheet, label))[:20]:
                if not (slip and slip.start() < cell.start and sheet.says(cell).startswith("to")):
                    for found in _block_names(sheet, cell, end):
                        self.add(found, label, weight)
        for match in list(words("comes_from").finditer(sheet.prose))[:5]:
            self.add(_name_at(sheet, match.end(), len(sheet.text), in_sentence=True), "from", 4)
        for match in list(words("sign_off", r"(?<![^\t\n]){}[,.!]?(?=\n)").finditer(sheet.folded))[:5]:
            for line in sheet.column(sheet.cell_at(match.start()), 3, reach=3):
                found = _name_at(sheet, line.start, line.end)
                self.add(
                    found,
                    "signed",
                    5 if found and legal_form(r" {}\.?$").search(fold(found.value)) else 2,
                )

    def from_layout(self) -> None:
        sheet, first = self.sheet, True
        for cell in sheet.cells:
            text = sheet.says(cell)
            page = sheet.pages[cell.page] if sheet.pages else None
            in_head = cell.page == 0 and (cell.y0 < page.height * 0.3 if page else cell.row < 4)
            in_foot = bool(page and cell.y0 > page.height * 0.85)
            has_form = legal_form(" {}").search(text)
            if not (in_head or in_foot or has_form) or not (found := _name_at(sheet, cell.start, cell.end)):
                continue
            plain = fold(found.value)
            if says("bank", plain) or any(
                words(label).fullmatch(plain) for label in ("buyer", "seller", "holder")
            ):
                continue
            if not has_form and _is_table_heading(sheet, cell):
                continue
            below = " ".join(map(sheet.says, sheet.column(cell, 5)))
            if legal_form(r" {}\.?$").search(plain):
                self.add(found, "form", 2)
            if POSTCODE.search(rest := text[len(plain) :]) and len(re.findall(r"\w+", rest)) > 3:
                self.add(found, "sender line", 3)
            elif POSTCODE.search(below) and not sheet.under(cell, -1, 0.6):
                self.add(found, "address", 1.5)
            if in_foot:
                self.add(found, "foot", 1.5)
            if in_head:
                self.add(found, "head", (2 if page else 1) if first else 0)
                if cell.height > 1.2 * sheet.usual_height:
                    self.add(found, "large", 2)
                first = False
            # A firm named just above or below the user is the one that they work for.
            if not is_own(found.value, self.own) and not in_foot and not POSTCODE.search(text):
                neighbours = (sheet.under(cell, step, 0.6) for step in (1, -1))
                if page and any(other and is_own(sheet.says(other), self.own) for other in neighbours):
                    self.add(found, "beside the user", -4)

    def from_sender(self, sender: Address, subject: str) -> None:
        heading = Sheet.of_text(subject, "mail")
        match = words("comes_from").search(heading.folded)
        if match and (found := _name_at(heading, match.end(), len(heading.text), in_sentence=True)):
            self.add(Found(found.value, -1, -1), "subject", 6)
        name = re.sub(r" (?:via|\(via) .*", "", sender.name)
        parts = [
            part
            for part in re.split(r" [-|–] | (?:from|at|von) ", name)
            if name_key(_without_department(part))
        ]
        if parts:
            self.add(Found(_without_department(parts[-1]), -1, -1), "sender", 3.5)

    def user_stands_as_writer(self) -> bool:
        """With their address on one line at the foot, or in a block apart from a labelled client."""
        return any(
            "buyer" not in signs
            and ({"foot", "sender line"} <= signs.keys() or ("address" in signs and "buyer" in self.labels))
            and is_own(self.spellings[key][0].value, self.own)
            for key, signs in self.signs.items()
        )

    def ranked(self, sender: Address | None) -> list[tuple[float, str]]:
        mine = {address.lower() for address in self.own.addresses}
        text = self.sheet.folded + (sender.address.lower() if sender else "")
        for address in mine:
            text = text.replace(address, "")
        sites = {
            found.removesuffix(".co.").rstrip(".").rpartition(".")[2] for found in _DOMAIN.findall(text)[:50]
        }
        domains = {part for site in sites for part in (site.replace("-", ""), site.partition("-")[0])}
        scores = []
        for key, signs in self.signs.items():
            name = self.spellings[key][0].value
            score = sum(signs.values()) - 2 * is_own(name, self.own)
            score += 2.5 * any(len(domain) > 3 and (domain in key or key in domain) for domain in domains)
            scores.append((score, key))
        return sorted(scores, key=lambda each: -each[0])


def _without_department(name: str) -> str:
    found = words("department", r"^{}[ :,]*|[ ,(]*{}\)?$")
    while match := found.search(fold(name)):
        name = name[: match.start()] + name[match.end() :]
    return name.strip()


def note_payee(reading: Reading, sheet: Sheet, own: Own, sender: Address | None, subject: str) -> None:
    scores = _Scores(sheet, own)
    scores.from_labels(reading.account_start)
    scores.from_layout()
    if sender:
        scores.from_sender(sender, subject)
    ranked = scores.ranked(sender)
    if not ranked or (ranked[0][0] <= 0 and "own_account" not in reading.objections):
        return
    score, key = ranked[0]
    holders = [
        each for _, each in ranked if "holder" in scores.signs[each] and "buyer" not in scores.signs[each]
    ]
    holders = [each for each in holders if not is_own(scores.spellings[each][0].value, own)] or (
        holders if not reading.ibans or key in holders else []
    )
    spellings = scores.spellings[key := holders[0] if holders else key]
    found = max(
        spellings, key=lambda each: (bool(legal_form().search(fold(each.value))), not each.value.isupper())
    )
    if not holders:
        # The user's name is on each of their bills, so it is no rival to a seller in the letterhead.
        rivals = [
            other
            for other, each in ranked[1:]
            if key not in each and each not in key and not is_own(scores.spellings[each][0].value, own)
        ]
        stands_alone = "head" in scores.signs[key] and score >= 2 and max(rivals, default=0) <= 0
        if (score < _SURE and not stands_alone) or (rivals and score - rivals[0] < _LEAD):
            reading.objections.add("unsure_payee")
    elif len(holders) > 1 and not any(key in each or each in key for each in holders[1:]):
        reading.objections.add("unsure_payee")
    if "own_account" in reading.objections and any(
        is_own(scores.spellings[each][0].value, own)
        and "buyer" not in signs
        and (each in holders or "buyer" in scores.labels)
        for each, signs in scores.signs.items()
    ):
        reading.objections.add("own_invoice")
    elif is_own(found.value, own):
        bills_another = any("buyer" in signs for each, signs in scores.signs.items() if each != key)
        unsure = "unsure_payee" in reading.objections and not (
            bills_another or "own_account" in reading.objections
        )
        reading.objections.add("maybe_own" if unsure else "own_invoice")
    elif _has_own_initials(found.value, own) or (not holders and scores.user_stands_as_writer()):
        reading.objections.add("maybe_own")
    where = sheet.place(found.start, found.end) if found.start >= 0 else Place("mail", quote=found.value)
    reading.note("payee", found.value, where)
    reading.payee_holds_account = bool(holders)
