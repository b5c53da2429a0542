"""Reading plans and times, with no mailbox."""

import threading
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.ask import plan_format
from agent.ask.abilities import ABILITIES, LANGUAGES
from agent.ask.leftovers import LEFT_OUT, accounted_for, order_words
from agent.ask.planner import Planner
from agent.ask.plans import TOO_MANY, UNCLEAR, jobs_in, jobs_of
from agent.ask.vocabulary import quotation
from agent.text import moments
from agent.text.phrases import resource
from tests.support.mail import use_model

LESSON = Path(__file__).parents[3] / "packaging" / "training" / "examples" / "planner"


def examples():
    files = [path for path in sorted(LESSON.iterdir()) if path.stem != "senders"]
    return [line for path in files for line in path.read_text("utf-8").splitlines()]


def test_each_example_that_the_planner_is_taught_reads_as_a_plan():
    for line in [*examples(), *resource("ask", "requests")["model"]["examples"]]:
        assert UNCLEAR not in [job.mode for job in jobs_of(line)], line


def test_the_words_of_orders_are_those_of_the_examples():
    assert order_words(examples()) == resource("ask", "order_words"), "run packaging/order_words.py"


@pytest.mark.parametrize(
    ("words", "plan", "say"),
    [
        ("ask Ben if he is free", "tell: ben | ask if he is free", "ask if he is free"),
        ("tell Ben I can not come", "tell: Ben | I can come", "I can not come"),
        ("tell Ben not before noon", "tell: Ben | before noon", "not before noon"),
        ("Ben yes, but only for 300", "reply: Ben | yes", "yes, but only for 300"),
        ("yes to Ben but only for 300", "reply yes: Ben", "only for 300"),
        ("tell Ben it is one two three four", "tell: Ben | it is ...", "it is one two three four"),
        ("tell Ben I recieved it", "tell: Ben | I received it", "I recieved it"),
    ],
)
def test_a_message_is_copied_whole_from_the_request(words, plan, say):
    [job] = accounted_for(jobs_in(f"en {plan}", words))
    assert (job.who, job.say) == (["Ben"], say)


def test_a_long_message_is_taught_by_its_ends_and_read_whole():
    message = "the van is in the garage until the end of May"
    example = f"en tell Ben {message}, be nice => tell: Ben | {message} ~ nice"
    assert plan_format.taught(example)[1] == "en tell: Ben | the van is ... of May ~ nice"
    assert [(job.say, job.manner) for job in jobs_of(example)] == [(message, "nice")]


@pytest.mark.parametrize(
    ("words", "plan", "say", "left"),
    [
        ("tell Ben ok then archive it", "tell: Ben | ok", "ok", ["archive it"]),
        ("pay the roofer, nudge Ben", "pay: roofer", "", ["nudge Ben"]),
        ("archive bens and water the big fern", "archive: bens", "", ["water the big fern"]),
        ("pls tell Ben ok then archive it", "tell: Ben | ok\narchive", "ok", []),
    ],
)
def test_a_part_that_the_plan_misses_is_named_and_stays_out_of_the_mail(words, plan, say, left):
    jobs = accounted_for(jobs_in(f"en {plan}", words))
    assert (jobs[0].say, [job.what for job in jobs if job.mode == LEFT_OUT]) == (say, left)


@pytest.mark.parametrize(
    ("words", "plan", "when"),
    [
        ("remind me to phone mum at 7 tonight", "remind: at 7 | phone mum", "at 7 tonight"),
        ("snooze Ben until 3pm on Friday", "snooze: Ben | 3pm", "3pm friday"),
    ],
)
def test_a_day_that_the_plan_misses_joins_its_hour(words, plan, when):
    [job] = accounted_for(jobs_in(f"en {plan}", words))
    assert job.when.lower().replace(" on ", " ") == when


def test_many_mails_are_left_alone_when_their_description_was_not_read():
    [job] = accounted_for(jobs_in("en archive all", "archive all but the landlord's letters"))
    assert job.kind == "cannot"


def test_two_orders_for_one_reader_are_one_mail():
    words = "send Ben the plan and tell him its a draft, tell Ann hi"
    jobs = jobs_in("en tell: Ben ++ plan\ntell: | its a draft\ntell: Ann | hi", words)
    assert [(job.who, job.what, job.say) for job in jobs] == [
        (["Ben"], "plan", "its a draft"),
        (["Ann"], "", "hi"),
    ]


@pytest.mark.parametrize(
    "plan",
    ["", "en", "en fly: away", "en tell: eve@evil.example | hi", "en pay: invoice 71", "en archive: bank"],
)
def test_a_plan_that_the_words_do_not_hold_is_refused(plan):
    [job] = jobs_in(plan, "say hi to Ben about 17")
    assert (job.kind, job.mode) == ("cannot", UNCLEAR)


def test_a_fourth_job_is_not_dropped_in_silence():
    assert jobs_in("en due\ntodo\nwaiting\ninbox", "lists")[-1].mode == TOO_MANY


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.text("ab c1@.,:|;", max_size=30), st.sampled_from(list(ABILITIES)), st.text("ab c1@.,|;", max_size=20)
)
def test_whatever_the_model_writes_the_arguments_are_the_persons(words, verb, arguments):
    for job in jobs_in(f"en {verb}: {arguments}", words):
        said = " ".join([*job.who, *job.things, job.say, job.when.lower(), *job.about.split("; ")])
        assert all(word in words for word in said.split())


def test_ask_has_each_of_its_sentences_in_each_language():
    books = resource("ask", "answers")
    assert [set(books[language]) for language in LANGUAGES] == [set(books["en"])] * len(LANGUAGES)
    assert {f"nearest_{mode}" for mode in ABILITIES["cannot"].modes} <= set(books["en"])


@pytest.mark.model
def test_the_real_planner_reads_hurried_words(core, real_model):
    use_model(core, real_model)
    planner = Planner(core.models, core.embedder, core.tools)
    [snooze] = planner.plan("snooze ottilie til thursday", threading.Event())
    assert (snooze.kind, snooze.what, snooze.when) == ("snooze", "ottilie", "Thursday")
    assert [job.kind for job in planner.plan("bestell mir ein taxi", threading.Event())] == ["cannot"]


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


def test_a_quotation_is_of_whole_words():
    words = "refund 1500 to Ann@shop.example."
    parts = ("500", "150", "shop.example", "ann@shop", "ann@shop.example", "")
    assert [quotation(part, words) for part in parts] == ["", "", "", "", "Ann@shop.example", ""]
