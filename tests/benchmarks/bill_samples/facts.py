"""The facts of a bill, and how each country writes them. Every firm, person and account is made up."""

import random
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from stdnum import iban, iso11649
from stdnum.iso7064 import mod_97_10
from stdnum.us import rtn

from agent.payments.reading.bill import Own

CENT = Decimal("0.01")
USER = "Alex Winter"
OWN = Own((USER,), ("alex@winter.example",), ("DE89370400440532013000",))
MONTHS = {
    "en": "January February March April May June July August September October November December",
    "de": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "nl": "januari februari maart april mei juni juli augustus september oktober november december",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "it": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
}
# Language, currency, tax rate, the IBAN's country and body, an address, and sellers.
COUNTRIES = {
    "gb": (
        "en",
        "GBP",
        20,
        "",
        "14 Mill Lane|Leeds LS2 7AB",
        "Fernhill Joinery Ltd|Priya Raman|Oakes & Marsh LLP|Tidewater Print",
    ),
    "us": (
        "en",
        "USD",
        8,
        "",
        "820 Alder Street|Tacoma, WA 98402",
        "Redwood Signal, Inc.|Bluejay Plumbing LLC|Dana Whitlock|Harbor Light Studio",
    ),
    "ie": (
        "en",
        "EUR",
        23,
        "IEAIBK" + "#" * 14,
        "3 Quay Road|Galway H91 X2K4",
        "Corrib Hosting Limited|Niamh Devlin Design",
    ),
    "de": (
        "de",
        "EUR",
        19,
        "DE" + "#" * 18,
        "Lindenweg 4|79098 Freiburg",
        "Köhler Haustechnik GmbH|Druckerei Sommer GmbH & Co. KG|Jana Böhm|Fahrschule Nordlicht",
    ),
    "fr": (
        "fr",
        "EUR",
        20,
        "FR" + "#" * 23,
        "8 rue des Tilleuls|44000 Nantes",
        "Atelier Brémond SARL|Lumière Verte SAS|Camille Rousset",
    ),
    "nl": (
        "nl",
        "EUR",
        21,
        "NLRABO" + "#" * 10,
        "Havenkade 12|3511 AB Utrecht",
        "Veldkamp Installatie B.V.|Studio Merel|De Groene Fiets V.O.F.",
    ),
    "be": ("nl", "EUR", 21, "BE" + "#" * 12, "Molenstraat 7|9000 Gent", "Drukkerij Maes BV|Claes Advies NV"),
    "es": (
        "es",
        "EUR",
        21,
        "ES" + "#" * 20,
        "Calle del Pez 9|28004 Madrid",
        "Talleres Ibáñez, S.L.|Marea Digital S.A.|Lucía Ferrer Soto",
    ),
    "it": (
        "it",
        "EUR",
        22,
        "ITX" + "#" * 22,
        "Via Garibaldi 31|40124 Bologna",
        "Officine Bassi S.r.l.|Studio Legale Conti|Verdemare S.p.A.",
    ),
}


@dataclass
class Sample:
    """`expected` is pay, no (a bill that must not be paid), none (no bill) or careful (pay or review)."""

    family: str
    case: str
    expected: str
    facts: "Facts"
    pdf: bytes = b""
    text: str = ""
    subject: str = ""
    sender: str = ""


class Facts:
    def __init__(self, rng: random.Random, country: str):
        self.rng, self.country = rng, country
        self.language, self.currency, self.rate, self._layout, address, sellers = COUNTRIES[country]
        self.address = address.split("|")
        self.seller = self.payee = rng.choice(sellers.split("|"))
        self.domain = "".join(filter(str.isascii, self.seller.split()[0].lower())) + "-office.example"
        serial = rng.randint(12, 9000)
        self.number = rng.choice(
            [f"INV-{serial:04}", f"2026/{serial}", f"{260000 + serial}", f"F26-{serial}"]
        )
        self.reference = self.number
        self.issued = date(2026, 1, 1) + timedelta(rng.randrange(330))
        self.days = rng.choice([7, 14, 30])
        self.due = self.issued + timedelta(self.days)
        self.items = [(rng.randint(1, 9), rng.randint(900, 60000) * CENT) for _ in range(rng.randint(1, 6))]
        self.net = sum(count * price for count, price in self.items)
        self.tax = (self.net * self.rate / 100).quantize(CENT)
        self.amount = self.total = self.net + self.tax
        self.ibans = [self.new_iban()] if self._layout else []
        self.bank_code = self.digits(6) if country == "gb" else self._routing_number()
        self.account_number = self.digits(8 if country == "gb" else 10)
        self.link = None
        self._money_style, self._date_style = rng.randrange(3), rng.randrange(3)

    def digits(self, count):
        return "".join(self.rng.choices("0123456789", k=count))

    def _routing_number(self):
        start = "12" + self.digits(6)
        return start + rtn.calc_check_digit(start)

    def new_iban(self):
        body = "".join(self.digits(1) if letter == "#" else letter for letter in self._layout[2:])
        return self._layout[:2] + iban.calc_check_digits(self._layout[:2] + "00" + body) + body

    def new_reference(self):
        """Sets the reference and returns it as printed."""
        body = self.digits(10)
        if self.country == "be":
            body += f"{int(body) % 97 or 97:02}"
            self.reference = f"+++{body[:3]}/{body[3:7]}/{body[7:]}+++"
        elif self.country == "nl":
            self.reference = grouped(self.digits(16))
        elif self.rng.random() < 0.5:
            self.reference = iso11649.format("RF" + mod_97_10.calc_check_digits(body + "RF") + body)
        else:
            self.reference = f"KD{body[:5]}-{body[5:8]}"
        return self.reference

    @property
    def sort_code(self):
        return "-".join(self.bank_code[at : at + 2] for at in (0, 2, 4))

    def figure(self, value):
        text = f"{value:,.2f}"
        thousands = " " if self.language == "fr" else "."
        return text if self.language == "en" else text.translate({44: thousands, 46: ","})

    def money(self, value):
        sign, figure = {"GBP": "£", "USD": "$", "EUR": "€"}[self.currency], self.figure(abs(value))
        if self.language == "en":
            styles = [sign + figure, sign + figure, f"{self.currency} {figure}"]
        else:
            styles = [f"{figure} €", f"€ {figure}", f"{figure} EUR"]
        return "-" * (value < 0) + styles[self._money_style]

    def day(self, when):
        month = MONTHS[self.language].split()[when.month - 1]
        numeric = {"us": "%m/%d/%Y", "de": "%d.%m.%Y", "nl": "%d-%m-%Y"}.get(self.country, "%d/%m/%Y")
        worded = {
            "us": f"{month} {when.day}, {when.year}",
            "de": f"{when.day}. {month} {when.year}",
            "es": f"{when.day} de {month} de {when.year}",
        }.get(self.country, f"{when.day} {month} {when.year}")
        return worded if self._date_style == 0 else when.strftime(numeric)


def grouped(text):
    return " ".join(text[at : at + 4] for at in range(0, len(text), 4))
