"""An account on a real Dovecot, with Sayso's mail parts wired to it."""

import time
from datetime import timedelta
from email.message import EmailMessage
from email.policy import SMTP

from agent.base import clock
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.sync import Syncer
from agent.store.database import Database
from connectors.secrets import Secrets


def letter(name, body="Hello.", *, sender="Ana <ana@example.com>", to="me@example.org", file=None, **headers):
    mail = EmailMessage(SMTP)
    headers = {"From": sender, "To": to, "Subject": name, "Message_ID": f"<{name}@example.com>"} | headers
    for header, value in headers.items():
        if value:
            mail[header.replace("_", "-")] = value
    mail.set_content(body)
    if file:
        mail.add_attachment(file, "application", "pdf", filename="contract.pdf")
    return mail.as_bytes()


def letters(prefix, count, body="Hello."):
    template = letter("NAME", body)
    return [template.replace(b"NAME", f"{prefix}{number}".encode()) for number in range(count)]


def days_ago(days):
    return clock.now() - timedelta(days=days)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Rig:
    def __init__(self, folder, dovecot, smtp_server, port=None):
        self.folder, self.dovecot = folder, dovecot
        self.user = dovecot.add_user()
        self.main = Database(folder / "main.db", "main")
        self.cache = Database(folder / "cache.db", "cache")
        self.secrets = Secrets(use_keyring=False)
        self.accounts = Accounts(self.main, self.cache, self.secrets)
        self.mailbox = Mailbox(self.cache, self.accounts)
        self.syncer = Syncer(self.cache, self.accounts)
        self.servers = {
            "imap": (dovecot.host, port or dovecot.tls_port),
            "smtp": (smtp_server.host, smtp_server.tls_port),
            "ca_pem": dovecot.ca_pem,
        }
        self.account = self.accounts.add(self.user.address, self.user.password, **self.servers)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for part in (self.syncer, self.main, self.cache):
            part.close()

    def deliver(self, raw, folder="INBOX", **options):
        self.dovecot.deliver(self.user, raw, folder, **options)

    def elsewhere(self, folder=None):
        return self.dovecot.client(self.user, folder)

    def sync(self, *arguments, **options):
        return self.syncer.sync(self.account, *arguments, **options)

    def mail(self, name):
        return self.mailbox.find(f"{name}@example.com")

    def subjects(self):
        return sorted(mail.subject for mail in self.mailbox.recent(10_000))

    def found(self, query):
        return [mail.subject for mail in self.mailbox.search(query)]
