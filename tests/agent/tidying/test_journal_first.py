"""Killed right after a move or a filing, Sayso still has its Undo."""

import pytest

from connectors import disk
from connectors.errors import SaysoError
from connectors.mail.imap import Refused
from connectors.mail.rearrange import Rearranger
from tests.support.files import tree
from tests.support.gate import Crash


def die_after(monkeypatch, owner, name, core):
    """Nothing is written from then on, not even by a `finally`."""
    real = getattr(owner, name)

    def crash(*_):
        raise Crash

    def act_and_die(*arguments):
        real(*arguments)
        monkeypatch.setattr(core.database, "write", crash)
        crash()

    monkeypatch.setattr(owner, name, act_and_die)


def undoable(core):
    return [line.undoable for line in core.activity.search("") if line.undoable]


def arrive(office):
    message_id = office.receive("Hello.")
    office.core.syncer.sync(office.account)
    return [office.core.mailbox.find(message_id).key]


@pytest.mark.parametrize("verb", ["move", "flag"])
def test_a_mail(office, monkeypatch, verb):
    core, keys = office.core, arrive(office)
    with monkeypatch.context() as patch, pytest.raises(Crash):
        die_after(patch, Rearranger, verb, core)
        core.mail_actions.archive(keys) if verb == "move" else core.mail_actions.flag(keys, True)
    core.journal.undo(*undoable(core))
    with office.dovecot.client(office.user, "INBOX") as client:
        assert len(client.search("UNFLAGGED")) == 1


def test_a_file(core, docs, monkeypatch):
    before = tree(docs)
    with monkeypatch.context() as patch, pytest.raises(Crash):
        die_after(patch, disk, "write_new", core)
        core.filing.file_away("contract.pdf", b"blank", docs)
    assert tree(docs) != before
    core.journal.undo(*undoable(core))
    assert tree(docs) == before


def test_a_move_that_the_server_refuses_offers_no_undo(office, monkeypatch):
    def refuse(*_):
        raise Refused("The mailbox is full.")

    keys = arrive(office)
    monkeypatch.setattr(Rearranger, "move", refuse)
    with pytest.raises(SaysoError, match="full"):
        office.core.mail_actions.archive(keys)
    assert undoable(office.core) == []
    assert office.core.activity.search("")[0].entry.text.startswith("Not done")
