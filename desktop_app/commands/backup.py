"""`backup` and `restore`."""

from pathlib import Path

from agent.backups.backups import Backups, report
from agent.text.sizes import counted
from connectors.backup import restore as restoring
from connectors.backup.home import DATABASE
from connectors.backup.key import Key
from connectors.errors import SaysoError
from desktop_app.commands import Call

_SAME_DISK = "This backup is on the same disk as Sayso's data. A second disk is safer: use --to DIR."
_KEEP_IT = (
    "Backups outside the data folder are encrypted. Your recovery key is:\n\n    {}\n\nKeep it away from "
    "this computer and the backups. On another computer, nothing else opens them."
)


def backup(call: Call) -> None:
    backups, to = _backups(call), Path(call.arguments.to) if call.arguments.to else None
    new_key = Key.new() if backups.lacks_key_for(to) else None
    if new_key:
        call.note(_KEEP_IT.format(new_key.written))
        backups.keys.keep(new_key)
    saved = backups.back_up(call.progress, to)
    snapshot = saved.snapshot
    figures = {"files": snapshot.files, "bytes": snapshot.size, "new_bytes": saved.added}
    checks = {"tested": saved.tested, "repaired": saved.healed, "problems": snapshot.problems}
    advice = f"\n{_SAME_DISK}" if not to and backups.shares_disk_with_data() else ""
    sealing = {"encrypted": snapshot.encrypted, "recovery_key": new_key.written if new_key else None}
    call.row({"snapshot": snapshot.name, **figures, **checks, **sealing}, report(saved) + advice)
    for problem in saved.snapshot.problems:
        call.fail(problem)


def restore(call: Call) -> None:
    backups, source, target = _backups(call), call.arguments.source, Path(call.arguments.to)
    place = backups.find(Path(source) if source else None)
    latest, passed_over = backups.snapshots_in(place, 1)
    for problem in passed_over:
        call.fail(problem)
    if not latest:
        raise SaysoError(f"There is no complete backup in {place}.")
    snapshot = latest[0]
    into_home = target.resolve() == call.core.home.resolve()
    if into_home:
        backups.stage_takeover(place, snapshot.name, call.progress)
    result = backups.restore(
        place, snapshot.name, target, call.progress, restoring.FOLDERS if into_home else None
    )
    text = f"Restored {counted(result.files, 'file')} from {snapshot.at:%Y-%m-%d %H:%M} to {target}."
    if result.already_there:
        text += f" Already there and identical: {result.already_there:,}."
    counts = {"files": result.files, "already_there": result.already_there}
    call.row({"snapshot": snapshot.name, "to": str(target), **counts, "problems": result.problems}, text)
    if into_home:
        call.say("Sayso takes over the restored data at its next start, and sets the current data aside.")
    elif (target / DATABASE).exists():
        call.say(f"To carry on with Sayso's data from this backup, restore with --to {call.core.home}")
    for problem in snapshot.problems:
        call.note(f"When this backup was made: {problem}")
    for problem in result.problems:
        call.fail(problem)


def _backups(call: Call) -> Backups:
    backups = call.core.backups
    backups.in_child = call.in_tray
    if call.arguments.key_stdin:
        backups.keys.keep(Key.parse(call.arguments.key))
    return backups
