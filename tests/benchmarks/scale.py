"""Times each feature through the window, the command line and MCP, at the usual size and at ten times that.

python -m tests.benchmarks.scale [--sizes 1 10]

Sayso is paused, so that its own background work is not what is measured.
"""

import argparse
import itertools
import os
import statistics
import threading
import time
from collections import defaultdict
from datetime import timedelta
from decimal import Decimal

import anyio
from mcp import Client, StdioServerParameters

from agent.app.core import Core
from agent.base import clock
from agent.base.origin import PERSON
from agent.drafting.new_mail import new_mail
from agent.gate import audit
from agent.mailbox.identity import identity_for
from agent.payments.bills.intake import Find
from agent.payments.reading.bill import Bill
from connectors.mail.message import Address
from connectors.progress import Progress
from connectors.secrets import Secrets
from tests.benchmarks.mailboxes import Generator, fill
from tests.benchmarks.measuring import median, seconds
from tests.servers.desktop import Desktop
from tests.servers.dovecot import PASSWORD, Dovecot
from tests.servers.smtp import SmtpServer
from tests.support.bills import IBAN, SELLER, invoice_pdf
from tests.support.commands import SAYSO, account_arguments

MAILS, FILES, BILLS, WAITING, ENTRIES = 10_000, 500, 200, 20, 5_000


def furnish(core, folder, generator, size):
    for number in range(FILES * size):
        (folder / str(number % 50)).mkdir(parents=True, exist_ok=True)
        (folder / str(number % 50) / f"{number}.txt").write_text(generator.words(300))
    core.folders.add(folder, backed_up=True)
    core.library.read_new_files(Progress())
    for number in range(BILLS * size):
        arrived = clock.now() - timedelta(days=40 + number // 2)
        values = {"number": f"R-{number}", "payee": f"Seller {number % 40}", "amount": Decimal(20 + number)}
        bill = Bill(**values, currency="EUR", iban=IBAN, verdict="pay", issued=arrived.date())
        core.bills.enter(Find(bill, arrived, None, f"mail {number}", None, SELLER, before_sayso=True))
    me, to = identity_for(core.accounts.all()), [Address("", "p1@example.com")]
    for _ in range(WAITING * size):
        core.gate.propose(new_mail(me, to, generator.words(5), generator.words(120), PERSON, "a test"))
    with core.database.write() as session:
        for _ in range(ENTRIES * size):
            audit.record(session, "job_ran", audit.SAYSO, generator.words(10))
    core.policy.pause(True)


def through_the_window(core, word):
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtWidgets import QApplication

    from agent.app.background import Background
    from desktop_app.app.windows import Windows
    from desktop_app.widgets import theme

    app = QApplication.instance() or QApplication([])
    theme.apply(app)
    window = Windows(core, Background(core)).main_window
    window.show()

    def is_loading():
        return any(thread.name.endswith("(run)") for thread in threading.enumerate())

    def until_drawn(action):
        began = time.perf_counter()
        action()
        while True:
            was_loading = is_loading()
            app.processEvents()
            if not was_loading and not is_loading():
                app.processEvents()
                return time.perf_counter() - began
            time.sleep(0.0005)

    def opening(title):
        until_drawn(lambda: window.open_page("Settings"))
        return until_drawn(lambda: window.open_page(title))

    def searching():
        page = window.open_page("Inbox")
        until_drawn(lambda: page._want(query=""))
        return until_drawn(lambda: page._want(query=word))

    for title in [title for title in window._specs if title != "Settings"]:
        yield f"open {title}", statistics.median(opening(title) for _ in range(5))
    yield "search", statistics.median(searching() for _ in range(5))
    window.hide()


def through_commands(sayso, word, bill):
    numbers = itertools.count()
    yield "search", median(lambda: sayso("search", word))
    yield "queue", median(lambda: sayso("queue"))
    yield "log", median(lambda: sayso("log"))
    yield "log --verify", median(lambda: sayso("log", "--verify"))
    yield "read a bill", median(lambda: sayso("read", bill))
    yield "sync, nothing new", median(lambda: sayso("sync"))
    yield "backup, the first", seconds(lambda: sayso("backup"))
    yield "backup, unchanged", median(lambda: sayso("backup"))
    propose = ("propose", "mail", "--to", "p2@example.com", "--subject", "Note")
    yield "propose mail", median(lambda: sayso(*propose, input=f"Note {next(numbers)}"))


async def through_mcp(core, env, word):
    times = defaultdict(list)
    async with Client(StdioServerParameters(command=SAYSO[0], args=[*SAYSO[1:], "mcp"], env=env)) as client:

        async def call(tool, **arguments):
            began = time.perf_counter()
            result = await client.call_tool(tool, arguments)
            times[tool].append(time.perf_counter() - began)
            assert not result.is_error, result.content
            return result.structured_content

        for number in range(7):
            queued = await call("propose_mail", to=["p3@example.com"], subject="Note", body=f"Note {number}")
            await call("check_status", id=queued["id"])
            await call("propose_payment", payee="Seller 1", amount=9.5 + number, currency="EUR", iban=IBAN)
            core.agents.allow_reading(core.tools.agents.clients()[0].name, True)
            found = await call("search", query=word)
            await call("read_mail", id=found["mails"][0]["id"])
            await call("read_file", path=found["files"][0])
    return [(tool, statistics.median(each)) for tool, each in times.items()]


def measure(size):
    with Desktop() as desktop, Dovecot() as dovecot, SmtpServer(dovecot.ca) as smtp:
        home, user, generator = desktop.home / "sayso", dovecot.add_user(), Generator()
        desktop.env["SAYSO_HOME"] = str(home)
        fill(dovecot, user, generator, MAILS * size)

        def sayso(*arguments, input=None):
            result = desktop.run(["sayso", *map(str, arguments)], input)
            assert result.returncode == 0, result.stderr

        sayso(*account_arguments(user, dovecot, smtp), input=PASSWORD)
        sayso("sync")
        core, word = Core(home, Secrets(use_keyring=False)), generator.vocabulary[200]
        furnish(core, desktop.home / "papers", generator, size)
        (bill := desktop.home / "bill.pdf").write_bytes(invoice_pdf())
        yield from ((("window", name), took) for name, took in through_the_window(core, word))
        desktop.start([*SAYSO, "--tray-only"])
        desktop.wait_until((home / "tray.json").exists, "the tray")
        time.sleep(2)
        yield from ((("command", name), took) for name, took in through_commands(sayso, word, bill))
        yield from ((("MCP", name), took) for name, took in anyio.run(through_mcp, core, desktop.env, word))
        core.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 10])
    columns = [dict(measure(size)) for size in parser.parse_args().sizes]
    for feature, first in columns[0].items():
        times = "".join(f"{column[feature] * 1e3:7.0f} ms" for column in columns)
        print(f"{feature[0]:<8}{feature[1]:<20}{times}{columns[-1][feature] / first:6.1f}x")


if __name__ == "__main__":
    main()
