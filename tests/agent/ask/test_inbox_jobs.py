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
        core, words, "forward: maya # roof mail\nunsubscribe: tiles\ndelete: paint"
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
        ("send Daniel the contract", "tell: Daniel ++ contract"),
        ("Daniel yes", "reply: Daniel | yes"),
    ):
        [item] = take(core, words, plan).items
        assert item.title.startswith("Who is “Daniel”?")


def test_a_file_for_one_person_does_not_go_to_those_they_copied(inbox, core):
    world.add_files(core)
    inbox.receive("Is the contract done?", sender=MAYA, subject="Contract", Cc="Eve Ash <eve@ash.example>")
    inbox.work()
    [item] = take(core, "send Maya the signed contract", "tell: Maya ++ signed contract").items
    shown = details(core, item)
    assert (shown["subject"], shown["to"], shown["cc"]) == ("Re: Contract", [ADDRESSES["maya"]], [])
    assert shown["attachments"] == ["contract-signed.txt"]


def test_nothing_is_put_away_after_a_job_that_failed(inbox, core):
    result = take(core, "forward olgas to maya, archive bens", "forward: maya # olgas\narchive: bens")
    assert (result.problems[-1], len(subjects(core))) == ("So I have put no mail away.", 3)


def test_a_mail_is_found_by_its_language(inbox, core):
    inbox.receive("Nous avons vu le film et il est très beau.", sender="Luc <luc@a.example>", subject="Merci")
    core.syncer.sync(inbox.account)
    assert take(core, "archive the french mail", "archive: french mail").text == "Archived “Merci”."


def test_a_missed_job_is_asked_of_the_model_again(inbox, core):
    with planning(core, "en todo", "archive: bens"):
        assert take(core, "whats left, archive bens").text.endswith("Archived “Roof”.")


def test_an_order_and_a_manner_stay_out_of_the_notes(inbox, core):
    model = use_model(core, ScriptedModel("No, I can't come."))
    words = "fob ben off, formally, cc maya"
    [item] = take(core, words, "reply no: ben ~ formally ^ maya").items
    prompts = [turns[-1].content for turns in model.calls]
    assert "My notes: no, sorry\n" in prompts[0] and "Change it: formally" in prompts[-1]
    assert details(core, item)["cc"] == [ADDRESSES["maya"]]


def test_a_file_reaches_the_colleague_whom_they_copied(inbox, core):
    world.add_files(core)
    colleague = f"office@{ADDRESSES['maya'].partition('@')[2]}"
    inbox.receive("Is the contract done?", sender=MAYA, subject="Contract", Cc=colleague)
    inbox.work()
    for mode, copied in (("", [colleague]), (" only", [])):
        [item] = take(core, "send Maya the signed contract", f"reply{mode}: Maya ++ signed contract").items
        assert details(core, item)["cc"] == copied


def test_both_people_of_an_introduction_get_one_reply(inbox, core):
    text = "Robin, please meet Sofia, who builds boats. Over to you both."
    inbox.receive(text, sender=MAYA, subject="Introducing Sofia", Cc="Sofia Lund <sofia@lund.example>")
    inbox.work()
    model = use_model(core, ScriptedModel("Thank you, Maya. Shall we have a call?"))
    plan = "reply: maya | thank\ntell: sofia | offer a call"
    [item] = take(core, "thank maya, offer sofia a call", plan).items
    assert details(core, item)["to"] == ["sofia@lund.example"]
    assert "My notes: thank, offer a call" in model.calls[-1][-1].content


def test_the_oldest_question_is_chased_with_the_persons_words(inbox, core):
    for to, subject, days in ((MAYA, "Logo", 6), (BEN, "Tiles", 2)):
        sent = {"folder": "Sent", "to": to, "sender": inbox.address, "arrived": clock.now() - timedelta(days)}
        inbox.receive(f"Could you send me the {subject}?", subject=subject, **sent)
    inbox.work()
    use_model(core, ScriptedModel("I need it soon."))
    [item] = take(core, "chase the oldest, need it soon", "chase oldest: | need it soon").items
    assert details(core, item)["subject"] == "Re: Logo"
    assert "I need it soon." in details(core, item)["body"]


def test_flagging_marking_and_moving_are_undone(inbox, core):
    unread = core.marking.unread()
    result = take(core, "flag bens, mark it read", "flag: bens\nseen")
    assert (len(core.mail_actions.flagged()), len(unread - core.marking.unread())) == (1, 1)
    result.undo()
    assert (core.mail_actions.flagged(), core.marking.unread()) == (set(), unread)
    result = take(core, "move bens to archive", "move: bens | archive")
    assert "Roof" not in subjects(core)
    result.undo()
    [question] = take(core, "move bens to hobbies", "move: bens | hobbies").items
    assert (question.title, "Roof" in subjects(core)) == ("Which folder?", True)


def test_a_reminder_takes_its_day_from_the_reply_beside_it(inbox, core):
    use_model(core, ScriptedModel("Shall we say 11 in 3 days?"))
    take(core, "ben 11 on 3 march, remind me at 10.45", "reply: ben | 11 on 3 march\nremind: at 10.45")
    [reminder] = core.reminders.all()
    assert f"{reminder.due.astimezone():%m-%d %H:%M}" == "03-03 10:45"


def test_a_file_of_passwords_or_a_private_one_goes_only_by_its_own_name(inbox, core):
    world.add_files(core, {"Logins list.txt": "Shop password: hunter2", "Tax return.txt": "Income: 31,000"})
    for thing in ("supplier list", "tax certificate"):
        result = take(core, f"send Maya the {thing}", f"tell: Maya ++ {thing}")
        assert (result.items, "I found no file" in result.problems[0]) == ([], True)
    [item] = take(core, "send Maya the tax return", "tell: Maya ++ tax return").items
    assert details(core, item)["attachments"] == ["Tax return.txt"]


def test_a_price_is_looked_up_by_what_the_mail_asks_and_no_list_is_attached(inbox, core):
    world.add_files(core, {"Price list.txt": "Gutter cleaning costs 80 EUR.\nA new roof costs 9,000 EUR."})
    inbox.receive("How much does gutter cleaning cost?", sender=MAYA, subject="Gutters")
    inbox.work()
    model = use_model(core, ScriptedModel("Gutter cleaning costs 80 EUR."))
    [item] = take(core, "maya price", "reply: maya ++ price").items
    assert "How much does gutter cleaning cost?" in model.calls[0][-1].content
    assert ("80 EUR" in details(core, item)["body"], details(core, item)["attachments"]) == (True, [])


def test_the_coming_days_are_listed(core):
    last = (clock.now().astimezone() + timedelta(10)).day
    assert f" {last} " in take(core, "diary next 10 days", "calendar: next 10 days").text.partition("–")[2]
