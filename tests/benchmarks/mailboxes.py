"""Mailboxes of any size for the benchmarks: generated ones, and real mail where the corpus is at hand."""

import base64
import itertools
import json
import os
import quopri
import random
import re
import time
from email.utils import formatdate
from pathlib import Path

REAL_MAIL = Path(__file__).parents[3] / "shared" / "corpus" / "real-mail"
MAILS_A_DAY = 40
SYLLABLES = [a + b for a in "bcdfghklmnprstvw" for b in ("a", "e", "i", "o", "u", "en", "ar")] + ["ü", "é"]
CELL = '<tr><td style="padding:12px;font:15px Arial,sans-serif;color:#333"><a href="https://example.com/{}">'


class Generator:
    """The words follow Zipf's law. Of the mails, 55% are plain text, 35% are HTML, half of those without
    a plain part, and 10% have an attachment."""

    def __init__(self):
        self.random = random.Random(1)
        made = ("".join(self.random.choices(SYLLABLES, k=1 + min(n // 40, 1 + n % 3))) for n in range(60_000))
        self.vocabulary = list(dict.fromkeys(made))
        weights = itertools.accumulate(1 / rank for rank in range(1, len(self.vocabulary) + 1))
        self._stream = self.random.choices(self.vocabulary, cum_weights=list(weights), k=2_000_000)

    def words(self, count):
        start = self.random.randrange(len(self._stream) - count)
        return " ".join(self._stream[start : start + count])

    def mail(self, number, when):
        person, kind = self.random.randrange(800), self.random.random()
        head = (
            f"Received: from mx.example.com by mail.example.org; {formatdate(when)}\n" * 4
            + f"From: Person {person} <p{person}@example.com>\nTo: me@example.org\nMIME-Version: 1.0\n"
            + f"Subject: {self.words(6)}\nDate: {formatdate(when)}\nMessage-ID: <{number}@example.com>\n"
        )
        if number % 3 == 0:
            head += f"In-Reply-To: <{number - 2}@example.com>\nReferences: <{number - 2}@example.com>\n"
        lines = [self.words(12) for _ in range(self.random.randint(5, 50))]
        body = _text_part("plain", "\n".join(lines))
        if 0.55 <= kind < 0.9:
            rows = "\n".join(f"{CELL.format(person)}</a></td></tr>" * 2 + f"<p>{line}</p>" for line in lines)
            html = _text_part("html", f"<html><body>{rows}</body></html>")
            body = html if number % 2 else _multipart("alternative", body, html)
        elif kind >= 0.9:
            data = self.random.randbytes(min(int(self.random.lognormvariate(10.8, 1.1)), 3_000_000))
            file = b"Content-Type: application/pdf\nContent-Disposition: attachment; filename=scan.pdf\n"
            file += b"Content-Transfer-Encoding: base64\n\n" + base64.encodebytes(data)
            body = _multipart("mixed", body, file)
        return head.encode() + body


def _text_part(subtype, text):
    head = f"Content-Type: text/{subtype}; charset=utf-8\nContent-Transfer-Encoding: quoted-printable\n\n"
    return head.encode() + quopri.encodestring(text.encode()) + b"\n"


def _multipart(subtype, *parts):
    inside = b"".join(b"--=_part\n" + part for part in parts)
    return f'Content-Type: multipart/{subtype}; boundary="=_part"\n\n'.encode() + inside + b"--=_part--\n"


class RealMail:
    """The 3,863 office mails of the corpus, shuffled, and then over again under new ids and dates."""

    def __init__(self):
        lines = (REAL_MAIL / "unlabelled.jsonl").read_text("utf-8").splitlines()
        self._mails = [json.loads(line)["eml"].encode() for line in lines]
        self._mails += [file.read_bytes() for file in sorted(REAL_MAIL.glob("mailbox/*/*.eml"))]
        random.Random(1).shuffle(self._mails)

    def mail(self, number, when):
        copy, place = divmod(number, len(self._mails))
        head, _, body = self._mails[place].replace(b"\r\n", b"\n").partition(b"\n\n")
        head = re.sub(rb"(?im)^(Date|Message-ID):.*\n", b"", head + b"\n")
        head = re.sub(rb"(?im)^(In-Reply-To: *<)", rb"\g<1>%d." % copy, head)
        own = f"Date: {formatdate(when)}\nMessage-ID: <{number}@example.com>\n"
        return own.encode() + head + b"\n" + body


def source_called(name):
    if name == "real" and not REAL_MAIL.exists():
        print(f"There is no real mail in {REAL_MAIL}, so generated mail stands in.")
        name = "generated"
    return name, RealMail() if name == "real" else Generator()


def fill(dovecot, user, source, count, days_ago=0):
    """Every ninth mail is in Sent. Returns their sizes."""
    maildir, sizes = dovecot.maildir(user), []
    for folder, kind in itertools.product(("", ".Sent"), ("cur", "new", "tmp")):
        (maildir / folder / kind).mkdir(parents=True, exist_ok=True)
    for number in range(count):
        when = int(time.time() - 86400 * (days_ago + (count - number) / MAILS_A_DAY))
        raw = source.mail(number, when)
        told = f"S={len(raw)},W={len(raw) + raw.count(10)}"
        file = maildir / (".Sent" if number % 9 == 0 else "") / "cur" / f"{when}.{number}.x,{told}:2,"
        file.write_bytes(raw)
        os.utime(file, (when, when))
        sizes.append(len(raw))
    dovecot.hand_over(dovecot.root / "home")
    for folder in ("INBOX", "Sent"):  # Dovecot builds its index now, so that neither side pays for it
        with dovecot.client(user, folder) as client:
            client.search(["SINCE", "1-Jan-2000"])
    os.sync()
    return sizes
