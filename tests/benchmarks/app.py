"""Times the running app on a virtual desktop, beside a bare PySide6 tray program.

python -m tests.benchmarks.app [--mails 10000]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from agent.app.core import Core
from agent.base.origin import PERSON
from agent.drafting.new_mail import new_mail
from agent.gate import audit
from agent.gate.approval import approve
from agent.gate.executor import Executor
from agent.mailbox.identity import Identity
from agent.policy.levels import LEVEL, Level
from connectors.mail.message import Address
from connectors.models.hosted import IDLE_SECONDS
from connectors.secrets import Secrets
from tests.benchmarks.mail_sync import Generator, fill, median, seconds
from tests.servers.desktop import Desktop
from tests.servers.dovecot import PASSWORD, Dovecot
from tests.servers.smtp import SmtpServer
from tests.support.commands import account_arguments
from tests.support.gate import NoteKind, note
from tests.support.mail import letter, parsed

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


def start(desktop, program, **environment):
    """Returns the process and the seconds to its icon."""
    began = time.time()
    options = {"stdout": subprocess.PIPE, "text": True, "env": desktop.env | environment}
    process = desktop.start([sys.executable, "-c", PROBE + program], **options)
    return process, float(process.stdout.readline().split()[1]) - began


def time_to_icon(desktop, program):
    process, took = start(desktop, program)
    process.kill()
    process.wait()
    return took


def family(process):
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def megabytes(process):
    return sum(member.memory_info().rss for member in family(process)) / 2**20


def cpu_seconds(process):
    return sum(sum(member.cpu_times()[:4]) for member in family(process))


def running_app(mails):
    with Desktop() as desktop, Dovecot() as dovecot, SmtpServer(dovecot.ca) as smtp:
        home, user = desktop.home / "sayso", dovecot.add_user()
        desktop.env["SAYSO_HOME"] = str(home)
        fill(dovecot, user, generator := Generator(), mails)
        core = Core(home, Secrets(use_keyring=False))
        core.settings.set(LEVEL, Level.ONLY_WHEN_ASKED)  # generated words would make no sensible drafts
        core.close()

        def sayso(*arguments, input=None):
            result = desktop.run(["sayso", *arguments], input)
            assert result.returncode == 0, result.stderr

        def start_tray(**environment):
            (home / "tray.json").unlink(missing_ok=True)
            process, _ = start(desktop, TRAY, **environment)
            desktop.wait_until((home / "tray.json").exists, "the tray")
            return process

        icons = [(time_to_icon(desktop, BARE), time_to_icon(desktop, TRAY)) for _ in range(7)]
        bare_start, own_start = map(statistics.median, zip(*icons, strict=True))
        print(
            f"Start to tray icon: {own_start:.3f} s, bare {bare_start:.3f} s, {own_start / bare_start:.2f}x"
        )

        tray = start_tray(WATCH="1")
        time.sleep(2)
        began = time.time()
        sayso(*account_arguments(user, dovecot, smtp), input=PASSWORD)
        sayso("sync")
        dovecot.deliver(user, raw := letter(user.address, "Hi,\n\nCan we meet on Thursday?\n\nMaya"))
        sayso("sync")
        sayso("reply", parsed(raw)["Message-ID"], "--say", "thursday ok, 10 at my office")
        sayso("backup")
        ended = time.time()
        tray.kill()
        stalls = [float(length) for _, at, length in map(str.split, tray.stdout) if began < float(at) < ended]
        print(f"Longest GUI stall in sync, drafting and backup: {max(stalls, default=0) * 1e3:.0f} ms")

        tray = start_tray()
        for arguments in (["--help"], ["queue"], ["search", generator.vocabulary[3]], ["search", "Thursday"]):
            print(f"sayso {' '.join(arguments)}: {median(lambda: sayso(*arguments)) * 1e3:.0f} ms")  # noqa: B023
        sayso("reply", parsed(raw)["Message-ID"], "--say", "friday suits me better")
        bare, _ = start(desktop, BARE)
        # The last child process ends this long after the last work, which includes indexing by meaning.
        desktop.wait_until(lambda: len(family(tray)) == 1, "the work to end", 1800)
        time.sleep(120 - IDLE_SECONDS)
        before = cpu_seconds(tray)
        time.sleep(60)
        print(f"Idle CPU: {(cpu_seconds(tray) - before) / 60:.2%} of a core")
        own, floor = megabytes(tray), megabytes(bare)
        print(f"Idle memory: {own:.0f} MB, bare {floor:.0f} MB, {own / floor:.2f}x")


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
        print(f"Queue, approve and record one action, after {entries} entries: {took * 1e3:.1f} ms")


def click_to_dialog(core):
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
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
    print(f"Click to dialog, 1,000 waiting: {median(click) * 1e3:.0f} ms, the first {first * 1e3:.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mails", type=int, default=10_000)
    arguments = parser.parse_args()
    running_app(arguments.mails)
    for measure in (gate_cycle, click_to_dialog):
        with tempfile.TemporaryDirectory() as folder:
            core = Core(Path(folder), Secrets(use_keyring=False))
            measure(core)
            core.close()


if __name__ == "__main__":
    main()
