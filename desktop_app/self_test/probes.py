"""The self-test's checks. Each does a little real work and says what it found. For child processes only."""

import importlib
import os
import pkgutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from connectors.errors import Unavailable

if TYPE_CHECKING:
    from connectors.documents.pdf import Pdf

_WORDS = "Invoice total 119.00 EUR"
_IBAN = "DE89370400440532013000"


class _Lacking(Exception):
    """The computer lacks something that Sayso can do without."""


def attempt(name: str) -> tuple[str, str]:
    try:
        return "ok", globals()[name]()
    except _Lacking as lack:
        return "note", str(lack)
    except Exception as error:
        return "failed", f"{type(error).__name__}: {error}"


def _expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise ValueError(f"expected {wanted!r}, but found {found!r}")


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="sayso-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@contextmanager
def _sample_pdf() -> Iterator["Pdf"]:
    from connectors.demo.letterhead import as_pdf
    from connectors.documents.pdf import open_pdf

    with open_pdf("The sample", as_pdf(f"# {_WORDS}")) as document:
        yield document


def child_process() -> str:
    return "one was started, and it answers"


def windows() -> str:
    from connectors.installation import has_display

    if headless := not has_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtCore import qVersion
    from PySide6.QtGui import QFontDatabase
    from PySide6.QtWidgets import QApplication, QSystemTrayIcon

    from desktop_app.widgets import theme

    app = QApplication([])
    _expect(theme.pixmap("sayso", 64).toImage().pixelColor(32, 12).alpha(), 255)
    found = f"Qt {qVersion()} on {app.platformName()}"
    if headless:
        raise _Lacking(f"{found}, since there is no display")
    if not QFontDatabase.families():
        raise ValueError("no fonts are installed")
    if not QSystemTrayIcon.isSystemTrayAvailable():
        raise _Lacking(f"{found}. This desktop has no tray, so Sayso keeps its window open")
    return f"{found}, with a tray"


def own_parts() -> str:
    """Many are loaded by name when first needed, so a missing one would show only then."""
    endings = {"linux": "_x11", "win32": "_windows", "darwin": "_macos"}
    others = [ending for system, ending in endings.items() if system != sys.platform]
    names = [
        module.name
        for package in ("connectors", "agent", "desktop_app")
        for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}.")
        if not module.name.endswith(("__main__", *others))
    ]
    for name in [*names, "desktop_notifier", "send2trash"]:
        importlib.import_module(name)
    return f"{len(names)} modules load"


def databases() -> str:
    import sqlite3

    from agent.app.core import Core
    from connectors.secrets import Secrets

    with _scratch() as folder:
        core = Core(folder, Secrets(use_keyring=False))
        try:
            _expect(core.accounts.all(), [])
        finally:
            core.close()
    return f"both were created and upgraded, with SQLite {sqlite3.sqlite_version}"


def keyring() -> str:
    from importlib.metadata import entry_points

    import keyring

    from connectors.secrets import Secrets

    if not entry_points(group="keyring.backends"):
        raise ImportError("the keyring's back ends are missing")
    secrets, name = Secrets(), f"self-test {os.getpid()}"
    if secrets.in_memory_only:
        raise _Lacking("none is running, so passwords are needed again after each start")
    long_as_a_token = os.urandom(800).hex()
    try:
        secrets.set(name, long_as_a_token)
        kept = secrets.get(name)
        secrets.delete(name)
    except Unavailable as error:
        raise _Lacking(str(error)) from error
    _expect(kept == long_as_a_token, True)
    return f"a test entry was stored, read and removed ({keyring.get_keyring().name})"


def certificates() -> str:
    import socket
    import ssl

    from connectors.demo.post_office import PostOffice
    from connectors.mail.tls import context

    def trusts(server: tuple[str, int], authority: str | None) -> bool:
        with suppress(ssl.SSLCertVerificationError), socket.create_connection(server, 30) as link:
            context(authority).wrap_socket(link, server_hostname=server[0]).close()
            return True
        return False

    with _scratch() as folder:
        office = PostOffice(folder)
        office.start()
        try:
            _expect((trusts(office.imap, office.ca_pem), trusts(office.imap, None)), (True, False))
        finally:
            office.stop()
    usual = ssl.get_default_verify_paths()
    if sys.platform == "linux" and not (usual.cafile or (usual.capath and any(Path(usual.capath).iterdir()))):
        raise FileNotFoundError("this system trusts no certificates; install the package ca-certificates")
    return f"a trusted one is accepted and an unknown one refused, with {ssl.OPENSSL_VERSION}"


