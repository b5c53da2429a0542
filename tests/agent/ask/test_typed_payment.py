import random
from decimal import Decimal

import pytest

from agent.ask.planner import typed_payment_in
from agent.ask.typed_payment import TypedPayment, readings_of
from connectors.errors import SaysoError

IBAN = "AT611904300234573201"
NAMES = [
    "Anna Berg",
    "An Nguyen",
    "To Lam",
    "Homes for Dogs",
    "Studio 54",
    "3 Brothers",
    "Acme, Inc.",
    "Back to Work",
    "Hair at Home",
    "The Reference Shop",
    "Savings Account",
    "Haus an der Elbe",
    "Euro Car",
    "Verein für Kinder e.V.",
    "O'Neil & Sons",
    "Club 100",
    "Łukasz Żak",
    "ann lee",
]


def read(words):
    job = typed_payment_in(words)
    return readings_of(job.what, job.language)


@pytest.mark.parametrize(
    ("words", "payee", "amount", "reference"),
    [
        (f"pay 1 200 EUR to Anna Berg, {IBAN}", "Anna Berg", "1200", ""),
        (f"pay .50 EUR to Anna Berg {IBAN}", "Anna Berg", "0.50", ""),
        (f"pay 50 EUR to An Nguyen, IBAN {IBAN}", "An Nguyen", "50", ""),
        (
            f"pay 50 EUR to Homes for Dogs, {IBAN}, reference gift for May",
            "Homes for Dogs",
            "50",
            "gift for May",
        ),
        (f"pay Anna Berg €50 to {IBAN} for the rent", "Anna Berg", "50", "the rent"),
        ("pay Anna Berg AT61 1904 3002 3457 3201 50 EUR", "Anna Berg", "50", ""),
        (f"pay 50 EUR to Ann, {IBAN} with reference 20 EUR less", "Ann", "50", "20 EUR less"),
        (
            f"überweise 50,- Euro an An Nguyen auf das Konto {IBAN}, Verwendungszweck: Miete",
            "An Nguyen",
            "50",
            "Miete",
        ),
    ],
)
def test_as_typed(words, payee, amount, reference):
    assert read(words) == [TypedPayment(payee, Decimal(amount), "EUR", IBAN, reference)]


@pytest.mark.parametrize(
    "words",
    [
        "-50 EUR to Ann",
        "1.5k EUR to Ann",
        "2 x 50 EUR to Ann",
        "1 20 EUR to Ann",
        "50 EUR to Ann and 20 EUR to Bo",
        "$50 to Ann",
        "1.250 EUR to Ann",
        "0.125 EUR to Ann",
        "50 EUR to",
        "50 EUR for rent",
        "EUR 50 GBP to Ann",
    ],
)
def test_what_cannot_be_copied_is_refused(words):
    with pytest.raises(SaysoError):
        read(f"pay {words}, {IBAN}")


def test_any_amount_and_name_is_taken_as_typed_or_asked_about():
    chance, alone = random.Random(1), 0
    for _ in range(600):
        amount = Decimal(chance.randrange(1, 10 ** chance.randint(2, 8))) / chance.choice([1, 100])
        group, point = chance.choice([",.", ".,", " ,", " .", "'.", "\u202f,", ("", "."), ("", ",")])
        whole = amount % 1 == 0 and group not in (",", ".")
        digits = f"{amount:,.{0 if whole else 2}f}".translate({44: group, 46: point})
        digits = digits.removeprefix(chance.choice(["", "0"]))
        total = chance.choice(["{} EUR", "{}€", "€{}", "EUR {}", "{} euros"]).format(digits)
        name, reference = chance.choice(NAMES), chance.choice(["", "rent May", "no. 17 for Ann", "2 x 5 EUR"])
        form = chance.choice(
            ["pay {0} to {1}, ", "pay {1} {0} to ", "pay {0} to {1} IBAN ", "zahle {0} an {1}, "]
        )
        words = form.format(total, name) + IBAN + (f", reference {reference}" if reference else "")
        readings = read(words)
        assert TypedPayment(name, amount, "EUR", IBAN, reference) in readings, words
        alone += len(readings) == 1
    assert alone > 480
