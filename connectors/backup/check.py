"""Reads back what is stored. Damage is marked, so that the next backup replaces what it can."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from connectors.backup import snapshots
from connectors.backup.packs import Packs
from connectors.backup.snapshots import CONTENT, FILE, KIND
from connectors.backup.store import Damaged, Store, changing, is_store
from connectors.progress import Progress


def check_chunks(packs: Packs, digests: Collection[str], progress: Progress) -> set[str]:
    """Returns those that can be read."""
    whole = set()
    for done, digest in enumerate(digests):
        progress.update("Checking the backups", done, len(digests))
        try:
            packs.read(digest)
            whole.add(digest)
        except Damaged:
            if not is_store(packs.folder.parent):
                raise
    return whole


def check(store: Store, progress: Progress) -> list[str]:
    """Names each file of any snapshot that could not be restored."""
    with changing(store.path):
        packs = Packs(store)
        whole = check_chunks(packs, list(packs.trusted | packs.spare), progress)
        found, problems = snapshots.usable(store)
        seen: set[tuple[str, str]] = set()
        damaged: dict[Path, datetime] = {}
        for done, snapshot in enumerate(found):
            for key, content in snapshot.folders.items() - seen:
                progress.update("Checking the lists of files", done, len(found))
                seen.add((key, content))
                lost = [Path(key or "Sayso’s data")]
                with suppress(Damaged):
                    lost = [
                        lost[0] / path
                        for path, entry in snapshots.read_listing(packs, content).items()
                        if entry[KIND] == FILE and not whole.issuperset(entry[CONTENT].split())
                    ]
                damaged |= {path: snapshot.at for path in lost if path not in damaged}
        return problems + [
            f"{path} is damaged in the backup of {at:%Y-%m-%d %H:%M}." for path, at in damaged.items()
        ]
