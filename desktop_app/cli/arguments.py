"""The command line's grammar. Each command names its handler as "module:function" under `commands`."""

import argparse
from pathlib import Path
from typing import Any

from connectors.visible import valid


def _path(typed: str) -> str:
    """Absolute, since the tray has another working folder."""
    return str(Path(typed).expanduser().absolute())


def _file_or_text(typed: str) -> str:
    try:
        return _path(typed) if Path(typed).expanduser().is_file() else valid(typed)
    except (OSError, RuntimeError):
        return valid(typed)


def _count(typed: str) -> int:
    if not typed.isdecimal() or not 0 < int(typed) <= 10**6:
        raise argparse.ArgumentTypeError("give a number from 1 to 1000000")
    return int(typed)


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="sayso",
        description="Sayso drafts your replies and payments. Nothing is sent, paid or deleted without your "
        "say-so in its dialog: no command approves. With no command, it starts in the tray.",
    )
    root.add_argument("--demo", action="store_true", help="use a sample mailbox, in a folder of its own")
    root.add_argument("--tray-only", action="store_true", help="start without opening a window")
    root.add_argument("--self-test", action="store_true", help="check that this copy works on this computer")
    root.add_argument("--version", action="store_true", help="print the version")
    root.set_defaults(handler=None)
    commands = root.add_subparsers(title="commands", metavar="COMMAND")

    def command(within: Any, name: str, handler: str, does: str) -> argparse.ArgumentParser:
        added: argparse.ArgumentParser = within.add_parser(name, help=does, description=does)
        added.register("type", None, valid)  # for each argument that is no path
        added.add_argument("--json", action="store_true", help="print one JSON object per line")
        added.set_defaults(handler=handler)
        return added

    def group(name: str, does: str) -> Any:
        return commands.add_parser(name, help=does).add_subparsers(required=True, metavar="WHAT")

    add = command(
        group("account", "add a mail account"), "add", "mail:add_account", "test and store an account"
    )
    add.add_argument("address")
    add.add_argument("--imap", metavar="HOST:PORT")
    add.add_argument("--smtp", metavar="HOST:PORT")
    add.add_argument("--name", default="", help="your name, as recipients see it")
    add.add_argument("--ca-file", type=_path, metavar="F", help="a certificate to trust for this account")

    calendar = command(
        group("calendar", "add a calendar"), "add", "calendar:add", "test and store a calendar"
    )
    calendar.add_argument("source", type=_file_or_text, metavar="URL_OR_FILE")
    calendar.add_argument("--user", default="", metavar="NAME", help="for a CalDAV account")
    for one in (add, calendar):
        one.add_argument(
            "--password-stdin", action="store_true", help="read the password from standard input"
        )

    command(commands, "sync", "mail:sync", "fetch and index all mail")
    command(commands, "work", "mail:work", "one full pass: sync, sort, draft, queue")

    search = command(commands, "search", "search:search", "search mail and files")
    search.add_argument("query", nargs="+", metavar="QUERY")
    search.add_argument("--limit", type=_count, default=20, metavar="N")

    read = command(commands, "read", "read:read", "show what Sayso sees in a mail, bill or statement")
    read.add_argument("files", nargs="+", type=_path, metavar="FILE")
    read.add_argument("--triage", action="store_true", help="also say how it would be sorted")

    reply = command(commands, "reply", "mail:reply", "draft a reply and queue it")
    reply.add_argument("mail", type=_file_or_text, metavar="EML_OR_ID")
    reply.add_argument("--say", required=True, metavar="NOTES", help="what the reply should say")

    propose = group("propose", "queue something that is already written")
    mail = command(propose, "mail", "mail:propose", "queue the mail on standard input")
    mail.add_argument("--to", required=True, action="append", metavar="A")
    mail.add_argument("--subject", required=True, metavar="S")

    queue = command(commands, "queue", "queue:show", "list what waits")
    queue.add_argument("--all", action="store_true", help="also list what has been decided")
    command(commands, "review", "windows:review", "open the dialog on the first waiting item")

    ask = command(commands, "ask", "ask:ask", "ask, or hand over a job; without text, open the Ask window")
    ask.add_argument("text", nargs="*", metavar="TEXT")

    folder = command(group("folder", "add a folder"), "add", "folders:add", "let Sayso read a folder")
    folder.add_argument("folder", type=_path, metavar="DIR")
    folder.add_argument("--backup", action="store_true", help="also back it up")
    backup = command(commands, "backup", "backup:backup", "run a backup")
    backup.add_argument("--to", type=_path, metavar="DIR")
    restore = command(commands, "restore", "backup:restore", "restore the latest snapshot")
    restore.add_argument("--from", dest="source", type=_path, metavar="DIR")
    restore.add_argument("--to", required=True, type=_path, metavar="DIR")

    for one in (backup, restore):
        one.add_argument("--key-stdin", action="store_true", help="read the recovery key from standard input")

    command(commands, "mcp", "mcp", "serve MCP on standard input and output")
    log = command(commands, "log", "queue:log", "print or check the audit log")
    log.add_argument("--verify", action="store_true", help="check that no entry was changed or removed")
    return root
