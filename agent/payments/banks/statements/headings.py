"""What banks call their columns. Within a role, the better heading comes first."""

import re
import unicodedata

from agent.text.money import split_currency

_ROLES = {
    "day": """booking date, date booked, posting date, post date, posted date, date posted, completed date,
        date completed, date processed, buchungstag, buchungsdatum, buchung, gebucht am, boekingsdatum,
        boekdatum, date de comptabilisation, date comptable, fecha contable, data contabile, datum zaúčtování,
        data księgowania, bokföringsdag, bogført, transaction date, trans date, date, datum, date opération,
        date de l'opération, date d'opération, dateop, fecha, fecha operación, fecha de operación,
        f operación, data, data operazione, data operacji, transactiedatum, datum verrichting,
        uitvoeringsdatum, tranzakció dátuma, dato, created, date and time, belegdatum, bokføringsdato,
        bokført, bokföringsdatum, transaktionsdatum, kirjauspäivä, data movimento, data lançamento, data mov,
        könyvelés dátuma, txn date, tran date""",
    "value_day": """value date, valutadatum, wertstellung, wertstellungsdatum, valuta, wert, rentedatum,
        date de valeur, date valeur, fecha valor, f valor, data valuta, értéknap, execution date, valutadag,
        rentedato, arvopäivä, data valor, data waluty, value dt""",
    "amount": """amount, transaction amount, betrag, buchungsbetrag, umsatz, bedrag, transactiebedrag,
        montant, importe, importo, částka, zaúčtovaná částka, kwota, belopp, beløb, tranzakció összege,
        montante, gross, brutto, value, beløp, määrä, kwota operacji, kwota transakcji, objem, összeg, suma,
        valor""",
    "debit": """debit, debits, debit amount, amount debit, withdrawal, withdrawals, withdrawal amount,
        paid out, money out, out, soll, belastung, lastschrift, ausgang, ausgaben, debet, af, débit, cargo,
        cargos, debe, addebiti, addebito, uscite, dare, débito, débitos, uttag, ut, ut fra konto, hævet,
        obciążenia, withdrawal amt, outflow""",
    "credit": """credit, credits, credit amount, amount credit, deposit, deposits, deposit amount, paid in,
        money in, in, haben, gutschrift, eingang, einnahmen, bij, crédit, abono, abonos, haber, accrediti,
        accredito, entrate, avere, crédito, créditos, insättning, inn, inn på konto, indsat, uznania,
        deposit amt, inflow""",
    "balance": """balance, running balance, running bal, saldo, kontostand, saldo nach buchung, saldo na trn,
        saldo na mutatie, solde, egyenleg, closing balance, account balance, kontosaldo, saldo po operacji,
        saldo po transakcji, zůstatek, saldo contabile, bokfört saldo""",
    "currency": """currency, buchungswährung, währung, munt, muntsoort, devise, divisa, moneda, měna účtu,
        měna, waluta, tranzakció devizaneme, ccy, valuta, moeda, valuutta, whg""",
    "name": """payee, payee name, counterparty name, counter party, partner name, beneficiary, merchant,
        begünstigter/zahlungspflichtiger, name zahlungsbeteiligter, zahlungsempfänger*in, zahlungsempfänger,
        auftraggeber/empfänger, empfänger/auftraggeber, begünstigter/auftraggeber, empfänger,
        naam tegenpartij, naam/omschrijving, handelaar, bénéficiaire, beneficiario, counteraccount name,
        název protiúčtu, partner neve, name, naam, nom, nombre, counterparty, beneficiary name, merchant name,
        recipient, empfängername, partnername, begünstigter, zahlungsbeteiligter, naam van de tegenpartij,
        contrepartie, nom de la contrepartie, controparte, nome, mottagare, mottaker, modtager, maksunsaaja,
        saaja,
        saaja/maksaja, odbiorca, kontrahent, dane kontrahenta""",
    "payer": """zahlungspflichtige*r, payer, payer name, auftraggeber, maksaja, avsändare, nadawca""",
    "iban": """counterparty iban, partner iban, payee iban, iban zahlungsbeteiligter, kontonummer/iban,
        tegenrekening iban/bban, tegenrekening, rekeningnummer tegenpartij, counterparty, iban,
        kontonummer""",
    "account": """iban auftragskonto, iban auftraggeberkonto, auftragskonto, iban/bban, rekening,
        rekeningnummer, account, číslo účtu""",
    "end_to_end_id": "end to end id, end to end reference, kundenreferenz (end-to-end), end-to-end-referenz",
    "status": "status, state, info, statut, estado, stato",
    "text": """description, transaction description, details, transaction details, narrative, memo, reference,
        payment reference, purpose, particulars, notes, verwendungszweck, buchungstext, beschreibung, text,
        transaktionsbeschreibung, zahlungsreferenz, referenz, avisierungstext, mitteilung, omschrijving,
        mededeling, mededelingen, betalingskenmerk,
        gestructureerde mededeling, vrije mededeling, toelichting, libellé, libellé opération, label,
        communication, référence, concepto, descripción, referencia, descrizione, causale, zpráva,
        zpráva pro příjemce, message for payee, tytuł, közlemény, descrição, vwz, umsatztext, zahlungszweck,
        histórico, descritivo, opis, tekst, beskrivning, beskrivelse, viesti, viitenumero, viite, kid, ocr,
        variable symbol, variabilní symbol, vs, narration, invoice number""",
    "fee": "fee, fees, gebühr, frais, kosten, comisión, commissione",
    # Card issuers count spending as positive.
    "card": "card member, cardmember",
    # Lists of invoices and orders have dates and amounts too.
    "no_statement": "due, due date, fällig, fälligkeit, quantity, qty, menge, unit price, hours, stunden",
}


