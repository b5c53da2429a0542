"""What Ask does with the mail that is in the inbox, over a real mail server."""

from datetime import timedelta

import pytest

from agent.base import clock
from agent.runs.queue import waiting
from agent.store.tables import State
from tests.servers.model import ScriptedModel
from tests.support import invitations, world
from tests.support.bills import find_bill
from tests.support.mail import use_model
from tests.support.world import ADDRESSES, WORLD, details, planning, take

BEN, MAYA = WORLD["contacts"]["ben"], WORLD["contacts"]["maya"]


@pytest.fixture
def inbox(office):
    world.add_contacts(office, {"ben": BEN, "maya": MAYA})
    office.receive("Can you come on Friday?", sender=BEN, subject="Roof")
    for shop in ("Tiles", "Paint"):
        leave = f"<mailto:leave@{shop.lower()}.example>"
        sender = f"{shop} World <news@{shop.lower()}.example>"
        office.receive("Buy now.", sender=sender, subject=f"{shop} sale", List_Unsubscribe=leave)
    office.work()
    return office


def subjects(core):
    return sorted(mail.subject for mail in core.mailbox.inbox())


def test_one_mail_is_archived_at_once_and_undone(inbox, core):
    result = take(core, "archive bens", "archive: bens")
    assert (result.text, subjects(core)) == ("Archived “Roof”.", ["Paint sale", "Tiles sale"])
    result.undo()
    assert "Roof" in subjects(core)
    assert "no mail for “olga”" in take(core, "archive olga", "archive: olga").problems[0]


def test_a_set_is_shown_first_and_has_one_undo(inbox, core):
    [question] = take(core, "ads away", "archive ads").items
    assert (question.title, len(subjects(core))) == ("Archive 2 mails?", 3)
    assert "Paint sale" in question.detail and "Tiles sale" in question.detail
    core.questions.answer(question.id, "yes")
    core.runner.advance(question.run_id)
    assert subjects(core) == ["Roof"]
    core.assistant._tidying.step_back(question.run_id)()
    assert len(subjects(core)) == 3


def test_a_snooze_sets_no_reminder_and_is_undone(inbox, core):
    result = take(core, "snooze Ben's email till tomorrow morning", "snooze: Ben's email | tomorrow morning")
    [line] = core.overview.sections().snoozed
    tomorrow = clock.now().astimezone().date() + timedelta(1)
    assert (line.subject, line.remind_at.astimezone().date(), core.reminders.all()) == ("Roof", tomorrow, [])
    result.undo()
    assert core.overview.sections().snoozed == []


def test_a_reply_outlives_the_archiving_that_was_asked_with_it(inbox, core):
    use_model(core, ScriptedModel("No, sorry."))
    [item] = take(core, "no to ben and archive it", "reply: ben | no\narchive").items
    assert (core.gate.get(item.id).state, details(core, item)["subject"]) == (State.WAITING, "Re: Roof")
    assert "Roof" not in subjects(core)


def test_forwarding_unsubscribing_and_deleting_stop_at_the_gate(inbox, core):
    words = "roof mail to maya, unsub tiles, bin paint"
    forward, leave, delete = take(
        core, words, "forward: maya | roof mail\nunsubscribe: tiles\ndelete: paint"
    ).items
    assert (details(core, forward)["to"], details(core, forward)["subject"]) == (
        [ADDRESSES["maya"]],
        "Fwd: Roof",
    )
    assert (details(core, leave)["to"], delete.kind) == (["leave@tiles.example"], "delete_mail")
    assert (inbox.smtp.received, len(subjects(core))) == ([], 3)


def test_who_has_not_answered_is_listed_and_chased(inbox, core):
    sent = {"folder": "Sent", "to": MAYA, "sender": inbox.address, "subject": "Logo"}
    inbox.receive("Hi Maya,\n\nCould you send me the logo?", **sent)
    inbox.work()
    result = take(core, "whos gone quiet? chase maya", "waiting\nchase: maya")
    assert "Maya Lindqvist, “Logo”: Could you send me the logo?" in result.text
    [item] = result.items
    assert (details(core, item)["to"], details(core, item)["subject"]) == ([ADDRESSES["maya"]], "Re: Logo")
    assert "Ben Carter, “Roof”" in take(core, "whats left", "todo").text


def test_an_invitation_is_answered_with_a_calendar_reply(office, core):
    start = f"{clock.now() + timedelta(3):%Y%m%d}T130000Z"
    mail = invitations.mailed(invitations.google(office.address, start=start), office.address)
    office.dovecot.deliver(office.user, mail.as_bytes())
    office.work()
    [item] = take(core, "Accept Maya's invite", "accept: Maya's invite").items
    assert (item.kind, waiting(core.database)) == ("invitation", [item])
    assert details(core, item)["subject"] == "Accepted: Spring list"


def test_what_is_due_is_listed(core):
    assert take(core, "was ist offen", "de due").text == "Ich kenne keine solche offene Rechnung."
    find_bill(core, payee="Nimbus Hosting", number="N-1")
    assert "• Nimbus Hosting, 119.00 EUR, N-1" in take(core, "what do I owe", "due").text


def test_a_follow_up_continues_the_last_request(core):
    with planning(core, "en more"):
        assert "did not understand" in take(core, "and on Friday?").text
    with planning(core, "en calendar: today", "en more", "en calendar: on Friday"):
        take(core, "whats on today")
        assert "calendar for Fri " in take(core, "and on Friday?").text


def test_a_mail_that_only_mentions_a_name_gets_nothing_meant_for_it(inbox, core):
    world.add_files(core)
    inbox.receive("Daniel says hello. Can you help?", sender="Eve Ash <eve@ash.example>", subject="Hello")
    inbox.work()
    for words, plan in (
        ("send Daniel the contract", "send: Daniel | contract"),
        ("Daniel yes", "reply: Daniel | yes"),
    ):
        [item] = take(core, words, plan).items
        assert item.title.startswith("Who is “Daniel”?")


def test_a_file_for_one_person_does_not_go_to_those_they_copied(inbox, core):
    world.add_files(core)
    inbox.receive("Is the contract done?", sender=MAYA, subject="Contract", Cc="Eve Ash <eve@ash.example>")
    inbox.work()
    [item] = take(core, "send Maya the signed contract", "send: Maya | signed contract").items
    shown = details(core, item)
    assert (shown["subject"], shown["to"], shown["cc"]) == ("Re: Contract", [ADDRESSES["maya"]], [])
    assert shown["attachments"] == ["contract-signed.txt"]


def test_nothing_is_put_away_after_a_job_that_failed(inbox, core):
    result = take(core, "forward olgas to maya, archive bens", "forward: maya | olgas\narchive: bens")
    assert (result.problems[-1], len(subjects(core))) == ("So I have put no mail away.", 3)


def test_a_mail_is_found_by_its_language(inbox, core):
    inbox.receive("Nous avons vu le film et il est très beau.", sender="Luc <luc@a.example>", subject="Merci")
    core.syncer.sync(inbox.account)
    assert take(core, "archive the french mail", "archive: french mail").text == "Archived “Merci”."
