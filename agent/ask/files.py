"""Which file the person means. What a file says inside never decides alone that it leaves the computer."""

import threading
from contextlib import suppress
from heapq import nlargest
from pathlib import Path
from typing import Any

from agent.ask import choosing
from agent.ask.vocabulary import key_words, means_this, spaced
from agent.base.origin import Origin
from agent.policy.folders import Folders
from agent.runs.steps import Steps
from agent.search.library import Library
from connectors.errors import SaysoError
from connectors.models.embedding import Embedder

_NAMES_TO_COMPARE = 300
_SAME_NAME = 0.6


class FileChooser:
    def __init__(self, embedder: Embedder, folders: Folders, library: Library) -> None:
        self._embedder = embedder
        self._folders = folders
        self._library = library

    def file_named(self, steps: Steps, what: str) -> str | None:
        """Its path, or None if the person was asked and gave no answer."""
        if means_this(what):
            raise SaysoError("There is nothing to send yet.", "Drop a file on the Ask window, or name it.")

        def told(found: dict[str, Any]) -> str:
            return "\n".join([f"Looked for “{what}” in your folders, and found:", *found["paths"]])

        origin = Origin("file", "your folders")
        found = steps.do("find file", lambda: self._find(what, steps.cancel), origin, told).value
        labels = {path: f"{Path(path).name} (in {Path(path).parent.name})" for path in found["paths"]}
        return choosing.pick(steps, "which file", f"Which file is “{what}”?", labels, sure=found["by_name"])

    def _find(self, what: str, cancel: threading.Event) -> dict[str, Any]:
        words, files = key_words(what, "file_words"), list(self._folders.files())
        phrase = " ".join(words)
        by_name = choosing.named(words, {path: f"{spaced(path.stem)} {path.suffix}" for path in files})
        paths = nlargest(choosing.MOST_CHOICES, by_name, key=_changed) if words else []
        inside = [] if paths or not words else self._library.find_files(phrase, choosing.MOST_CHOICES)
        if words and not paths:
            likely = [*inside, *nlargest(_NAMES_TO_COMPARE, files, key=_changed)]
            titles = {path: [spaced(path.stem)] for path in likely}
            paths = choosing.meant(phrase, titles, self._embedder, cancel, _SAME_NAME)
        if not paths and not inside:
            raise SaysoError(
                f"Sayso found no file for “{what}” in your folders.",
                "Drop the file on the Ask window, or add its folder in Settings.",
            )
        # In meaning, a "signed contract" is close to a "contract draft". One word has no such detail to lose.
        sure = bool(by_name) or (bool(paths) and phrase.isalpha())
        return {"paths": [str(path) for path in (paths or inside)[: choosing.MOST_CHOICES]], "by_name": sure}


def _changed(path: Path) -> float:
    with suppress(OSError):
        return path.stat().st_mtime
    return 0
