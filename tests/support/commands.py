"""The command line, as a real process or in this one."""

import json
import os
import subprocess
import sys

from desktop_app.cli.arguments import parser
from desktop_app.commands import handle
from tests.servers.dovecot import HOST

SAYSO = [sys.executable, "-m", "desktop_app"]


def headless(home):
    """The environment of a machine with no display."""
    shown = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return {name: value for name, value in os.environ.items() if name not in shown} | {
        "SAYSO_HOME": str(home)
    }


def sayso(home, *arguments, input=""):
    options = {"capture_output": True, "encoding": "utf-8", "env": headless(home), "input": input}
    return subprocess.run([*SAYSO, *map(str, arguments)], check=False, **options)


def rows(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def call(core, *arguments, **typed):
    """Runs a command's handler on this core. Returns its JSON rows and its errors."""
    replies = []
    request = vars(parser().parse_args([*map(str, arguments), "--json"])) | typed
    handle(core, None, request, lambda reply: replies.append(json.loads(json.dumps(reply))))
    return [r["row"] for r in replies if "row" in r], [r["error"] for r in replies if "error" in r]


def account_arguments(user, dovecot, smtp_server):
    servers = ["--imap", f"{HOST}:{dovecot.tls_port}", "--smtp", f"{HOST}:{smtp_server.starttls_port}"]
    return ["account", "add", user.address, *servers, "--ca-file", str(dovecot.ca_file), "--password-stdin"]
