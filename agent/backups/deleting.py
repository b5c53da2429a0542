"""Deleting snapshots, which cannot go to the trash since they share their content."""

import json
from collections.abc import Collection
from pathlib import Path

from agent.backups.keys import Keys
from agent.base.origin import CODE
from agent.gate.gate import Proposal
from agent.gate.kind import Attempt, Content, Field, Kind, Outcome, View
from agent.store.tables import Action, State
from agent.text.sizes import counted, shown, size_in_words
from connectors.backup import snapshots
from connectors.child import ChildFailed
from connectors.errors import OutcomeUnknown, SaysoError


class DeleteBackupsKind(Kind):
    name, category, verb, past = "delete_backups", "delete", "Delete", "deleted"

    def __init__(self, keys: Keys) -> None:
        self._keys = keys

    def show(self, content: Content) -> View:
        listed, store = json.loads(content.payload), content.destination["store"]
        lost = "A file that is only in the deleted backups is gone for good. It does not go to the trash."
        fields = [
            Field("store", "Kept in", shown(store), editable=False),
            Field("effect", "What is lost", lost, editable=False),
            Field("backups", "To delete", "\n".join(listed["delete"].values()), "text", editable=False),
            Field("kept", "To keep", "\n".join(listed["keep"].values()), "text", editable=False),
        ]
        details = {"store": store, "backups": list(listed["delete"])}
        return View(f"Delete {counted(len(listed['delete']), 'backup')} for good", fields, details)

    def carry_out(self, attempt: Attempt) -> Outcome:
        listed, store = json.loads(attempt.content.payload), Path(attempt.content.destination["store"])
        if not _present(store).issuperset(listed["keep"]):
            raise SaysoError("A backup that was to be kept is gone, so nothing was deleted.")
        before = _present(store).intersection(listed["delete"])
        try:
            freed = attempt.effects.files.delete_snapshots(self._keys.opening(store), list(listed["delete"]))
        except SaysoError as error:
            if isinstance(error, ChildFailed) or not all((store / "snapshots" / n).exists() for n in before):
                raise OutcomeUnknown(shown(error)) from error
            raise
        if freed is None:
            note = "No space was freed, because a remaining backup is damaged. Check the backups."
            return Outcome(State.DONE, note, needs_attention=True)
        return Outcome(State.DONE, f"That freed {size_in_words(freed)}.")

    def reconcile(self, action: Action, content: Content) -> Outcome | None:
        if _present(Path(content.destination["store"])).isdisjoint(json.loads(content.payload)["delete"]):
            return Outcome(State.DONE, "Those backups are gone.")
        return None


def deleting_backups(store: Path, described: dict[str, str], names: Collection[str]) -> Proposal:
    """`described` has a line for each snapshot in the store, under its name."""
    listed = {
        "delete": {name: line for name, line in described.items() if name in names},
        "keep": {name: line for name, line in described.items() if name not in names},
    }
    content = Content(json.dumps(listed).encode(), {"store": str(store)})
    intent = "delete_backups:" + content.digest(DeleteBackupsKind.name)
    return Proposal(DeleteBackupsKind.name, intent, content, {"backups": CODE})


def _present(store: Path) -> set[str]:
    return set(snapshots.names(store))
