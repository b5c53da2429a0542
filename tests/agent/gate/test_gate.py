import sqlite3
import threading

import pytest

from agent.base.origin import MODEL
from agent.gate import audit
from agent.gate.approval import approve
from agent.gate.executor import Executor
from agent.gate.kind import Caution, Outcome, Response
from agent.gate.states import Changed
from agent.runs.queue import waiting
from agent.store.tables import State
from connectors.errors import OutcomeUnknown, SaysoError, Unavailable
from tests.support.gate import Crash, NoteKind, carry_out, note, say_yes


@pytest.fixture
def kind(core):
    core.gate.register(made := NoteKind())
    return made


@pytest.fixture
def gate(core, kind):
    return core.gate


def raising(error):
    def fail():
        raise error

    return fail


def test_nothing_runs_before_the_undo_window_is_over(gate, kind, pass_time):
    action = gate.propose(note())
    say_yes(gate, action.id)
    pass_time(seconds=8)
    Executor(gate).run_due()
    assert kind.world == []
    pass_time(seconds=3)
    Executor(gate).run_due()
    assert kind.world == [(action.id, "hello")]


def test_an_intent_has_one_live_action_however_many_propose_it(gate):
    ids = []
    threads = [threading.Thread(target=lambda: ids.append(gate.propose(note()).id)) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert ids == [ids[0]] * 8


def test_the_database_itself_refuses_a_second_live_action(gate):
    gate.propose(note(intent="one"))
    gate.propose(note(intent="other"))
    with pytest.raises(sqlite3.IntegrityError):
        gate.database.connect().execute("UPDATE action SET intent = 'one'")


def test_repeating_a_finished_action_warns(gate):
    carry_out(gate, gate.propose(note()).id)
    assert [caution.code for caution in gate.review(gate.propose(note()).id).cautions] == ["duplicate"]


def test_repeating_a_denied_action_does_not_warn(gate):
    gate.deny(gate.propose(note()).id)
    assert gate.review(gate.propose(note()).id).cautions == []


def test_an_approved_action_is_not_replaced(gate):
    say_yes(gate, gate.propose(note()).id)
    with pytest.raises(SaysoError, match="already approved"):
        gate.propose(note("other", replaces=True))


def test_an_approval_lapses_notifies_and_heads_the_queue(core, gate, kind, notices, pass_time):
    gate.propose(note(intent="older"))
    action = gate.propose(note())
    say_yes(gate, action.id)
    pass_time(minutes=16)
    Executor(gate).run_due()
    assert kind.world == []
    assert gate.get(action.id).state == State.WAITING
    assert waiting(core.database)[0].id == action.id
    assert notices[-1].urgent and "new yes" in notices[-1].body


def test_a_warning_that_was_not_drawn_stops_the_yes(gate, kind):
    drawn = gate.review(gate.propose(note()).id)
    kind.cautions = [Caution("stale", "News.")]
    with pytest.raises(Changed):
        approve(gate, drawn, {}, 5)


def test_a_warning_that_comes_after_the_yes_asks_again(gate, kind):
    kind.on_refresh = lambda: kind.cautions.append(Caution("stale", "News."))
    assert carry_out(gate, gate.propose(note()).id).state == State.WAITING
    assert kind.world == []


@pytest.mark.parametrize(
    ("demand", "response", "counts"),
    [
        ({"tick": "I phoned"}, Response(), False),
        ({"tick": "I phoned"}, Response(ticked=True), True),
        ({"expects": "30AB"}, Response(typed="30AC"), False),
        ({"expects": "30AB"}, Response(typed=" 30 ab"), True),
        ({"blocks": True}, Response(True, ""), False),
    ],
)
def test_a_warning_can_demand_something(gate, kind, demand, response, counts):
    kind.cautions = [caution := Caution("closer_look", "Check.", **demand)]
    drawn = gate.review(gate.propose(note()).id)
    if counts:
        approve(gate, drawn, {caution.key: response}, 5)
    else:
        with pytest.raises(SaysoError, match="needs your attention"):
            approve(gate, drawn, {caution.key: response}, 5)
    assert (gate.get(drawn.action.id).state == State.APPROVED) == counts


def test_undo_wins_until_the_attempt_is_on_disk(gate, kind):
    action = gate.propose(note())
    kind.on_refresh = lambda: gate.undo(action.id)
    assert carry_out(gate, action.id).state == State.WAITING
    assert kind.world == []


def test_undo_is_refused_once_it_is_too_late(gate):
    action = carry_out(gate, gate.propose(note()).id)
    with pytest.raises(Changed, match="too late"):
        gate.undo(action.id)


def test_nothing_goes_out_while_paused(core, gate, kind):
    action = gate.propose(note())
    say_yes(gate, action.id)
    gate.hurry(action.id)
    core.policy.pause(True)
    Executor(gate, core.policy.paused).run_due()
    assert kind.world == []


def test_a_passing_failure_is_retried_and_a_lasting_one_is_not(gate, kind, pass_time):
    kind.before = raising(Unavailable("Busy."))
    action = carry_out(gate, gate.propose(note()).id)
    assert (action.state, action.note) == (State.APPROVED, "Busy.")
    kind.before = raising(SaysoError("Refused."))
    pass_time(minutes=1)
    Executor(gate).run_due()
    kind.before = lambda: None
    pass_time(minutes=5)
    Executor(gate).run_due()
    assert (gate.get(action.id).state, kind.world) == (State.FAILED, [])


@pytest.mark.parametrize("error", [OutcomeUnknown("The line went dead."), KeyError("a bug")])
def test_an_unknown_outcome_is_never_retried_but_proof_settles_it(gate, kind, error, pass_time):
    kind.after = raising(error)
    action = carry_out(gate, gate.propose(note()).id)
    pass_time(minutes=10)
    Executor(gate).run_due()
    assert gate.get(action.id).state == State.UNKNOWN
    kind.proof = Outcome(State.DONE)
    pass_time(minutes=10)
    Executor(gate).run_due()
    assert (gate.get(action.id).state, len(kind.world)) == (State.DONE, 1)


def test_trying_an_unknown_action_again_takes_a_new_warned_yes(gate, kind):
    kind.after = raising(Crash())
    action = gate.propose(note())
    with pytest.raises(Crash):
        carry_out(gate, action.id)
    Executor(gate).recover()
    again = gate.review(gate.propose_again(action.id).id)
    assert (again.action.state, [caution.code for caution in again.cautions]) == (
        State.WAITING,
        ["duplicate"],
    )
    assert gate.get(action.id).state == State.UNKNOWN


def test_a_hung_lane_holds_up_no_other(gate, kind):
    release, finished = threading.Event(), threading.Event()
    kind.before = release.wait
    other = type("Other", (NoteKind,), {"name": "other"})()
    other.after = finished.set
    gate.register(other)
    for proposal in (note(), type(note())(**vars(note(intent="second")) | {"kind": "other"})):
        action = gate.propose(proposal)
        say_yes(gate, action.id)
        gate.hurry(action.id)
    executor = Executor(gate)
    executor.worker.start()
    assert finished.wait(60)
    assert kind.world == []
    executor.worker.stop()
    release.set()


def test_a_model_cannot_be_the_source_of_a_destination(gate):
    with pytest.raises(SaysoError, match="no trustworthy source"):
        gate.propose(note(origin=MODEL))


def test_a_change_of_state_and_its_entry_stand_or_fall_together(gate, monkeypatch):
    action = gate.propose(note())
    monkeypatch.setattr(audit, "record", lambda *_, **__: raising(OSError())())
    with pytest.raises(OSError):
        say_yes(gate, action.id)
    assert gate.get(action.id).state == State.WAITING


@pytest.mark.parametrize(
    ("tampering", "message"),
    [
        ("UPDATE auditentry SET text = 'x' WHERE id = 2", "Entry 2 of the log was changed"),
        ("DELETE FROM auditentry WHERE id = 2", "Entry 2 of the log was removed"),
        ("DELETE FROM auditentry WHERE id = 4", "Entry 4 of the log was removed"),
    ],
)
def test_the_log_names_the_entry_that_was_tampered_with(gate, tampering, message):
    carry_out(gate, gate.propose(note()).id)
    events = [entry.event for entry in reversed(audit.latest(gate.database))]
    assert events == ["proposed", "approved", "attempted", "done"]
    assert audit.verify(gate.database) == 4
    connection = gate.database.connect()
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        connection.execute(tampering)
    connection.executescript(
        f"DROP TRIGGER auditentry_no_update; DROP TRIGGER auditentry_no_delete; {tampering}"
    )
    with pytest.raises(SaysoError, match=message):
        audit.verify(gate.database)
