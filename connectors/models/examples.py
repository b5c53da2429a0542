"""Keeps on disk what the model made of a prompt's fixed examples. Reading them anew takes half a minute."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import xllamacpp

from connectors.folders import models_folder

_ENDING = ".examples"
_PROMPTS = 3  # drafting, requests and bills


class SavedExamples:
    def __init__(self, server: Any, key: str, model: Path) -> None:
        self._slot = f"{server.listening_address}/slots/0"
        self._key = key
        status = model.stat()
        self._made_by = [str(model), status.st_size, status.st_mtime_ns, xllamacpp.__version__]
        self._loaded: set[str] = set()

    def load(self, messages: list[dict[str, str]], read: Callable[[], bool]) -> None:
        """`read` reads these messages alone, so that no mail is saved. It returns whether it finished."""
        name = hashlib.sha256(json.dumps([self._made_by, messages]).encode()).hexdigest()[:32] + _ENDING
        if name in self._loaded:
            return
        if not ((models_folder() / name).exists() and self._ask("restore", name)):
            if not read():
                return
            self._save(name)
        self._loaded.add(name)

    def _save(self, name: str) -> None:
        partial = models_folder() / f"{os.getpid()}{_ENDING}"
        with suppress(OSError):  # a full disk costs only time
            saved = sorted(models_folder().glob(f"*{_ENDING}"), key=os.path.getmtime, reverse=True)
            for outdated in saved[_PROMPTS - 1 :]:
                outdated.unlink()
            if self._ask("save", partial.name):
                partial.replace(partial.with_name(name))
            partial.unlink(missing_ok=True)

    def _ask(self, action: str, name: str) -> bool:
        with suppress(httpx.HTTPError):
            return httpx.post(
                self._slot,
                params={"action": action},
                json={"filename": name},
                headers={"Authorization": f"Bearer {self._key}"},
                timeout=120,
                trust_env=False,
            ).is_success
        return False
