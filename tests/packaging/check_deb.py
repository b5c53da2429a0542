"""Tries a .deb in a new Debian root that has no Python. Needs root, and takes some minutes.

    sudo .venv/bin/python -m tests.packaging.check_deb dist/sayso_*.deb [--over EARLIER.deb] [--models FOLDER]

The screen, tray and keyring run outside that root, so that it holds only what the package asks for.
"""

import argparse
import asyncio
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from mcp import Client, StdioServerParameters, stdio_client

from tests.servers.desktop import Desktop
from tests.support.bills import invoice_pdf
from tests.support.commands import rows

LARGEST = 250 * 10**6
PATIENCE = 1800
QUERY, NOTES = "from:ruth catalogue", "list arrived, thanks, will look at it"
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def run(*command):
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    assert result.returncode == 0, f"{command} failed:\n{result.stdout[-4000:]}"
    return result.stdout


def passed(what):
    print(f"ok: {what}", flush=True)


class Root:
    def __init__(self, folder, cleanup):
        self.folder, self._cleanup = folder, cleanup
        run("debootstrap", "--variant=minbase", "bookworm", folder)
        self.share("/proc")
        self.share("/dev")
        self.share("/sys")

    def __truediv__(self, path):
        return self.folder / str(path).lstrip("/")

    def share(self, path):
        (self / path).mkdir(parents=True, exist_ok=True)
        run("mount", "--bind", path, self / path)
        self._cleanup.callback(run, "umount", "--lazy", self / path)

    def run(self, *command, user="root"):
        plain = ["env", "-i", f"PATH={PATH}", "HOME=/tmp/home", "DEBIAN_FRONTEND=noninteractive"]
        return run("chroot", f"--userspec={user}", self.folder, *plain, *command)

    def install(self, package):
        shutil.copy(package, self / "tmp/new.deb")
        self.run("apt-get", "install", "-y", "--no-install-recommends", "/tmp/new.deb")


class Demo:
    """The installed Sayso, on the desktop."""

    def __init__(self, root, desktop):
        self.desktop = desktop
        self.sayso = ["chroot", root.folder, "/usr/bin/env", f"PATH={PATH}", "sayso"]
        self.home = desktop.home / ".local/share/Sayso/demo"

    def command(self, *arguments, input=None):
        return rows(self.desktop.run([*self.sayso, "--demo", *arguments, "--json"], input, PATIENCE))

    def start(self):
        self._tray = self.desktop.start([*self.sayso, "--demo"])
        self.desktop.wait_for_window(r"^Sayso \(demo\)$", 300)

    def quit(self):
        self.desktop.focus(self.desktop.wait_for_window(r"^Sayso \(demo\)$"))
        self.desktop.key("ctrl+q")
        assert self._tray.wait(120) == 0

    def wait_for(self, wanted, what):
        def look():
            time.sleep(1)
            return next(filter(wanted, self.command("queue", "--all")), None)

        return self.desktop.wait_until(look, what, PATIENCE)

    async def offered_over_mcp(self):
        program, *arguments = map(str, [*self.sayso, "--demo", "mcp"])
        server = StdioServerParameters(command=program, args=arguments, env=self.desktop.env)
        async with Client(stdio_client(server)) as client:
            return [tool.name for tool in (await client.list_tools()).tools]

    def arrived(self):
        return [file.read_bytes() for file in (self.home / "post-office/arrived").glob("*.eml")]

    def use_each_adapter(self):
        """Returns the reply, which comes first because `read` does not get a model ready."""
        [mail] = self.command("search", QUERY, "--limit", "1")
        [reply] = self.command("reply", mail["message_id"], "--say", NOTES)
        assert NOTES not in reply["details"]["body"], reply
        bill = self.desktop.home / "bill.pdf"
        bill.write_bytes(invoice_pdf())
        [read] = self.command("read", bill)
        assert (read["bill"]["verdict"], read["bill"]["amount"]) == ("pay", "119.00"), read
        [answer] = self.command("ask", "remind me tomorrow at 9 to call Ruth")
        assert "call Ruth" in answer["answer"], answer
        return reply

    def approve(self, reply):
        """Finds its mail in the main window, and opens it from there."""
        self.desktop.focus(self.desktop.wait_for_window(r"^Sayso \(demo\)$"))
        self.desktop.key("ctrl+f")
        self.desktop.type(QUERY)
        for _ in range(2):
            time.sleep(5)
            self.desktop.key("Return")
        self.desktop.focus(self.desktop.wait_for_window("^Sayso: review"))
        time.sleep(8)
        assert self.arrived() == []
        self.desktop.key("ctrl+Return")
        return self.wait_for(lambda item: item["id"] == reply["id"] and item["state"] == "done", "the send")


def essentials(items):
    return [(item["id"], item["state"], item.get("sha256")) for item in items]


