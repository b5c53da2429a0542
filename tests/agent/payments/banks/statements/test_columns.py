"""Which column is which, which way the money went, the running balance, and what is left out."""

import json
import random
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from agent.payments.banks.statements.model import Ambiguous
from agent.payments.banks.statements.read import preview, read
from connectors.errors import SaysoError

MISREAD = Path(__file__).parents[6] / "shared" / "corpus" / "misread"
RUNNING = "Date,Memo,Amount,Balance\n"
HEAD = "Date,Description,Amount\n"


def statement(text, **answers):
    data = text.encode() if isinstance(text, str) else text
    return read("a.csv", data, {preview("a.csv", data, {}, "").layout: answers}, insist=True)


def amounts(text, **answers):
    return [line.amount for line in statement(text, **answers).lines]


def doubt_in(text, **answers):
    with pytest.raises(Ambiguous) as raised:
        statement(text, **answers)
    return raised.value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Run Date,Action,Amount ($)\n11/27/2026,Rent,-900\n11/23/2026,Water,-84.50", [-900, -84.5]),
        ("Tarih;Islem;Tutar\n27.11.2026;Kira;-900\n23.11.2026;Su;-84,50", [-900, -84.5]),
        ("27.11.2026;Rent;-900\n23.11.2026;Water;-84,50", [-900, -84.5]),
        ("Datum;Text;Betrag;Belastung;Gutschrift\n1.2.26;A;80.00;80.00;\n2.2.26;B;30.00;;30.00", [-80, 30]),
        ("Date,Memo,Amount,Debit,Credit\n2026-01-02,A,-100 USD,90.00,\n2026-01-03,B,5 USD,,4.00", [-90, 4]),
        (f"{HEAD}2026-01-02,Undone,--$14.50\n2026-01-02,Shop,-$14.50", [14.5, -14.5]),
        (
            "Date,Bank,Branch,Name,Memo,Amount,\n2026:11:20,,Baker,-4.50,\n2026:11:21,,Pay,900.50,",
            [-4.5, 900.5],
        ),
        (
            "1/20/26,Pay,0,700.00,700.00\n1/21/26,A,100.00,0,600.00\n1/22/26,B,45.50,0,554.50",
            [700, -100, -45.5],
        ),
        ("1/22/26,554.50,B,-45.50\n1/21/26,600.00,A,-100.00\n1/20/26,700.00,Pay,700.00", [-45.5, -100, 700]),
        (f"{HEAD}2026-01-02,Garage,61.00\n2026-01-05,AUTOPAY PAYMENT - THANK YOU,-65.00", [-61, 65]),
        (
            f"{HEAD}2026-01-02,Laden,6.00\n2026-01-03,Erstattung,-1.00\n2026-01-05,Zahlung erhalten,-5",
            [-6, 1, 5],
        ),
        (
            f"{HEAD}2026-01-02,Pay,900.00\n2026-01-03,Rent,-500.00\n2026-01-05,Payment thank you,-65",
            [900, -500, -65],
        ),
        ("Date,Memo,Amount,Type\n2026-01-02,Shop,5.00,Debit\n2026-01-03,Paid,-5.00,Credit", [-5, 5]),
    ],
)
def test_the_file_settles_it(text, expected):
    assert amounts(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Buchungstag;Buchungstext;VWZ1;VWZ2;Betrag\n20.11.2026;Überweisung;Rechnung 41;Kunde 77;-4,00",
        "Date;Memo;Kellele;Amount\n20.11.2026;Transfer;Rechnung 41;-4,00",
        "Date;Selgitus;Category;Amount\n20.11.2026;Rechnung 41;Food;-4,00",
        'Buchungsdatum;Betrag;Umsatztext\n2026-11-20;-4,00;"Reiher";"Rechnung 41"\n2026-11-21;-1,00;"Brot"',
    ],
)
def test_the_purpose_is_kept(text):
    line = statement(text).lines[0]
    assert "Rechnung 41" in line.text and "Food" not in line.text


