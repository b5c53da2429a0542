"""The folder that holds backups: finding it, locking it, and explaining what goes wrong with its disk."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from connectors.backup.key import Key
from connectors.disk import NoRoom, write_new
from connectors.errors import SaysoError, Unavailable

FOLDER_NAME = "Sayso backups"
_MARKER = "sayso-backup-1.txt"
_ABOUT = b"""These are backups made by Sayso. Do not change anything in this folder.
To get files back, open Backups in Sayso, or run: sayso restore --from THIS_FOLDER --to NEW_FOLDER
On another computer, you need the recovery key that Sayso showed you.
"""


class Damaged(SaysoError):
    """Something in the store is missing, or is not what was written."""


class Store(NamedTuple):
    """A folder of backups. With a key, all that is added to it is compressed and encrypted."""

    path: Path
    key: Key | None = None


def is_store(folder: Path) -> bool:
    try:
        return (folder / _MARKER).is_file()
    except OSError:
        return False


def store_in(chosen: Path) -> Path:
    """People choose a disk or a folder with other things in it, or the store itself."""
    return chosen if is_store(chosen) or chosen.name == FOLDER_NAME else chosen / FOLDER_NAME


def create(store: Path) -> None:
    """Makes no missing parent, which may stand for a disk that is not plugged in."""
    if is_store(store):
        return
    try:
        store.mkdir(mode=0o700, exist_ok=True)
        for name in ("packs", "snapshots", "damaged"):
            (store / name).mkdir(exist_ok=True)
        write_new(store / _MARKER, [_ABOUT])
    except OSError as error:
        raise SaysoError(
            f"Sayso cannot keep backups in {store.parent}: {error.strerror}.",
            "Check that its disk is plugged in, or choose another folder.",
        ) from error


@contextmanager
def using(store: Path) -> Iterator[None]:
    if not is_store(store):
        raise _gone(store)
    try:
        yield
    except Damaged as error:
        raise error if is_store(store) else _gone(store) from None
    except OSError as error:
        if not is_store(store):
            raise _gone(store) from error
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise NoRoom(f"The disk of {store} is full.") from error
        raise SaysoError(
            f"Sayso could not use the backups in {store}: {error.strerror}.", "Check that disk and try again."
        ) from error


@contextmanager
def changing(store: Path) -> Iterator[None]:
    """One writer at a time. The system releases the lock of a process that is killed."""
    from filelock import FileLock, Timeout

    with using(store):
        try:
            held = FileLock(store / "lock").acquire(blocking=False)
        except Timeout:
            raise Unavailable(
                "Sayso is already at work on these backups.", "Try again when it is done."
            ) from None
        with held:
            for name in ("packs", "snapshots", "damaged"):
                (store / name).mkdir(exist_ok=True)
                for left_by_a_crash in (store / name).glob("*.part"):
                    left_by_a_crash.unlink()
            yield


def _gone(store: Path) -> SaysoError:
    return SaysoError(
        f"The backups in {store} cannot be reached.",
        "Plug in their disk. If they are gone for good, choose a place again under Backups.",
    )
