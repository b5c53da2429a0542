import pytest

from agent.mailbox.identity import identity_for
from agent.runs.queue import waiting
from agent.store.tables import State
from tests.agent.mailbox.rig import letter
from tests.servers.dovecot import HOST, PASSWORD
from tests.support.accounts import propose_mail
from tests.support.gate import say_yes


@pytest.fixture
def second(office):
    user = office.dovecot.add_user()
    servers = {"imap": (HOST, office.dovecot.tls_port), "smtp": (HOST, office.smtp.tls_port)}
    account = office.core.accounts.add(user.address, PASSWORD, ca_pem=office.dovecot.ca_pem, **servers)
    return user, office.core.accounts.update(account.id, aliases=["shop@example.org"])


def test_a_reply_goes_from_the_address_written_to_or_else_the_account_that_got_it(office, second):
    core, (user, account) = office.core, second
    cases = {
        "alias": ({"to": "Shop@Example.org"}, "shop@example.org"),
        "both": ({"to": f"{office.address}, {user.address}"}, user.address),
        "forwarded": ({"to": office.address}, office.address),
        "bcc": ({"to": "somebody@example.com"}, user.address),
        "nobody": ({"to": None}, user.address),
        "list": ({"to": "list@example.com", "Delivered_To": "shop@example.org"}, "shop@example.org"),
        "relayed": ({"to": "list@example.com", "Delivered_To": office.address}, user.address),
        "own": ({"to": office.address, "sender": "shop@example.org"}, "shop@example.org"),
    }
    office.dovecot.deliver(user, [letter(name, **headers) for name, (headers, _) in cases.items()])
    core.syncer.sync(account)
    senders = {
        stored.subject: identity_for(
            core.accounts.all(), core.mailbox.read(stored.key), stored
        ).sender.address
        for stored in core.mailbox.recent()
    }
    assert senders == {name: sender for name, (_, sender) in cases.items()}


def test_removal_withdraws_what_waits_for_that_account_alone(office, second):
    core, (_, other) = office.core, second
    draft, approved, kept = office.draft(), propose_mail(core), propose_mail(core, other)
    say_yes(core.gate, approved)
    office.receive("Hi,\n\nCan we meet on Friday?\n\nMaya", subject="Friday")
    office.work()
    assert core.questions.unanswered()
    core.account_remover.remove_account(office.account.id)
    assert [core.gate.get(each).state for each in (draft, approved)] == [State.WITHDRAWN] * 2
    assert "was removed" in core.gate.get(draft).note
    assert [item.id for item in waiting(core.database)] == [kept]
    assert [account.id for account in core.accounts.all()] == [other.id]