def test_a_flag_stays_out_of_the_purpose():
    text = "Date,Description,Amount,Review\n2026-01-02,A,-5.00,checked\n2026-01-03,B,-6.00,to do"
    assert [line.text for line in statement(text).lines] == ["A", "B"]


def test_an_odd_first_row_belongs_to_a_table_without_headings():
    rest = "\n2026-01-03,B,-6.00\n2026-01-04,C,-7.00"
    assert amounts('2026-01-02,"Two\nlines",-5.00' + rest) == [-5, -6, -7]
    with pytest.raises(SaysoError, match="“n/a” in line 1"):
        statement("2026-01-02,A,n/a" + rest)


def test_western_accents_need_no_question():
    assert (
        statement(f"{HEAD}2026-01-02,Bäckerei André,-5 €".encode("cp1252")).lines[0].text == "Bäckerei André"
    )
    czech = f"{HEAD}2026-01-02,Dvořák,-5".encode("cp1250")
    assert doubt_in(czech).choices["cp1250"] == "Dvořák (Central European)"
    assert statement(czech, encoding="cp1250").lines[0].text == "Dvořák"


def test_mostly_incoming_money_may_be_a_card():
    text = f"{HEAD}2026-01-02,A,61.00\n2026-01-03,B,4.00\n2026-01-05,C,-65.00"
    assert doubt_in(text).topic == "sign"
    assert (amounts(text, sign="out"), amounts(text, sign="in")) == ([-61, -4, 65], [61, 4, -65])


@pytest.mark.parametrize(
    "lines",
    [
        ["Bookshop,12.00", "Online payment,-80.00"],
        ["Bookshop,12.00", "Shoe shop refund,-40.00", "Payment,-80.00"],
        ["Bookshop,12.00", "Shoe shop,-40.00", "Payment - thank you,-80.00"],
        ["Bookshop,12.00", "Cafe,3.00", "Shoe shop,-40.00", "Giro 4410,-15.00"],
    ],
)
def test_a_card_with_no_more_purchases_than_credits_is_asked_about(lines):
    text = HEAD + "\n".join(f"2026-01-2{day},{line}" for day, line in enumerate(lines))
    assert doubt_in(text).topic == "sign"
    assert (amounts(text, sign="out")[0], amounts(text, sign="in")[0]) == (-12, 12)


def test_a_current_account_is_not_asked_about():
    text = f"{HEAD}2026-01-20,Salary,900.00\n2026-01-21,Card payment to Bookshop,-12.00"
    assert amounts(text) == [900, -12]


def test_a_balance_that_rises_with_the_first_column_proves_nothing():
    card = "1/20/26,A,10.00,,10.00\n1/21/26,B,20.00,,30.00\n1/22/26,Paid,,30.00,0.00"
    [guess] = doubt_in(card).choices
    assert amounts(card, columns=guess) == [-10, -20, 30]


def test_money_under_an_unknown_heading_is_asked_about():
    text = "Date,Description,Amount,Received\n2026-01-02,A,5.00,\n2026-01-03,B,,7.00"
    assert doubt_in(text).topic == "columns"
    assert amounts(text, columns="day,text,debit,credit") == [-5, 7]


def test_marks_in_any_language_are_asked_about_once():
    text = "Date,Description,Amount,Suund\n2026-01-02,A,5.00,Välja\n2026-01-03,B,7.00,Sisse"
    columns = {"columns": "day,text,amount,direction"}
    assert doubt_in(text, **columns).topic == "mark välja"
    assert amounts(text, **columns, **{"mark välja": "out", "mark sisse": "in"}) == [-5, 7]


def test_the_balance_gives_unsigned_amounts_their_direction():
    text = f"{RUNNING}2026-01-02,A,5.00,95.00\n2026-01-03,B,7.00,102.00\n2026-01-04,C,2.00,100.00"
    first = doubt_in(text, sign="in")
    assert "line 2" in first.headline and amounts(text, **{first.topic: "out"}) == [-5, 7, -2]


