"""Times the first pass over old mail, and then the running app beside a bare PySide6 tray program.

python -m tests.benchmarks.app [--mails 10000] [--no-drafts]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from agent.app.core import Core
from agent.base.origin import PERSON
from agent.drafting.new_mail import new_mail
from agent.gate import audit
from agent.gate.approval import approve
from agent.gate.executor import Executor
from agent.mailbox.identity import Identity
from connectors.mail.message import Address
from connectors.secrets import Secrets
from tests.benchmarks.mailboxes import fill, source_called
from tests.benchmarks.measuring import Bench, family, median, megabytes, seconds, timed, tray_cpu
from tests.servers.dovecot import Dovecot
from tests.servers.smtp import SmtpServer
from tests.support.commands import SAYSO
from tests.support.gate import NoteKind, note
from tests.support.mail import letter, parsed

IDLE_SECONDS = 20
# Prints when the icon has been shown. With WATCH, also each time the GUI thread was held up.
PROBE = """
import os, sys, time
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QSystemTrayIcon
show, last = QSystemTrayIcon.show, [0.0]
def beat():
    if last[0] and time.time() - last[0] > 0.015:
        print("stall", time.time(), time.time() - last[0] - 0.005, flush=True)
    last[0] = time.time()
def shown(icon):
    show(icon)
    print("icon", time.time(), flush=True)
    if os.environ.get("WATCH"):
        QTimer(icon, interval=5, timeout=beat).start()
