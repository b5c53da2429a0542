"""The `sayso` command: a thin client of the tray, which runs the handlers itself when there is none.

Imports are late, so that a command answered by the tray loads almost nothing.
"""

import json
import os
import sys
from pathlib import Path

from connectors import machine
from connectors.errors import SaysoError
from connectors.folders import data_folder, private
from connectors.installation import has_display
from connectors.visible import visible
from desktop_app.channel import Message, ask_tray
from desktop_app.cli.arguments import parser

_LARGEST_INPUT = 10 * 2**20


class Printer:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._progress = ""
        self.failed = False

    def __call__(self, message: Message) -> None:
        if "progress" in message:
            self._show_progress(*message["progress"])
            return
        if self._progress and sys.stderr.isatty():
            sys.stderr.write("\r\x1b[K")
        if "row" in message and self._as_json:
            print(json.dumps(message["row"]))
        elif "text" in message and not self._as_json:
            print(visible(message["text"]))
        elif "note" in message or "error" in message:
            self.failed |= "error" in message
            print(visible(message.get("error") or message["note"]), file=sys.stderr)

    def _show_progress(self, label: str, done: int, total: int) -> None:
        if sys.stderr.isatty():
            share = f" {100 * done // total}%" if total else ""
            sys.stderr.write(f"\r\x1b[K{visible(label)}{share}")
            sys.stderr.flush()
        self._progress = label


def main() -> int:
    arguments = vars(parser().parse_args())
    printer = Printer(arguments.get("json", False))
    if sys.stdout:
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        if arguments["version"] or arguments["self_test"]:
            from desktop_app import self_test

            print(self_test.about(), flush=True)
            return self_test.in_terminal() if arguments["self_test"] else 0
        home = private(data_folder() / "demo") if arguments["demo"] else data_folder()
        _run(home, arguments | _typed_input(arguments), printer)
    except SaysoError as error:
        printer({"error": str(error)})
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        printer({"error": f"Sayso could not use {error.filename or 'a file'}: {error.strerror}."})
    return int(printer.failed)


def _run(home: Path, request: Message, printer: Printer) -> None:
    request["handler"] = request["handler"] or "windows:raise_main"
    if request["handler"] == "ask:ask" and not request["text"]:
        request["handler"] = "windows:ask"
    if request["handler"] == "mcp":
        from desktop_app.cli.mcp_server import serve

        serve(home, demo=request["demo"])
        return
    if replies := ask_tray(home, request):
        for reply in replies:
            printer(reply)
        return
    if request["handler"].startswith("windows:"):
        if has_display():
            from desktop_app.app.start import run_tray

            run_tray(home, request)
            return
        if not request["demo"] or request["handler"] != "windows:raise_main":
            raise SaysoError("There is no display to show Sayso on.", "Try “sayso work” and “sayso queue”.")
        printer({"note": "There is no display, so the demo makes one pass and prints the queue."})
        request["handler"] = "mail:work"
    with machine.loading():
        from desktop_app.commands import run_alone

    run_alone(home, request, printer)


def _typed_input(arguments: Message) -> Message:
    """What the command reads from the terminal or from standard input."""
    if arguments["handler"] == "mail:propose":
        return {"body": _standard_input()}
    if arguments.get("key_stdin"):
        return {"key": _standard_input()}
    whose = {"mail:add_account": "address", "calendar:add": "user"}.get(arguments["handler"])
    if not whose or not (arguments[whose] or arguments["password_stdin"]):
        return {}
    if arguments["password_stdin"]:
        return {"password": _standard_input().rstrip("\r\n")}
    if not sys.stdin.isatty():
        raise SaysoError("There is no terminal to ask for the password.", "Use --password-stdin.")
    import getpass

    return {"password": getpass.getpass(f"Password for {arguments[whose]}: ")}


def _standard_input() -> str:
    data = sys.stdin.buffer.read(_LARGEST_INPUT + 1)
    if len(data) > _LARGEST_INPUT:
        raise SaysoError("The input is longer than 10 MB.", "Send long text as an attachment.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise SaysoError("The input is not UTF-8 text.", "Save it as UTF-8 and try again.") from error