def test_signs_that_run_against_the_balance_are_asked_about():
    text = f"{RUNNING}2026-01-02,A,-5.00,105.00\n2026-01-03,B,-7.00,112.00\n2026-01-04,C,2.00,110.00"
    assert doubt_in(text).topic == "sign"


def test_a_missing_line_breaks_the_balance_in_any_order():
    chance = random.Random(6)
    for _ in range(150):
        balance, rows = Decimal(chance.randint(-9000, 90000)) / 100, []
        for number in range(chance.randint(5, 12)):
            change = Decimal(chance.randint(100, 50000) * chance.choice([-1, -1, 1])) / 100
            balance += change
            rows.append(f"{date(2026, 1, 1) + timedelta(number // 2)},Shop,{change:.2f},{balance:.2f}")
        by_day = sorted(rows, key=lambda row: row[:10], reverse=True)
        order = chance.choice([rows, rows[::-1], by_day])
        whole = ["Date,Memo,Amount,Balance", *order]
        assert statement("\n".join(whole), sign="in").notes == [], whole
        whole.remove(rows[2])
        assert "balance does not follow" in statement("\n".join(whole), sign="in").notes[0], whole


def test_fees_pending_lines_and_currencies_do_not_break_the_balance():
    rows = [
        "Date,Description,Amount,Fee,Currency,State,Balance",
        "2026-01-02,A,-5.00,0.00,EUR,Completed,95.00",
        "2026-01-02,B,-1.00,0.00,GBP,Completed,9.00",
        "2026-01-03,C,-7.00,0.00,EUR,Pending,",
        "2026-01-04,D,-10.00,0.50,EUR,Completed,84.50",
    ]
    assert statement("\n".join(rows)).notes == []


@pytest.mark.parametrize(
    "words", ["Saldo Anterior", "S A L D O", "Opening balance", "Ancien solde au 31/10/2026", "Anfangssaldo"]
)
def test_a_balance_is_no_transaction(words):
    found = statement(f"{HEAD}2026-10-31,{words},250.00\n2026-11-02,Balance Yoga,-4.50")
    assert [line.text for line in found.lines] == ["Balance Yoga"]
    assert found.notes == [f"Left out line 2, a balance or a total: “2026-10-31 {words} 250.00”."]


def test_each_row_is_a_line_or_is_mentioned():
    chance = random.Random(7)
    others = [
        "2026-01-09,New interest rate,",
        "Total,,-12.00",
        "# checked,,",
        "2026-01-09,Closing balance,3.00",
    ]
    for _ in range(100):
        rows = [f"2026-01-{day:02},Shop,-{day}.00" for day in range(1, 6)] + chance.sample(others, 2)
        chance.shuffle(rows)
        found = statement("2026-01-01,Reserved,-1.00\n" + HEAD + "\n".join(rows))
        assert (len(found.lines), len(found.notes)) == (5, 3), rows


def test_a_preview_guesses_the_order_that_keeps_the_dates_together():
    shown = preview("a.csv", f"{HEAD}03/01/2026,A,-1.00\n03/11/2026,B,-2.00".encode(), {}, "")
    assert [(doubt.topic, doubt.answer) for doubt in shown.doubts] == [("dates", "mdy")]
    assert (shown.columns, shown.lines[1].day) == (["day", "text", "amount"], date(2026, 3, 11))


@pytest.mark.skipif(not MISREAD.exists(), reason="the corpus is absent")
def test_statements_that_were_once_misread():
    cases = [json.loads(line) for line in (MISREAD / "expected.jsonl").read_text("utf-8").splitlines()]
    cases = [case for case in cases if "lines" in case]
    for case in cases:
        found = read(case["file"], (MISREAD / case["file"]).read_bytes(), {})
        assert [line.amount for line in found.lines] == list(map(Decimal, case["lines"])), case["file"]
    assert len(cases) >= 10
