from datetime import timedelta

import pytest

from agent.base import clock
from agent.gate import audit
from agent.oversight.changes import changes_in
from agent.store.tables import State
from connectors.errors import SaysoError
from connectors.progress import Progress
from tests.servers.dovecot import HOST, PASSWORD
from tests.support.bills import find_bill
from tests.support.commands import call
from tests.support.gate import carry_out
from tests.support.mail import SENDER

SECRET = "marzipanlighthouse"


def holders(folder):
    return [
        path.name for path in folder.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()
    ]


@pytest.fixture
def removed(office):
    """One mail raised a question, one has a draft, one was answered, one archived and one deleted."""
    core, questions = office.core, []
    for name in ("asking", "drafted", "answered", "archived", "gone"):
        text = f"Hi,\n\nCan we meet at the {SECRET} on Thursday?\n\nMaya"
        office.receive(text, subject=f"{SECRET} {name}", sender=f"Maya <maya@{name}.example>")
        questions.append(office.work()[-1])
    for question in questions[1:3]:
        core.questions.answer(question.id, "Thursday works for me.")
    office.work()
    carry_out(core.gate, core.gate.in_state(State.WAITING)[-1].id)
    core.questions.dismiss(questions[4].id)
    core.mail_actions.archive([core.mailbox.search("archived")[0].key])
    with office.dovecot.client(office.user, "INBOX") as client:
        client.delete_messages(client.search(["SUBJECT", "gone"]))
        client.expunge()
    office.work()
    find_bill(core)
    key = core.mailbox.search("asking")[0].key
    core.snoozes.snooze(key, clock.now() + timedelta(1), SECRET)
    assert any(name.startswith("sayso.db") for name in holders(core.home))
    core.account_remover.remove_account(office.account.id)
    return core


def test_removal_erases_the_mails_text_from_every_file_and_the_next_backup(removed):
    assert call(removed, "backup")[1] == []
    assert holders(removed.home) == []
    assert audit.verify(removed.database)
    rows, errors = call(removed, "queue", "--all")
    assert ([row["state"] for row in rows], errors) == (["withdrawn", "done", "waiting"], [])
    assert "Send a reply to Maya" in audit.latest(removed.database, events=["done"])[0].text
    with pytest.raises(SaysoError, match="erased"):
        removed.gate.propose_again(1)


def test_work_goes_on_after_a_removal_and_the_account_can_be_added_again(office):
    core, ago = office.core, clock.now() - timedelta(days=6)
    asked = "Hi Maya,\n\nCould you send me the proofs this week?\n\nBest,\nRobin"
    office.receive(asked, folder="Sent", to=SENDER, sender=office.address, subject="Proofs", arrived=ago)
    office.draft()
    core.follow_ups.draft(Progress())
    assert len(core.gate.in_state(State.WAITING)) == 2
    core.account_remover.remove_account(office.account.id)
    servers = {"imap": (HOST, office.dovecot.tls_port), "smtp": (HOST, office.smtp.starttls_port)}
    office.account = core.accounts.add(office.address, PASSWORD, ca_pem=office.dovecot.ca_pem, **servers)
    core.questions.answer(office.work()[0].id, "Thursday works for me.")
    assert changes_in(core.gate, core.gate.review(office.work()[0].id)) == []
    core.follow_ups.draft(Progress())


@pytest.mark.parametrize(
    "change", ["text = '(erased)' WHERE event = 'done'", "actor = 'x' WHERE text = '(erased)'"]
)
def test_erasing_opens_no_way_to_change_the_log_unseen(removed, change):
    connection = removed.database.connect()
    with pytest.raises(Exception, match="append-only"):
        connection.execute(f"UPDATE auditentry SET {change}")
    connection.executescript(f"DROP TRIGGER auditentry_no_update; UPDATE auditentry SET {change}")
    connection.close()
    with pytest.raises(SaysoError, match="was changed"):
        audit.verify(removed.database)
