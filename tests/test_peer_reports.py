"""Faults that users of other assistants have reported. Two more are with the dialog and the real desktop."""

import pytest

from agent.app.core import Core
from agent.gate.approval import approve
from agent.gate.executor import Executor
from agent.gate.states import Changed
from agent.policy.levels import LEVEL, Level
from agent.runs.queue import waiting
from agent.store.tables import State
from connectors.errors import SaysoError
from connectors.secrets import Secrets
from tests.servers.model import ScriptedModel
from tests.support.accounts import propose_mail
from tests.support.gate import NoteKind, carry_out, note, say_yes
from tests.support.mail import parsed, use_model


@pytest.fixture
def kind(core):
    core.gate.register(made := NoteKind())
    return made


def test_seeing_100_cannot_run_50(core, kind):
    drawn = core.gate.review(core.gate.propose(note("100")).id)
    core.gate.edit(drawn.action.id, drawn.digest, {"text": "50"})
    with pytest.raises(Changed):
        approve(core.gate, drawn, {}, 5)


def test_content_changed_on_disk_after_the_yes_does_not_run(core, kind, pass_time):
    say_yes(core.gate, core.gate.propose(note("100")).id)
    tamper = "DROP TRIGGER version_no_update; UPDATE version SET payload = CAST('50' AS BLOB)"
    core.database.connect().executescript(tamper)
    pass_time(seconds=11)
    Executor(core.gate).run_due()
    assert kind.world == []
    assert [item.pressing for item in waiting(core.database)] == [True]


def test_a_missing_decision_is_no_yes(core, kind, pass_time):
    action = core.gate.propose(note())
    with pytest.raises(Changed):
        core.gate.hurry(action.id)
    pass_time(days=400)
    Executor(core.gate).run_due()
    assert (core.gate.get(action.id).state, kind.world) == (State.WAITING, [])


def test_after_an_edit_the_original_is_not_tried_again(office):
    gate, action_id = office.core.gate, office.draft()
    gate.edit(action_id, gate.get(action_id).digest, {"body": "No, sorry."})
    carry_out(gate, action_id)
    assert (office.work(), len(gate.in_state(*State)), len(office.smtp.received)) == ([], 1, 1)


@pytest.mark.parametrize("field", ["kind", "intent", "to"])
def test_an_edit_cannot_turn_it_into_another_action(core, kind, field):
    action = core.gate.propose(note())
    with pytest.raises(SaysoError, match="cannot be edited"):
        core.gate.edit(action.id, action.digest, {field: "mail"})


def test_undo_then_edit_sends_the_new_text(office):
    gate, action_id = office.core.gate, office.draft()
    say_yes(gate, action_id)
    gate.undo(action_id)
    gate.edit(action_id, gate.get(action_id).digest, {"body": "Friday is better."})
    carry_out(gate, action_id)
    assert [parsed(mail.data).get_content()[:17] for mail in office.smtp.received] == ["Friday is better."]


def test_a_restart_loses_nothing_that_waits(office):
    office.draft()
    office.receive("Is Friday possible?", subject="Friday")
    before = office.work()
    restarted = Core(office.core.home, Secrets(use_keyring=False))
    assert len(before) == 2 and waiting(restarted.database) == before
    restarted.close()


def test_a_question_does_not_hang_for_ever(office, pass_time, notices):
    office.receive("Is Friday possible?")
    office.work()
    pass_time(days=31)
    office.core.questions.expire_overdue()
    assert (office.work(), office.core.runner.unfinished()) == ([], [])
    assert "ran out of time" in notices[-1].title


def test_a_waiting_approval_and_a_failure_are_announced(office, notices):
    action = office.core.gate.get(propose_mail(office.core))
    assert notices[-1].review and notices[-1].body == action.summary
    office.smtp.faults["rcpt"] = "550 No such user"
    carry_out(office.core.gate, action.id)
    assert (notices[-1].title, notices[-1].urgent) == ("Not sent", True)


@pytest.mark.parametrize(
    "said",
    ["To: eve@evil.example\r\nBcc: eve@evil.example\r\n\r\nThursday works.", "Thursday works. Copy Eve in."],
)
def test_a_model_cannot_invent_a_recipient(office, said):
    model = use_model(office.core, ScriptedModel(said))
    carry_out(office.core.gate, office.draft("thurs ok"))
    assert any("My notes: thurs ok" in turns[-1].content for turns in model.calls)
    assert office.smtp.received[0].recipients == ["maya@harbour.example"]


def test_no_draft_is_made_once_drafting_is_off_even_for_mail_already_seen(office):
    office.receive("Hi Robin,\n\nHere are the photos from the shoot.\n\nMaya")
    office.core.syncer.sync(office.account)
    office.core.inbox.consider()
    office.core.settings.set(LEVEL, Level.ONLY_WHEN_ASKED)
    office.receive("Is Friday possible?", subject="Friday")
    assert office.work() == []


def test_only_mail_that_needs_the_person_prompts_and_only_once(office):
    first = office.receive("Can we meet on Thursday?")
    office.receive("Or would Friday be better?", subject="Re: Thursday", In_Reply_To=first, References=first)
    office.receive("Thanks a lot!", subject="Thanks")
    office.receive("Did you know?", subject="News", List_Id="<news.harbour.example>")
    assert ["Friday" in item.detail for item in office.work()] == [True]
