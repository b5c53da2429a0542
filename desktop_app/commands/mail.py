"""`account add`, `sync`, `work`, `reply` and `propose mail`."""

from pathlib import Path

from agent.app.passes import PartlyDone
from agent.base.origin import Origin
from agent.drafting.new_mail import new_mail
from agent.mailbox.identity import identity_for
from agent.store.database import CacheRenewed
from agent.store.tables import RunState, State
from connectors.errors import Cancelled, SaysoError
from connectors.mail.compose import parse_addresses
from connectors.mail.servers import SendingRefused, parse_server
from desktop_app.commands import Call, queue, read_file

_COMMAND_LINE = "the command line"


def add_account(call: Call) -> None:
    from connectors.mail.certificates import SelfSigned

    given = call.arguments
    try:
        account = call.core.accounts.add(
            given.address,
            given.password,
            name=given.name,
            imap=parse_server(given.imap) if given.imap else None,
            smtp=parse_server(given.smtp) if given.smtp else None,
            ca_pem=read_file(given.ca_file).decode("ascii", "replace") if given.ca_file else None,
            progress=call.progress,
        )
    except SelfSigned as error:
        how = "To trust it, give the certificate with --ca-file, or add the account in Sayso's window."
        raise SaysoError(error.headline, f"Its SHA-256 fingerprint is {error.fingerprint}. {how}") from error
    except SendingRefused as error:
        instead = "Added in Sayso's window, the account can save approved mail in Drafts instead."
        raise SaysoError(error.headline, f"{error.advice} {instead}") from error
    call.core.events.changed.emit("accounts")
    call.row({"address": account.address}, f"Added {account.address}.")
    if call.core.secrets.in_memory_only:
        until = "Sayso quits" if call.in_tray else "this command ends"
        call.note(f"This computer has no usable keyring, so the password is only kept until {until}.")


def sync(call: Call) -> None:
    for address, count in _sync_all(call).items():
        call.row({"account": address, "new": count}, f"{address}: {count} new")


def work(call: Call) -> None:
    core = call.core
    if core.policy.paused():
        raise SaysoError("Sayso is paused.", "Choose Resume in its menu.")
    _sync_all(call)
    core.questions.expire_overdue()
    core.reminders.raise_due()
    try:
        core.passes.run_all(call.progress)
    except PartlyDone as error:
        for problem in error.problems:
            call.fail(str(problem))
    for skipped in core.folders.skipped():
        call.note(skipped)
    core.runner.retry_now()
    if core.runner.ready():
        ensure_model(call)
    while ready := core.runner.ready():
        for done, run in enumerate(ready):
            call.progress.update("Reading and drafting", done, len(ready))
            run = core.runner.advance(run.id)
            if run.state == RunState.FAILED or run.not_before:
                call.fail(f"{run.title}: {run.note}")
    queue.show_waiting(call)


def reply(call: Call) -> None:
    core, given = call.core, call.arguments
    if not given.say.strip():
        raise SaysoError("The notes are empty.", "Put what the reply should say after --say.")
    if stored := core.mailbox.find(given.mail):
        key = stored.key
    elif Path(given.mail).is_absolute():
        key = core.originals.adopt(read_file(given.mail))
    else:
        raise SaysoError(
            f"“{given.mail}” is neither a file nor the id of a synced mail.", "Try “sayso sync”."
        )
    ensure_model(call)
    run = core.runner.advance(core.replies.start(key, given.say).id)
    drafts = [action for action in core.gate.in_state(State.WAITING) if action.run_id == run.id]
    if not drafts:
        raise SaysoError("The reply was not queued.", run.note)
    core.gate.announce(drafts[0])
    queue.show_action(call, drafts[0].id)


def propose(call: Call) -> None:
    core, given = call.core, call.arguments
    if not given.body.strip():
        raise SaysoError("The mail has no text.", "Give it on standard input.")
    to = parse_addresses(", ".join(given.to))
    origin = Origin("person", _COMMAND_LINE)
    proposal = new_mail(
        identity_for(core.accounts.all()), to, given.subject, given.body, origin, _COMMAND_LINE
    )
    queue.show_action(call, core.gate.propose(proposal).id)


def ensure_model(call: Call) -> None:
    models = call.core.models
    if not models.ready():
        call.note("Setting up the language model. This happens once and can take some minutes.")
        models.ensure(call.progress)
        for notice in models.notices:
            call.note(notice)


def _sync_all(call: Call) -> dict[str, int]:
    core = call.core
    if not (accounts := core.accounts.all()):
        raise SaysoError("Sayso has no mail account yet.", "Add one with “sayso account add ADDRESS”.")
    counts = {}
    for account in accounts:
        try:
            try:
                counts[account.address] = core.syncer.sync(account, call.progress)
            except CacheRenewed as news:
                call.note(str(news))
                counts[account.address] = core.syncer.sync(account, call.progress)
        except Cancelled:
            raise
        except SaysoError as error:
            call.fail(f"{account.address}: {error}")
    core.gate.withdraw_obsolete()
    core.events.changed.emit("mail")
    return counts