def fill_with_earlier(package, root, demo):
    root.install(package)
    demo.command("sync")
    demo.command(
        "propose", "mail", "--to", "maya@harbour.example", "--subject", "Proofs", input="Here they are."
    )
    demo.command("backup")
    return essentials(demo.command("queue", "--all"))


def as_next_version(package, scratch):
    """The same files under a higher number."""
    run("dpkg-deb", "--raw-extract", package, scratch / "next")
    control = scratch / "next/DEBIAN/control"
    version = run("dpkg-deb", "--field", package, "Version").strip()
    control.write_text(control.read_text().replace(f"Version: {version}", f"Version: {version}+1"))
    run("dpkg-deb", "-Znone", "--build", scratch / "next", scratch / "next.deb")
    return scratch / "next.deb"


def check(package, earlier, root, desktop, scratch):
    demo = Demo(root, desktop)
    before = fill_with_earlier(earlier, root, demo) if earlier else []
    root.install(package)
    listed = run("dpkg-deb", "--contents", package).count("\n")
    assert len(root.run("dpkg-query", "--listfiles", "sayso").splitlines()) == listed
    if earlier:
        assert before and essentials(demo.command("queue", "--all")) == before
        assert demo.command("restore", "--to", desktop.home / "restored")[0]["files"]
        passed("it replaces the earlier release, whose queue and backup open")
    assert not [*(root / "usr/bin").glob("python*"), *(root / "usr/lib").glob("*/libpython*")]
    passed("it installs, and the root still has no Python")
    root.run("sayso", "--self-test", user="nobody")
    passed("the self-test passes for an ordinary user with no display")

    # A network that inspects TLS names its authority this way.
    if authority := desktop.env.get("SSL_CERT_FILE"):
        desktop.env["SSL_CERT_FILE"] = str(shutil.copy(authority, desktop.folder))
    tested = desktop.run([*demo.sayso, "--self-test"], timeout=PATIENCE)
    assert tested.returncode == 0 and "\nnote " not in tested.stdout, tested.stdout + tested.stderr
    passed(f"the self-test passes on the desktop\n{tested.stdout}")

    demo.command("sync")
    reply = demo.use_each_adapter()
    passed(f"the model reads a bill, follows a request and words a reply:\n{reply['details']['body']}")
    demo.start()
    sent = demo.approve(reply)
    assert [hashlib.sha256(mail).hexdigest() for mail in demo.arrived()] == [sent["sha256"]]
    demo.quit()
    passed(f"approved by Ctrl+Enter, and received once: {sent['summary']}")

    offered = asyncio.run(demo.offered_over_mcp())
    assert offered and demo.command("backup")[0]["files"] > 0
    passed(f"a backup runs, and MCP offers {', '.join(offered)}")

    root.install(as_next_version(package, scratch))
    assert root.run("dpkg-query", "--show", "sayso").strip().endswith("+1")
    demo.start()
    kept = next(item for item in demo.command("queue", "--all") if item["id"] == sent["id"])
    assert json.dumps(kept) == json.dumps(sent) and demo.command("log", "--verify")[0]["intact"]
    demo.quit()
    assert len(demo.arrived()) == 1
    logs = [file.read_text() for file in demo.home.glob("logs/*")]
    assert "Traceback" not in desktop.printed() and " ERROR " not in "".join(logs), (desktop.printed(), logs)
    passed("an upgrade keeps the data")

    root.run("apt-get", "purge", "-y", "sayso")
    assert root.run("find", "/usr", "/etc", "/var/lib", "-iname", "*sayso*") == ""
    assert (demo.home / "sayso.db").exists()
    passed("removal leaves the user's data and nothing else")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("package", type=Path)
    parser.add_argument("--over", type=Path, help="the package of an earlier release, to install first")
    parser.add_argument("--models", type=Path, help="copy the models from here; otherwise Sayso fetches them")
    given = parser.parse_args()
    if os.geteuid() or not shutil.which("debootstrap"):
        sys.exit("Install debootstrap, and run this as root.")
    size = given.package.stat().st_size
    assert size < LARGEST, f"The package has {size:,} bytes."
    passed(f"the package has {size / 10**6:.0f} MB")
    with ExitStack() as cleanup:
        scratch = Path(tempfile.mkdtemp(prefix="sayso-deb-"))
        # Never into a folder that is still mounted.
        cleanup.callback(run, "rm", "-rf", "--one-file-system", scratch)
        root = Root(scratch / "root", cleanup)
        desktop = cleanup.enter_context(Desktop())
        root.share(desktop.folder)
        desktop.env["XDG_CACHE_HOME"] = str(desktop.home / ".cache")
        if given.models:
            shutil.copytree(given.models, desktop.home / ".cache/Sayso/models")
        check(given.package, given.over, root, desktop, scratch)


if __name__ == "__main__":
    main()
