import contextlib
import csv
import io
import random
from datetime import date, timedelta
from decimal import Decimal

import pytest

from agent.payments.banks.statements import model
from agent.payments.banks.statements.model import Ambiguous
from agent.payments.banks.statements.read import preview, read
from connectors.errors import SaysoError

HEAD = "Date;Description;Amount\n"


def lines_of(text, *answers, insist=False):
    data, settled = text if isinstance(text, bytes) else text.encode(), {}
    for answer in answers:
        with pytest.raises(Ambiguous) as raised:
            read("a.csv", data, settled, insist)
        settled.setdefault(raised.value.layout, {})[raised.value.topic] = answer
    return read("a.csv", data, settled, insist).lines


def amounts(text, *answers):
    return [f"{line.amount:.2f}" for line in lines_of(text, *answers)]


@pytest.mark.parametrize(
    "cell",
    ["-1234.50", "-1.234,50", "-1,234.5", "−1\u202f234,50 €", "(1,234.50)", "1234,50-", "-£1,234.50",
     "$-1234.50", "CHF -1'234.50", "-1’234.50", "1.234,50 S", "1,234.50 DR", "'-1234.50",
     "-1.23450E+03", "-1234.4999999999998"],
)  # fmt: skip
def test_spellings_of_an_amount(cell):
    assert lines_of(f"{HEAD}2024-03-05;Rent;{cell}")[0].amount == Decimal("-1234.50")


@pytest.mark.parametrize(
    "cell",
    ["5.3.2024", "05.03.24", "2024/03/05", "20240305", "2024.03.05.", "2024-03-05T23:59:00+01:00", "45356",
     "5-Mar-24", "Tue, March 5th, 2024", "5. März 2024", "5 mars 2024", "5 de marzo de 2024",
     "05 mrt 2024 9:30"],
)  # fmt: skip
def test_spellings_of_a_date(cell):
    assert lines_of(f"{HEAD}{cell};Rent;-1.00")[0].day == date(2024, 3, 5)


@pytest.mark.parametrize(
    "text",
    [
        "Date,Details,Paid out,Paid in\n2024-03-05,Rent,5.00,\n2024-03-06,Fee,0.00,7.00",
        "Date;Libellé;Débit euros;Crédit euros\n2024-03-05;Rent;-5,00;\n2024-03-06;Fee;;+7,00",
        "Datum;Af Bij;Bedrag (EUR);Mededelingen\n20240305;Af;5,00;Rent\n20240306;Bij;7,00;Fee",
        "Buchungstag;Text;Umsatz;\n05.03.2024;Rent;5,00;S\n06.03.2024;Fee;7,00;H\n6.3.24;Endsaldo;2,00;H",
        "Date,Description,Amount\n2024-03-05,Rent,5.00\n2024-03-06,Fee,7.00 CR",
        "sep=|\nBank\n\nFecha|Concepto|Importe\n||(EUR)\n2024-03-05|Rent|-5\n||\n2024-03-06|Fee|7\nTotal||2",
        f"{HEAD}2024-03-05;Rent;-5.00\r{HEAD}2024-03-06;Fee;7.00\r",
        "05.03.2024;Rent;-5,00;EUR\n06.03.2024;Fee;7,00;EUR",
        "Data\tDescrizione\tImporto\r\n2024-03-05\tRent\t-5,00\r\n2024-03-06\tFee\t7,00\r\n".encode("utf-16"),
    ],
)
def test_layouts(text):
    found = [(line.day.day, line.amount, line.text) for line in lines_of(text)]
    assert found == [(5, -5, "Rent"), (6, 7, "Fee")]


def test_other_cells_settle_what_one_leaves_open():
    lines = lines_of(f"{HEAD}01/02/2024;A;-1.234\n01/13/2024;B;-5,50")
    assert (lines[0].day, lines[0].amount) == (date(2024, 1, 2), -1234)


def test_what_nothing_settles_is_asked():
    text = f"{HEAD}01/02/2024;Søren;1.234".encode("cp1252")
    [line] = lines_of(text, "cp1252", "dmy", ",", "out")
    assert (line.day, line.amount, line.text) == (date(2024, 2, 1), -1234, "Søren")
    with pytest.raises(
        Ambiguous, match="“01/02/2024” in line 3 could mean 1 February 2024 or 2 January 2024"
    ):
        lines_of(f"Title\n{HEAD}01/02/2024;A;-1")


def test_the_file_outranks_a_remembered_answer():
    layout = read("a.csv", HEAD.encode(), {}).layout
    answers = {layout: {"dates": "dmy", "decimal": ",", "encoding": "cp1252", "sign": "out"}}
    [line] = read("a.csv", f"{HEAD}01/13/2024;Böhm;-1.50".encode(), answers).lines
    assert (line.day, line.amount, line.text) == (date(2024, 1, 13), Decimal("-1.50"), "Böhm")


def test_a_card_statement_and_unknown_headings_are_asked_about():
    card = "Date,Description,Card Member,Amount\n2024-03-05,Shop,R,5.00\n2024-03-06,Thanks,R,-7.00"
    assert amounts(card, "out") == ["-5.00", "7.00"]
    foreign = "Kuupäev;Kellele;Jääk;Kogus\n5.3.2024;Pood;95,00;-5,00"
    assert read("a.csv", foreign.encode(), {}) is None
    assert lines_of(foreign, "day,name,balance,amount", insist=True)[0].amount == -5


