import threading
from datetime import timedelta

import pytest

from agent.app.core import Core
from agent.base.origin import CODE, PERSON, Origin
from agent.runs.questions import Ask, Choice
from agent.store.tables import RunState, State
from connectors.errors import SaysoError, Unavailable
from connectors.secrets import Secrets
from tests.support.gate import NoteKind, carry_out, note


def start(core, skill):
    core.gate.register(NoteKind())
    core.runner.skills["test"] = skill
    return core.runner.advance(core.runner.start("test", "key", "A test", {}).id)


@pytest.fixture
def restarted(core):
    other = Core(core.home, Secrets(use_keyring=False))
    yield other
    other.close()


def test_a_run_stops_at_the_gate_and_resumes_there_after_a_restart(core, restarted):
    worked, origin = [], Origin("mail", "the mail", "key")

    def skill(steps):
        read = steps.do("read", lambda: worked.append(1) or "hello", origin, str)
        assert read.origin == origin
        return steps.propose("send", note(read.value)).state

    assert start(core, skill).state == RunState.AT_GATE
    assert start(restarted, skill).state == RunState.AT_GATE
    [action] = restarted.gate.in_state(State.WAITING)
    carry_out(restarted.gate, action.id)
    run = start(restarted, skill)
    assert (run.state, run.note, worked) == (RunState.FINISHED, "done", [1])


@pytest.mark.parametrize(
    ("close", "expected"),
    [
        (lambda questions: questions.answer(1, "blue"), ("blue", PERSON)),
        (lambda questions: questions.dismiss(1), (None, CODE)),
        (lambda questions: questions.expire_overdue(), ("grey", CODE)),
    ],
)
def test_a_question_survives_a_restart_and_ends_one_way(core, restarted, pass_time, close, expected):
    got = []

    def skill(steps):
        answer = steps.ask("colour", Ask("Colour?", "", within=timedelta(hours=1), fallback="grey"))
        got.append((answer.value, answer.origin))
        return ""

    assert start(core, skill).state == RunState.ASKING
    pass_time(hours=2)
    close(restarted.questions)
    assert (start(restarted, skill).state, got) == (RunState.FINISHED, [expected])


def test_a_choice_takes_only_its_choices(core):
    question = core.questions.open(Ask("Which?", "", "choice", (Choice("A", "a"),)))
    with pytest.raises(SaysoError):
        core.questions.answer(question.id, "b")


def test_a_secret_is_used_but_never_stored_and_is_asked_again_after_a_restart(core, restarted):
    got = []

    def skill(steps):
        got.append(steps.ask("code", Ask("Code?", "", "secret")).value)
        return ""

    start(core, skill)
    core.questions.answer(core.questions.unanswered()[0].id, "first-secret")
    assert start(restarted, skill).state == RunState.ASKING
    restarted.questions.answer(restarted.questions.unanswered()[0].id, "second-secret")
    assert (start(restarted, skill).state, got) == (RunState.FINISHED, ["second-secret"])
    assert not any(b"-secret" in file.read_bytes() for file in core.home.iterdir() if file.is_file())


def test_a_blocking_question_gets_its_answer_or_its_fallback(core):
    core.events.notice.listen(lambda _: threading.Thread(target=answer_first).start())

    def answer_first():
        for question in core.questions.unanswered():
            if question.title == "Code?":
                core.questions.answer(question.id, "123")

    assert core.questions.wait_for_answer(Ask("Code?", "", "secret")) == "123"
    assert core.questions.wait_for_answer(Ask("Late?", "", within=timedelta(0), fallback="no")) == "no"


def test_a_passing_obstacle_delays_a_run_and_a_bug_fails_it_aloud(core, notices, pass_time):
    errors = [KeyError("bug"), Unavailable("No model yet.")]

    def skill(steps):
        raise errors.pop()

    assert (start(core, skill).note, core.runner.ready()) == ("No model yet.", [])
    pass_time(minutes=1)
    assert core.runner.advance(core.runner.ready()[0].id).state == RunState.FAILED
    assert "A test" in notices[-1].title


def test_stopping_a_run_withdraws_what_it_has_waiting(core):
    core.runner.stop(start(core, lambda steps: steps.propose("send", note())).id, "No longer needed.")
    assert [action.state for action in core.gate.in_state(*State)] == [State.WITHDRAWN]
