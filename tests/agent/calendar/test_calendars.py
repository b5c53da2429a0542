import re
import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from agent.calendar.entry import Span
from connectors.calendar import ics
from connectors.calendar.addresses import caldav_beside, source_for
from connectors.calendar.events import BadCalendar
from connectors.errors import SaysoError
from connectors.progress import Progress
from tests.servers import radicale
from tests.support.calendar import busy, calendar, event
from tests.support.commands import rows, sayso

pytestmark = pytest.mark.usefixtures("monday")
DENTIST = busy("2021-03-11T14:00+01:00", "2021-03-11T15:00+01:00")
THURSDAY = date(2021, 3, 11)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with radicale.running(tmp_path_factory.mktemp("radicale")) as running:
        yield running


@pytest.fixture
def feed():
    class Feed(BaseHTTPRequestHandler):
        status, body = 200, calendar(DENTIST).encode()

        def do_GET(self):
            self.send_response(Feed.status)
            self.end_headers()
            self.wfile.write(Feed.body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Feed) as web:
        threading.Thread(target=web.serve_forever, args=(0.02,), daemon=True).start()
        Feed.url = f"http://127.0.0.1:{web.server_port}/private-s3cret/basic.ics"
        yield Feed
        web.shutdown()


def lines(core, day):
    return [(entry.line(day), entry.hold) for entry in core.agenda.on(day)]


def read(core, text):
    return ics.read(ics.cut(text if isinstance(text, bytes) else text.encode()), core.calendars.scope())


def test_a_caldav_account_with_repeats_exceptions_zones_and_summer_time(core, server):
    user, ny = server.new_user(), "TZID=America/New_York"
    weekly = ["SUMMARY:Stand-up", f"DTSTART;{ny}:20200107T090000", f"DTEND;{ny}:20200107T093000"]
    moved = ["SUMMARY:Moved", f"DTSTART;{ny}:20210408T110000", f"DTEND;{ny}:20210408T120000"]
    series = [
        event("weekly", *weekly, "RRULE:FREQ=WEEKLY", f"EXDATE;{ny}:20210323T090000"),
        event("weekly", *moved, f"RECURRENCE-ID;{ny}:20210406T090000"),
        event(
            "weekly",
            f"RECURRENCE-ID;{ny}:20210413T090000",
            f"DTSTART;{ny}:20210413T090000",
            "STATUS:CANCELLED",
        ),
    ]
    away = event("away", "SUMMARY:Away", "DTSTART;VALUE=DATE:20210327", "DTEND;VALUE=DATE:20210329")
    birthday = event(
        "b", "SUMMARY:Birthday", "DTSTART;VALUE=DATE:19800311", "RRULE:FREQ=YEARLY", "TRANSP:TRANSPARENT"
    )
    server.put(user, "work", "weekly", calendar(*series))
    server.put(user, "home", "away", calendar(away))
    server.put(user, "home", "birthday", calendar(birthday))
    before = len(server.log.read_text())

    core.calendars.add(server.url, user, radicale.PASSWORD)

    assert lines(core, date(2021, 3, 9)) == [("15:00–15:30 Stand-up", "busy")]
    assert lines(core, date(2021, 3, 16)) == [("14:00–14:30 Stand-up", "busy")]
    assert lines(core, date(2021, 3, 30)) == [("15:00–15:30 Stand-up", "busy")]
    assert [lines(core, date(2021, *day)) for day in ((3, 23), (4, 6), (4, 13), (3, 29))] == [[]] * 4
    assert lines(core, date(2021, 4, 8)) == [("17:00–18:00 Moved", "busy")]
    assert lines(core, THURSDAY) == [("All day Birthday", "free")]
    short_day = date(2021, 3, 28)
    assert [entry.span.end for entry in core.agenda.on(short_day)] == [Span.day(short_day).end]
    methods = set(re.findall(r"(\w+) request for", server.log.read_text()[before:]))
    assert "REPORT" in methods and methods <= {"HEAD", "PROPFIND", "REPORT"}


def test_a_caldav_account_is_read_again_and_a_wrong_password_stores_nothing(core, server):
    user = server.new_user()
    server.put(user, "work", "first", calendar(busy("2021-03-09T09:00Z", "2021-03-09T10:00Z")))
    with pytest.raises(SaysoError, match="refused the user name or the password"):
        core.calendars.add(server.url, user, "wrong")
    assert core.calendars.all() == []
    core.calendars.add(f"{server.url}{user}/", user, radicale.PASSWORD)
    server.put(user, "work", "second", calendar(DENTIST))
    core.calendars.refresh_all(Progress())
    assert lines(core, THURSDAY) == [("14:00–15:00 Dentist", "busy")]
    assert core.agenda.doubt() == ""


def test_a_feed_keeps_its_address_secret_and_is_stale_when_it_fails(core, feed):
    core.calendars.add(feed.url)
    core.calendars.add(feed.url)
    feed.status = 404
    core.calendars.refresh_all(Progress())
    assert lines(core, THURSDAY) == [("14:00–15:00 Dentist", "busy")]
    assert re.search("is stale: last read Mon 8 Mar, 10:0.*HTTP 404", core.agenda.doubt())
    assert not any(b"s3cret" in file.read_bytes() for file in core.home.glob("*.db*"))
    (added,) = core.calendars.all()
    core.calendars.remove(added.key)
    assert (core.secrets.get(f"calendar {added.key}"), lines(core, THURSDAY)) == (None, [])


