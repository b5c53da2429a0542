"""Runs each command of an earlier release's manual with that release and with this code, and compares.

    python -m tests.upgrade.check_manual /usr/bin/sayso

That program first fills a data folder, and both start from a copy of it. A scripted server stands in for the
language model. Exit codes must be equal, and so must the keys that the manual names.
"""

import argparse
import json
import logging
import shutil
import sqlite3
import sys
from contextlib import ExitStack, closing
from pathlib import Path

from tests.servers.desktop import Desktop
from tests.servers.dovecot import PASSWORD, Dovecot
from tests.servers.model import WebServer
from tests.servers.smtp import SmtpServer
from tests.support.bills import IBAN, invoice_pdf, invoice_text
from tests.support.commands import SAYSO, account_arguments
from tests.support.mail import letter

QUEUED = "id kind state summary details warnings"
KEYS = dict.fromkeys(["work", "reply", "propose", "queue"], QUEUED) | {
    "search": "message_id subject from date",
    "read": "file subject from text new_text attachments bill triage confidence",
    "ask": "answer sources",
}
INNER_KEYS = {
    "bill": "number payee amount currency iban account reference due verdict reason",
    "mail": "to cc bcc subject body",
    "payment": "payee iban account amount currency reference",
}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "check", "version": "1"}}
INPUT = {
    "account": PASSWORD,
    "propose": "Here are the proofs.",
    "mcp": json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}) + "\n",
}
FILLING = [
    "sync", "folder add documents --backup", "work", "propose mail --to ruth@books.example --subject Proofs",
    "backup", "backup --to disk",
]  # fmt: skip
COMMANDS = [
    "queue", "queue --all", "log", "log --verify", "restore --to first", "restore --from disk --to second",
    "sync", "search from:ruth --limit 5", "search catalogue", "search unheard", "work",
    "read mail.eml bill.pdf statement.csv", "read mail.eml --triage", "reply mail.eml --say Thursday",
    "propose mail --to maya@harbour.example --subject Logo", "ask What does the catalogue cost?",
    "folder add more", "backup", "backup --to disk", "restore --from disk --to third", "log --verify",
    "mcp", "--version", "--demo queue", "read missing.pdf",
    "reply missing --say no", "propose mail --to nobody --subject S", "folder add missing",
    "restore --from more --to fourth", "account add nobody --password-stdin", "approve a1",
]  # fmt: skip


def simplest(schema):
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return simplest(choices[0])
    if "const" in schema or "enum" in schema:
        return schema.get("const", schema.get("enum", [None])[0])
    parts = {name: simplest(part) for name, part in schema.get("properties", {}).items()}
    return {"object": parts, "array": [], "string": "", "integer": 0}.get(str(schema.get("type")))


def answer(exchange):
    form = exchange.body.get("response_format")
    exchange.stream(json.dumps(simplest(form["json_schema"]["schema"])) if form else "Thursday works for me.")


def documented(command, row):
    """What a script that follows the manual can rely on."""
    shown = {key: row[key] for key in KEYS.get(command, "").split() if key in row}
    for key, kind in (("bill", "bill"), ("details", row.get("kind"))):
        if shown.get(key):
            shown[key] = {
                name: row[key][name] for name in INNER_KEYS.get(kind, "").split() if name in row[key]
            }
    if "warnings" in shown:
        shown["warnings"] = sorted(warning["code"] for warning in row["warnings"] if warning["text"])
    return shown


def keys_in(rows):
    inner = {
        f"{key}.{name}" for row in rows for key, one in row.items() if isinstance(one, dict) for name in one
    }
    return inner.union(*rows)


class Person:
    def __init__(self, desktop, program):
        self._desktop, self._program = desktop, program

    def run(self, words):
        command = words[words[0] == "--demo"]
        is_plain = command in ("mcp", "--version")
        result = self._desktop.run([*self._program, *words, *["--json"] * (not is_plain)], INPUT.get(command))
        assert "Traceback" not in result.stderr, result.stderr
        lines = [] if is_plain else result.stdout.splitlines()
        return result.returncode, [documented(command, json.loads(line)) for line in lines], result.stderr

    def open_each_window(self):
        tray = self._desktop.start([*self._program, "--tray-only"])
        self._desktop.wait_until(
            (Path(self._desktop.env["SAYSO_HOME"]) / "tray.json").exists, "the tray", 120
        )
        for words, title in ((["review"], "^Sayso: review"), (["ask"], "(?i)ask"), ([], "^Sayso$")):
            assert self._desktop.run([*self._program, *words]).returncode == 0
            window = self._desktop.wait_for_window(title, 120)
        self._desktop.focus(window)
        self._desktop.key("ctrl+q")
        assert tray.wait(120) == 0, f"{tray.returncode}: {self._desktop.printed()}"


