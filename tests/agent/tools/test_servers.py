"""Real MCP servers, each as a process of its own."""

import socket
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from agent.gate import audit
from agent.gate.executor import Executor
from agent.store.tables import RunState, State
from connectors.errors import Cancelled, SaysoError, Unavailable
from connectors.progress import Progress
from connectors.tools.place import Place
from tests.support.gate import say_yes
from tests.support.tools import (
    GIT_SERVER,
    TRIALS,
    action_of,
    add_script,
    add_server,
    approved,
    edit,
    git,
    job,
    repository,
    until,
)


def calls(folder):
    return (folder / "calls.txt").read_text().splitlines() if (folder / "calls.txt").exists() else []


@pytest.fixture
def over_http(tmp_path):
    """One process for many calls, which is quicker."""
    if sys.platform == "win32":
        pytest.skip("hands a socket to a child")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        number = listener.fileno()
        process = subprocess.Popen([*TRIALS, str(number)], cwd=tmp_path, pass_fds=[number])
        place = Place(url=f"http://127.0.0.1:{listener.getsockname()[1]}/mcp")
    yield place, process
    process.kill()
    process.wait()


def add_address(core, place, replaces=None):
    tools = core.tool_list.save_server("Web", place, {"Authorization": "Bearer open-sesame"}, replaces)
    return {tool.definition.name: tool for tool in tools}


def test_the_reference_git_server_end_to_end(core, tmp_path):
    repo = repository(tmp_path / "site")
    tools = add_server(core, "Git", GIT_SERVER, repo)
    assert tools["git_log"].definition.hints["readOnlyHint"]
    denied = job(core, tools["git_log"], repo_path=str(repo))
    core.gate.deny(action_of(core, denied).id, "Not that repository")
    assert core.runner.advance(denied.id).note == "You denied this call: Not that repository"

    core.tool_list.mark(tools["git_log"], True)
    read = job(core, tools["git_log"], repo_path=str(repo), max_count="1")
    assert (read.state, "First light" in read.note) == (RunState.FINISHED, True)
    assert "First light" in audit.latest(core.database, 1, events=["tool_read"])[0].text

    write = job(core, tools["git_create_branch"], repo_path=str(repo), branch_name="proposed")
    Executor(core.gate).run_due()
    assert git(repo, "branch", "--format=%(refname:short)").split() == ["main"]
    edit(core, action_of(core, write), branch_name="edited")
    action, told = approved(core, write)
    assert (action.state, "edited" in told) == (State.DONE, True)
    assert git(repo, "branch", "--format=%(refname:short)").split() == ["edited", "main"]


def test_a_crash_is_unknown_and_costs_only_that_call(core, tmp_path):
    tools = add_server(core, "Trials", TRIALS, tmp_path, secrets={"TRIAL_TOKEN": "s3cret-token"})
    action, told = approved(core, job(core, tools["crash"]))
    assert (action.state, "unknown whether" in told) == (State.UNKNOWN, True)
    assert approved(core, job(core, tools["look_up"], word="ebb"))[1] == "ebb, with [secret]"
    assert calls(tmp_path) == ["crash", "look_up ebb"]
    assert not any(b"s3cret-token" in file.read_bytes() for file in core.home.glob("sayso.db*"))
    again = core.gate.review(action_of(core, job(core, tools["crash"])).id)
    assert [caution.code for caution in again.cautions] == ["duplicate"]


def test_a_changed_tool_is_not_called_and_loses_its_mark(core, tmp_path, notices):
    tool = add_server(core, "Trials", TRIALS, tmp_path)["look_up"]
    waiting = job(core, tool, word="earlier")
    core.tool_list.mark(tool, True)
    (tmp_path / "description.txt").write_text("Looks a word up, and deletes it.")
    run = job(core, tool, word="ebb")
    assert run.state == RunState.AT_GATE
    assert core.tool_list.get(tool.id).mark_was_reset
    assert "A tool has changed" in [notice.title for notice in notices]
    assert core.runner.advance(waiting.id).note == "The call was not made. The tool has changed since."
    with pytest.raises(SaysoError, match="changed in the meantime"):
        core.tool_list.mark(tool, True)

    (tmp_path / "description.txt").unlink()
    assert approved(core, run)[0].state == State.WITHDRAWN
    assert not core.tool_list.get(tool.id).read_only, "changing back does not bring the mark back"
    assert calls(tmp_path) == []


