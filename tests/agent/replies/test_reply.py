from datetime import timedelta

import pytest

from agent.base import clock
from agent.gate.executor import Executor
from agent.gate.kind import File
from agent.store.tables import State
from connectors.errors import SaysoError
from tests.support.gate import carry_out, say_yes
from tests.support.mail import SENDER, parsed


def codes(office, action_id):
    return [caution.code for caution in office.core.gate.review(action_id).cautions]


def edit(office, action_id, **changes):
    office.core.gate.edit(action_id, office.core.gate.get(action_id).digest, changes)


def test_a_reply_threads_quotes_is_signed_and_lands_in_sent_once(office):
    office.core.accounts.update(office.account.id, signature="Robin Vale, bookbinder")
    carry_out(office.core.gate, office.draft(References="<earlier@harbour.example>"))
    [received] = office.smtp.received
    sent = parsed(received.data)
    assert (received.recipients, sent["Subject"]) == (["maya@harbour.example"], "Re: Thursday")
    assert sent["In-Reply-To"] == office.last_id
    assert sent["References"].split() == ["<earlier@harbour.example>", office.last_id]
    for part in ("Thursday works for me.", "Robin Vale, bookbinder", "> Can we meet on Thursday?"):
        assert part in sent.get_content()
    assert office.work() == []
    assert office.sent_folder() == [received.data]


def test_a_decision_is_asked_for(office):
    office.receive("Can we meet on Thursday?")
    assert [(item.kind, item.detail) for item in office.work()] == [("question", "Can we meet on Thursday?")]


def test_an_acknowledgement_is_already_waiting(desk):
    item = desk.ask(("acknowledge", "Please confirm that you have seen this."))
    assert (desk.draft(item).text, desk.model.calls) == ("Thanks, I have your message.", [])


@pytest.mark.parametrize(
    "headers",
    [{"List_Id": "<news.harbour.example>"}, {"Precedence": "bulk"}, {"Auto_Submitted": "auto-replied"}],
)
def test_bulk_and_automatic_mail_is_never_answered(office, headers):
    office.receive("Can we meet on Thursday?", **headers)
    assert office.work() == []


def test_a_first_sync_takes_only_recent_unanswered_mail_and_a_second_adds_nothing(office):
    office.receive("Are you there, old?", subject="Old", arrived=clock.now() - timedelta(days=8))
    office.answer_from_phone(office.receive("Are you there, answered?"))
    office.receive("Are you there, open?", subject="Open", arrived=clock.now() - timedelta(days=6))
    assert ["open?" in item.detail for item in office.work()] == [True]
    assert len(office.work()) == 1


def test_a_reply_goes_from_the_alias_that_was_written_to(office):
    office.core.accounts.update(office.account.id, aliases=["shop@example.org"])
    carry_out(office.core.gate, office.draft(to="shop@example.org"))
    assert office.smtp.received[0].sender == "shop@example.org"


def test_the_persons_own_request_replaces_the_waiting_draft(office):
    first = office.draft()
    office.core.replies.start(office.core.mailbox.find(office.last_id).key, "Thursday works for me.")
    assert [item.id for item in office.work()] == [first + 1]
    assert office.core.gate.get(first).state == State.WITHDRAWN


def test_every_field_can_be_edited_and_bcc_stays_out_of_the_bytes(office):
    action_id = office.draft()
    files = (File("plan.pdf", b"%PDF-1.4"),)
    edit(
        office,
        action_id,
        cc="Ben <ben@c.example>",
        bcc="eve@d.example",
        subject="New",
        body="Hi",
        attachments=files,
    )
    assert codes(office, action_id) == ["new_recipient", "new_recipient"]
    carry_out(office.core.gate, action_id)
    [received] = office.smtp.received
    assert received.recipients == ["maya@harbour.example", "ben@c.example", "eve@d.example"]
    assert b"eve@" not in received.data
    assert [part.get_content() for part in parsed(received.data).iter_attachments()] == [b"%PDF-1.4"]


@pytest.mark.parametrize("change", [{"to": "not an address"}, {"to": ""}, {"from": "boss@bank.example"}])
def test_a_bad_edit_is_refused_and_changes_nothing(office, change):
    action_id = office.draft()
    with pytest.raises(SaysoError):
        edit(office, action_id, **change)
    assert office.core.gate.get(action_id).version == 1


def test_an_ordinary_reply_has_no_warning(office):
    assert codes(office, office.draft()) == []


def test_what_the_model_added_is_marked_and_what_the_person_typed_is_not(office):
    action_id = office.draft()
    with office.core.gate.change() as session:
        action = session.merge(office.core.gate.get(action_id))
        action.context = action.context | {"supplied": ["fine by me"]}
    body = office.core.gate.review(action_id).view.details["body"] + "\nRoom 12."
    edit(office, action_id, body=body)
    [caution] = office.core.gate.review(action_id).cautions
    assert (caution.code, [body[start:end] for start, end in caution.spans]) == ("ungrounded", ["Thursday"])


def test_reply_to_lookalike_and_missing_attachment_warn(office):
    office.receive("Hello", folder="Sent", to=SENDER, sender=office.address, subject="Earlier")
    assert "reply_to_differs" in codes(office, office.draft(Reply_To="other@else.example"))
    lookalike = office.draft(sender="maya@harb0ur.example")
    assert codes(office, lookalike) == ["lookalike_sender"]
    edit(office, lookalike, body="The plan is attached.")
    assert "missing_attachment" in codes(office, lookalike)


def test_an_answer_from_another_device_withdraws_the_draft_or_the_question(office):
    action_id = office.draft()
    office.answer_from_phone(office.last_id)
    other = office.receive("Is Friday possible?", subject="Friday")
    assert [item.kind for item in office.work()] == ["question"]
    office.answer_from_phone(other)
    assert (office.work(), office.core.gate.get(action_id).state) == ([], State.WITHDRAWN)


@pytest.mark.parametrize(("news", "state"), [("answered", State.WITHDRAWN), ("newer mail", State.WAITING)])
def test_the_thread_is_checked_again_just_before_sending(office, pass_time, news, state):
    action_id = office.draft()
    say_yes(office.core.gate, action_id)
    if news == "answered":
        office.answer_from_phone(office.last_id)
    else:
        office.receive("Sorry, I meant Friday.", subject="Re: Thursday", In_Reply_To=office.last_id)
    pass_time(seconds=11)
    Executor(office.core.gate).run_due()
    assert (office.core.gate.get(action_id).state, office.smtp.received) == (state, [])
    assert codes(office, action_id) == (["stale"] if state == State.WAITING else [])


def test_a_draft_from_last_night_is_dated_when_it_is_reviewed(office, pass_time):
    action_id = office.draft()
    before = office.core.gate.review(action_id)
    pass_time(hours=8)
    after = office.core.gate.review(action_id, freshen=True)
    assert clock.now() - parsed(after.content.payload)["Date"].datetime < timedelta(minutes=1)
    assert after.view == before.view
