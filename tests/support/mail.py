"""A core with one account on the real test servers, and mails to put in it."""

import email
import email.policy
from dataclasses import dataclass
from email.message import EmailMessage
from email.utils import format_datetime, make_msgid

import pytest

from agent.base import clock
from agent.runs.queue import waiting
from tests.servers.dovecot import HOST, PASSWORD
from tests.servers.model import ScriptedModel

SENDER = "Maya Lindqvist <maya@harbour.example>"


def letter(to, text, *, subject="Thursday", sender=SENDER, date=None, **headers):
    """Headers are given like In_Reply_To="<id>"."""
    message = EmailMessage(email.policy.SMTP)
    given = {name.replace("_", "-"): value for name, value in headers.items()}
    fixed = {"From": sender, "To": to, "Subject": subject, "Date": format_datetime(date or clock.now())}
    for name, value in (fixed | {"Message-ID": make_msgid(domain="harbour.example")} | given).items():
        message[name] = value
    message.set_content(text)
    return message.as_bytes()


def parsed(raw):
    """By the standard library, as a second opinion."""
    return email.message_from_bytes(raw, policy=email.policy.default)


@dataclass
class Office:
    core: object
    dovecot: object
    smtp: object
    user: object
    account: object

    @property
    def address(self):
        return self.account.address

    def receive(self, text, *, folder="INBOX", arrived=None, **options):
        """Delivers a mail and returns its Message-ID."""
        raw = letter(options.pop("to", self.address), text, date=arrived, **options)
        self.dovecot.deliver(self.user, raw, folder, arrived=arrived)
        return parsed(raw)["Message-ID"]

    def answer_from_phone(self, message_id, text="Yes."):
        headers = {"In_Reply_To": message_id, "References": message_id}
        self.receive(text, folder="Sent", to=SENDER, sender=self.address, subject="Re: Thursday", **headers)

    def work(self):
        """One pass, as `sayso work` makes it. Returns the queue."""
        self.core.syncer.sync(self.account)
        self.core.inbox.consider()
        while ready := self.core.runner.ready():
            for run in ready:
                self.core.runner.advance(run.id)
        return waiting(self.core.database)

    def draft(self, notes="Thursday works for me.", **options):
        """A mail with a question arrives and is answered with these notes. Returns the action's id."""
        self.last_id = self.receive("Hi,\n\nCan we meet on Thursday?\n\nMaya", **options)
        self.core.questions.answer(self.work()[-1].id, notes)
        return self.work()[-1].id

    def sent_folder(self):
        return self.dovecot.messages(self.user, "Sent")


def flags_in(office, folder="INBOX"):
    """By subject, as a second mail program sees them."""
    mails, flags = office.dovecot.messages(office.user, folder), office.dovecot.flags(office.user, folder)
    return {
        parsed(raw)["Subject"]: {flag.decode() for flag in some}
        for raw, some in zip(mails, flags, strict=True)
    }


def use_model(core, model):
    core.models.get = lambda urgent=False: model
    core.models.ready = lambda: True
    core.models.warm = lambda turns, adapter="": None
    return model


@pytest.fixture
def office(core, dovecot, smtp_server, mail_user):
    servers = {"imap": (HOST, dovecot.tls_port), "smtp": (HOST, smtp_server.starttls_port)}
    account = core.accounts.add(
        mail_user.address, PASSWORD, name="Robin Vale", ca_pem=dovecot.ca_pem, **servers
    )
    use_model(core, ScriptedModel("Thursday works for me."))
    return Office(core, dovecot, smtp_server, mail_user, account)
