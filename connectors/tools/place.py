"""Where a tool lives: a program on this computer, or an address."""

import ipaddress
import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from connectors.errors import SaysoError

LONGEST_SECONDS = 3600
_URL = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?([/?][!-~]*)?", re.IGNORECASE | re.ASCII)
# A shell's start-up files add these, so an app that is started from Finder or a menu lacks them.
_USUAL_FOLDERS = (
    "~/.local/bin", "~/.cargo/bin", "~/.volta/bin", "~/.bun/bin", "~/.asdf/shims",
    "~/.local/share/mise/shims", "/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin",
)  # fmt: skip
_SHELL_SYNTAX = {"&&", "||", "|", "&", ">", ">>", "<", "2>", "2>&1"}


@dataclass(frozen=True)
class Place:
    command: tuple[str, ...] = ()
    folder: str = ""
    url: str = ""
    secret_names: tuple[str, ...] = ()
    """A program gets these as environment variables, and an address as headers."""
    seconds: float = 120

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Place":
        return replace(
            cls(**stored), command=tuple(stored["command"]), secret_names=tuple(stored["secret_names"])
        )

    def __str__(self) -> str:
        return self.url or shlex.join(self.command)

    @property
    def is_elsewhere(self) -> bool:
        host = urlsplit(self.url).hostname
        try:
            return host not in (None, "localhost") and not ipaddress.ip_address(host or "").is_loopback
        except ValueError:
            return True

    def checked(self) -> "Place":
        """With the program and the folder as full paths, so that the dialog shows what really runs."""
        if not 0 < self.seconds <= LONGEST_SECONDS:
            raise SaysoError(f"The time limit must be between 1 and {LONGEST_SECONDS} seconds.")
        for name in self.secret_names:
            if not re.fullmatch(r"[A-Za-z][\w-]*" if self.url else r"[A-Za-z_]\w*", name, re.ASCII):
                example = "Authorization" if self.url else "API_TOKEN"
                raise SaysoError(f"“{name}” cannot be the name of a secret.", f"Use one like {example}.")
        return self._checked_address() if self.url else self._checked_program()

    def _checked_address(self) -> "Place":
        found = _URL.fullmatch(self.url)
        if not found or int((found[2] or ":0")[1:]) > 65535:
            advice = "It should look like https://example.org/mcp. A password belongs under Secrets."
            raise SaysoError("That is not a server's address.", advice)
        if self.is_elsewhere and not self.url.lower().startswith("https:"):
            raise SaysoError("This address is not encrypted.", "Use https for another computer.")
        return replace(self, command=(), folder="")

    def _checked_program(self) -> "Place":
        if not self.command or any("\0" in word for word in self.command):
            raise SaysoError("The command is empty or damaged.", "Type the program and its arguments.")
        if syntax := _SHELL_SYNTAX.intersection(self.command):
            raise SaysoError(
                f"“{min(syntax)}” needs a shell, and Sayso uses none.",
                "Put the steps in a script, and give that script as the command.",
            )
        folder = Path(_expanded(self.folder or "~")).absolute()
        if not os.path.isdir(folder):  # noqa: PTH112 (Path raises for a name that is too long)
            raise SaysoError(f"{folder} is not a folder.", "Choose the folder that it should run in.")
        program, *rest = map(_expanded, self.command)
        found = shutil.which(
            program if Path(program).name == program else folder / program, path=search_path()
        )
        if not found:
            raise SaysoError(
                f"The program “{program}” was not found, or may not be run.",
                "Install it, or give its full path.",
            )
        return replace(self, command=(str(Path(found).absolute()), *rest), folder=str(folder))


def search_path() -> str:
    """Where to look for a tool's program, and for the programs that it starts, as npx starts node."""
    folders = os.get_exec_path()
    if sys.platform != "win32":
        nodes = Path.home().glob(".nvm/versions/node/*/bin")
        newest_first = sorted(
            nodes, key=lambda one: [*map(int, re.findall(r"\d+", one.parent.name))], reverse=True
        )
        folders += [*map(_expanded, _USUAL_FOLDERS), *map(str, newest_first)]
    return os.pathsep.join(dict.fromkeys(folders))


def split(typed: str) -> tuple[str, ...]:
    """Quotes keep words together. Nothing else has a meaning."""
    words = shlex.shlex(typed, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    try:
        return tuple(words)
    except ValueError as error:
        raise SaysoError("A quotation mark in the command is not closed.") from error


def _expanded(word: str) -> str:
    return str(Path.home()) + word[1:] if word == "~" or word.startswith("~/") else word
