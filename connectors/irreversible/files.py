"""Deleting files and snapshots."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from connectors import disk
from connectors.backup import snapshots
from connectors.backup.in_child import run_in_child
from connectors.backup.packs import Packs
from connectors.backup.snapshots import CONTENT, FILE, KIND
from connectors.backup.store import Damaged, Store, changing
from connectors.errors import SaysoError
from connectors.progress import Progress


def move_to_trash(path: Path) -> None:
    from send2trash import send2trash

    try:
        send2trash(path)
    except OSError as error:
        reason = error.strerror or "its disk has no trash"
        raise SaysoError(f"{path} could not be moved to the trash: {reason}.") from error


def delete_snapshots(store: Store, names: list[str]) -> int | None:
    """Returns the bytes freed, or None if content was kept because a remaining snapshot cannot be read."""
    return run_in_child(_delete_snapshots, store, names, progress=Progress())


def _delete_snapshots(store: Store, names: list[str], progress: Progress) -> int | None:
    with changing(store.path):
        if all(snapshot.name in names for snapshot in snapshots.usable(store)[0]):
            raise SaysoError("No backup would be left, so none was deleted.", "Make a new backup first.")
        for name in set(snapshots.names(store.path)).intersection(names):
            (store.path / "snapshots" / name).unlink()
        # Content may only go once no manifest that names it can come back.
        disk.sync_folder(store.path / "snapshots")
        packs = Packs(store)
        try:
            return _free_unused(packs, _used(store, packs, progress), progress)
        except Damaged:
            return None
        finally:
            packs.abandon()


def _used(store: Store, packs: Packs, progress: Progress) -> set[str]:
    used: set[str] = set()
    remaining = [snapshots.load(store, name) for name in snapshots.names(store.path)]
    for content in {content for snapshot in remaining for content in snapshot.folders.values()}:
        progress.update("Reading")
        used.update(content.split())
        for entry in snapshots.read_listing(packs, content).values():
            if entry[KIND] == FILE:
                used.update(entry[CONTENT].split())
    return used


def _free_unused(packs: Packs, used: set[str], progress: Progress) -> int:
    """Deletes each pack that is mostly unused, once the rest of it is safe in a new one."""
    needed: dict[str, dict[str, int]] = defaultdict(dict)
    for digest in used:
        places = [packs.trusted[digest]] if digest in packs.trusted else packs.spare.get(digest, [])
        for name, _, length, _ in places:
            needed[name][digest] = length
    freed = 0
    # Those with nothing to move go first, and make room for the moving.
    for name in sorted(packs.modified, key=lambda name: len(needed[name])):
        progress.update("Freeing space")
        path = packs.path_of(name)
        size, kept = path.stat().st_size, sum(needed[name].values())
        if kept * 2 < size and (not kept or size - kept > 2**16):
            with suppress(Damaged, disk.NoRoom):
                chunks = {digest: packs.read(digest) for digest in needed[name]}
                for digest, chunk in chunks.items():
                    packs.trusted.pop(digest, None)
                    packs.put(chunk)
                packs.flush()
                path.unlink()
                freed += size - kept
    return freed
