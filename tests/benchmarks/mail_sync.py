"""Times `sayso sync` and search against mbsync and notmuch, on a generated mailbox in Dovecot over TLS.

    python -m tests.benchmarks.mail_sync [--mails 10000] [--alone | --no-mbsync] [--slow-link]

At 100,000 mails use --no-mbsync, which saves a copy of the mailbox. That run needs about 5 GB in /tmp, and
spends most of its time in `notmuch new`.

Needs dovecot, isync, notmuch, dbus and gnome-keyring. The words follow Zipf's law. Of the mails, 55% are
plain text, 35% are HTML, half of those without a plain part, and 10% have an attachment.
"""

import argparse
import base64
import contextlib
import itertools
import os
import quopri
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from email.utils import formatdate
from pathlib import Path

import psutil

from agent.app.core import Core
from agent.mailbox.watch import Watcher
from tests.agent.mailbox.rig import Rig, letter
from tests.servers.dovecot import HOST, Dovecot
from tests.servers.relay import Relay
from tests.servers.smtp import SmtpServer

MAILS_A_DAY = 40
SLOW_LINK_BYTES_A_SECOND = 125_000
SYLLABLES = [a + b for a in "bcdfghklmnprstvw" for b in ("a", "e", "i", "o", "u", "en", "ar")] + ["ü", "é"]
CELL = '<tr><td style="padding:12px;font:15px Arial,sans-serif;color:#333"><a href="https://example.com/{}">'

