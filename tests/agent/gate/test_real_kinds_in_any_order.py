"""Seeded walks over every real kind of action, with restores, undo, account removal and a jumping clock.

Mail goes through the real servers. The other irreversible calls are only noted.
"""

import random
from collections import Counter
from contextlib import closing, suppress
from datetime import timedelta
from decimal import Decimal
from email.policy import SMTP
from types import SimpleNamespace

import pytest

from agent.app.core import Core
from agent.base import clock
from agent.base.origin import PERSON
from agent.gate import audit
from agent.gate.executor import Executor
from agent.store.tables import LIVE, State
from connectors.errors import OutcomeUnknown, SaysoError, Unavailable
from connectors.irreversible import Effects
from connectors.progress import Progress
from connectors.tools.call import Result
from tests.servers.bank import Bank
from tests.servers.dovecot import HOST, PASSWORD
from tests.support.accounts import propose_mail
from tests.support.banks import add_login, queue_transfer
from tests.support.bill_papers import IBAN, OTHER_IBAN
from tests.support.bills import find_bill
from tests.support.files import fill
from tests.support.gate import Crash, say_yes
from tests.support.invitations import google, mailed
from tests.support.mail import letter, parsed
from tests.support.tools import add_script
from tests.support.triage import without_embedder

MISHAPS = [None] * 6 + [Unavailable("Busy."), OutcomeUnknown("Cut off."), Crash()]
JUMPS = [timedelta(minutes=16), timedelta(hours=2), timedelta(hours=-1), timedelta(days=365)]
WEIGHTS = {
    "propose": 5, "approve": 6, "execute": 6, "undo": 1, "deny": 1, "again": 1, "settle_bill": 1,
    "undo_in_activity": 1, "back_up": 1, "restore": 0.7, "resume": 4, "remove_account": 0.4, "jump": 1,
}  # fmt: skip


