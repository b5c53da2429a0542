"""Archive, move, flag and delete against Dovecot, with and without MOVE and UIDPLUS."""

import pytest

from agent.gate.executor import Executor
from agent.store.tables import State
from agent.tidying.moving import NothingToDo
from connectors.errors import SaysoError, Unavailable
from connectors.mail.rearrange import Rearranger
from tests.servers.dovecot import Dovecot
from tests.support.gate import carry_out
from tests.support.mail import letter, parsed

CAPABILITIES = {"modern": None, "no MOVE": "IMAP4rev1 UIDPLUS", "bare": "IMAP4rev1"}


@pytest.fixture(scope="module", params=CAPABILITIES)
def dovecot(request, dovecot):
    if not CAPABILITIES[request.param]:
        yield dovecot
        return
    with Dovecot(CAPABILITIES[request.param], ("Sent",)) as server:
        yield server


def arrive(office, *subjects):
    ids = [office.receive("Hello.", subject=subject) for subject in subjects]
    office.core.syncer.sync(office.account)
    return [office.core.mailbox.find(each).key for each in ids]


def held(office, folder, *criteria):
    with office.dovecot.client(office.user, folder) as client:
        found = client.fetch(client.search(list(criteria or ["UNDELETED"])), ["BODY.PEEK[]"])
    return sorted(parsed(mail[b"BODY[]"])["Subject"] for mail in found.values())


def renumber(office, folder):
    """Makes the folder anew with its mails in reverse order, so that each old UID names another mail."""
    with office.dovecot.client(office.user, folder) as client:
        client.normalise_times = False
        mails = client.fetch(client.search("UNDELETED"), ["BODY.PEEK[]", "INTERNALDATE"])
        client.select_folder("INBOX")
        client.delete_folder(folder)
        client.create_folder(folder)
        for mail in reversed(mails.values()):
            client.append(folder, mail[b"BODY[]"], (), mail[b"INTERNALDATE"])


def test_archive_and_undo_spare_mail_that_another_program_marked(office):
    core, (one, two, _) = office.core, arrive(office, "one", "two", "stays")
    office.dovecot.deliver(office.user, letter(office.address, "x", subject="marked"), flags=[rb"\Deleted"])
    deed = core.mail_actions.archive([one, two], "a rule")
    assert deed.text == "Archived 2 mails."
    assert (held(office, "INBOX"), held(office, "Archive")) == (["stays"], ["one", "two"])
    assert [mail.subject for mail in core.mailbox.inbox()] == ["stays"]
    assert [mail.key for mail in core.mailbox.search("subject:one")] == [one]
    with pytest.raises(NothingToDo):
        core.mail_actions.archive([one])
    core.journal.undo(deed.id)
    assert (held(office, "INBOX"), held(office, "Archive")) == (["one", "stays", "two"], [])
    assert "marked" in held(office, "INBOX", "DELETED")
    assert core.syncer.sync(office.account) == 1
    assert len(core.mailbox.inbox()) == 3


def test_moves_follow_the_mail_through_renumbering_and_undo_declines_once_it_has_left(office):
    core, (one, two) = office.core, arrive(office, "one", "two")
    for folder in ("Büro", "Junk", "Old"):
        office.dovecot.deliver(office.user, [], folder)
    assert {"INBOX", "Büro"} <= set(core.mail_actions.folders(office.account.id))
    for folder in ("Trash", "Junk", "Sent", "Nowhere"):
        with pytest.raises(SaysoError, match="no folder"):
            core.mail_actions.move([one], folder)
    both = core.mail_actions.move([one, two], "Büro")
    renumber(office, "Büro")
    further = core.mail_actions.move([one], "Old")
    assert (held(office, "Büro"), held(office, "Old")) == (["two"], ["one"])
    with pytest.raises(SaysoError, match="“one” is no longer in Büro"):
        core.journal.undo(both.id)
    assert held(office, "INBOX") == []
    core.journal.undo(further.id)
    core.journal.undo(both.id)
    assert held(office, "INBOX") == ["one", "two"]


def test_undoing_a_flag_leaves_older_flags(office):
    core, (one, two) = office.core, arrive(office, "one", "two")
    first = core.mail_actions.flag([one], True)
    second = core.mail_actions.flag([one, two], True)
    assert (second.text, core.mail_actions.flagged()) == ("Flagged “two”.", {one, two})
    core.journal.undo(second.id)
    assert held(office, "INBOX", "FLAGGED") == ["one"]
    core.mail_actions.flag([one], False)
    with pytest.raises(SaysoError, match="changed since"):
        core.journal.undo(first.id)


def test_exactly_the_listed_mail_is_deleted(office):
    core = office.core
    for subject in ("one", "two", "three", "four"):
        office.receive("Hello.", subject=subject, folder="Old", Message_ID="<reused@harbour.example>")
    core.syncer.sync(office.account)
    keys = [core.mailbox.search(word)[0].key for word in ("one", "two")]
    (action,) = core.mail_actions.delete(keys)
    view = core.gate.review(action.id).view
    assert (view.summary, len(held(office, "Old"))) == ("Delete 2 mails", 4)
    assert {item["subject"] for item in view.details["items"]} == {"one", "two"}
    renumber(office, "Old")
    assert carry_out(core.gate, action.id).state == State.DONE
    assert (held(office, "Old"), held(office, "Trash")) == (["four", "three"], ["one", "two"])
    core.syncer.sync(office.account)
    assert sorted(mail.subject for mail in core.mailbox.recent()) == ["four", "three"]


def test_mail_that_was_filed_after_being_listed_is_left_alone(office):
    core, (one, two) = office.core, arrive(office, "one", "two")
    (action,) = core.mail_actions.delete([one, two])
    core.mail_actions.archive([one])
    ended = carry_out(core.gate, action.id)
    assert ended.needs_attention and "“one”" in ended.note
    assert (held(office, "Archive"), held(office, "Trash")) == (["one"], ["two"])
    assert core.mailbox.search("two") == []


@pytest.mark.parametrize("happened", [True, False])
def test_a_deletion_with_a_lost_answer_is_settled_only_by_proof(office, monkeypatch, happened):
    core, keys, move = office.core, arrive(office, "one"), Rearranger.move

    def cut(*arguments):
        if happened:
            move(*arguments)
        raise Unavailable("Lost.")

    monkeypatch.setattr(Rearranger, "move", cut)
    (action,) = core.mail_actions.delete(keys)
    carry_out(core.gate, action.id)
    Executor(core.gate).run_due()
    assert core.gate.get(action.id).state == (State.DONE if happened else State.UNKNOWN)
    assert held(office, "Trash") == ["one"] * happened
