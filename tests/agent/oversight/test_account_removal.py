import pytest

from agent.gate import audit
from agent.store.tables import State
from connectors.errors import SaysoError
from tests.support.bills import find_bill
from tests.support.commands import call
from tests.support.gate import carry_out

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