QSystemTrayIcon.show = shown
"""
BARE = """
app = QApplication([])
icon = QSystemTrayIcon(app.style().standardIcon(app.style().StandardPixmap.SP_ComputerIcon))
icon.show()
app.exec()
"""
TRAY = "sys.argv = ['sayso', '--tray-only']\nfrom desktop_app.cli import main\nmain()"


def start(desktop, program):
    """Returns the process and the seconds to its icon."""
    began = time.time()
    options = {"stdout": subprocess.PIPE, "text": True}
    process = desktop.start([sys.executable, "-c", PROBE + program], **options)
    return process, float(process.stdout.readline().split()[1]) - began


def time_to_icon(desktop, program):
    process, took = start(desktop, program)
    process.kill()
    process.wait()
    return took


def time_starts(bench):
    icons = [(time_to_icon(bench, BARE), time_to_icon(bench, TRAY)) for _ in range(7)]
    bare, own = map(statistics.median, zip(*icons, strict=True))
    print(f"Start to tray icon: {own * 1e3:.0f} ms, bare {bare * 1e3:.0f} ms: {own / bare:.1f}x; aim 2x")


def first_pass(bench, count):
    peaks = []
    took = timed(lambda: peaks.append(bench.peak_megabytes("work")))
    with closing(Core(bench.data, Secrets(use_keyring=False))) as core:
        [(mails, passages, vectors)] = core.cache.rows(
            "SELECT (SELECT count(*) FROM document), count(*), (SELECT count(*) FROM meaning) FROM passage"
        )
    print(f"First `sayso work` over {count:,} old mails: {took}, {peaks[0]:.0f} MB at most; aim 120 s")
    print(f"  It indexed {vectors:,} of the {passages:,} passages of the newest {mails:,} mails by meaning.")


def draft_a_reply(bench, dovecot, user):
    dovecot.deliver(user, raw := letter(user.address, "Hi,\n\nCan we meet on Thursday?\n\nMaya"))
    bench.sayso("sync")
    bench.sayso("reply", parsed(raw)["Message-ID"], "--say", "thursday ok, 10 at my office")


def idle(bench, work):
    with bench.tray() as tray:
        work()
        for arguments in (["--help"], ["queue"], ["search", "meeting"]):
            print(f"sayso {' '.join(arguments)}: {median(partial(bench.sayso, *arguments)) * 1e3:.0f} ms")
        bare, _ = start(bench, BARE)
        bench.wait_until(lambda: len(family(tray)) == 1, "the last child process to end", 1800)
        before = tray_cpu(tray)
        time.sleep(IDLE_SECONDS)
        print(f"Idle CPU: {(tray_cpu(tray) - before) / IDLE_SECONDS:.2%} of a core; aim 0.5%")
        own, floor = megabytes(tray), megabytes(bare)
        print(f"Idle memory: {own:.0f} MB, bare {floor:.0f} MB: {own / floor:.2f}x; aim 2.5x")


def longest_stall(bench, work):
    options = {"stdout": subprocess.PIPE, "text": True, "env": bench.env | {"WATCH": "1"}}
    with bench.tray([sys.executable, "-c", PROBE + TRAY], **options) as tray:
        began = time.time()
        work()
        ended = time.time()
    stalls = [line.split()[1:] for line in tray.stdout if line.startswith("stall")]
    longest = max((float(length) for at, length in stalls if began < float(at) < ended), default=0)
    print(f"Longest stall of the GUI thread in sync, drafting and backup: {longest * 1e3:.0f} ms; aim 50")


def running_app(count, drafts):
    with Bench() as bench, Dovecot() as dovecot, SmtpServer(dovecot.ca) as smtp:
        user, (name, source) = dovecot.add_user(), source_called("real")
        fill(dovecot, user, source, count, days_ago=40)
        print(f"{count:,} {name} mails")

        def work():
            bench.sayso("sync")
            if drafts:
                draft_a_reply(bench, dovecot, user)
            # The daily backup may be under way.
            bench.wait_until(lambda: not bench.run([*SAYSO, "backup"]).returncode, "a backup", 120)

        bench.add_account(user, dovecot, smtp)
        first_pass(bench, count)
        idle(bench, work)
        bench.use(bench.home / "afresh")
        time_starts(bench)
        longest_stall(bench, lambda: (bench.add_account(user, dovecot, smtp), work()))


def gate_cycle(core):
    core.gate.register(NoteKind())
    executor, numbers = Executor(core.gate), iter(range(10**6))

    def cycle():
        action = core.gate.propose(note(intent=str(next(numbers))))
        approve(core.gate, core.gate.review(action.id), {}, 5)
        core.gate.hurry(action.id)
        executor.run_due()

    for entries in (0, 100_000):
        with core.database.write() as session:
            for _ in range(entries):
                audit.record(session, "filler", audit.SAYSO, "An earlier entry")
        took = statistics.median(seconds(cycle) for _ in range(30))
        print(f"Queue, approve and record one action, after {entries} entries: {took * 1e3:.1f} ms; aim 20")


def click_to_dialog(core):
    os.environ |= {"QT_QPA_PLATFORM": "offscreen", "QT_LOGGING_RULES": "default.warning=false"}
    from PySide6.QtWidgets import QApplication

    from agent.app.background import Background
    from desktop_app.app.windows import Windows
    from desktop_app.widgets import theme

    app = QApplication([])
    theme.apply(app)
    me, to = Identity(Address("Me", "me@example.org"), ""), [Address("", "you@example.org")]
    for number in range(1000):
        core.gate.propose(new_mail(me, to, f"Mail {number}", "A line of text.\n" * 20, PERSON, "a test"))
    ui = Windows(core, Background(core))
    ui.get_ready()
    deadline = time.time() + 1
    while time.time() < deadline:
        app.processEvents()
        time.sleep(0.001)

    def click():
        ui.review()
        while not (ui.dialog.page and ui.dialog.page.seconds_shown):
            app.processEvents()
            time.sleep(0.0005)
        ui.dialog.close()

    first = seconds(click)
    later = median(click)
    print(f"Click to dialog, 1,000 waiting: {later * 1e3:.0f} ms, the first {first * 1e3:.0f} ms; aim 100")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mails", type=int, default=10_000)
    parser.add_argument("--no-drafts", action="store_true", help="do not load the language model")
    arguments = parser.parse_args()
    running_app(arguments.mails, not arguments.no_drafts)
    for measure in (gate_cycle, click_to_dialog):
        with tempfile.TemporaryDirectory() as folder:
            core = Core(Path(folder), Secrets(use_keyring=False))
            measure(core)
            core.close()


if __name__ == "__main__":
    main()
