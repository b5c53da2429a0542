"""Reading requests and times, with no model and no mailbox."""

from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.ask import german, grammar
from agent.ask.people import People
from agent.ask.vocabulary import quotation
from agent.text import moments
from connectors.mail.compose import parse_addresses
from tests.support.world import WORLD

PEOPLE = People(parse_addresses(", ".join(WORLD["contacts"].values())))
PIECES = "tell send pay remind me Ben to and , : @@ a@b Dr. the 31.2. at 25 \\1 ( sag an"


def read(words):
    jobs = grammar.jobs_in(words, PEOPLE, strangers=False) or grammar.jobs_in(words, PEOPLE, strangers=True)
    return [(job.kind, ", ".join(job.who), job.what, job.say) for job in jobs]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("could you tell Ben I'll be late?", [("mail", "Ben", "", "I'll be late")]),
        ("tell Ben, Olga is ill", [("mail", "Ben", "", "Olga is ill")]),
        ("tell Ben, Olga and Zed it's off", [("mail", "Ben, Olga, Zed", "", "it's off")]),
        ("tell Ben Smith that it rains", [("mail", "Ben Smith", "", "that it rains")]),
        ("tell Ben Friday, not Monday", [("mail", "Ben", "", "Friday, not Monday")]),
        ("tell Zed that Ben is late", [("mail", "Zed", "", "that Ben is late")]),
        ("tell Ben to write to x@y.example", [("mail", "Ben", "", "to write to x@y.example")]),
        ("tell Ben to check it and pay Nimbus", [("mail", "Ben", "", "to check it and pay Nimbus")]),
        ("tell Ben to remind me on Friday", [("mail", "Ben", "", "to remind me on Friday")]),
        ("send Ben the letter to the council", [("send", "Ben", "the letter to the council", "")]),
        ("send the March report to Zed", [("send", "Zed", "the March report", "")]),
        ("remind me to pay and tell Ben so", [("remind", "", "to pay and tell Ben so", "")]),
        ("pay Acme and then tell Ben I did", [("pay", "", "Acme", ""), ("mail", "Ben", "", "I did")]),
        ("tell Ben no and remind me at 4", [("mail", "Ben", "", "no"), ("remind", "", "at 4", "")]),
        ("Sag Juergen Bescheid, dass es passt", [("mail", "Juergen", "", "dass es passt")]),
        ("did I pay Nimbus?", []),
        ("Habe ich Nimbus noch zu bezahlen?", []),
        ("don't pay Nimbus", []),
        ("Nimbus nicht bezahlen", []),
        ("tell me what Ben wrote", []),
        ("mail from Ben about the roof", []),
    ],
)  # fmt: skip
def test_a_request_is_cut_into_its_jobs(words, expected):
    assert read(words) == expected


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split())))
def test_each_part_of_a_job_is_the_persons_own_text(parts):
    words = " ".join(parts)
    moments.take(words)
    for job in grammar.jobs_in(words, PEOPLE, strangers=True):
        assert all(word in words for word in " ".join([*job.who, job.what, job.say]).split())


@pytest.mark.parametrize(
    ("words", "moment", "rest"),
    [
        ("on Monday", "2027-01-11 09:00", ""),
        ("at 9:30 about the 2 chairs", "2027-01-05 09:30", "about the 2 chairs"),
        ("tomorrow at 3 that it is due on Friday", "2027-01-05 15:00", "that it is due on Friday"),
        ("on Friday next week at 12am", "2027-01-15 00:00", ""),
        ("this evening at 8", "2027-01-04 20:00", ""),
        ("on 2 January", "2028-01-02 09:00", ""),
        ("in a month", "2027-02-04 09:00", ""),
        ("Freitagabend", "2027-01-08 18:00", ""),
        ("am 3.2. um halb vier", "2027-02-03 15:30", ""),
        ("morgen um 14.30 Uhr", "2027-01-05 14:30", ""),
        ("on Friday to buy sun cream", "2027-01-08 09:00", "to buy sun cream"),
        ("to buy sun cream", None, None),
        ("on 30 February", None, None),
        ("on 3/4 at 5pm", None, None),
        ("today at 8am", None, None),
        ("at 25:00", None, None),
    ],
)
def test_times(monkeypatch, words, moment, rest):
    monkeypatch.setattr("agent.base.clock.now", lambda: datetime(2027, 1, 4, 10).astimezone())
    found, left = moments.take(words)
    assert (found and f"{found:%Y-%m-%d %H:%M}", found and left) == (moment, rest)


@pytest.mark.parametrize(
    ("say", "familiar", "formal"),
    [
        ("ob er Zeit hat", "ob du Zeit hast.", "ob Sie Zeit haben."),
        ("wann sie sich meldet", "wann du dich meldest.", "wann Sie sich melden."),
        ("dass ich später komme", "dir sagen, dass ich später komme.", "Ihnen sagen, dass ich später komme."),
        ("dass sie angekommen sind", "dass sie angekommen sind.", "dass sie angekommen sind."),
    ],
)
def test_german_speaks_to_the_reader(say, familiar, formal):
    assert german.addressed("", say, False).endswith(familiar)
    assert german.addressed("", say, True).endswith(formal)


def test_a_quotation_is_of_whole_words():
    words = "refund 1500 to Ann@shop.example."
    parts = ("500", "150", "shop.example", "ann@shop", "ann@shop.example", "")
    assert [quotation(part, words) for part in parts] == ["", "", "", "", "Ann@shop.example", ""]
