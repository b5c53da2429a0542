import random
from datetime import date, timedelta
from decimal import Decimal

import pytest

from agent.payments.reading.account_numbers import valid_iban
from agent.payments.reading.payment_codes import read_code
from agent.text.dates import find_dates
from agent.text.letters import fold
from agent.text.money import find_money, plain_decimal
from tests.benchmarks.bill_samples.facts import MONTHS
from tests.support.bill_papers import IBAN, epc, swiss


def values(text):
    return [str(each.value) for each in find_money(fold(text))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("27,80", ["27.80"]),
        ("CHF 1’756.05", ["1756.05"]),
        ("-12,50 €", ["-12.50"]),
        ("(12.50)", ["-12.50"]),
        ("12,50-", ["-12.50"]),
        ("£12.50 CR", ["-12.50"]),
        ("€ 800,–", ["800.00"]),
        ("19,00 % on 12.03.2026, order 4411", []),
    ],
)
def test_sums_as_they_are_printed(text, expected):
    assert values(text) == expected


def test_a_sum_that_reads_in_two_ways_is_marked():
    assert [each.ambiguous for each in find_money("1.234 €\n$1,234\n1.234,00 €")] == [True, False, False]


def test_any_sum_in_any_style_reads_back():
    rng = random.Random(1)
    for _ in range(3000):
        value = Decimal(rng.randrange(1, 10 ** rng.randint(1, 10))) / 100
        group, point = rng.choice([",.", ".,", " ,", "'.", "’.", ("", "."), ("", ",")])
        figure = f"{value:,.2f}".translate({44: group, 46: point})
        sign = rng.choice(["", "-"])
        text = rng.choice(["{}{}", "{}€{}", "{}{} €", "EUR {}{}", "{}{}EUR", "{}${}"]).format(sign, figure)
        assert values(f"Total: {text}\n") == [f"{sign}{value:.2f}"], text


def test_any_date_in_any_style_reads_back():
    rng = random.Random(2)
    for _ in range(3000):
        day = date(2020, 1, 1) + timedelta(rng.randrange(4000))
        month, month_first = rng.choice(list(MONTHS.values())).split()[day.month - 1], rng.random() < 0.5
        styles = ["%Y-%m-%d", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%Y" if month_first else "%d/%m/%Y"]
        worded = [f"{day.day} {month} {day.year}", f"{day.day}. {month} {day.year}"]
        text = rng.choice([*map(day.strftime, styles), *worded, f"{month} {day.day}, {day.year}"])
        assert [each.value for each in find_dates(fold(f"due {text}."), month_first)] == [day], text


def test_a_date_that_reads_in_two_ways_follows_its_neighbours_or_is_left_out():
    assert find_dates("6/12/2024", None) == []
    assert find_dates("6/12/2024 5/16/2024", False)[0].value == date(2024, 6, 12)


def test_noise_gives_only_whole_cents_and_places_inside_the_text():
    rng = random.Random(3)
    pieces = [*"0123456789" * 3, *".,'-/ \t\n()%€$£٣²:", "eur", "cr", "may", "2026", "--"]
    for _ in range(5000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 25)))
        for money in find_money(text):
            assert money.value.as_tuple().exponent == -2 and 0 <= money.start < money.end <= len(text), text
        for found in find_dates(text, rng.choice([None, True, False])):
            assert 2000 <= found.value.year < 2100 and found.end <= len(text), text


@pytest.mark.parametrize("text", ["10.555", "1e3", "NaN", "1,50", "٣", "", "9" * 40])
def test_an_exact_amount_is_never_rounded_or_guessed(text):
    assert plain_decimal(text) is None


def test_payment_codes():
    giro = read_code(epc().encode())
    assert (giro.values["amount"], giro.values["iban"], giro.objections) == (480, IBAN, set())
    bill = read_code(swiss(billing="//S1/10/30917/11/260821/40/2:10;0:30").encode()).values
    assert (bill["amount"], bill["number"], bill["due"]) == (Decimal("1949.75"), "30917", date(2026, 9, 20))
    assert bill["discount"] == (Decimal("1910.75"), date(2026, 8, 31))
    assert read_code(b"https://fernhill.example") is None


@pytest.mark.parametrize(
    "content", [epc("EUR10.555"), epc("EUR-5"), epc(iban=IBAN[:-1] + "2"), swiss(kind="NON"), swiss()[:-8]]
)
def test_a_code_that_breaks_its_rules_is_objected_to(content):
    assert "bad_code" in read_code(content.encode()).objections


def test_a_damaged_code_never_yields_a_value_that_it_does_not_hold():
    rng = random.Random(4)
    for _ in range(4000):
        content = bytearray(rng.choice([epc(), swiss(billing="//S1/10/1/11/260821/40/2:10;0:30")]).encode())
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(content))
            content[at : at + rng.randint(0, 3)] = rng.choices(
                b"0123456789\n\r.,-/ E\xff\0", k=rng.randint(0, 3)
            )
        if not (reading := read_code(bytes(content))):
            continue
        if "iban" in reading.values:
            assert valid_iban(reading.values["iban"])
        if "amount" in reading.values:
            lines = [line.strip() for line in content.decode("latin-1").split("\n")]
            assert reading.values["amount"] == Decimal(lines[7][3:] if lines[0] == "BCD" else lines[18]) >= 0