MBSYNC = """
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


class Generator:
    def __init__(self):
        self.random = random.Random(1)
        made = ("".join(self.random.choices(SYLLABLES, k=1 + min(n // 40, 1 + n % 3))) for n in range(60_000))
        self.vocabulary = list(dict.fromkeys(made))
        weights = itertools.accumulate(1 / rank for rank in range(1, len(self.vocabulary) + 1))
        self._stream = self.random.choices(self.vocabulary, cum_weights=list(weights), k=2_000_000)

    def words(self, count):
        start = self.random.randrange(len(self._stream) - count)
        return " ".join(self._stream[start : start + count])

    def mail(self, number, when):
        person, kind = self.random.randrange(800), self.random.random()
        head = (
            f"Received: from mx.example.com by mail.example.org; {formatdate(when)}\n" * 4
            + f"From: Person {person} <p{person}@example.com>\nTo: me@example.org\nMIME-Version: 1.0\n"
            + f"Subject: {self.words(6)}\nDate: {formatdate(when)}\nMessage-ID: <{number}@example.com>\n"
        )
        if number % 3 == 0:
            head += f"In-Reply-To: <{number - 2}@example.com>\nReferences: <{number - 2}@example.com>\n"
        lines = [self.words(12) for _ in range(self.random.randint(5, 50))]
        body = _text_part("plain", "\n".join(lines))
        if 0.55 <= kind < 0.9:
            rows = "\n".join(f"{CELL.format(person)}</a></td></tr>" * 2 + f"<p>{line}</p>" for line in lines)
            html = _text_part("html", f"<html><body>{rows}</body></html>")
            body = html if number % 2 else _multipart("alternative", body, html)
        elif kind >= 0.9:
            data = self.random.randbytes(min(int(self.random.lognormvariate(10.8, 1.1)), 3_000_000))
            file = b"Content-Type: application/pdf\nContent-Disposition: attachment; filename=scan.pdf\n"
            file += b"Content-Transfer-Encoding: base64\n\n" + base64.encodebytes(data)
            body = _multipart("mixed", body, file)
        return head.encode() + body


def _text_part(subtype, text):
    head = f"Content-Type: text/{subtype}; charset=utf-8\nContent-Transfer-Encoding: quoted-printable\n\n"
    return head.encode() + quopri.encodestring(text.encode()) + b"\n"


def _multipart(subtype, *parts):
    inside = b"".join(b"--=_part\n" + part for part in parts)
    return f'Content-Type: multipart/{subtype}; boundary="=_part"\n\n'.encode() + inside + b"--=_part--\n"


def fill(dovecot, user, generator, count):
    maildir, size = dovecot.maildir(user), 0
    for folder, kind in itertools.product(("", ".Sent"), ("cur", "new", "tmp")):
        (maildir / folder / kind).mkdir(parents=True, exist_ok=True)
    for number in range(count):
        when = int(time.time() - (count - number) * 86400 / MAILS_A_DAY)
        raw = generator.mail(number, when)
        sizes = f"S={len(raw)},W={len(raw) + raw.count(10)}"
        file = maildir / (".Sent" if number % 9 == 0 else "") / "cur" / f"{when}.{number}.x,{sizes}:2,"
        file.write_bytes(raw)
        os.utime(file, (when, when))
        size += len(raw)
    dovecot.hand_over(dovecot.root / "home")
    for folder in ("INBOX", "Sent"):  # Dovecot builds its index now, so that neither side pays for it
        with dovecot.client(user, folder) as client:
            client.search(["SINCE", "1-Jan-2000"])
    os.sync()
    print(f"{count} mails, {size / 1e6:.0f} MB")


def seconds(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def median(action):
    return statistics.median(seconds(action) for _ in range(7))


def run(*command, **options):
    return lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)


def time_and_memory(*command):
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while True:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
        with contextlib.suppress(psutil.TimeoutExpired):
            assert process.wait(0.1) == 0
            return time.perf_counter() - began, peak / 1e6


def notmuch_new(folder, maildir):
    (folder / "notmuch").mkdir()
    (folder / "notmuch.ini").write_text(
        f"[database]\npath={folder / 'notmuch'}\nmail_root={maildir}\n"
        "[new]\nignore=.uidvalidity;.mbsyncstate;/dovecot[-.][^/]*$/;maildirfolder;subscriptions\n"
    )
    os.environ["NOTMUCH_CONFIG"] = str(folder / "notmuch.ini")
    return seconds(run("notmuch", "new", "--quiet"))


def peers(folder, dovecot, user):
    maildir = folder / "maildir"
    maildir.mkdir()
    (folder / "mbsyncrc").write_text(
        MBSYNC.format(port=dovecot.tls_port, user=user, ca=dovecot.ca_file, maildir=maildir)
    )
    fetching = seconds(run("mbsync", "-q", "-c", folder / "mbsyncrc", "all"))
    indexing = notmuch_new(folder, maildir)
    print(f"mbsync {fetching:.1f} s + notmuch new {indexing:.1f} s")
    return fetching + indexing


def in_the_running_app(core, dovecot, user, words, with_peers):
    (account,) = core.accounts.all()
    print(f"sync with nothing new: {median(lambda: core.syncer.sync(account)):.3f} s")
    for kind, word in words.items():
        hits = len(core.mailbox.search(word, 50))
        ours = median(lambda word=word: core.mailbox.search(word, 50))
        line = f"{kind} word, {hits} hits: {ours * 1000:.1f} ms"
        if with_peers:
            theirs = median(run("notmuch", "search", "--limit=50", word))
            line += f", notmuch {theirs * 1000:.1f} ms, {theirs / ours:.1f} times as fast"
        print(line)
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


def against_peers(folder, dovecot, smtp, count, with_peers, with_mbsync):
    user, generator = dovecot.add_user(), Generator()
    fill(dovecot, user, generator, count)
    os.environ["SAYSO_HOME"] = str(folder / "sayso")
    sayso = (sys.executable, "-m", "desktop_app")
    servers = ("--imap", f"{HOST}:{dovecot.tls_port}", "--smtp", f"{HOST}:{smtp.tls_port}")
    add = ("account", "add", user.address, *servers, "--ca-file", dovecot.ca_file, "--password-stdin")
    run(*sayso, *add, input=user.password.encode())()
    took, peak = time_and_memory(*sayso, "sync")
    core = Core(folder / "sayso")
    assert len(core.mailbox.search("to:me@example.org", 2 * count)) == count
    print(f"sayso sync: {took:.2f} s, {took / count * 1000:.3f} ms a mail, {peak:.0f} MB in both processes")
    if with_peers and with_mbsync:
        print(f"sayso is {peers(folder, dovecot, user) / took:.1f} times as fast")
    elif with_peers:
        print(f"notmuch new, on Dovecot's own files: {notmuch_new(folder, dovecot.maildir(user)):.1f} s")
    if with_peers:
        assert int(subprocess.check_output(["notmuch", "count"])) == count
    words = {"common": generator.vocabulary[1], "rare": generator.vocabulary[-5000]}
    in_the_running_app(core, dovecot, user, words, with_peers)
    core.close()


@contextlib.contextmanager
def private_keyring(folder):
    os.environ.update(HOME=str(folder), XDG_RUNTIME_DIR=str(folder), XDG_DATA_HOME=str(folder))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    bus = subprocess.Popen(["dbus-daemon", "--session", "--nofork", "--print-address"], **pipes)
    os.environ["DBUS_SESSION_BUS_ADDRESS"] = bus.stdout.readline().strip()
    daemon = subprocess.Popen(["gnome-keyring-daemon", "-f", "--unlock", "--components=secrets"], **pipes)
    daemon.stdin.write("unlock")
    daemon.stdin.close()
    daemon.stdout.readline()
    try:
        yield
    finally:
        daemon.terminate()
        bus.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mails", type=int, default=10_000)
    parser.add_argument("--alone", action="store_true", help="leave out mbsync and notmuch")
    parser.add_argument("--no-mbsync", action="store_true", help="compare only search with notmuch")
    parser.add_argument("--slow-link", action="store_true", help="time a first sync in the app instead")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Dovecot() as dovecot, SmtpServer(dovecot.ca) as smtp:
        if given.slow_link:
            first_sync_in_the_app(Path(name), dovecot, smtp, given.mails)
        else:
            with private_keyring(Path(name)):
                against_peers(Path(name), dovecot, smtp, given.mails, not given.alone, not given.no_mbsync)


if __name__ == "__main__":
    main()
