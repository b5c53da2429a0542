"""Real kills and real cut links, against Dovecot and an SMTP server."""

import itertools
import multiprocessing
import shutil
import sys

import pytest

from agent.app.core import Core
from agent.gate import audit
from agent.gate.executor import Executor
from agent.runs.queue import waiting
from agent.store.tables import State
from connectors.secrets import Secrets
from tests.servers.dovecot import HOST, PASSWORD
from tests.servers.smtp import CUT
from tests.support.gate import carry_out
from tests.support.lifecycle import MAIL, PRELOADED, live
from tests.support.mail import letter


@pytest.mark.skipif(sys.platform == "win32", reason="needs a fork server")
def test_a_kill_at_any_step_doubles_nothing_and_loses_nothing(tmp_path, new_home, dovecot, smtp_server):
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(PRELOADED)

    def run(*arguments):
        process = processes.Process(target=live, args=arguments)
        process.start()
        process.join()
        return process.exitcode

    endings = []
    for point in itertools.count():
        home, user = shutil.copytree(new_home, tmp_path / str(point)), dovecot.add_user()
        core = Core(home, Secrets(use_keyring=False))
        servers = {"imap": (HOST, dovecot.tls_port), "smtp": (HOST, smtp_server.tls_port)}
        core.accounts.add(user.address, PASSWORD, name="Robin", ca_pem=dovecot.ca_pem, **servers)
        dovecot.deliver(user, letter(user.address, MAIL))
        first_life = run(home, point)
        assert first_life in (0, -9)
        assert run(home) == 0

        [action] = core.gate.in_state(*State)
        received = [mail.data for mail in smtp_server.received if mail.sender == user.address]
        frozen = [core.gate.review(action.id).content.payload]
        if action.state == State.DONE:
            assert received == frozen == dovecot.messages(user, "Sent")
            assert waiting(core.database) == []
        else:
            assert action.state == State.UNKNOWN
            assert received in ([], frozen)
            assert [item.id for item in waiting(core.database)] == [action.id]
        endings.append((action.state, len(received)))
        assert audit.verify(core.database)
        core.close()
        if first_life == 0:
            break
    assert len(endings) > 20
    assert set(endings) == {(State.DONE, 1), (State.UNKNOWN, 0), (State.UNKNOWN, 1)}


@pytest.mark.parametrize(
    ("phase", "fault", "at_first", "in_the_end", "copies"),
    [
        *((phase, CUT, State.APPROVED, State.DONE, 1) for phase in ("ehlo", "auth", "mail", "rcpt")),
        ("data", CUT, State.UNKNOWN, State.UNKNOWN, 0),
        ("dot", CUT, State.UNKNOWN, State.UNKNOWN, 1),
        ("quit", CUT, State.DONE, State.DONE, 1),
        ("dot", "451 Try later", State.APPROVED, State.DONE, 1),
        ("dot", "554 Refused", State.FAILED, State.FAILED, 0),
        ("rcpt", "550 No such user", State.FAILED, State.FAILED, 0),
    ],
)
def test_a_fault_at_any_smtp_phase(office, pass_time, phase, fault, at_first, in_the_end, copies):
    gate, action_id = office.core.gate, office.draft()
    office.smtp.faults[phase] = fault
    assert carry_out(gate, action_id).state == at_first
    office.smtp.faults.clear()
    for _ in range(3):
        pass_time(minutes=10)
        Executor(gate).run_due()
    assert (gate.get(action_id).state, len(office.smtp.received)) == (in_the_end, copies)
    assert len(office.sent_folder()) == (in_the_end == State.DONE)
    assert bool(waiting(office.core.database)) == (in_the_end != State.DONE)


def test_a_copy_that_the_server_filed_proves_an_unknown_send(office):
    action_id = office.draft()
    office.smtp.faults["dot"] = CUT
    office.smtp.on_received = lambda mail: office.dovecot.deliver(office.user, mail.data, "Sent")
    assert carry_out(office.core.gate, action_id).state == State.DONE
    assert len(office.smtp.received) == len(office.sent_folder()) == 1


@pytest.mark.parametrize(("hours", "state"), [(23, State.DONE), (25, State.WAITING)])
def test_an_approved_mail_waits_out_a_lost_network_for_a_day(office, pass_time, hours, state):
    gate, action_id = office.core.gate, office.draft()
    office.smtp.faults["ehlo"] = CUT
    carry_out(gate, action_id)
    office.smtp.faults.clear()
    pass_time(hours=hours)
    Executor(gate).run_due()
    assert (gate.get(action_id).state, len(office.smtp.received)) == (state, state == State.DONE)
