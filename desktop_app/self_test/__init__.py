"""Checks that this copy of Sayso is whole and runs here, with no account and no download."""

import platform
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from connectors import installation
from connectors.child import Child
from connectors.errors import Cancelled, SaysoError
from connectors.progress import Progress

CHECKS = {
    # title: its function in `probes`
    "Child processes": "child_process",
    "Screen and tray": "windows",
    "Sayso's own parts": "own_parts",
    "Databases": "databases",
    "Keyring": "keyring",
    "Certificates": "certificates",
    "Mail": "mail",
    "Calendars": "calendars",
    "Word lists": "word_lists",
    "Bank data": "bank_data",
    "PDF reading": "pdf",
    "QR codes": "qr_code",
    "Scans": "scan",
    "Backups": "backups",
    "Sorting runtime": "sorting_runtime",
    "Model runtime": "model_runtime",
}
_PATIENCE_SECONDS = 180
_LOG_LINES = 200


class Result(NamedTuple):
    """A `note` is something that this computer lacks, and that Sayso can do without."""

    title: str
    outcome: Literal["ok", "note", "failed"]
    detail: str

    def __str__(self) -> str:
        return f"{self.outcome:6} {self.title}: {self.detail}"


def run(progress: Progress, on_result: Callable[[Result], object]) -> list[Result]:
    """In a child process, so that a library that crashes fails one check and no more."""
    results = []
    with Child("check") as child:
        for done, (title, probe) in enumerate(CHECKS.items()):
            progress.update(f"Checking: {title}", done, len(CHECKS))
            try:
                found = child.call(
                    "desktop_app.self_test.probes:attempt",
                    probe,
                    timeout=_PATIENCE_SECONDS,
                    cancel=progress.cancel,
                )
            except Cancelled:
                raise
            except (SaysoError, OSError) as error:
                found = "failed", getattr(error, "headline", str(error))
            results.append(Result(title, *found))
            on_result(results[-1])
    return results


def about() -> str:
    origin = "from an installer" if installation.is_frozen() else "as a Python package"
    system = f"{platform.platform()}, Python {platform.python_version()}"
    return f"Sayso {installation.version()}, {origin}\n{system}"


def verdict(results: list[Result]) -> str:
    if failed := [result.title for result in results if result.outcome == "failed"]:
        return f"Failed: {', '.join(failed)}. Installing Sayso again may mend that, and keeps your data."
    return "Sayso works on this computer."


def report(results: list[Result], home: Path) -> str:
    """Safe to pass on: the log holds no mail or secrets, and the user's folder is not named."""
    log = home / "logs" / "sayso.log"
    lines = log.read_text("utf-8", "replace").splitlines()[-_LOG_LINES:] if log.exists() else []
    text = "\n".join([about(), "", *map(str, results), "", "End of the log:", *(lines or ["(empty)"]), ""])
    return text.replace(str(Path.home()), "~")


def in_terminal() -> int:
    results = run(Progress(), lambda result: print(result, flush=True))
    print(verdict(results))
    return int(any(result.outcome == "failed" for result in results))
