"""Gets a listed model into the models folder, whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from connectors.child import Child
from connectors.errors import SaysoError, Unavailable
from connectors.folders import private
from connectors.models.catalogue import HubFile, Listed, gigabytes
from connectors.progress import Progress

_SILENCE_SECONDS = 400.0
_SPARE_BYTES = 300_000_000


class HubRefused(SaysoError):
    """The hub answered, but not with this model. Another model may do."""


class Damaged(Unavailable):
    """A file's checksum is wrong. Either the transfer went wrong, or the hub now has another file."""


def fetch(model: Listed, progress: Progress) -> Path:
    """Blocks. After a cancelled or broken download, the next call carries on from where it stopped."""
    if model.path.exists():
        return model.path
    try:
        with _exclusively(model, progress):
            if not model.path.exists():
                _fetch(model, progress)
    except OSError as error:
        raise cannot_save(error) from error
    return model.path


def download_files(
    repository: str, revision: str, files: list[HubFile], folder: Path, label: str, progress: Progress
) -> None:
    hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    total = sum(file.size for file in files)
    with Child("download") as child:
        child.call(
            "connectors.models.download:download",
            f"{hub}/{repository}/resolve/{revision}",
            files,
            folder,
            timeout=_SILENCE_SECONDS,
            on_report=lambda done: progress.update(label, done, total),
            cancel=progress.cancel,
        )


def cannot_save(error: OSError) -> SaysoError:
    return SaysoError(
        f"The model could not be saved ({error.strerror}).", "Check that the disk has room, then try again."
    )


@contextmanager
def _exclusively(model: Listed, progress: Progress) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(model.path.with_suffix(".lock"))
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            progress.update(f"Waiting for another download of {model.name}")
    try:
        yield
    finally:
        lock.release()


def _fetch(model: Listed, progress: Progress) -> None:
    label = f"Downloading {model.name} ({gigabytes(model.download_size)})"
    progress.update(label)
    folder = private(model.path.with_suffix(".partial"))
    _check_space(model, folder)
    download_files(model.repository, model.revision, model.files, folder, label, progress)
    result = _convert(model, folder, progress) if model.converted_size else folder / model.files[0].name
    with result.open("rb+") as file:
        os.fsync(file.fileno())
    result.replace(model.path)
    shutil.rmtree(folder)


def _check_space(model: Listed, folder: Path) -> None:
    already_here = sum(file.stat().st_size for file in folder.iterdir())
    needed = model.download_size + model.converted_size + _SPARE_BYTES - already_here
    if (free := shutil.disk_usage(folder).free) < needed:
        raise SaysoError(
            f"There is not enough disk space for {model.name}.",
            f"Free another {gigabytes(needed - free)} on the disk with {folder.parent} and try again.",
        )


def _convert(model: Listed, folder: Path, progress: Progress) -> Path:
    result = folder / f"converted.{model.format}"
    with Child("conversion of the model", low_priority=True) as child:
        child.call(
            model.converter,
            folder,
            result,
            timeout=_SILENCE_SECONDS,
            on_report=lambda step: progress.update(f"Preparing {model.name}", *step),
            cancel=progress.cancel,
        )
    return result
