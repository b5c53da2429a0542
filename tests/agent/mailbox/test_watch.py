import time
from contextlib import contextmanager
from types import SimpleNamespace

from agent.mailbox import watch
from agent.mailbox.credentials import PasswordNeeded
from connectors.errors import Unavailable
from tests.agent.mailbox.rig import Rig, days_ago, eventually, letter, letters
from tests.servers.dovecot import Dovecot
from tests.servers.smtp import SmtpServer


@contextmanager
def watching(rig):
    told = SimpleNamespace(subjects=[], statuses=[], progress=[])
    told.watcher = watch.Watcher(
        rig.syncer,
        rig.accounts,
        rig.account.id,
        lambda: told.subjects.append(rig.subjects()),
        told.statuses.append,
        lambda *update: told.progress.append(update),
    )
    told.of = lambda subject: eventually(lambda: any(subject in each for each in told.subjects))
    told.watcher.start()
    try:
        yield told
    finally:
        told.watcher.stop()


def test_it_syncs_everything_then_hears_of_new_mail_and_rests(rig):
    rig.deliver(letter("filed"), "Archive")
    with watching(rig) as told:
        told.of("filed")
        rig.deliver(letter("new"))
        told.of("new")
        calls = len(told.subjects)
        time.sleep(1)
        assert len(told.subjects) <= calls + 3
    assert told.statuses == [None]
    assert told.progress[-1][1:] == (1, 1)


def test_new_mail_overtakes_a_slow_first_sync(relayed, relay):
    relayed.deliver(letters("old", 300, "word " * 2000), arrived=days_ago(30))
    relay.bytes_per_second = 100_000
    with watching(relayed) as told:
        told.of("old299")
        relayed.deliver(letter("new"))
        told.of("new")
        assert "old0" not in relayed.subjects()


def test_it_reports_a_lost_network_and_catches_up(relayed, relay):
    with watching(relayed) as told:
        eventually(lambda: told.statuses)
        relay.cut()
        eventually(lambda: isinstance(told.statuses[-1], Unavailable))
        relayed.deliver(letter("meanwhile"))
        relay.restore()
        told.of("meanwhile")
        eventually(lambda: told.statuses[-1] is None)


def test_it_waits_for_a_password(rig):
    rig.secrets.delete(f"mail {rig.user.address}")
    rig.deliver(letter("new"))
    with watching(rig) as told:
        eventually(lambda: told.statuses)
        assert isinstance(told.statuses[0], PasswordNeeded)
        rig.accounts.set_password(rig.account.id, rig.user.password)
        told.watcher.wake()
        told.of("new")


def test_it_polls_a_server_without_idle(tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "POLL_SECONDS", 0.1)
    with (
        Dovecot("IMAP4rev1") as dovecot,
        SmtpServer(dovecot.ca) as smtp,
        Rig(tmp_path, dovecot, smtp) as rig,
        watching(rig) as told,
    ):
        eventually(lambda: len(told.subjects) > 3)
        rig.deliver(letter("new"))
        told.of("new")
