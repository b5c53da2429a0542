"""Times a first `sayso sync` against mbsync and then notmuch, all as commands, from Dovecot over TLS.

    python -m tests.benchmarks.mail_sync [real | generated] [--mails 10000] [--alone | --slow-link]

Needs isync and notmuch. At 100,000 generated mails, /tmp needs about 5 GB.
"""

import argparse
import contextlib
import tempfile
import threading
import time
from pathlib import Path

from agent.app.core import Core
from agent.mailbox.download import FIRST_BYTES
from agent.mailbox.watch import Watcher
from connectors.secrets import Secrets
from tests.agent.mailbox.rig import Rig, letter
from tests.benchmarks.mailboxes import Generator, fill, source_called
from tests.benchmarks.measuring import Bench, Took, compare, median, middle, timed
from tests.servers.dovecot import Dovecot
from tests.servers.relay import Relay
from tests.servers.smtp import SmtpServer

SLOW_LINK_BYTES_A_SECOND = 125_000
# Sayso does not sync the disk after each mail either.
MBSYNC = """
FSync no

IMAPStore far
Host localhost
Port {port}
User {user.address}
Pass "{user.password}"
SSLType IMAPS
CertificateFile {ca}

MaildirStore near
Path {maildir}/
Inbox {maildir}/INBOX

Channel all
Far :far:
Near :near:
Patterns *
Create Near
Sync Pull
SyncState *
"""


def notmuch_for(folder):
    """The command, set up to index `folder`/maildir into `folder`/notmuch."""
    (folder / "notmuch").mkdir(exist_ok=True)
    (folder / "notmuch.ini").write_text(
        f"[database]\npath={folder / 'notmuch'}\nmail_root={folder / 'maildir'}\n"
        "[new]\nignore=.uidvalidity;.mbsyncstate;/dovecot[-.][^/]*$/;maildirfolder;subscriptions\n"
    )
    return "notmuch", f"--config={folder / 'notmuch.ini'}"


def against_peers(bench, dovecot, smtp, user, count):
    runs = []
    for number in range(3):
        bench.use(bench.home / f"sayso {number}")
        bench.add_account(user, dovecot, smtp)
        runs.append(timed(lambda: bench.sayso("sync")))
    with contextlib.closing(Core(bench.data, Secrets(use_keyring=False))) as core:
        assert core.cache.rows("SELECT count(*) FROM search") == [(count,)]
    (maildir := bench.home / "maildir").mkdir()
    settings = MBSYNC.format(port=dovecot.tls_port, user=user, ca=dovecot.ca_file, maildir=maildir)
    (bench.home / "mbsyncrc").write_text(settings)
    notmuch = notmuch_for(bench.home)
    fetching = timed(lambda: bench.call("mbsync", "-q", "-c", bench.home / "mbsyncrc", "all"))
    indexing = timed(lambda: bench.call(*notmuch, "new", "--quiet"))
    assert int(bench.call(*notmuch, "count")) == count
    print(f"mbsync {fetching}, notmuch new {indexing}")
    both = Took(*map(sum, zip(fetching, indexing, strict=True)))
    compare("Sync and index", middle(runs), "mbsync and notmuch", both, "10x")


def alone(bench, dovecot, smtp, user, count):
    bench.add_account(user, dovecot, smtp)
    began, peak = time.perf_counter(), bench.peak_megabytes("sync")
    print(f"{(time.perf_counter() - began) / count * 1000:.2f} ms a mail, {peak:.0f} MB in both processes")
    with contextlib.closing(Core(bench.data, Secrets(use_keyring=False))) as core:
        (account,) = core.accounts.all()
        core.accounts.set_password(account.id, user.password)
        print(f"sync with nothing new: {median(lambda: core.syncer.sync(account)):.3f} s")
        print(f"Dovecot tells a bare IDLE client of a new mail after {servers_delay(dovecot, user):.2f} s")
        with watching(core.syncer, core.accounts, account) as changed:
            time.sleep(2)
            print(f"a new mail shows after {new_mail_delay(dovecot, user, core.mailbox, changed):.2f} s")


@contextlib.contextmanager
def watching(syncer, accounts, account):
    changed = threading.Event()
    watcher = Watcher(syncer, accounts, account.id, changed.set, lambda _: None, lambda *_: None)
    watcher.start()
    yield changed
    watcher.stop()


def servers_delay(dovecot, user):
    """The worst of five. Dovecot holds news back for half a second, and then reads its folder again."""
    delays = []
    with dovecot.client(user, "INBOX") as client:
        for number in range(5):
            client.idle()
            dovecot.deliver(user, letter(f"bare{number}"))
            began = time.perf_counter()
            while not any(b"EXISTS" in news for news in client.idle_check(30)):
                pass
            delays.append(time.perf_counter() - began)
            client.idle_done()
    return max(delays)


def new_mail_delay(dovecot, user, mailbox, changed):
    """The worst of five."""
    delays = []
    for number in range(5):
        dovecot.deliver(user, letter(f"new{number}"))
        began = time.perf_counter()
        while not mailbox.find(f"new{number}@example.com"):
            changed.wait()
            changed.clear()
        delays.append(time.perf_counter() - began)
        time.sleep(0.3)
    return max(delays)


def first_sync_in_the_app(folder, dovecot, smtp, count):
    with Relay(dovecot.tls_port) as relay, Rig(folder, dovecot, smtp, relay.port) as rig:
        fill(dovecot, rig.user, Generator(), count)
        relay.bytes_per_second = SLOW_LINK_BYTES_A_SECOND
        began = time.perf_counter()
        with watching(rig.syncer, rig.accounts, rig.account) as changed:
            while not rig.syncer.recent_ready(rig.account.id):
                time.sleep(0.1)
            print(f"at 1 Mbit/s, the last week is ready after {time.perf_counter() - began:.0f} s")
            relay.bytes_per_second = None
            time.sleep(2)
            delay = new_mail_delay(dovecot, rig.user, rig.mailbox, changed)
            print(f"during the backfill at full speed, a new mail shows after {delay:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", choices=["real", "generated"], default="generated")
    parser.add_argument("--mails", type=int, default=10_000)
    parser.add_argument("--alone", action="store_true", help="no peers, but memory and later syncs")
    parser.add_argument("--slow-link", action="store_true", help="time a first sync in the app instead")
    given = parser.parse_args()
    with Dovecot() as dovecot, SmtpServer(dovecot.ca) as smtp:
        if given.slow_link:
            with tempfile.TemporaryDirectory() as folder:
                first_sync_in_the_app(Path(folder), dovecot, smtp, given.mails)
            return
        user, (name, source) = dovecot.add_user(), source_called(given.source)
        sizes = fill(dovecot, user, source, given.mails)
        share = sum(min(size, FIRST_BYTES) for size in sizes) / sum(sizes)
        print(f"{given.mails:,} {name} mails, {sum(sizes) / 1e6:.0f} MB, of which Sayso fetches {share:.0%}")
        with Bench() as bench:
            (alone if given.alone else against_peers)(bench, dovecot, smtp, user, given.mails)


if __name__ == "__main__":
    main()
