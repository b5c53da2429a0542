from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.text.spoken_times import spoken_times
from agent.text.time_words import TIME_LANGUAGES, length_in

MONDAY = datetime(2021, 3, 8, 10, tzinfo=ZoneInfo("Europe/Berlin"))


def shown(one):
    """A tilde stands for "some time until", and a question mark for a doubt."""
    hours = f"{one.at or ''!s:.5}{'~' if one.loose else '-'}{one.until or ''!s:.5}".rstrip("-")
    return (
        f"{one.day or ''!s:.10} {hours} {one.zone or ''}".strip().removeprefix("2021-") + "?" * one.doubtful
    )


@pytest.mark.parametrize(
    ("language", "text", "meant"),
    [
        ("en", "Thursday at 2", ["03-11 14:00"]),
        ("en", "the 19th, morning", ["03-19 09:00~12:00"]),
        ("en", "tomorrow 3pm ET", ["03-09 15:00 America/New_York"]),
        ("en", "Friday 7pm Sydney time", ["03-12 19:00 Australia/Sydney"]),
        ("en", "Friday 7pm Springfield time", ["03-12 19:00?"]),
        ("en", "Tuesday at 2 or 4", ["03-09 14:00", "03-09 16:00"]),
        ("en", "March 16th or 17th at 10am", ["03-16 10:00", "03-17 10:00"]),
        ("en", "Tue or Wed afternoon", ["03-09 12:00~17:00", "03-10 12:00~17:00"]),
        ("en", "Wed 11-1", ["03-10 11:00-13:00"]),
        ("en", "sunday 7-9pm", ["03-14 19:00-21:00"]),
        ("en", "between 2 and 5 on Wednesday", ["03-10 14:00~17:00"]),
        ("en", "quarter to four on the 12th", ["03-12 15:45"]),
        ("en", "half ten on Friday", ["03-12 10:30"]),
        ("en", "a week on Thursday, 10am", ["03-18 10:00"]),
        ("en", "two weeks from today at 2pm", ["03-22 14:00"]),
        ("en", "thurs 4.30 if possible", ["03-11 16:30"]),
        ("en", "next Friday at 11", ["03-19 11:00?"]),
        ("en", "Tuesday 17 March at 11", ["03-17 11:00?"]),
        ("en", "at 14 Mill Lane, 3 rooms, 1/2 price, the cat sat, good morning", []),
        ("de", "morgen früh um halb zehn", ["03-09 09:30"]),
        ("de", "Do., 18.03. um 14.30 Uhr oder Freitagvormittag", ["03-18 14:30", "03-19 09:00~12:00"]),
        ("de", "nächste Woche Mittwoch ab 15 Uhr", ["03-17 15:00~"]),
        ("fr", "mardi 16 de 14h à 16h", ["03-16 14:00-16:00"]),
        ("fr", "le 18 à 9h30, heure de Londres", ["03-18 09:30 Europe/London"]),
        ("nl", "donderdag om half drie of morgenochtend", ["03-11 14:30", "03-09 09:00~12:00"]),
        ("es", "mañana por la mañana a las diez y media", ["03-09 10:30"]),
        ("es", "el jueves a las 8 de la tarde", ["03-11 20:00"]),
        ("it", "giovedì 11 dalle 15 alle 16", ["03-11 15:00-16:00"]),
        ("und", "venerdì alle 15", ["03-12 15:00"]),
    ],
)
def test_what_is_meant(language, text, meant):
    assert [shown(one) for one in spoken_times(text, MONDAY, language)] == meant


@pytest.mark.parametrize(
    ("language", "text", "minutes"),
    [
        ("en", "a 45-minute call", 45),
        ("en", "in an hour", None),
        ("fr", "à 10 heures", None),
        ("de", "zwei Stunden", 120),
    ],
)
def test_lengths(language, text, minutes):
    assert length_in(text, language) == minutes


PIECES = "at the or - to 0 2 12 24 9:75 30/2 3.3. Friday next week feb pm ET noon in days 9999 uhr à h ² İ"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split())), st.sampled_from(TIME_LANGUAGES))
def test_any_words_give_times_in_order_within_the_text(words, language):
    text = " ".join(words)
    places = [place for one in spoken_times(text, MONDAY, language) for place in (one.start, one.end)]
    assert [0, *places, len(text)] == sorted([0, *places, len(text)])
