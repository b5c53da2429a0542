"""Tools and runs that use them."""

import subprocess
import sys
import time
import uuid
from pathlib import Path

from agent.base.origin import PERSON, Value
from agent.policy.policy import on_request
from agent.store.tables import State
from connectors.tools.place import Place
from tests.support.gate import carry_out

TRIALS = (sys.executable, str(Path(__file__).parents[1] / "servers" / "tools.py"))
GIT_SERVER = (sys.executable, "-m", "mcp_server_git")


def git(folder, *arguments):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", *who, *map(str, arguments)], cwd=folder, text=True).strip()


def repository(folder):
    folder.mkdir()
    git(folder, "init", "-q", "-b", "main")
    git(folder, "commit", "-q", "--allow-empty", "-m", "First light")
    return folder


def add_server(core, name, command, folder, **more):
    tools = core.tool_list.save_server(name, Place(command, str(folder)), **more)
    return {tool.definition.name: tool for tool in tools}


def add_script(core, folder, code, *words, parameters=(), seconds=60, name="Script", **more):
    place = Place((sys.executable, "-c", code, *words), str(folder), seconds=seconds)
    return core.tool_list.save_command(name, place, parameters, **more)


def start_job(core, tool, origin=PERSON, **arguments):
    """A run whose one step calls the tool, and which ends with what it was told."""
    values, key = {name: Value(value, origin) for name, value in arguments.items()}, uuid.uuid4().hex
    core.runner.skills[key] = lambda steps: core.tools.call_in(steps, "call", tool.id, values)
    return core.runner.start(key, key, "A job", {})


def job(core, tool, origin=PERSON, **arguments):
    """Taken as far as it goes, as by a command."""
    token = on_request.set(True)
    try:
        return core.runner.advance(start_job(core, tool, origin, **arguments).id)
    finally:
        on_request.reset(token)


def action_of(core, run):
    [action] = [action for action in core.gate.in_state(State.WAITING) if action.run_id == run.id]
    return action


def edit(core, action, **typed):
    core.gate.edit(action.id, action.digest, {f"argument:{name}": text for name, text in typed.items()})


def approved(core, run):
    """The action as it ended, and what its run was told."""
    return carry_out(core.gate, action_of(core, run).id), core.runner.advance(run.id).note


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found