# Their words tell nothing about which bill was paid.
_IDLE = re.compile(
    r"[ck]at[eé]g|tags?$|bic|swift|blz|ad+res|bank|branch|card|kart|kaart|holder|houder|land|countr|city|loca"
    r"|id$|code|curr|devis|hrung|account|[ck]ont[oa]|rekening|iban|emoji|receipt|typ|art$"
)


def key(heading: str) -> str:
    """ASCII letters and digits only, so that a heading is the same in every encoding."""
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFC", heading).lower())


def _keys(word: str) -> set[str]:
    spelled_out = word.translate(str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"}))
    bare = unicodedata.normalize("NFD", word).encode("ascii", "ignore").decode()
    return {key(word), key(spelled_out), key(bare)}


_RANKS = {
    role: {each: rank for rank, word in enumerate(words.split(",")) for each in _keys(word)}
    for role, words in _ROLES.items()
}


def bare_key(heading: str) -> str:
    """The same for "Amount", "Amount in EUR" and "Amount ($)"."""
    rest, currency = split_currency(heading[:80])
    return key(re.sub(r"\b(in|en)\W*$", "", rest) if currency else rest)


def roles(row: list[str]) -> dict[str, list[int]]:
    """For each role, the columns that could play it, the best first."""
    keys = list(map(bare_key, row))
    found = {
        role: [column for _, column in sorted((ranks[k], n) for n, k in enumerate(keys) if k in ranks)]
        for role, ranks in _RANKS.items()
    }
    # A long purpose is spread over numbered columns.
    found["text"] += [
        n for n, k in enumerate(keys) if k[-1:].isdigit() and k.rstrip("0123456789") in _RANKS["text"]
    ]
    return {role: columns for role, columns in found.items() if columns}


def name_money(found: dict[str, list[int]]) -> bool:
    return "amount" in found or {"debit", "credit"} <= found.keys()


def is_idle(heading: str) -> bool:
    return bool(_IDLE.search(key(heading)))
