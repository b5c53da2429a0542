"""Times `sayso queue` through the tray with many items waiting: python -m tests.benchmarks.long_queue."""

import os
import statistics
import time
from decimal import Decimal

import psutil

from agent.app.core import Core
from agent.base.origin import PERSON
from agent.drafting.new_mail import new_mail
from agent.mailbox.identity import identity_for
from connectors.mail.message import Address
from connectors.secrets import Secrets
from tests.servers.desktop import Desktop
from tests.servers.dovecot import PASSWORD, Dovecot
from tests.servers.smtp import SmtpServer
from tests.support.bills import find_bill
from tests.support.commands import SAYSO, account_arguments

SIZES = ((0, 0), (75, 0), (300, 0), (300, 200))


def main():
    with Desktop() as desktop, Dovecot() as dovecot, SmtpServer(dovecot.ca) as smtp:
        desktop.env["SAYSO_HOME"] = str(home := desktop.home / "sayso")
        desktop.run(["sayso", *account_arguments(dovecot.add_user(), dovecot, smtp)], PASSWORD)
        core = Core(home, Secrets(use_keyring=False))
        core.policy.pause(True)
        assert core.accounts.all()
        tray = psutil.Process(desktop.start([*SAYSO, "--tray-only"]).pid)
        desktop.wait_until((home / "tray.json").exists, "the tray")

        def timed(rows):
            """Wall seconds, and those of the processor for the command and the tray together."""
            before = time.perf_counter(), sum(os.times()[2:4]) + sum(tray.cpu_times()[:2])
            result = desktop.run(["sayso", "queue", "--json"])
            assert result.stdout.count("\n") == rows, result.stderr
            return time.perf_counter() - before[0], sum(os.times()[2:4]) + sum(tray.cpu_times()[:2]) - before[
                1
            ]

        made = (0, 0)
        for bills, mails in SIZES:
            for number in range(made[0], bills):
                find_bill(core, number=f"R-{number}", reference=f"R-{number}", amount=Decimal(100 + number))
            for number in range(made[1], mails):
                me, to = identity_for(core.accounts.all()), [Address("", "maya@harbour.example")]
                core.gate.propose(new_mail(me, to, f"Note {number}", "Hello. " * 100, PERSON, "a test"))
            made = bills, mails
            time.sleep(3)
            first, *again = (timed(bills + mails) for _ in range(8))
            wall, cpu = (statistics.median(column) for column in zip(*again, strict=True))
            print(
                f"{bills} bills of one payee, {mails} mails: {wall * 1e3:.0f} ms ({cpu * 1e3:.0f} ms CPU); "
                f"first after a change {first[0] * 1e3:.0f} ms ({first[1] * 1e3:.0f} ms CPU)",
                flush=True,
            )
        core.close()


if __name__ == "__main__":
    main()
