"""A month in a freelancer's life against real local servers, with kills, sleep and lost networks.

python -m tests.month.month [--days 30] [--mails 60] [--kills 200] [--seed 1] [--scripted-model]
"""

import argparse
import hashlib
import json
import logging
import os
import random
import signal
import sqlite3
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path

import psutil

from agent.base import clock
from tests.month.post import FORGED_IBAN, Post
from tests.servers.desktop import Desktop
from tests.servers.dovecot import HOST, PASSWORD, Dovecot
from tests.servers.relay import Relay
from tests.servers.smtp import CUT, PHASES, SmtpServer
from tests.support.commands import SAYSO, rows
from tests.support.mail import letter, parsed

ROOT = Path(__file__).parents[2]
ROUNDS_A_DAY = 5
MONEY = ["bill", "reminder", "forgery", "debit", "bill", "bill", "reminder", "bill"]
UNFINISHED = """
SELECT 'action ' || id || ' ' || state || ' ' || note FROM action
 WHERE lower(state) IN ('waiting', 'approved', 'sending', 'unknown') OR due_at IS NOT NULL
UNION ALL SELECT 'run ' || title || ' ' || state || ' ' || note FROM run
 WHERE lower(state) IN ('ready', 'asking', 'at_gate')
"""


class Month:
    """Kills fall in the first two thirds. The rest is one process, whose memory is watched."""

    def __init__(self, days, mails, kills, seed, scripted_model=False):
        self._days, self._mails, self._kills_wanted = days, mails, kills
        self._options = ["--scripted-model"] if scripted_model else []
        self._dice = random.Random(seed)
        self._post = Post(random.Random(seed))
        self._ahead = 0.0
        self._received_at, self._phoned_at = {}, {}
        self.pieces, self.kills, self.megabytes = [], 0, []

    def __enter__(self):
        with ExitStack() as stack:
            self._dovecot = stack.enter_context(Dovecot())
            self._smtp = stack.enter_context(SmtpServer(self._dovecot.ca))
            ports = (self._dovecot.tls_port, self._smtp.tls_port)
            self._relays = [stack.enter_context(Relay(port)) for port in ports]
            self._desktop = desktop = stack.enter_context(Desktop())
            self._folder, self._home = desktop.folder, desktop.home / "sayso"
            desktop.env |= {"SAYSO_HOME": str(self._home), "PYTHONPATH": str(ROOT)}
            for name in ("journal", "received"):
                (self._folder / name).touch()
            self._smtp.on_received = self._note_receipt
            self._users = [self._add_account(name) for name in ("robin@studio.example", "robin@home.example")]
            self._pass(0)
            self._start()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def live(self, report=lambda line: None):
        rough_rounds = max(1, self._days * 2 // 3) * ROUNDS_A_DAY
        for day in range(self._days):
            for number in range(day * ROUNDS_A_DAY, (day + 1) * ROUNDS_A_DAY):
                self._round(number)
                while self.kills < self._kills_wanted * min(1, (number + 1) / rough_rounds):
                    self._kill_at_a_random_moment()
            self._catch_up()
            self.megabytes.append(psutil.Process(self._tray.pid).memory_info().rss / 2**20)
            sent = len(self._smtp.received)
            report(f"Day {day + 1}: {sent} sent, {self.kills} kills, {self.megabytes[-1]:.0f} MB")
            self._sleep(24 * 3600 - self._ahead % (24 * 3600))
        self._catch_up()

    def verify(self):
        """Holds what the servers got against what the person approved, and returns the counts."""
        journal = [json.loads(line) for line in (self._folder / "journal").read_text().splitlines()]
        approved = {entry["sha256"]: entry for entry in journal if entry["said"] == "yes"}
        ended = [row for row in self._sayso("queue", "--all") if row["kind"] != "question"]
        replies = self._verify_mail(approved, ended)
        payments = self._verify_payments(approved, ended, journal)
        assert self._sayso("log", "--verify")[0]["intact"]
        printed = self._printed()
        assert "Traceback" not in printed and " ERROR " not in printed, printed[-4000:]
        failed = self._query("sayso.db", "SELECT title, note FROM run WHERE lower(state) = 'failed'")
        assert not failed, failed
        doubts = len({entry["id"] for entry in journal if entry["said"] == "unknown"})
        counts = {"mails": len(self.pieces), "replies": replies, "payments": payments, "kills": self.kills}
        return counts | {"answered from the phone": len(self._phoned_at), "unknown outcomes": doubts}

    def _verify_mail(self, approved, ended):
        received = {_sha256(one.data): one for one in self._smtp.received}
        assert len(received) == len(self._smtp.received), "a mail was received twice"
        done = {row["sha256"] for row in ended if row["kind"] == "mail" and row["state"] == "done"}
        assert received.keys() == done, "what arrived is not what Sayso calls sent"
        assert not [row for row in ended if row["state"] == "failed"]
        kinds = {piece.message_id: piece.kind for piece in self.pieces}
        for sha256, one in received.items():
            mail, screen = parsed(one.data), approved[sha256]["screen"]
            words = [*one.recipients, *mail.get_content().split()]
            assert all(word in screen for word in words if word != ">"), "something sent was not on screen"
            original = mail["In-Reply-To"]
            assert kinds.get(original) not in ("bulk", "automatic")
            # An answer from the phone in the last moment cannot be seen in time.
            assert self._received_at[sha256] < self._phoned_at.get(original, float("inf")) + 5
        answered = Counter(parsed(one.data)["In-Reply-To"] for one in received.values())
        assert set(answered.values()) <= {1}, "a mail was answered twice"
        in_sent = Counter(
            _sha256(raw) for user in self._users for raw in self._dovecot.messages(user, "Sent")
        )
        assert all(in_sent[sha256] == 1 for sha256 in received), "a Sent copy is missing or doubled"
        stored = Counter(row[0].strip("<>") for row in self._query("mail.db", "SELECT message_id FROM mail"))
        assert all(stored[message_id.strip("<>")] == 1 for message_id in kinds), "a mail was lost or doubled"
        return len(received)

    def _verify_payments(self, approved, ended, journal):
        handed_off = [row for row in ended if row["kind"] == "payment" and row["state"] == "handed_off"]
        assert all(row["sha256"] in approved for row in handed_off)
        paid = sorted((row["details"]["iban"], row["details"]["amount"]) for row in handed_off)
        owed = sorted(piece.owed for piece in self.pieces if piece.owed)
        assert paid == owed, f"paid {paid}, owed {owed}"
        forged = [entry for entry in journal if entry.get("details", {}).get("iban") == FORGED_IBAN]
        assert all("changed_account" in entry.get("warnings", ()) for entry in forged)
        assert bool(forged) == any(piece.kind == "forgery" for piece in self.pieces)
        return len(paid)

    def _round(self, number):
        dice, user = self._dice, self._users[number % 2]
        pieces = [self._post.ordinary(user.address, self._now()) for _ in range(self._mails // ROUNDS_A_DAY)]
        # A short month gets each kind of bill too.
        every = min(ROUNDS_A_DAY, max(1, self._days * ROUNDS_A_DAY // len(MONEY)))
        if number % every == 0:
            pieces[0] = self._post.about_money(MONEY[number // every % len(MONEY)], user.address, self._now())
        self._dovecot.deliver(user, [piece.raw for piece in pieces], arrived=self._now())
        self.pieces += pieces
        self._smtp.faults.clear()
        [mishap] = dice.choices(["none", "offline", "smtp", "nap"], [5, 2, 3, 1])
        if mishap == "smtp":
            self._smtp.faults[dice.choice(PHASES)] = CUT
        self._wait(dice.uniform(0.3, 1.5))
        for piece in pieces:
            if piece.kind == "question" and dice.random() < 0.15:
                self._answer_from_phone(user, piece)
        if mishap == "offline":
            for relay in self._relays:
                relay.cut()
            self._wait(dice.uniform(0.5, 2))
            for relay in self._relays:
                relay.restore()
        elif mishap == "nap":
            self._sleep(3600)

    def _answer_from_phone(self, user, piece):
        mail = parsed(piece.raw)
        headers = {"In_Reply_To": piece.message_id, "References": piece.message_id, "date": self._now()}
        raw = letter(mail["From"], "Yes.", subject=f"Re: {mail['Subject']}", sender=user.address, **headers)
        self._dovecot.deliver(user, raw, "Sent", arrived=self._now())
        self._phoned_at[piece.message_id] = time.monotonic()

    def _kill_at_a_random_moment(self):
        if self._dice.random() < 0.9:
            self._desktop.wait_until((self._home / "tray.json").exists, "the tray", 120)
        self._wait(self._dice.uniform(0, 3))
        os.killpg(self._tray.pid, signal.SIGKILL)
        self._tray.wait()
        self.kills += 1
        self._start()

    def _catch_up(self):
        """The person works until nothing is left."""
        self._smtp.faults.clear()
        self._desktop.wait_until((self._home / "tray.json").exists, "the tray", 120)
        quiet, deadline = 0, time.monotonic() + 240
        while quiet < 3:
            self._wait(0.6)
            [(sorted_mails,)] = self._query("sayso.db", "SELECT count(*) FROM sortedmail")
            left = self._query("sayso.db", UNFINISHED) or len(self.pieces) - sorted_mails
            quiet = 0 if left else quiet + 1
            if time.monotonic() > deadline:
                self._tray.send_signal(signal.SIGUSR1)  # prints where each thread is
                time.sleep(1)
                raise TimeoutError(f"Still open: {left}\n{self._printed()[-20_000:]}")

    def _printed(self):
        log = self._home / "logs" / "sayso.log"
        return (log.read_text() if log.exists() else "") + self._desktop.printed()

    def _wait(self, seconds):
        """Long enough on Sayso's clock for an undo window to end."""
        self._pass(12)
        time.sleep(seconds)
        assert self._tray.poll() is None, self._desktop.printed()[-3000:]

    def _sleep(self, seconds):
        os.killpg(self._tray.pid, signal.SIGSTOP)
        self._pass(seconds)
        for relay in self._relays:
            relay.hang_up()
        os.killpg(self._tray.pid, signal.SIGCONT)

    def _pass(self, seconds):
        self._ahead += seconds
        (self._folder / "next").write_text(str(self._ahead))
        (self._folder / "next").replace(self._folder / "ahead")

    def _now(self):
        return clock.now() + timedelta(seconds=self._ahead)

    def _start(self):
        (self._home / "tray.json").unlink(missing_ok=True)
        program = [sys.executable, "-m", "tests.month.reviewer", self._folder, *self._options]
        self._tray = self._desktop.start(program)

    def _add_account(self, address):
        imap, smtp = (f"{HOST}:{relay.port}" for relay in self._relays)
        user, trust = self._dovecot.add_user(address), ["--ca-file", self._dovecot.ca_file]
        servers = ["--imap", imap, "--smtp", smtp, *trust, "--password-stdin"]
        self._sayso("account", "add", address, "--name", "Robin Vale", *servers, input=PASSWORD)
        return user

    def _note_receipt(self, received):
        self._received_at[_sha256(received.data)] = time.monotonic()
        with (self._folder / "received").open("a") as file:
            file.write(_sha256(received.data) + "\n")

    def _sayso(self, *arguments, input=None):
        return rows(self._desktop.run([*SAYSO, *arguments, "--json"], input))

    def _query(self, database, query):
        with closing(sqlite3.connect(self._home / database, timeout=30)) as connection:
            return connection.execute(query).fetchall()


def _sha256(data):
    return hashlib.sha256(data).hexdigest()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, usual in {"days": 30, "mails": 60, "kills": 200, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=usual)
    parser.add_argument("--scripted-model", action="store_true")
    logging.getLogger("mail.log").setLevel(logging.ERROR)  # aiosmtpd warns of its own code at each login
    with Month(**vars(parser.parse_args())) as month:
        month.live(lambda line: print(line, flush=True))
        print("Passed:", ", ".join(f"{count} {what}" for what, count in month.verify().items()))


if __name__ == "__main__":
    main()
