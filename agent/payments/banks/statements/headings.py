"""What banks call their columns. Within a role, the better heading comes first."""

import re
import unicodedata

from agent.text.money import split_currency

_ROLES = {
    "day": """booking date, date booked, posting date, post date, posted date, date posted, completed date,
        date completed, date processed, buchungstag, buchungsdatum, buchung, gebucht am, boekingsdatum,
        boekdatum, date de comptabilisation, date comptable, fecha contable, data contabile,
        datum zaúčtování, data księgowania, bokföringsdag, bogført, transaction date, trans date, date,
        datum, date opération, date de l'opération, date d'opération, dateop, fecha, fecha operación,
        fecha de operación, f operación, data, data operazione, data operacji, transactiedatum,
        datum verrichting, uitvoeringsdatum, tranzakció dátuma, dato, created, date and time, belegdatum""",
    "value_day": """value date, valutadatum, wertstellung, wertstellungsdatum, valuta, wert, rentedatum,
        date de valeur, date valeur, fecha valor, f valor, data valuta, értéknap, execution date""",
    "amount": """amount, transaction amount, betrag, buchungsbetrag, umsatz, bedrag,
        transactiebedrag, montant, importe, importo, částka, zaúčtovaná částka, kwota, belopp, beløb,
        tranzakció összege, montante, gross, brutto, value""",
    "debit": """debit, debits, debit amount, amount debit, withdrawal, withdrawals, withdrawal amount,
        paid out, money out, out, soll, belastung, lastschrift, ausgang, ausgaben, debet, af, débit, cargo,
        cargos, debe, addebiti, addebito, uscite, dare""",
    "credit": """credit, credits, credit amount, amount credit, deposit, deposits, deposit amount, paid in,
        money in, in, haben, gutschrift, eingang, einnahmen, bij, crédit, abono, abonos, haber, accrediti,
        accredito, entrate, avere""",
    "balance": """balance, running balance, running bal, saldo, kontostand, saldo nach buchung, saldo na trn,
        saldo na mutatie, solde, egyenleg""",
    "currency": """currency, buchungswährung, währung, munt, muntsoort, devise, divisa, moneda, měna účtu,
        měna, waluta, tranzakció devizaneme, ccy, valuta""",
    "name": """payee, payee name, counterparty name, counter party, partner name, beneficiary, merchant,
        begünstigter/zahlungspflichtiger, name zahlungsbeteiligter, zahlungsempfänger*in, zahlungsempfänger,
        auftraggeber/empfänger, empfänger/auftraggeber, begünstigter/auftraggeber, empfänger,
        naam tegenpartij, naam/omschrijving, handelaar, bénéficiaire, beneficiario, counteraccount name,
        název protiúčtu, partner neve, name, naam, nom, nombre, counterparty""",
    "payer": "zahlungspflichtige*r, payer, payer name",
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
        omschrijving-1, omschrijving-2, omschrijving-3, mededeling, mededelingen, betalingskenmerk,
        gestructureerde mededeling, vrije mededeling, toelichting, libellé, libellé opération, label,
        communication, référence, concepto, descripción, referencia, descrizione, causale, zpráva,
        zpráva pro příjemce, message for payee, tytuł, közlemény, descrição""",
    # Card issuers count spending as positive.
    "card": "card member, cardmember",
    # Lists of invoices and orders have dates and amounts too.
    "no_statement": "due, due date, fällig, fälligkeit, quantity, qty, menge, unit price, hours, stunden",
}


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


def _without_currency(heading: str) -> str:
    rest, currency = split_currency(heading)
    return re.sub(r"\b(in|en)\W*$", "", rest) if currency else heading


def roles(row: list[str]) -> dict[str, list[int]]:
    """For each role, the columns that could play it, the best first."""
    keys = [key(_without_currency(cell[:80])) for cell in row]
    found = {
        role: [column for _, column in sorted((ranks[k], n) for n, k in enumerate(keys) if k in ranks)]
        for role, ranks in _RANKS.items()
    }
    return {role: columns for role, columns in found.items() if columns}