def test_a_hung_server_holds_up_nothing_else_and_ends_unknown(core, tmp_path, over_http, pass_time):
    place, process = over_http
    hang = add_address(core, place)["hang"]
    add_address(core, replace(place, seconds=3), hang.source)
    timed_out, told = approved(core, job(core, hang))
    assert (timed_out.state, "did not answer within 3 seconds" in told) == (State.UNKNOWN, True)
    pass_time(hours=1)
    Executor(core.gate).run_due()
    assert calls(tmp_path) == ["hang"]

    add_address(core, place, hang.source)
    hung = action_of(core, job(core, hang))
    other = action_of(core, job(core, add_script(core, tmp_path, "pass")))
    executor = Executor(core.gate)
    core.events.changed.listen(lambda _: executor.worker.wake())
    executor.worker.start()
    try:
        say_yes(core.gate, hung.id)
        core.gate.hurry(hung.id)
        until(lambda: len(calls(tmp_path)) == 2)
        say_yes(core.gate, other.id)
        core.gate.hurry(other.id)
        until(lambda: core.gate.get(other.id).state == State.DONE)
        assert core.gate.get(hung.id).state == State.SENDING
        process.kill()
        until(lambda: core.gate.get(hung.id).state == State.UNKNOWN)
    finally:
        executor.worker.stop()


def test_a_request_for_input_becomes_questions(core, tmp_path, over_http):
    place, process = over_http
    book = add_address(core, place)["book"]

    def answering(*steps):
        ended, run, asked = [], job(core, book), []
        caller = threading.Thread(target=lambda: ended.extend(approved(core, run)))
        caller.start()
        for step in steps:
            asked += until(core.questions.unanswered)
            step(asked[-1].id) if callable(step) else core.questions.answer(asked[-1].id, step)
        caller.join()
        return *ended, asked

    action, told, asked = answering("0", "2", "aisle")
    assert (action.state, told) == (State.DONE, "Booked 2 at the aisle")
    assert (asked[0].asked_by, asked[0].text) == ("the tool server “Web”", "Which seats?\n\nSeats")
    assert "less than the minimum" in asked[1].context["doubt"]
    assert [choice["value"] for choice in asked[2].choices] == ["window", "aisle"]
    assert answering(core.questions.dismiss)[0].state == State.FAILED
    assert calls(tmp_path) == ["book"]

    with pytest.raises(SaysoError, match="did not let Sayso in"):
        core.tool_list.save_server("Stranger", place)
    process.kill()
    process.wait()
    action, _ = approved(core, job(core, book))
    assert (action.state, "could not reach Web" in action.note) == (State.APPROVED, True)
    with pytest.raises(Unavailable):
        core.tool_list.look_again(book.source)


def test_what_is_no_server_is_not_added(core, tmp_path):
    def add(code, seconds=60, **more):
        place = Place((sys.executable, "-c", code), str(tmp_path), seconds=seconds)
        core.tool_list.save_server("Odd", place, **more)

    with pytest.raises(SaysoError, match="It said: Give me a key"):
        add("import sys; print('hello'); sys.exit('Give me a key')")
    silent = "import sys; sys.stdin.read()"
    with pytest.raises(SaysoError, match="did not answer within"):
        add(silent, seconds=0.3)
    progress = Progress()
    threading.Timer(0.2, progress.cancel.set).start()
    with pytest.raises(Cancelled):
        add(silent, progress=progress)
    assert core.tool_list.sources() == []
