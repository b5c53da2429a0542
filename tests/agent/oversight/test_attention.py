import json
import random
from datetime import UTC, datetime, time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.base.events import Notice
from agent.gate import audit
from agent.gate.approval import approve
from agent.gate.executor import Executor
from agent.oversight.changes import changes_in
from agent.oversight.drills import DRILLS, plant
from agent.oversight.safeguards import SLOWED_SECONDS, USUAL_SECONDS
from agent.policy.quiet import Hours
from agent.store.tables import State
from connectors.progress import Progress
from tests.support.bills import find_bill
from tests.support.gate import NoteKind, note


@pytest.fixture
def gate(core):
    core.gate.register(NoteKind())
    return core.gate


def test_a_run_of_very_fast_approvals_slows_the_next(core, gate, pass_time):
    waits = []
    for number in range(4):
        approve(gate, gate.review(gate.propose(note(intent=str(number))).id), {}, 1.1)
        waits.append(core.safeguards.seconds_on_screen())
    pass_time(hours=1)
    assert [*waits, core.safeguards.seconds_on_screen()] == [USUAL_SECONDS] * 3 + [
        SLOWED_SECONDS,
        USUAL_SECONDS,
    ]


def test_an_edit_and_a_new_draft_show_what_changed(gate):
    action = gate.propose(note("See you on Monday at ten"))
    assert changes_in(gate, gate.review(action.id)) == []
    gate.edit(action.id, action.digest, {"text": "See you on Friday"})
    [change] = changes_in(gate, gate.review(action.id))
    assert (change.text, change.spans) == ("Changed: “Monday at ten” is now “Friday”.", ((11, 17),))
    redraft = gate.propose(note("See you on Friday then", replaces=True))
    assert [change.text for change in changes_in(gate, gate.review(redraft.id))] == ["Changed: added “then”."]


def test_no_drill_reaches_a_connector(office, pass_time):
    gate = office.core.gate
    real = gate.review(office.draft())

    @settings(max_examples=20, derandomize=True, deadline=None)
    @given(st.integers())
    def check(seed):
        drill = plant(real, random.Random(seed))
        assert drill.copy.view.fields != real.view.fields
        with pytest.raises(Exception, match=r"No row|changed"):
            approve(gate, drill.copy, {}, 5)

    check()
    pass_time(minutes=1)
    Executor(gate).run_due()
    assert (gate.in_state(*State), office.smtp.received) == ([real.action], [])


def test_drills_are_one_in_a_hundred_and_never_early_or_switched_off(office):
    core, drills = office.core, office.core.drills
    review = core.gate.review(office.draft())
    drills.dice.seed(1)

    def count(reviews):
        found = 0
        for _ in range(reviews):
            review.action.id += 1
            found += drills.before(review) is not None
        return found

    def decide(times):
        with core.database.write() as session:
            for _ in range(times):
                audit.record(session, "denied", audit.PERSON, "")

    core.settings.set(DRILLS, True)
    decide(19)
    assert count(1000) == 0
    decide(1)
    assert 30 <= count(5000) <= 70
    core.settings.set(DRILLS, False)
    assert count(1000) == 0


def test_drills_are_off_until_chosen_and_never_touch_a_payment(core):
    assert core.settings.get(DRILLS) is False
    assert plant(core.gate.review(find_bill(core).action_id), random.Random(0)) is None


@pytest.mark.parametrize("decided", [False, True])
def test_a_drill_that_was_left_owns_up_once(office, notices, decided):
    drills, drill = office.core.drills, plant(office.core.gate.review(office.draft()), random.Random(0))
    notices.clear()
    drills.shown(drill)
    if decided:
        drills.record(drill, caught=True)
    drills.own_up()
    drills.own_up()
    assert [drill.planted in notice.body for notice in notices] == [True] * (not decided)
    events = [entry.event for entry in audit.latest(office.core.database, 2)]
    assert events == ["drill_caught" if decided else "drill_left", "drill_shown"]


def test_a_miss_raises_forced_review_for_a_while(office, pass_time):
    gate, action_id = office.core.gate, office.draft()
    office.core.drills.record(plant(gate.review(action_id), random.Random(0)), caught=False)
    assert [bool(caution.tick) for caution in gate.review(action_id).cautions] == [True]
    pass_time(days=4)
    assert gate.review(action_id).cautions == []


@pytest.mark.parametrize(
    ("notice", "arrived", "now", "allowed"),
    [
        (Notice("Waits", review=True), 10, 12, False),
        (Notice("Waits", review=True), 10, 16, True),
        (Notice("Failed job", urgent=True), 12, 12, True),
        (Notice("Failed job", urgent=True), 23, 23, False),
        (Notice("Failed job", urgent=True), 3, 7, True),
        (Notice("Bank code", review=True, urgent=True), 23, 23, True),
    ],
)
def test_quiet_hours_and_review_times(notice, arrived, now, allowed):
    hours = Hours([time(22), time(7)], [time(9), time(16)])
    assert (
        hours.allow(notice, *(datetime(2027, 3, 1, hour, tzinfo=UTC) for hour in (arrived, now))) == allowed
    )


def test_the_log_is_searchable_and_exportable(core, gate, tmp_path):
    gate.deny(gate.propose(note()).id, "100% wrong")
    assert [line.entry.event for line in core.activity.search("DESK 100%")] == ["denied"]
    assert core.activity.search("1_0") == []
    assert core.activity.export(tmp_path / "log", Progress()) == 2
    assert [json.loads(line)["id"] for line in (tmp_path / "log").read_text().splitlines()] == [1, 2]
