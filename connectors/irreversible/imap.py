"""Deleting mail on the server."""

from collections.abc import Callable, Sequence

from connectors.errors import OutcomeUnknown, SaysoError
from connectors.mail.copies import Copy, by_folder
from connectors.mail.imap import Refused
from connectors.mail.rearrange import Rearranger


def trash(server: Rearranger, copies: Sequence[Copy], commit: Callable[[], None]) -> list[Copy]:
    """Moves these copies to Trash, and no other mail. Returns those that it moved.

    All are looked up before `commit`, so a mail that cannot be told from another stops the whole.
    """
    target = server.special_or_new("trash")
    plan: dict[tuple[str, int], dict[int, Copy]] = {}
    for folder, listed in by_folder(copies).items():
        uidvalidity = server.open(folder)
        if found := server.find(listed, uidvalidity):
            plan[folder, uidvalidity] = found
    if not plan:
        return []
    commit()
    moved: list[Copy] = []
    for (folder, uidvalidity), found in plan.items():
        try:
            if server.open(folder) == uidvalidity:
                # On Gmail, a mail that went to Trash from one folder has left the others too.
                server.move(found.keys() & server.imap.uids(min(found)), target)
                moved += found.values()
        except Refused as error:
            raise SaysoError(error.headline, "Some of the mail may be in Trash already.") from error
        except SaysoError as error:
            raise OutcomeUnknown("The connection was lost while the mail was being deleted.") from error
    return moved
