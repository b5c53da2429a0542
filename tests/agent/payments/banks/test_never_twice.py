"""A real kill before and after each message to the bank, and at each question."""

import itertools
import multiprocessing
import shutil
import sys
from multiprocessing.connection import wait

import pytest

from agent.app.core import Core
from agent.gate import audit
from agent.store.tables import State
from connectors.secrets import Secrets
from tests.servers.bank import CUT, PIN, TAN
from tests.support.banks import add_bill, add_login, queue_transfer
from tests.support.gate import say_yes
from tests.support.lifecycle import PRELOADED
from tests.support.transfer_lifecycle import live

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a fork server")
STEPS = ["sync", "login", "accounts", "order", "poll payee", "confirm", "tan", "poll app", "end"]


@pytest.fixture
def approved(core, bank):
    add_login(core, bank)
    action_id = queue_transfer(core, add_bill(core))
    say_yes(core.gate, action_id)
    core.gate.hurry(action_id)
    core.close()
    return action_id


def run(bank, home, pin, answers, die_at=None):
    """Returns whether it was killed."""
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(PRELOADED)
    ours, theirs = processes.Pipe()
    process, points = processes.Process(target=live, args=(home, pin, answers, theirs)), itertools.count()

    def pass_point():
        if next(points) == die_at:
            process.kill()
            wait([process.sentinel])
            return CUT
        return None

    bank.before = bank.after = dict.fromkeys(STEPS, pass_point)
    process.start()
    while ours in wait([ours, process.sentinel]):
        ours.recv()
        if not pass_point():
            ours.send("go on")
    process.join()
    assert process.exitcode in (0, -9)
    return process.exitcode == -9


@pytest.mark.parametrize(
    ("method", "payee", "answers", "first_point"),
    [("typed", None, [TAN], 0), ("app", "RVNM", ["pay", "done"], 8)],
)
def test_a_kill_at_any_step_never_makes_a_second_order(
    tmp_path, core, bank, approved, method, payee, answers, first_point
):
    bank.methods, bank.payee_result, bank.payee_polling, bank.approved_in_app = [method], payee, True, True
    endings = set()
    for point in itertools.count(first_point):
        home = shutil.copytree(core.home, tmp_path / str(point))
        bank.forget()
        killed = run(bank, home, PIN, answers, point)
        assert not run(bank, home, PIN, answers)

        after = Core(home, Secrets(use_keyring=False))
        action = after.gate.get(approved)
        assert bank.steps.count("order") <= 1 and bank.steps.count("confirm") <= 1
        assert action.needs_attention == (action.state != State.DONE)
        assert after.questions.unanswered() == [] and audit.verify(after.database)
        endings.add((action.state, len(bank.executed)))
        after.close()
        if not killed:
            break
    # A kill while the PIN is being checked ends as failed: it is not tried again.
    assert endings - {(State.FAILED, 0)} == {(State.DONE, 1), (State.UNKNOWN, 0), (State.UNKNOWN, 1)}


def test_a_wrong_pin_is_not_tried_again_after_a_kill(core, bank, approved):
    assert run(bank, core.home, "wrong", [], die_at=1)
    assert not run(bank, core.home, "wrong", [])
    assert (bank.wrong_pins, core.gate.get(approved).state) == (1, State.FAILED)
