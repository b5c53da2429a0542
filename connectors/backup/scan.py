"""What is in a folder now."""

import os
import stat
from collections.abc import Callable
from pathlib import Path

from connectors import cloud_files
from connectors.backup.snapshots import FILE, FOLDER, KIND, LINK, SIZE, Listing
from connectors.progress import Progress

_REPORT_EVERY = 2000


def scan(root: Path, leave_out: Callable[[str], bool], progress: Progress) -> tuple[Listing, dict[str, str]]:
    """Its listing, still without content, and why each path that could not be read was not.

    Links are not followed. Pipes, sockets and devices hold nothing to keep.
    """
    listing: Listing = {}
    unreadable: dict[str, str] = {}
    pending, reported = [(str(root), "")], -_REPORT_EVERY
    while pending:
        folder, prefix = pending.pop()
        if len(listing) - reported >= _REPORT_EVERY:
            reported = len(listing)
            progress.update(f"Looking through {root.name}: {reported:,} files")
        try:
            with os.scandir(folder) as found:
                items = list(found)
        except OSError as error:
            unreadable[prefix.rstrip("/")] = str(error.strerror)
            continue
        for item in items:
            if leave_out(item.path):
                continue
            path = prefix + item.name
            try:
                status = item.stat(follow_symlinks=False)
                mode = status.st_mode
                if stat.S_ISREG(mode) and cloud_files.is_online_only(status):
                    unreadable[path] = "it is online only"
                elif stat.S_ISREG(mode):
                    listing[path] = [FILE, status.st_size, status.st_mtime_ns, status.st_ctime_ns, mode, ""]
                elif stat.S_ISLNK(mode) or _is_junction(status):
                    listing[path] = [LINK, 0, 0, 0, 0, os.readlink(item.path)]  # noqa: PTH115 (verbatim)
                elif stat.S_ISDIR(mode):
                    listing[path] = [FOLDER, 0, 0, 0, mode, ""]
                    pending.append((item.path, path + "/"))
            except FileNotFoundError:
                continue
            except OSError as error:
                unreadable[path] = str(error.strerror)
    return listing, unreadable


def totals(listing: Listing) -> tuple[int, int]:
    """The number of files and their size."""
    sizes = [entry[SIZE] for entry in listing.values() if entry[KIND] == FILE]
    return len(sizes), sum(sizes)


def measure(folder: Path, leave_out: set[str], progress: Progress) -> tuple[int, int]:
    return totals(scan(folder, leave_out.__contains__, progress)[0])


def _is_junction(status: os.stat_result) -> bool:
    return getattr(status, "st_reparse_tag", None) == getattr(stat, "IO_REPARSE_TAG_MOUNT_POINT", -1)
