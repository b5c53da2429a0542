"""`search`."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from agent.text.sizes import counted
from desktop_app.commands import Call

Hit = tuple[dict[str, Any], str]
"""A result as JSON and as text."""


def search(call: Call) -> None:
    query, limit = " ".join(call.arguments.query), call.arguments.limit
    mails, files = list(_mail(call, query, limit)), list(_files(call, query, limit))
    # Neither crowds the other out.
    hits = [*mails[: limit - min(len(files), limit // 2)], *files]
    for hit in hits[:limit]:
        call.row(*hit)
    for skipped in call.core.folders.skipped():
        call.note(skipped)
    if not hits:
        call.say("Nothing was found.")
        if call.core.mailbox.is_filling():
            call.note("Not all of your mail has been fetched yet. “sayso sync” fetches it.")


def _mail(call: Call, query: str, limit: int) -> Iterator[Hit]:
    for mail in call.core.mailbox.search(query, limit):
        data = {
            "type": "mail",
            "message_id": mail.message_id,
            "subject": mail.subject,
            "from": mail.sender or None,
            "date": mail.date.isoformat(),
        }
        who, day = mail.sender_name or mail.sender, mail.date.astimezone().date()
        yield data, f"{day}  {who}: {mail.subject or '(no subject)'}  {mail.message_id or ''}".rstrip()


def _files(call: Call, query: str, limit: int) -> Iterator[Hit]:
    library = call.core.library
    if not call.in_tray:
        library.read_new_files(call.progress)
    elif left := library.catch_up(call.progress.cancel):
        call.note(f"Sayso has yet to read {counted(left, 'file')}.")
    for hit in library.search_files(query, limit):
        path = Path(hit.path)
        changed = datetime.fromtimestamp(hit.changed, UTC)
        data = {"type": "file", "message_id": None, "subject": path.name, "from": None}
        data |= {"date": changed.isoformat(), "path": hit.path, "excerpt": hit.excerpt}
        yield data, f"{changed.astimezone().date()}  {hit.path}  {hit.problem or hit.excerpt[:100]}".rstrip()
