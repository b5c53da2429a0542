"""After a restore, only a recorded yes counts."""

import shutil
from contextlib import closing, contextmanager
from decimal import Decimal

import pytest

from agent.app.core import Core
from agent.base.origin import PERSON
from agent.gate import audit
from agent.gate.executor import Executor
from agent.store.tables import State
from connectors.errors import SaysoError
from tests.support.bills import OTHER_IBAN, entry, find_bill, warnings
from tests.support.commands import call
from tests.support.files import fill
from tests.support.gate import carry_out, say_yes
from tests.support.triage import without_embedder


def back_up(core):
    assert call(core, "backup")[1] == []


@contextmanager
def restored(core, *, resume=True):
    target = core.home.with_name("restored")
    assert call(core, "restore", "--to", target)[1] == []
    with closing(Core(target, core.secrets)) as opened:
        without_embedder(opened)
        assert opened.policy.paused()
        if resume:
            opened.policy.pause(False)
            Executor(opened.gate).run_due()
        yield opened
        assert audit.verify(opened.database)
    shutil.rmtree(target)


@pytest.fixture
def forged(core):
    carry_out(core.gate, find_bill(core, number="R-1", days_ago=40).action_id)
    return find_bill(core, iban=OTHER_IBAN)


def assert_untrusted(core, action_id):
    with pytest.raises(SaysoError, match="not been handed over"):
        core.bills.hand_offs.get(action_id)
    later = find_bill(core, number="R-7", iban=OTHER_IBAN, amount=Decimal(20))
    assert "changed_account" in warnings(core, later.action_id)


def test_a_forged_bill_that_only_waited_waits_again_with_its_warnings(core, forged):
    back_up(core)
    with restored(core) as after:
        assert entry(after, forged.id).status == "waiting"
        found = warnings(after, forged.action_id)
        assert found["changed_account"].tick and found["restored"].tick
        assert_untrusted(after, forged.action_id)
        assert carry_out(after.gate, forged.action_id).state == State.HANDED_OFF


def test_a_yes_from_before_the_backup_hands_nothing_off(core, forged):
    say_yes(core.gate, forged.action_id)
    back_up(core)
    core.gate.undo(forged.action_id)
    with restored(core) as after:
        assert after.gate.get(forged.action_id).state == State.UNKNOWN
        assert_untrusted(after, forged.action_id)


def test_a_mail_that_was_sent_after_the_backup_is_not_sent_again(office):
    core, sent, unsent = office.core, office.draft(), office.draft(subject="Friday")
    back_up(core)
    carry_out(core.gate, sent)
    with restored(core) as after:
        assert [after.gate.get(one).state for one in (sent, unsent)] == [State.WITHDRAWN, State.WAITING]
        assert len(office.smtp.received) == 1
        assert carry_out(after.gate, unsent).state == State.DONE


def test_a_yes_given_before_the_search_for_proof_sends_nothing_twice(office):
    core = office.core
    call(core, "propose", "mail", "--to", "ruth@fernwood.example", "--subject", "Proofs", body="Here.")
    back_up(core)
    carry_out(core.gate, 1)
    with restored(core, resume=False) as after:
        assert carry_out(after.gate, 1).state == State.WITHDRAWN
    assert len(office.smtp.received) == 1


def test_a_deletion_waits_again_and_deletes_nothing(core, tmp_path):
    file = fill(tmp_path / "docs", {"letter.txt": b"Dear Maya"}) / "letter.txt"
    action = core.filing.propose_deleting([file], PERSON)
    back_up(core)
    with restored(core) as after:
        assert after.gate.get(action.id).state == State.WAITING and file.exists()
