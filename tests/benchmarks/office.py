"""A new Sayso with one account on a real Dovecot, for benchmarks that go through all of it."""

import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from agent.app.core import Core
from connectors.progress import Progress
from connectors.secrets import Secrets
from tests.servers.dovecot import HOST, PASSWORD, Dovecot
from tests.servers.smtp import SmtpServer
from tests.support.mail import Office


@contextmanager
def new_office(name="Robin Vale", address="robin@vale.example"):
    with (
        Dovecot() as dovecot,
        SmtpServer(dovecot.ca) as smtp,
        tempfile.TemporaryDirectory() as home,
        closing(Core(Path(home), Secrets(use_keyring=False))) as core,
    ):
        user = dovecot.add_user(address)
        servers = {"imap": (HOST, dovecot.tls_port), "smtp": (HOST, smtp.starttls_port)}
        account = core.accounts.add(user.address, PASSWORD, name=name, ca_pem=dovecot.ca_pem, **servers)
        core.embedder.ensure(Progress())
        core.tagger.ensure(Progress())
        yield Office(core, dovecot, smtp, user, account)
