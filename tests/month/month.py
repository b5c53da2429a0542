"""A month in a freelancer's life against real local servers, with kills, lost networks and a restore.

python -m tests.month.month [--days 30] [--mails 60] [--kills 200] [--seed 1] [--scripted-model]
"""

import argparse
import json
import logging
import os
import random
import signal
import sqlite3
import sys
import time
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path

import psutil

from agent.base import clock
from tests.month.post import Post
from tests.month.record import Record, sha256_of
from tests.servers import radicale
from tests.servers.desktop import Desktop
from tests.servers.dovecot import HOST, PASSWORD, Dovecot
from tests.servers.relay import Relay
from tests.servers.smtp import CUT, PHASES, SmtpServer
from tests.support.calendar import busy, calendar
from tests.support.commands import SAYSO, rows
from tests.support.mail import letter, parsed

ROOT = Path(__file__).parents[2]
ROUNDS_A_DAY = 5
PATIENCE, DAY = 240, 24 * 3600
MONEY = ["bill", "reminder", "forgery", "debit", "bill", "bill", "reminder", "bill"]
SNOOZED = "SELECT key FROM snooze WHERE NOT ended"
UNFINISHED = """
WITH hidden AS (SELECT value FROM snooze, json_each(items) WHERE NOT ended),
 open AS (SELECT 'a' || id AS name, run_id FROM action UNION ALL SELECT 'q' || id, run_id FROM question)
SELECT 'action ' || id || ' ' || state || ' ' || note FROM action
 WHERE (lower(state) IN ('waiting', 'approved', 'sending', 'unknown') OR due_at IS NOT NULL)
 AND 'a' || id NOT IN hidden
UNION ALL SELECT 'run ' || title || ' ' || state || ' ' || note FROM run
 WHERE lower(state) IN ('ready', 'asking', 'at_gate')
 AND NOT EXISTS (SELECT 1 FROM open WHERE run_id = run.id AND name IN hidden)
UNION ALL SELECT 'unsorted ' || subject FROM mail WHERE in_inbox AND key NOT IN (SELECT key FROM sortedmail)
"""