def test_a_copy_goes_stale_by_age_and_when_its_file_is_gone(core, add_events, pass_time):
    path = add_events(DENTIST)
    pass_time(hours=2)
    assert "is stale" in core.agenda.doubt()
    path.unlink()
    core.calendars.refresh_all(Progress())
    assert "There is no file" in core.agenda.doubt()
    assert lines(core, THURSDAY) == [("14:00–15:00 Dentist", "busy")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a calendar"),
        ("<html>Sign in</html>", "not a calendar"),
        (calendar(DENTIST)[:-40], "breaks off"),
        (calendar(DENTIST, DENTIST).replace("END:VEVENT", "", 1), "breaks off"),
        (calendar(event("a", "DTSTART:soon")), "none of its events"),
        (
            calendar(event("a", "SUMMARY:Tick", "DTSTART:19700101T000000Z", "RRULE:FREQ=SECONDLY")),
            "“Tick” repeats",
        ),
    ],
)
def test_a_damaged_or_endless_calendar_is_refused(core, text, message):
    with pytest.raises(BadCalendar, match=message):
        read(core, text)


@pytest.mark.parametrize(
    "line",
    [
        "DTSTART;TZID=Atlantis:20210311T090000",
        "DTSTART:20210311T090000Z\nRRULE:FREQ=SOMETIMES",
        "DTSTART:20210311T090000Z\nRRULE:FREQ=DAILY;INTERVAL=0",
        "DTSTART:20210311T090000Z\nDTEND:later",
        "LOCATION:Nowhere",
    ],
)
def test_one_bad_event_is_named_and_costs_no_other(core, line):
    reading = read(core, calendar(event("bad", "SUMMARY:Odd", line), DENTIST))
    assert ([one.title for one in reading.events], reading.unreadable) == (["Dentist"], ["Odd"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_file_is_read_however_it_was_saved(core, encoding, line_end):
    text = calendar(busy("2021-03-11T14:00Z", "2021-03-11T15:00Z", "Büro\r\n  in Köln"))
    assert read(core, text.replace("\r\n", line_end).encode(encoding)).events[0].title == "Büro in Köln"


def test_a_time_without_a_zone_is_local_and_a_night_shows_on_both_days(core, add_events):
    add_events(event("a", "SUMMARY:Train", "DTSTART:20210311T220000", "DURATION:PT9H"))
    assert lines(core, THURSDAY) + lines(core, date(2021, 3, 12)) == [
        ("From 22:00 Train", "busy"),
        ("Until 07:00 Train", "busy"),
    ]


def test_the_command_adds_an_account_and_a_file(server, tmp_path):
    user, home, file = server.new_user(), tmp_path / "home", tmp_path / "mine.ics"
    daily = calendar(event("a", "DTSTART:20200101T090000Z", "DURATION:PT1H", "RRULE:FREQ=DAILY"))
    server.put(user, "work", "daily", daily)
    file.write_text(daily)
    signed_in = ("--user", user, "--password-stdin", "--json")
    (account,) = rows(sayso(home, "calendar", "add", server.url, *signed_in, input=f"{radicale.PASSWORD}\n"))
    (saved,) = rows(sayso(home, "calendar", "add", file, "--json"))
    assert (account["kind"], saved["kind"], saved["calendar"]) == ("caldav", "file", "mine.ics")
    assert 400 <= account["events"] <= 403 and 400 <= saved["events"] <= 403


def test_a_rule_that_never_comes_to_a_date_is_stopped(core, add_events, monkeypatch):
    monkeypatch.setattr("connectors.calendar.reader.SECONDS_FOR_AN_EVENT", 1)
    never = event("a", "SUMMARY:Never", "DTSTART:20210101T090000Z", "RRULE:FREQ=HOURLY;BYSETPOS=2;BYMINUTE=1")
    with pytest.raises(BadCalendar, match="“Never” have no end"):
        add_events(never)
    assert core.calendars.all() == []


def test_addresses():
    assert source_for("webcal://cal.example/x") == ("feed", "https://cal.example/x", "", "")
    assert source_for("https://ann:p%40ss@dav.example/") == ("caldav", "https://dav.example/", "ann", "p@ss")
    assert source_for("dav.example", "ann", "pw").address == "https://dav.example"
    assert caldav_beside("imap.mail.me.com") == "https://caldav.icloud.com/"
    for typed, message in (("http://cal.example/x", "not be encrypted"), ("https://[", "not a calendar")):
        with pytest.raises(SaysoError, match=message):
            source_for(typed)
    with pytest.raises(SaysoError, match="Secret address"):
        caldav_beside("imap.gmail.com")


def test_the_calendar_of_a_mail_account_uses_its_password(core, server, monkeypatch):
    user = server.new_user()
    server.put(user, "work", "one", calendar(DENTIST))
    account = SimpleNamespace(address=user, authority=None, imap=SimpleNamespace(host="mail.example"))
    monkeypatch.setattr(core.accounts, "get", lambda _: account)
    monkeypatch.setattr(core.accounts, "login", lambda _: SimpleNamespace(password=radicale.PASSWORD))
    monkeypatch.setattr("agent.calendar.calendars.caldav_beside", {"mail.example": server.url}.get)
    added = core.calendars.add_from_account(1)
    core.calendars.refresh_all(Progress())
    assert (added.events, core.agenda.doubt()) == (1, "")
    assert core.secrets.get(f"calendar {added.calendar.key}") is None
