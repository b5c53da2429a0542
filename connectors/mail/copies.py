"""Where a mail lies on the server."""

from collections.abc import Iterable
from typing import NamedTuple


class Copy(NamedTuple):
    """One copy of a mail on the server, with enough to find it again under another UID."""

    folder: str
    uidvalidity: int
    uid: int
    message_id: str | None
    sender: str
    subject: str
    arrived: str
    """In ISO form. A server keeps this time when it moves a mail."""

    @property
    def identity(self) -> tuple[str | None, str, str, str]:
        return self.message_id, self.sender, self.subject, self.arrived


def by_folder(copies: Iterable[Copy]) -> dict[str, list[Copy]]:
    folders: dict[str, list[Copy]] = {}
    for copy in copies:
        folders.setdefault(copy.folder, []).append(copy)
    return folders