def mail() -> str:
    import dns.rdata
    from anyascii import anyascii

    from connectors.mail.parse import parse

    head = b"Subject: =?utf-8?q?Gr=C3=BC=C3=9Fe?=\r\nContent-Type: text/html; charset=windows-1252\r\n\r\n"
    message = parse(head + b"<p>5 \x80</p>")
    _expect((anyascii(message.subject), message.text.strip()), ("Grusse", "5 €"))
    _expect(type(dns.rdata.from_text("IN", "MX", "10 mail.example.")).__name__, "MX")
    return "a sample was read"


def calendars() -> str:
    from datetime import UTC, datetime

    from agent.text.time_zones import city_of, own_zone
    from connectors.calendar import ics
    from connectors.calendar.events import Scope

    importlib.import_module("caldav")
    event = "UID:a\nDTSTART;TZID=W. Europe Standard Time:20200106T100000\nRRULE:FREQ=WEEKLY"
    text = f"BEGIN:VCALENDAR\nBEGIN:VEVENT\n{event}\nEND:VEVENT\nEND:VCALENDAR"
    week = [datetime(2020, 7, day, tzinfo=UTC) for day in (1, 8)]
    found = ics.read(ics.cut(text.encode()), Scope(week[0], week[1], own_zone(), ()))
    _expect([one.start.hour for one in found.events], [8])
    return f"a sample was read, and the time zone is that of {city_of(own_zone(), 'en') or own_zone()}"


def word_lists() -> str:
    from ftfy import fix_encoding

    _expect(fix_encoding("GrÃ¼ÃŸe"), "Grüße")
    return "they load"


def bank_data() -> str:
    import io

    from openpyxl import Workbook

    from agent.payments.banks.statements.read import read
    from connectors.banks import iban

    book = Workbook()
    for row in (["Date", "Amount"], ["5 March 2024", -5.5]):
        book.worksheets[0].append(row)
    book.save(file := io.BytesIO())
    statement = read("sample.xlsx", file.getvalue(), {})
    _expect(statement and [(str(line.day), line.amount) for line in statement.lines], [("2024-03-05", -5.5)])
    _expect((iban.is_valid(_IBAN), iban.bank_of(_IBAN).bic[:8]), (True, "COBADEFF"))
    return "a statement was read, an IBAN checked, and its bank found"


def pdf() -> str:
    with _sample_pdf() as document:
        _expect(" ".join(word.text for word in document.words(0).words), _WORDS)
    return "a sample was read"


def qr_code() -> str:
    from PIL import Image, ImageOps

    from connectors.banks.qr import modules
    from connectors.documents.codes import qr_codes

    squares = modules(_IBAN)
    shades = bytes(0 if dark else 255 for line in squares for dark in line)
    picture = ImageOps.expand(Image.frombytes("L", (len(squares),) * 2, shades), 4, fill=255)
    codes = qr_codes(ImageOps.scale(picture, 6, Image.Resampling.NEAREST))
    _expect([code.content for code in codes], [_IBAN.encode()])
    return "one was drawn and read back"


def scan() -> str:
    from connectors.documents.ocr import recognise

    with _sample_pdf() as document:
        page = recognise(document.picture(0, 2, (0, 0, 400, 300)))
    _expect("".join(word.text for word in page.words), _WORDS.replace(" ", ""))
    return "the words in a picture were recognised"


def backups() -> str:
    from connectors.backup.key import Key, Sealer

    sealer, sample = Sealer(Key.new()), _WORDS.encode()
    _expect(sealer.open(sealer.seal(sample), len(sample)), sample)
    return "a sample was compressed, encrypted and read back"


def sorting_runtime() -> str:
    import numpy as np

    from connectors.models import bert, toy

    with _scratch() as folder:
        model = bert.Bert(toy.write_encoder(folder))
        _expect(tokens := model.pieces("a b"), [3, 4])
        _expect(bool(np.isfinite(model.read(tokens)).all()), True)
    return "a tiny encoder was built and run"


def model_runtime() -> str:
    from connectors.models import adapters, chat, runtime, toy
    from connectors.models.base import Turn

    with _scratch() as folder:
        runtime.complete(
            str(toy.write(folder)), (), "", 0, chat.request([Turn("user", "Hello")], 4, 0.0, (), None)
        )
    if not (taught := [file.stem for file in adapters.shipped()]):
        raise FileNotFoundError("the language model's adapters are missing")
    return f"a tiny model was converted, loaded and run; the adapters are {', '.join(taught)}"
