"""Dovecot announcing Gmail's capability. It has no labels, so this shows only which commands are chosen."""

import pytest

from agent.tidying.moving import NothingToDo
from tests.agent.tidying.test_filing import held
from tests.servers.dovecot import Dovecot
from tests.support.mail import letter


@pytest.fixture(scope="module")
def dovecot():
    with Dovecot("IMAP4rev1 MOVE UIDPLUS X-GM-EXT-1", ("Sent", "All", "Trash", "Junk")) as server:
        yield server


def test_mail_never_leaves_all_mail_and_keeps_a_label_that_it_had(office):
    core, raw = office.core, letter(office.address, "Hello.", subject="one")
    office.dovecot.deliver(office.user, raw)
    office.dovecot.deliver(office.user, [], "Clients")
    core.syncer.sync(office.account)
    keys = [core.mailbox.inbox()[0].key]
    assert core.mail_actions.folders(office.account.id) == ["INBOX", "All", "Clients"]
    archived = core.mail_actions.archive(keys)
    core.mail_actions.move(keys, "Clients")
    with pytest.raises(NothingToDo):
        core.mail_actions.move(keys, "Clients")
    core.journal.undo(archived.id)
    assert [held(office, folder) for folder in ("INBOX", "All", "Clients")] == [["one"]] * 3
    core.journal.undo(core.mail_actions.move(keys, "Clients").id)
    assert [held(office, folder) for folder in ("INBOX", "Clients")] == [["one"]] * 2
