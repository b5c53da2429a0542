"""Calendars, invitations and mails about times, for tests and the benchmark."""

import os
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from email.message import EmailMessage
from unittest import mock

import tzlocal

from agent.base import clock


@contextmanager
def living(zone, now):
    """The computer is in this zone, and its clock runs on from `now`."""
    real = clock.now
    ahead = now.astimezone(UTC) - real()
    try:
        with mock.patch.dict(os.environ, TZ=zone), mock.patch.object(clock, "now", lambda: real() + ahead):
            _reload_zone()
            yield
    finally:
        _reload_zone()


def _reload_zone():
    time.tzset()
    tzlocal.reload_localzone()


def event(uid, *lines):
    return "\r\n".join(["BEGIN:VEVENT", f"UID:{uid}", "DTSTAMP:20210101T000000Z", *lines, "END:VEVENT"])


def busy(start, end, title="Dentist"):
    start, end = (f"{datetime.fromisoformat(one).astimezone(UTC):%Y%m%dT%H%M%SZ}" for one in (start, end))
    return event(f"{start}-{end}", f"DTSTART:{start}", f"DTEND:{end}", f"SUMMARY:{title}")


def calendar(*parts):
    return "\r\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Tests//EN", *parts, "END:VCALENDAR", ""])


def mail_about(
    text, sent, sender="Tess Morley <tess@morley.example>", subject="Catch up", to="me@example.org"
):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"], message["Date"] = sender, to, subject, sent
    message["Message-ID"] = f"<{abs(hash((text, sender)))}@morley.example>"
    message.set_content(text)
    return message