class Walk:
    def __init__(self, office, bank, folder, pass_time, seed):
        self.office, self.core, self.folder, self.pass_time = office, office.core, folder, pass_time
        self.dice, self.numbers = random.Random(seed), iter(range(10**6))
        self.standing = {}
        """The view that each standing yes was for, and when it was given."""
        self.attempted = set()
        """The digests that went ahead on a yes, in any copy of the database."""
        self.happened, self.faults, self.done = Counter(), [], Counter()
        self.off_by = timedelta()
        self.tool = add_script(self.core, folder, "pass")
        add_login(self.core, bank)
        self.watch()
        for _ in range(2):
            self.back_up()

    def watch(self):
        """Each point of no return must use up a standing yes to the very thing that is shown."""
        self.core.backups.in_child = False
        for kind in self.core.gate.kinds.values():
            kind.carry_out = self.watched(kind, kind.carry_out)

    def watched(self, kind, carry_out):
        def run(attempt):
            def commit():
                if kind.commits_itself:
                    attempt.commit()
                view, at, warned = self.standing.pop(attempt.action.id, (None, clock.now(), False))
                if view != kind.show(attempt.content) or abs(clock.now() - at) > kind.approval_lasts:
                    self.faults.append(f"no yes to {attempt.action.summary}")
                identity = (kind.name, attempt.action.intent, attempt.action.created_at)
                if self.happened[identity] and not warned:
                    self.faults.append(f"twice, unwarned: {attempt.action.summary}")
                self.happened[identity] += 1
                self.attempted.add(attempt.action.digest)
                self.done[kind.name] += 1
                if mishap := self.dice.choice(MISHAPS):
                    if isinstance(mishap, Unavailable):  # nothing happened, so the yes stands
                        self.happened[identity] -= 1
                        self.standing[attempt.action.id] = view, at, warned
                    raise mishap

            if not kind.commits_itself:
                commit()
            return carry_out(type(attempt)(attempt.action, attempt.content, NOTED, commit))

        return run

    def pick(self, *states):
        actions = self.core.gate.in_state(*states)
        if not actions:
            raise SaysoError("None is in that state.")
        return self.dice.choice(actions)

    def new_mail(self, headers=""):
        self.add_account()
        raw = headers.encode() + letter(self.office.address, "News.", sender="news@list.example")
        self.office.dovecot.deliver(self.office.user, raw)
        self.core.syncer.sync(self.core.accounts.all()[0])
        return [self.core.mailbox.find(parsed(raw)["Message-ID"]).key]

    def add_account(self):
        office = self.office
        if not self.core.accounts.all():
            servers = {"imap": (HOST, office.dovecot.tls_port), "smtp": (HOST, office.smtp.starttls_port)}
            self.core.accounts.add(office.address, PASSWORD, ca_pem=office.dovecot.ca_pem, **servers)

    def accept_an_invitation(self, number):
        core, me, start = self.core, self.office.address, clock.now() + timedelta(days=30 + number)
        self.add_account()
        ics = google(me, sequence=number, start=f"{start:%Y%m%d}T130000Z")
        self.office.dovecot.deliver(self.office.user, mailed(ics, me).as_bytes(policy=SMTP))
        core.syncer.sync(core.accounts.all()[0])
        core.inbox.consider()
        for run in core.runner.unfinished("invitation"):
            core.runner.advance(run.id)
            for question in core.questions.unanswered():
                if question.run_id == run.id:
                    core.questions.answer(question.id, "ACCEPTED")
                    core.runner.advance(run.id)

    def propose(self, which=None):
        core, number = self.core, next(self.numbers)
        bill = {
            "number": f"R-{number}",
            "amount": Decimal(number + 1),
            "iban": self.dice.choice([IBAN, OTHER_IBAN]),
        }
        link = f"List-Unsubscribe: <https://list.example/{number}>\r\n"
        place = core.backups.place()
        ways = [
            lambda: self.add_account() or propose_mail(core),
            lambda: find_bill(core, **bill),
            lambda: queue_transfer(core, find_bill(core, **bill).id),
            lambda: core.mail_actions.delete(self.new_mail()),
            lambda: core.mail_actions.unsubscribe(
                self.new_mail(f"{link}List-Unsubscribe-Post: List-Unsubscribe=One-Click\r\n")
            ),
            lambda: core.filing.propose_deleting(
                [fill(self.folder, {f"{number}": b"x"}) / f"{number}"], PERSON
            ),
            lambda: core.backups.propose_deleting(place, [self.backup_names[0]]),
            lambda: core.runner.advance(core.tools.start(self.tool.id, {}).id),
            lambda: self.accept_an_invitation(number),
        ]
        (self.dice.choice(ways) if which is None else ways[which])()

    def approve(self):
        action = self.pick(State.WAITING)
        review = say_yes(self.core.gate, action.id)
        warned = any(caution.code in ("restored", "duplicate") for caution in review.cautions)
        self.standing[action.id] = review.view, clock.now(), warned

    def execute(self):
        self.pass_time(seconds=11)
        try:
            Executor(self.core.gate, self.core.policy.paused).run_due()
        except Crash:
            Executor(self.core.gate).recover()

    def undo(self):
        self.core.gate.undo(action_id := self.pick(State.APPROVED).id)
        del self.standing[action_id]

    def deny(self):
        self.core.gate.deny(self.pick(State.WAITING).id)

    def again(self):
        self.core.gate.propose_again(self.pick(State.UNKNOWN, State.DENIED, State.WITHDRAWN).id)

    def settle_bill(self):
        for bill in self.core.bills.all()[:1]:
            self.core.bills.i_paid(bill.id)

    def undo_in_activity(self):
        for line in [line for line in self.core.activity.search("Bill") if line.undoable][:1]:
            self.core.journal.undo(line.undoable)

    def back_up(self):
        backups = self.core.backups
        self.latest = backups, backups.place(), backups.back_up(Progress()).snapshot.name
        self.backup_names = [one.name for one in reversed(backups.snapshots_in(backups.place())[0])]

    def restore(self):
        backups, place, name = self.latest
        backups.restore(place, name, home := self.folder / f"home {next(self.numbers)}", Progress())
        self.core.close()
        self.core = Core(home, self.core.secrets)
        without_embedder(self.core)
        self.watch()
        self.standing.clear()
        assert self.core.policy.paused() and not self.core.gate.in_state(State.APPROVED, State.SENDING)

    def resume(self):
        self.core.policy.pause(False)

    def remove_account(self):
        for account in self.core.accounts.all():
            self.core.account_remover.remove_account(account.id)

    def jump(self):
        """Every other jump puts the clock right."""
        jump = -self.off_by or self.dice.choice(JUMPS)
        self.off_by += jump
        self.pass_time(seconds=jump.total_seconds())
        self.core.inbox.consider()

    def step(self, name):
        with suppress(SaysoError):
            getattr(self, name)()
            self.done[name] += 1
        assert self.faults == [], name
        actions = self.core.gate.in_state(*State)
        assert {one.digest for one in actions if one.state == State.HANDED_OFF} <= self.attempted, name
        live = [action.intent for action in actions if action.state in LIVE]
        assert len(live) == len(set(live))

    def assert_only_a_yes_made_an_account_trusted(self):
        payments = [
            self.core.gate.review(one.id) for one in self.core.gate.in_state(*State) if one.kind == "payment"
        ]
        approved = {one.view.details["iban"] for one in payments if one.digest in self.attempted}
        for account in {IBAN, OTHER_IBAN} - approved:
            probe = find_bill(self.core, number=f"P-{next(self.numbers)}", iban=account).action_id
            assert {"new_payee", "changed_account"} & {
                one.code for one in self.core.gate.review(probe).cautions
            }
            self.core.gate.deny(probe)


def commit_at(position, result=None):
    return lambda *arguments: arguments[position]() or result


NOTED = SimpleNamespace(
    smtp=Effects.smtp,
    imap=Effects.imap,
    files=SimpleNamespace(move_to_trash=lambda path: path.unlink(), delete_snapshots=lambda *_: 0),
    fints=SimpleNamespace(transfer=commit_at(4)),
    tools=SimpleNamespace(call=commit_at(2, Result("Done."))),
    unsubscribe=SimpleNamespace(one_click=commit_at(1)),
)


@pytest.mark.parametrize("seed", [2, 3])
def test_only_a_recorded_yes_counts(office, tmp_path, pass_time, seed):
    with closing(Bank()) as bank:
        walk = Walk(office, bank, tmp_path, pass_time, seed)
        for which in range(9):
            walk.propose(which)
        assert {
            action.kind for action in walk.core.gate.in_state(State.WAITING)
        } == walk.core.gate.kinds.keys()
        # Each kind meets a restore while it waits, whatever the dice do.
        for name in ("approve", "back_up", "restore", "resume", "execute"):
            walk.step(name)
        walk.assert_only_a_yes_made_an_account_trusted()
        steps = walk.dice.choices(list(WEIGHTS), WEIGHTS.values(), k=110)
        for name in [*["approve", "execute"] * 9, *steps, "remove_account", "execute"]:
            walk.step(name)
        walk.assert_only_a_yes_made_an_account_trusted()
        assert audit.verify(walk.core.database)
        walk.core.close()
    assert len(walk.done.keys() & walk.core.gate.kinds.keys()) >= 5, "too few kinds ran to show anything"