class Month:
    """Kills and the restore fall in the first two thirds. The rest is one process, to watch its memory."""

    def __init__(self, days, mails, kills, seed, scripted_model=False):
        self._days, self._mails, self._kills_wanted = days, mails, kills
        self._options = ["--scripted-model"] if scripted_model else []
        self._dice = random.Random(seed)
        self._post = Post(random.Random(seed))
        # In the past, since Dovecot gives a mail that arrives in the future the present time.
        self._ahead = -(days + 7) * DAY
        self._record = Record()
        self.kills, self.megabytes = 0, []

    def __enter__(self):
        with ExitStack() as stack:
            self._dovecot = stack.enter_context(Dovecot())
            self._smtp = stack.enter_context(SmtpServer(self._dovecot.ca))
            ports = (self._dovecot.tls_port, self._smtp.tls_port)
            self._relays = [stack.enter_context(Relay(port)) for port in ports]
            self._desktop = desktop = stack.enter_context(Desktop())
            self._folder, self._home = desktop.folder, desktop.home / "sayso"
            desktop.env |= {"SAYSO_HOME": str(self._home), "PYTHONPATH": str(ROOT)}
            for name in ("journal", "received", "paid"):
                (self._folder / name).touch()
            self._smtp.on_received = self._note_receipt
            self._pass(0)
            self._start()
            self._wait_for_the_tray()  # so that the commands run in it, on its clock
            self._users = [self._add_account(name) for name in ("robin@studio.example", "robin@home.example")]
            (self._folder / "caldav").mkdir()
            self._add_calendar(stack.enter_context(radicale.running(self._folder / "caldav")))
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
            if day == (self._days - 1) // 2:
                self._lose_the_data_folder()
            self.megabytes.append(psutil.Process(self._tray.pid).memory_info().rss / 2**20)
            sent = len(self._smtp.received)
            report(f"Day {day + 1}: {sent} sent, {self.kills} kills, {self.megabytes[-1]:.0f} MB")
            self._sleep(DAY - self._ahead % DAY)
        self._catch_up()
        while self._query(SNOOZED):
            self._sleep(DAY)
            self._catch_up()

    def verify(self):
        """Holds what the servers got against what the person approved, and returns the counts."""
        assert self._sayso("log", "--verify")[0]["intact"]
        printed = self._printed()
        assert "Traceback" not in printed and " ERROR " not in printed, printed[-4000:]
        failed = self._query("SELECT title, note FROM run WHERE lower(state) = 'failed'")
        assert not failed, failed
        record = self._record
        record.journal = [json.loads(line) for line in (self._folder / "journal").read_text().splitlines()]
        record.actions += self._actions()
        record.received = {sha256_of(one.data): one for one in self._smtp.received}
        assert len(record.received) == len(self._smtp.received), "a mail was received twice"
        record.stored = [message_id for (message_id,) in self._query("SELECT message_id FROM mail")]
        record.in_sent, archived = (
            [raw for user in self._users for raw in self._dovecot.messages(user, folder)]
            for folder in ("Sent", "Archive")
        )
        return record.verify() | {"archived": len(archived), "kills": self.kills}

    def _round(self, number):
        dice, user = self._dice, self._users[number % 2]
        pieces = [self._post.ordinary(user.address, self._now()) for _ in range(self._mails // ROUNDS_A_DAY)]
        # A short month gets each kind of bill too.
        every = min(ROUNDS_A_DAY, max(1, self._days * ROUNDS_A_DAY // len(MONEY)))
        if number % every == 0:
            pieces[0] = self._post.about_money(MONEY[number // every % len(MONEY)], user.address, self._now())
        self._deliver(user, pieces)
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

    def _deliver(self, user, pieces):
        self._dovecot.deliver(user, [piece.raw for piece in pieces], arrived=self._now())
        self._record.pieces += pieces

    def _lose_the_data_folder(self):
        """The backup is made while work waits. That work is then done, and more, before all is lost."""
        post, user, disk = self._post, self._users[0], self._folder / "disk"

        def deliver_one_of_each():
            kinds = ("question", "meeting", "invitation", "enquiry")
            pieces = [post.ordinary(user.address, self._now(), kind) for kind in kinds]
            self._deliver(user, [*pieces, post.about_money("bill", user.address, self._now())])

        (self._folder / "away").touch()
        deliver_one_of_each()
        self._desktop.wait_until(
            lambda: self._wait(1) or {"payment", "question"} <= {row["kind"] for row in self._sayso("queue")},
            "work to wait",
            PATIENCE,
        )
        disk.mkdir()
        [backup] = self._sayso("backup", "--to", disk)
        backed_up = self._now()
        (self._folder / "away").unlink()
        self._catch_up()
        deliver_one_of_each()
        self._catch_up()
        self._record.actions += (done := self._actions())
        paid = [row["details"] for row in done if row["state"] == "handed_off"]
        (self._folder / "paid").write_text("".join(f"{one['amount']}\n" for one in paid))
        self._kill()
        self._home.rename(self._folder / "lost")
        self._sayso(
            "restore", "--from", disk, "--to", self._home, "--key-stdin", input=backup["recovery_key"]
        )
        self._record.forgotten = backed_up.timestamp(), self._now().timestamp()
        self._start()
        self._catch_up()

    def _answer_from_phone(self, user, piece):
        mail = parsed(piece.raw)
        headers = {"In_Reply_To": piece.message_id, "References": piece.message_id, "date": self._now()}
        raw = letter(mail["From"], "Yes.", subject=f"Re: {mail['Subject']}", sender=user.address, **headers)
        self._dovecot.deliver(user, raw, "Sent", arrived=self._now())
        self._record.phoned_at[piece.message_id] = time.monotonic()

    def _kill_at_a_random_moment(self):
        if self._dice.random() < 0.9:
            self._wait_for_the_tray()
        self._wait(self._dice.uniform(0, 3))
        self._kill()
        self.kills += 1
        self._start()

    def _kill(self):
        os.killpg(self._tray.pid, signal.SIGKILL)
        self._tray.wait()

    def _catch_up(self):
        """The person works until nothing is left."""
        self._smtp.faults.clear()
        self._wait_for_the_tray()
        quiet, deadline = 0, time.monotonic() + PATIENCE
        while quiet < 3:
            self._wait(0.6)
            [(fetched,)] = self._query("SELECT count(*) FROM mail WHERE NOT in_sent")
            left = self._query(UNFINISHED) or len(self._record.pieces) - fetched
            quiet = 0 if left else quiet + 1
            if time.monotonic() > deadline:
                self._tray.send_signal(signal.SIGUSR1)  # prints where each thread is
                time.sleep(1)
                raise TimeoutError(f"Still open: {left}\n{self._printed()[-20_000:]}")

    def _printed(self):
        logs = [home / "logs" / "sayso.log" for home in (self._folder / "lost", self._home)]
        return "".join(log.read_text() for log in logs if log.exists()) + self._desktop.printed()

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

    def _wait_for_the_tray(self):
        self._desktop.wait_until((self._home / "tray.json").exists, "the tray", 120)

    def _add_account(self, address):
        imap, smtp = (f"{HOST}:{relay.port}" for relay in self._relays)
        user, trust = self._dovecot.add_user(address), ["--ca-file", self._dovecot.ca_file]
        servers = ["--imap", imap, "--smtp", smtp, *trust, "--password-stdin"]
        self._sayso("account", "add", address, "--name", "Robin Vale", *servers, input=PASSWORD)
        return user

    def _add_calendar(self, server):
        user = server.new_user()
        self._record.busy = {
            self._post.working_hour(self._now() + timedelta(day // 2)) for day in range(2 * self._days)
        }
        for number, hour in enumerate(self._record.busy):
            event = busy(hour.isoformat(), (hour + timedelta(hours=1)).isoformat())
            server.put(user, "work", number, calendar(event))
        self._sayso(
            "calendar", "add", server.url, "--user", user, "--password-stdin", input=radicale.PASSWORD
        )

    def _actions(self):
        return [row for row in self._sayso("queue", "--all") if row["kind"] != "question"]

    def _note_receipt(self, received):
        self._record.received_at[sha256_of(received.data)] = time.monotonic()
        with (self._folder / "received").open("a") as file:
            file.write(sha256_of(received.data) + "\n")

    def _sayso(self, *arguments, input=None):
        return rows(self._desktop.run([*SAYSO, *arguments, "--json"], input))

    def _query(self, query):
        with closing(sqlite3.connect(self._home / "sayso.db", timeout=30)) as connection:
            connection.execute("ATTACH ? AS cache", [str(self._home / "mail.db")])
            return connection.execute(query).fetchall()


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