def write_files(folder, to):
    for name in ("documents", "more", "disk"):
        (folder / name).mkdir()
    (folder / "documents/prices.txt").write_text("The catalogue costs 450 EUR.")
    (folder / "bill.pdf").write_bytes(invoice_pdf())
    (folder / "statement.csv").write_text("Date,Amount,Description\n2026-03-05,-5.50,Coffee\n")
    (folder / "mail.eml").write_bytes(letter(to, "Hi Robin,\n\nCan we meet on Thursday?\n\nMaya"))


def use_server(home, url):
    choice = {"kind": "endpoint", "source": url, "model_name": "scripted", "languages": ["en"]}
    with closing(sqlite3.connect(home / "sayso.db")) as database, database:
        database.execute("INSERT INTO setting (name, value) VALUES ('model.choice', ?)", [json.dumps(choice)])


def compare(program, stack):
    dovecot, desktop = stack.enter_context(Dovecot()), stack.enter_context(Desktop())
    smtp, folder = stack.enter_context(SmtpServer(dovecot.ca)), desktop.home / "work"
    user, other = dovecot.add_user("robin@vale.example"), dovecot.add_user("studio@vale.example")
    desktop.home, kept = folder, desktop.folder / "kept"  # the keyring stays outside what is copied
    desktop.env |= {"SAYSO_HOME": str(folder / "sayso"), "PYTHONPATH": str(Path(__file__).parents[2])}
    folder.mkdir()
    write_files(folder, user.address)
    earlier, today = Person(desktop, [program]), Person(desktop, SAYSO)

    def deliver(number):
        question = f"Hi Robin,\n\nCould you take on part {number} of the catalogue?\n\nRuth"
        bill = invoice_text(f"R-{number}", IBAN, f"{number}19.00")
        dovecot.deliver(
            user, letter(user.address, question, subject=f"Part {number}", sender="ruth@books.example")
        )
        dovecot.deliver(user, letter(user.address, bill, subject="Invoice", sender="billing@print.example"))

    assert earlier.run(account_arguments(user, dovecot, smtp))[0] == 0
    use_server(folder / "sayso", WebServer(answer).url)
    deliver(1)
    for command in FILLING:
        status, _, errors = earlier.run(command.split())
        assert status == 0, errors
    deliver(2)
    shutil.copytree(folder, kept)
    commands = [*map(str.split, COMMANDS), account_arguments(other, dovecot, smtp)]
    before = [earlier.run(words) for words in commands]
    shutil.rmtree(folder)
    kept.rename(folder)
    broken = 0
    for words, (old_status, old_rows, _) in zip(commands, before, strict=True):
        status, rows, errors = today.run(words)
        lost = keys_in(old_rows) - keys_in(rows)
        broken += (is_broken := status != old_status or bool(lost))
        differs = any(old_rows) and rows != old_rows
        print(f"{'BROKEN' if is_broken else 'differs' if differs else 'same':8}{' '.join(words)}", flush=True)
        if is_broken or differs:
            print(f"  status {old_status} and {status}, lost {sorted(lost)} {errors}")
            print(*(f"  - {row}" for row in old_rows if row not in rows), sep="\n")
            print(*(f"  + {row}" for row in rows if row not in old_rows), sep="\n")
    today.open_each_window()
    print(f"The tray opens each window. Of {len(commands)} commands, {broken} are broken.")
    return broken


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    logging.getLogger("mail.log").setLevel(logging.ERROR)  # aiosmtpd warns of its own code at each login
    with ExitStack() as stack:
        return bool(compare(parser.parse_args().program.absolute(), stack))


if __name__ == "__main__":
    sys.exit(main())
