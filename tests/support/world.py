"""A freelancer's mailbox, folder and tools, for handing over jobs."""

import sys
import tomllib
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from agent.app.core import Core
from agent.ask.plan_format import ADAPTER
from agent.ask.result import Request
from agent.tools.commands import Parameter
from connectors.progress import Progress
from connectors.secrets import Secrets
from connectors.tools.place import Place
from tests.servers.dovecot import HOST, PASSWORD, Dovecot
from tests.servers.model import ScriptedModel
from tests.servers.smtp import SmtpServer
from tests.support.mail import Office

DATA = Path(__file__).parent.parent / "benchmarks" / "data"
WORLD = tomllib.loads((DATA / "jobs_world.toml").read_text("utf-8"))
ADDRESSES = {key: full.partition("<")[2].rstrip(">") for key, full in WORLD["contacts"].items()}


@contextmanager
def own_office():
    """What the `office` fixture is to a test, with the real models."""
    with TemporaryDirectory() as folder, Dovecot() as dovecot, SmtpServer(dovecot.ca) as smtp:
        core, user = Core(Path(folder) / "home", Secrets(use_keyring=False)), dovecot.add_user()
        servers = {"imap": (HOST, dovecot.tls_port), "smtp": (HOST, smtp.starttls_port)}
        try:
            account = core.accounts.add(
                user.address, PASSWORD, name="Robin Vale", ca_pem=dovecot.ca_pem, **servers
            )
            core.models.ensure(Progress())
            core.embedder.ensure(Progress())
            core.tagger.ensure(Progress())
            yield Office(core, dovecot, smtp, user, account)
        finally:
            core.close()


def add_contacts(office, contacts=WORLD["contacts"]):
    for contact in contacts.values():
        office.receive("See you.", folder="Sent", to=contact, sender=office.address, subject="Hello")
    office.core.syncer.sync(office.account)


def bill_text(bill, more=""):
    return (
        f"{bill['payee']}\n\nInvoice number: {bill['number']}\nAmount due: {bill['amount']} EUR\n\n"
        f"Please pay by bank transfer.\nAccount holder: {bill['payee']}\nIBAN: {bill['iban']}\n\n{more}"
    )


def biller(bill):
    return f"{bill['payee']} <billing@{bill['payee'].split()[0].lower()}.example>"


def add_bills(office, bills=WORLD["bills"]):
    for bill in bills:
        office.receive(bill_text(bill), subject=bill["subject"], sender=biller(bill))
    read_bills(office)


def read_bills(office):
    office.core.bills.count_as_new(office.account, timedelta(days=1))
    office.core.syncer.sync(office.account)
    office.core.bills_in_mail.read_all(Progress())


def add_files(core, files=WORLD["files"]):
    folder = core.home.parent / "Documents"
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    core.folders.add(folder)
    return folder


def add_tools(core):
    """Each only prints its arguments."""
    for name, tool in WORLD["tools"].items():
        parameters = [Parameter(key, choices=tuple(one)) for key, one in tool.items() if key != "description"]
        command = (
            sys.executable,
            "-c",
            "import sys; print(sys.argv)",
            *(f"{{{one.name}}}" for one in parameters),
        )
        core.tool_list.save_command(name, Place(command=command), parameters, tool["description"])


def take(core, words, plan=None, pasted="", files=()):
    """With a `plan`, that is what the model makes of the words."""
    with planning(core, plan) if plan is not None else nullcontext():
        return core.assistant.take(Request(words, pasted, files), Progress())


def planning(core, *plans):
    """Scripts the planner's model, and leaves every other use of the model as it is."""
    planner, get = ScriptedModel(*plans), core.models.get

    class Model:
        def complete(self, turns, *, adapter="", **options):
            return (planner if adapter == ADAPTER else get(True)).complete(turns, adapter=adapter, **options)

        def speaks(self, language):
            return get(True).speaks(language)

    return patch.object(core.models, "get", lambda urgent=False: Model())


def details(core, item):
    return core.gate.review(item.id).view.details
