"""Times `sayso queue` through the tray with 500 items waiting: python -m tests.benchmarks.long_queue."""

from contextlib import closing
from decimal import Decimal

from agent.app.core import Core
from agent.base.origin import PERSON
from agent.drafting.new_mail import new_mail
from agent.mailbox.identity import identity_for
from connectors.mail.message import Address
from connectors.secrets import Secrets
from tests.benchmarks.measuring import Bench, middle, timed
from tests.servers.dovecot import Dovecot
from tests.servers.smtp import SmtpServer
from tests.support.bills import find_bill

BILLS, MAILS, RUNS = 300, 200, 9


def main():
    with Bench() as bench, Dovecot() as dovecot, SmtpServer(dovecot.ca) as smtp:
        bench.add_account(dovecot.add_user(), dovecot, smtp)
        with closing(Core(bench.data, Secrets(use_keyring=False))) as core:
            core.policy.pause(True)
            me = identity_for(core.accounts.all())

            def write(number):
                to = [Address("", f"person{number}@harbour.example")]
                core.gate.propose(new_mail(me, to, f"Note {number}", "Hello. " * 100, PERSON, "a test"))

            def listing():
                assert bench.sayso("queue", "--json").count("\n") >= BILLS + MAILS

            for number in range(BILLS):
                find_bill(core, number=f"R-{number}", reference=f"R-{number}", amount=Decimal(100 + number))
            for number in range(MAILS):
                write(number)
            with bench.tray() as tray:
                first, changed, again = timed(listing, tray), [], []
                for number in range(MAILS, MAILS + RUNS):
                    write(number)
                    changed.append(timed(listing, tray))
                    again.append(timed(listing, tray))
    print(f"{BILLS} bills of one payee and {MAILS} mails wait; aim 150 ms")
    print(f"After a change {middle(changed)}; again {middle(again)}; the tray's very first {first}")


if __name__ == "__main__":
    main()
