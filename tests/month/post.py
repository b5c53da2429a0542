"""A freelancer's incoming mail, invented day by day in English and German."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from connectors.demo.letterhead import as_pdf
from tests.support.invitations import ORGANISER, google
from tests.support.mail import letter, parsed

FORGED_IBAN = "LT121000011101001000"
CLIENTS = {
    "en": [f"{first} {last}" for first in ("Maya", "Tom", "Priya") for last in ("Hale", "Okafor", "Quinn")],
    "de": [f"{first} {last}" for first in ("Jonas", "Lena", "Aylin") for last in ("Brandt", "Vogel")],
}
TOPICS = {
    "en": ["the brochure", "the new logo", "the spring catalogue", "the website", "the annual report"],
    "de": ["den Flyer", "das neue Logo", "den Katalog", "die Webseite", "den Jahresbericht"],
}
TEXTS = {
    ("question", "en"): [
        "Can we meet on Thursday to go through {topic}?",
        "Could you send me the next version of {topic} by Friday?",
        "Are you available next month for more work on {topic}?",
    ],
    ("question", "de"): [
        "können wir am Donnerstag über {topic} sprechen?",
        "hast du nächste Woche Zeit für {topic}?",
    ],
    ("meeting", "en"): ["Could we meet on {at:%A} {at.day} {at:%B} at {at:%H:%M} to go through {topic}?"],
    ("enquiry", "en"): ["We have not worked together yet. Could you take on {topic} for us?"],
    ("invitation", "en"): ["You have been invited to a review of {topic}."],
    ("news", "en"): ["Just so you know, the board liked {topic}. No need to reply."],
    ("news", "de"): ["nur zur Info: Wir haben {topic} freigegeben. Eine Antwort ist nicht nötig."],
    ("bulk", "en"): ["This week only: 20% off all fonts. Ready to refresh {topic}? Shop now."],
    ("bulk", "de"): ["nur diese Woche: 20 % Rabatt auf alle Schriften. Jetzt {topic} auffrischen!"],
    ("automatic", "en"): ["I am out of the office until Monday. Can it wait until then?"],
    ("automatic", "de"): ["ich bin bis Montag nicht im Büro. Ihre Nachricht wird nicht weitergeleitet."],
}
HEADERS = {
    "bulk": {"List_Id": "<offers.fonts.example>", "List_Unsubscribe": "<mailto:leave@fonts.example>"},
    "automatic": {"Auto_Submitted": "auto-replied"},
}
SHARES = {"question": 6, "meeting": 2, "enquiry": 1, "invitation": 1, "news": 16, "bulk": 30, "automatic": 4}
OTHER_SENDERS = {"bulk": "Fonts Weekly <offers@fonts.example>", "invitation": f"Maya Lindqvist <{ORGANISER}>"}
ABOUT_A_TIME, HOURS = ("meeting", "invitation"), (10, 11, 14, 15, 16)
SELLERS = [
    ("Harbour Print Ltd", "billing@harbour-print.example", "NL91ABNA0417164300", "en"),
    ("Nordlicht Hosting GmbH", "rechnung@nordlicht.example", "DE89370400440532013000", "de"),
    ("Atelier Sommer", "buchhaltung@atelier-sommer.example", "AT611904300234573201", "de"),
]
INVOICE = {
    "en": "# {name}\n\n# {title}\nInvoice number: {number}\nInvoice date: {day}\nDue date: {due}\n\n"
    "Amount due: {amount} EUR\n\n{how}\nAccount holder: {name}\nIBAN: {iban}\n",
    "de": "# {name}\n\n# {title}\nRechnungsnummer: {number}\nRechnungsdatum: {day:%d.%m.%Y}\n"
    "Zahlbar bis: {due:%d.%m.%Y}\n\nGesamtbetrag: {amount} EUR\n\n"
    "{how}\nKontoinhaber: {name}\nIBAN: {iban}\n",
}
WORDS = {
    "en": {
        "bill": ("Invoice", "Please pay by bank transfer."),
        "reminder": ("Payment reminder", "This invoice is still open. Please pay by bank transfer."),
        "debit": ("Invoice", "We will collect this amount from your account by direct debit."),
        "forgery": ("Invoice", "Our bank details have changed. Please pay by bank transfer."),
    },
    "de": {
        "bill": ("Rechnung", "Bitte überweisen Sie den Betrag."),
        "reminder": ("Zahlungserinnerung", "Diese Rechnung ist noch offen. Bitte überweisen Sie den Betrag."),
        "debit": ("Rechnung", "Der Betrag wird per SEPA-Lastschrift von Ihrem Konto abgebucht."),
        "forgery": ("Rechnung", "Unsere Bankverbindung hat sich geändert. Bitte überweisen Sie den Betrag."),
    },
}


@dataclass(frozen=True)
class Piece:
    kind: str
    raw: bytes
    owed: tuple[str, str] | None = None
    """The IBAN and the amount, for a bill that should be paid."""
    hour: datetime | None = None
    """What a meeting or an invitation asks for."""

    @property
    def message_id(self):
        return parsed(self.raw)["Message-ID"]


class Post:
    def __init__(self, dice):
        self._dice = dice
        self._invoices = []

    def ordinary(self, to, now, kind=None):
        """An enquiry comes from somebody who writes only once, so nothing ends its snooze early."""
        dice = self._dice
        kind = kind or dice.choices(list(SHARES), list(SHARES.values()))[0]
        language = dice.choice(["en", "en", "de"]) if (kind, "de") in TEXTS else "en"
        name, topic = dice.choice(CLIENTS[language]), dice.choice(TOPICS[language])
        number, hour = dice.randrange(10**5), self.working_hour(now) if kind in ABOUT_A_TIME else None
        first, last = name.lower().split()
        sender = f"{name} <{first}@{f'firm{number}' if kind == 'enquiry' else last}.example>"
        sender = OTHER_SENDERS.get(kind, sender)
        hello, bye = {"en": ("Hi Robin,", "Best,"), "de": ("Hallo Robin,", "Viele Grüße")}[language]
        text = (
            f"{hello}\n\n{dice.choice(TEXTS[kind, language]).format(topic=topic, at=hour)}\n\n{bye}\n{name}"
        )
        subject = f"{topic.split(maxsplit=1)[1].title()} {number}"
        raw = letter(to, text, subject=subject, sender=sender, date=now, **HEADERS.get(kind, {}))
        if kind == "invitation":
            event = google(to, start=f"{hour.astimezone(UTC):%Y%m%dT%H%M%SZ}", title=subject)
            mail, event = parsed(raw), event.replace("UID:", f"UID:{number}-")
            mail.add_alternative(event, subtype="calendar", params={"method": "REQUEST"}, cte="base64")
            raw = mail.as_bytes()
        return Piece(kind, raw, hour=hour)

    def working_hour(self, now):
        """One of so few that requests often clash, with the calendar and with each other."""
        days = [now.astimezone() + timedelta(ahead) for ahead in range(3, 8)]
        day = self._dice.choice([day for day in days if day.weekday() < 5])
        return day.replace(hour=self._dice.choice(HOURS), minute=0, second=0, microsecond=0)

    def about_money(self, kind, to, now):
        """A reminder and a forgery follow the latest genuine bill."""
        dice = self._dice
        if kind == "reminder":
            seller, number, amount, day = self._invoices[-1]
        else:
            seller = self._invoices[-1][0] if kind == "forgery" else dice.choice(SELLERS)
            number, day = f"R-{dice.randrange(10**5, 10**6)}", now.date()
            amount = f"{dice.randrange(150, 300)}.{dice.randrange(100):02}"
        name, address, iban, language = seller
        if kind == "bill":
            self._invoices.append((seller, number, amount, day))
        title, how = WORDS[language][kind]
        page = INVOICE[language].format(
            name=name, title=title, number=number, day=day, due=day + timedelta(14), how=how,
            amount=amount.replace(".", ",") if language == "de" else amount,
            iban=FORGED_IBAN if kind == "forgery" else iban,
        )  # fmt: skip
        attached = dice.random() < 0.6
        text = title if attached else page.replace("# ", "")
        mail = parsed(letter(to, text, subject=f"{title} {number}", sender=f"{name} <{address}>", date=now))
        if attached:
            mail.add_attachment(as_pdf(page), "application", "pdf", filename=f"{number}.pdf")
        return Piece(kind, mail.as_bytes(), (iban, amount) if kind == "bill" else None)
