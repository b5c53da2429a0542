"""Named commands, and how runs use tools."""

import json
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs

import pytest

from agent.base.origin import Origin
from agent.gate.executor import Executor
from agent.store.tables import RunState, State
from agent.tools.commands import Parameter
from connectors.errors import SaysoError
from connectors.tools.call import LONGEST_RESULT
from connectors.tools.place import Place, split
from tests.support.gate import say_yes
from tests.support.tools import action_of, add_script, approved, edit, git, job, repository, start_job, until

ROOT = Path(__file__).parents[3]
ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"
COUNT = "open('ran', 'a').write('x'); "


def documented(name):
    """The command of a worked example."""
    page = (ROOT / "docs" / "tools.md").read_text("utf-8")
    return re.search(rf"\| Name \| {name} \|\n\| Command \| `(.+)` \|", page)[1]


@pytest.fixture
def echo(core, tmp_path):
    return add_script(core, tmp_path, ECHO, "{text}", parameters=[Parameter("text")])


def test_the_documented_deployment(core, tmp_path):
    site, live = repository(tmp_path / "site"), tmp_path / "live.git"
    git(tmp_path, "init", "-q", "--bare", live)
    git(site, "remote", "add", "live", live)
    git(site, "branch", "staging")
    place = Place(split(documented("Deploy the site")), str(site))
    branch = Parameter("branch", choices=("main", "staging"))
    tool = core.tool_list.save_command("Deploy the site", place, [branch])
    run = core.runner.advance(core.tools.start(tool.id, {"branch": "main"}).id)
    details = core.gate.review(action_of(core, run).id).view.details
    assert (details["command"], details["folder"]) == (
        [shutil.which("git"), "push", "live", "main"],
        str(site),
    )
    assert git(live, "branch") == ""
    with pytest.raises(SaysoError, match="not one of"):
        edit(core, action_of(core, run), branch="--mirror")
    edit(core, action_of(core, run), branch="staging")
    assert approved(core, run)[0].state == State.DONE
    assert git(live, "branch") == "staging"


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_documented_post(core, tmp_path, monkeypatch):
    posts = []

    class Service(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode()))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"Posted")

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    text = '@notes.txt is "new" & costs $5; grüße\nSecond line'
    with HTTPServer(("127.0.0.1", 0), Service) as service:
        threading.Thread(target=service.handle_request, daemon=True).start()
        command = split(documented("Post this").replace("8080", str(service.server_port)))
        tool = core.tool_list.save_command("Post this", Place(command, str(tmp_path)), [Parameter("text")])
        run = job(core, tool, text=text)
        assert posts == []
        assert approved(core, run)[1] == "Posted"
    assert posts == [{"status": [text]}]


def test_a_value_stays_one_argument(core, tmp_path):
    parameters = [Parameter("text"), Parameter("count", "integer")]
    tool = add_script(core, tmp_path, ECHO, "{text}", "--n={count}", '{"a": 1}', parameters=parameters)
    text = "two words; $HOME * {count}"
    _, told = approved(core, job(core, tool, text=text, count="-3"))
    assert json.loads(told) == [text, "--n=-3", '{"a": 1}']


def test_a_faulty_call_cannot_be_approved_until_it_is_put_right(core, echo):
    core.tool_list.mark(echo, True)
    for arguments in ({}, {"text": "--force"}, {"text": "a\0"}, {"text": 5}, {"text": ""}):
        run = job(core, echo, **arguments)
        with pytest.raises(SaysoError, match="Text"):
            say_yes(core.gate, action_of(core, run).id)
        edit(core, action_of(core, run), text="right")
        assert approved(core, run)[1] == '["right"]'


def test_a_read_waits_when_its_argument_may_be_from_mail_or_files(core, echo):
    core.tool_list.mark(echo, True)
    assert job(core, echo, text="mine").note == '["mine"]'
    for source in ("mail", "file", "model", "tool", "agent"):
        review = core.gate.review(action_of(core, job(core, echo, Origin(source, "there"), text=source)).id)
        assert [c.code for c in review.cautions] == (["leaves"] if source in ("mail", "file") else [])


def test_marking_a_tool_does_not_run_what_waits(core, tmp_path):
    tool = add_script(core, tmp_path, COUNT)
    run = job(core, tool)
    assert job(core, tool).note == "The same call already waits for your say-so."
    core.tool_list.mark(tool, True)
    core.gate.deny(action_of(core, run).id)
    assert core.runner.advance(run.id).note == "You denied this call."
    assert not (tmp_path / "ran").exists()