def test_an_iban_beside_every_name_is_the_persons_own():
    own = "DE89370400440532013000"
    lines = lines_of(f"Date;IBAN;Name;Amount\n2024-03-05;{own};A;-5\n2024-03-06;{own};B;-6")
    assert {(line.account, line.iban) for line in lines} == {(own, "")}


def test_pending_lines_and_payees_that_look_like_totals():
    rows = "2024-03-05;Total;-5;Completed\n2024-03-06;B;-6;Pending\n;C;-7;Declined"
    lines = lines_of(f"Date;Description;Amount;State\n{rows}")
    assert [(line.amount, line.booked) for line in lines] == [(-5, True), (-6, False), (-7, False)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Date,Description,Amount\n2024-03-05,Rent,-5,50", "line 2 has more columns"),
        ("Date,Amount,Memo,Notes\n2024-03-05,-5,50,Rent,\n2024-03-06,-7,Fee,", "line 2 has more columns"),
        ('Date,Amount,Memo\n2024-03-05,-5.00,"Rent\n2024-03-06,-7.00,Fee', "line 2 has an unclosed quote"),
        (f"{HEAD}2024-03-05;Rent;-5.00\n2024-03-06,Fee,-7.00", "line 3 has no amount"),
        (f"{HEAD}2024-03-05;Rent;-5.00\n2024-03-06;Fe", "line 3 has no amount"),
        (f"{HEAD}2024-03-05;Rent;-5.00\n2024-03-", "line 3"),
        (f"{HEAD}2024-03-05;Rent;-1.23E+03", "not an amount"),
        (f"{HEAD}2024-03-05;Rent;-12,34,5", "not an amount"),
        (f"{HEAD}30.02.2024;Rent;-5", "“30.02.2024” where a date belongs"),
        (f"{HEAD}########;Rent;-5", "“########” where a date belongs"),
        (f"{HEAD}13/01/2024;A;-5\n01/13/2024;B;-5", "day first"),
        (
            "Date;Amount;Type\n2024-03-05;5;Debit\n2024-03-05;5;Credit\n2024-03-05;5;Fee",
            "line 4 is marked neither",
        ),
        ("Date;Amount;Type\n2024-03-05;5;Debit\n2024-03-05;-5;Debit", "line 2 is a debit without a minus"),
    ],
)
def test_damage_is_named(text, cause):
    with pytest.raises(SaysoError, match=cause):
        lines_of(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Dear Robin,\nthanks.",
        "Title,Price\nA,5.00",
        "Date,Payee,Amount,Due\n2024-03-05,A,5.00,2024-04-01",
    ],
)
def test_other_tables_are_no_statements(text):
    assert read("a.csv", text.encode(), {}) is None


@pytest.mark.parametrize(
    "rows", ["2024-03-05;A;-5\n" * (model.MAX_LINES + 1), "x" * model.MAX_BYTES], ids=["lines", "bytes"]
)
def test_limits(rows):
    with pytest.raises(SaysoError, match="over the limit"):
        lines_of(HEAD + rows)


def random_export(chance):
    truth = [
        (date(2024, 1, 1) + timedelta(chance.randrange(365)), Decimal(chance.randint(-400_000, 90_000)) / 100)
        for _ in range(chance.randint(1, 6))
    ]
    day_style = chance.choice(["%Y-%m-%d", "%d.%m.%y", "%d/%m/%Y", "%m/%d/%Y", "%m-%d-%y", "%d %b %Y"])
    marks = str.maketrans(dict(zip(",.", chance.choice([",.", ".,", " ,", "'."]), strict=True)))
    number_style, split = chance.choice([",.2f", ".2f", ",f"]), chance.random() < 0.4
    rows = [["Date", "Memo", *(["Debit", "Credit"] if split else ["Amount"])]]
    for day, amount in truth:
        cell = format(abs(amount) if split else amount, number_style).translate(marks)
        memo = chance.choice(["Rent", 'A "B", C; D', "two\nlines", "12.50", "Böhm 01/02/2024", "=1+1", ""])
        rows.append(
            [f"{day:{day_style}}", memo, *([cell] if not split else [cell, ""][:: 1 if amount < 0 else -1])]
        )
    order, out = chance.sample(range(len(rows[0])), len(rows[0])), io.StringIO()
    out.write(chance.choice(["", 'Account "1\n\n', "From;01.01.2024;5,00\n"]))
    writer = csv.writer(out, delimiter=chance.choice(",;\t|"), quoting=chance.choice([0, 1]))
    writer.writerows([row[column] for column in order] for row in rows)
    return out.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])), truth


def test_random_exports_are_read_right_or_asked_about():
    chance, right = random.Random(4), 0
    for _ in range(600):
        data, truth = random_export(chance)
        with contextlib.suppress(Ambiguous):
            assert [(line.day, line.amount) for line in lines_of(data)] == truth, data
            right += 1
    assert right > 400


def test_random_damage_never_crashes_the_reader():
    chance, refused = random.Random(5), 0
    for _ in range(1500):
        data = bytearray(random_export(chance)[0])
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(data) + 1)
            data[at : at + chance.randint(0, 3)] = chance.choices(
                b'",;\n\r\0\xff-.019E ', k=chance.randint(0, 3)
            )
        try:
            preview("a.csv", bytes(data), {}, "")
            statement = read("a.csv", bytes(data), {}, insist=True)
            assert statement is None or all(line["amount"] for line in statement.to_json()["lines"])
        except SaysoError:
            refused += 1
    assert refused > 100
