"""The recovery keys on this computer. It needs no database, since that may be damaged."""

from pathlib import Path

from connectors import disk
from connectors.backup import snapshots
from connectors.backup.home import KEY_FILE
from connectors.backup.key import Key
from connectors.backup.store import Store, is_store
from connectors.errors import SaysoError
from connectors.secrets import Secrets

_NAME = "backup recovery keys"


class KeyNeeded(SaysoError):
    """The backups are encrypted with a key that this computer lacks."""


class NoKeyYet(SaysoError):
    """The person has yet to be shown a key, so nothing may be encrypted."""

    def __init__(self) -> None:
        super().__init__(
            "Backups outside the data folder are encrypted, and you have no recovery key yet.",
            "Sayso shows you one under Backups, before it first backs up to another place.",
        )


class Keys:
    """They are in the keyring or, with none, in the data folder, and never in a backup."""

    def __init__(self, home: Path, secrets: Secrets) -> None:
        self._home = home
        self._secrets = secrets

    def all(self) -> list[Key]:
        """The first is for new places."""
        in_files = [file.read_text("ascii") for file in sorted(self._home.glob(KEY_FILE.format("*")))]
        written = [*(self._secrets.get(_NAME) or "").split(), *in_files]
        return [Key.parse(one) for one in dict.fromkeys(written)]

    def keep(self, key: Key) -> None:
        """Only once the person has it too."""
        if key in (known := self.all()):
            return
        if self._secrets.in_memory_only:
            disk.write_new(file := self._home / KEY_FILE.format(len(known) + 1), [key.written.encode()])
            file.chmod(0o600)
        else:
            self._secrets.set(_NAME, " ".join(one.written for one in (*known, key)))

    def opening(self, place: Path) -> Store:
        """With the key that its snapshots need, if any of them is encrypted."""
        if not (wanted := snapshots.key_id(place)):
            return Store(place)
        for key in self.all():
            if key.id == wanted:
                return Store(place, key)
        raise KeyNeeded(
            f"The backups in {place} are encrypted, and this computer does not have their recovery key.",
            "Enter it under Backups, or give it to the command with --key-stdin.",
        )

    def sealing(self, place: Path) -> Store:
        """With a key in any case."""
        if is_store(place) and (store := self.opening(place)).key:
            return store
        if not (known := self.all()):
            raise NoKeyYet()
        return Store(place, known[0])