def test_a_slow_read_lets_other_runs_go_first(core, tmp_path, monkeypatch):
    monkeypatch.setattr("agent.tools.read_only_calls.PATIENCE_SECONDS", 0)
    code = COUNT + "import os, time\nwhile not os.path.exists('go'): time.sleep(0.02)\nprint('at last')"
    core.tool_list.mark(tool := add_script(core, tmp_path, code), True)
    run = start_job(core, tool)
    for _ in range(2):
        assert core.runner.advance(run.id).note == "Script has not answered yet."
    (tmp_path / "go").touch()
    until(core.runner.ready, 20)
    assert (core.runner.advance(run.id).note, (tmp_path / "ran").read_text()) == ("at last", "x")


def test_a_timeout_is_unknown_and_is_not_repeated(core, tmp_path, pass_time):
    tool = add_script(core, tmp_path, COUNT + "import time; time.sleep(60)", seconds=1.5)
    action, told = approved(core, job(core, tool))
    pass_time(hours=1)
    Executor(core.gate).run_due()
    assert (core.gate.get(action.id).state, "1.5 seconds" in told) == (State.UNKNOWN, True)
    assert (tmp_path / "ran").read_text() == "x"


def test_a_kill_of_sayso_during_a_call_is_unknown_and_is_not_repeated(core, tmp_path):
    code = COUNT + "import os, time\nwhile not os.path.exists('go'): time.sleep(0.02)"
    run = job(core, add_script(core, tmp_path, code))
    action = action_of(core, run)
    say_yes(core.gate, action.id)
    core.gate.hurry(action.id)
    tray = (
        "import sys, pathlib; from agent.app.core import Core; from agent.gate.executor import Executor; "
        "Executor(Core(pathlib.Path(sys.argv[1])).gate).run_due()"
    )
    with subprocess.Popen([sys.executable, "-c", tray, core.home], cwd=ROOT) as process:
        try:
            until((tmp_path / "ran").exists)
        finally:
            process.kill()
            process.wait()
            (tmp_path / "go").touch()
    executor = Executor(core.gate)
    executor.recover()
    executor.run_due()
    assert core.gate.get(action.id).state == State.UNKNOWN
    assert "was not repeated" in core.runner.advance(run.id).note
    assert (tmp_path / "ran").read_text() == "x"


def test_an_error_is_told_without_the_secret_and_warns_the_next_time(core, tmp_path):
    code = "import os, sys; print('x' * 2_000_000, flush=True); sys.exit('Bad ' + os.environ['TOKEN'])"
    tool = add_script(core, tmp_path, code, secrets={"TOKEN": "s3cret-token"})
    action, told = approved(core, job(core, tool))
    assert (action.state, action.needs_attention) == (State.FAILED, True)
    assert "status 1" in told and told.endswith("Bad [secret]") and len(told) < LONGEST_RESULT + 200
    assert [c.code for c in core.gate.review(action_of(core, job(core, tool)).id).cautions] == [
        "failed_before"
    ]


def test_changing_or_removing_a_command_withdraws_its_calls_and_resets_the_mark(core, tmp_path):
    tool_list, tool = core.tool_list, add_script(core, tmp_path, "pass", secrets={"TOKEN": "s3cret-token"})
    first = job(core, tool)
    tool_list.mark(tool, True)
    kept = {"secrets": {"TOKEN": ""}, "replaces": tool.source}
    assert add_script(core, tmp_path, "pass", seconds=5, **kept).read_only
    changed = add_script(core, tmp_path, "print()", **kept)
    assert (changed.id, changed.read_only) == (tool.id, False)
    assert tool_list.secrets_of(changed.source) == {"TOKEN": "s3cret-token"}
    assert "has changed" in core.runner.advance(first.id).note
    second = job(core, tool)
    tool_list.remove(tool.source)
    assert "was removed" in core.runner.advance(second.id).note
    assert (core.tools.available(), job(core, tool).state) == ([], RunState.FAILED)
    with pytest.raises(SaysoError, match="is missing"):
        tool_list.secrets_of(tool.source)


def test_a_faulty_command_is_not_saved(core, tmp_path):
    (tmp_path / "deploy.bat").touch(mode=0o700)
    for place, message in [
        (Place(), "empty"),
        (Place(("no-such-program",)), "was not found"),
        (Place(("git", "status"), "/no/such/folder"), "not a folder"),
        (Place(("git", "add", "&&", "git", "push")), "needs a shell"),
        (Place(("git", "{other}")), "do not agree"),
        (Place(("./deploy.bat", "{text}"), str(tmp_path)), "command of its own"),
    ]:
        with pytest.raises(SaysoError, match=message):
            core.tool_list.save_command("Odd", place, [Parameter("text")])
    assert core.tool_list.sources() == []


@pytest.mark.parametrize(
    "url",
    ["http://tools.invalid/mcp", "https://me:secret@tools.invalid/", "https://", "http://localhost:99999"],
)
def test_an_unsafe_or_broken_address_is_refused(url):
    with pytest.raises(SaysoError, match="address"):
        Place(url=url).checked()
