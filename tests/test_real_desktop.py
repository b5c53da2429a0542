"""The whole product: Dovecot, an SMTP server, gnome-keyring, a tray, the real model and real key presses."""

import hashlib
import json
import time

import pytest

from tests.servers.dovecot import PASSWORD
from tests.support.commands import SAYSO, account_arguments, rows
from tests.support.mail import letter, parsed

pytestmark = [pytest.mark.desktop, pytest.mark.model, pytest.mark.timeout(900)]
PATIENCE = 240


class Person:
    """Sits at the virtual desktop, and looks at the queue through the command line."""

    def __init__(self, desktop):
        self.desktop = desktop

    def command(self, *arguments, input=None):
        return rows(self.desktop.run([*SAYSO, *arguments, "--json"], input))

    def sees(self, wanted, what):
        def look():
            time.sleep(0.3)
            return next((item for item in self.command("queue", "--all") if wanted(item)), None)

        return self.desktop.wait_until(look, what, PATIENCE)

    def state_of(self, item):
        return self.sees(lambda other: other["id"] == item["id"], "the item")["state"]

    def opens_the_dialog(self):
        self.command("review")
        self.desktop.focus(self.desktop.wait_for_window("^Sayso: review"))
        time.sleep(2.5)

    def approves(self, item):
        def press():
            self.desktop.key("ctrl+Return")
            time.sleep(0.5)
            return self.state_of(item) != "waiting"

        self.desktop.wait_until(press, "the yes to count")


def test_a_mail_is_drafted_edited_approved_and_sent_once(
    desktop, dovecot, smtp_server, mail_user, real_model_path
):
    person = Person(desktop)
    added = desktop.run(
        [*SAYSO, *account_arguments(mail_user, dovecot, smtp_server), "--name", "Robin"], PASSWORD
    )
    assert (added.returncode, added.stderr) == (0, "")
    tray = desktop.start([*SAYSO, "--tray-only"])
    desktop.wait_until(lambda: list(desktop.home.rglob("tray.json")), "the tray")
    dovecot.deliver(mail_user, letter(mail_user.address, "Hi Robin,\n\nCan we meet on Thursday?\n\nMaya"))

    desktop.wait_until(desktop.notifications, "a notification", PATIENCE)
    assert desktop.windows() == [], "nothing may open by itself"
    desktop.press_notification_button("Review")
    desktop.focus(desktop.wait_for_window("^Sayso: review"))
    time.sleep(2)
    desktop.type("thursday at 10 works, my office")
    desktop.key("Return")
    # The window answers while the model works: a peer's froze for minutes.
    assert desktop.run(SAYSO).returncode == 0
    desktop.wait_for_window("^Sayso$")
    draft = person.sees(lambda item: item["kind"] == "mail", "the draft")
    assert "10" in draft["details"]["body"] and draft["details"]["to"] == ["maya@harbour.example"]

    person.opens_the_dialog()
    desktop.key("ctrl+k", "Return", "KP_Enter", "Escape")
    desktop.wait_until(lambda: not any("review" in w.title for w in desktop.windows()), "Later to close it")
    assert person.state_of(draft) == "waiting"

    person.opens_the_dialog()
    person.approves(draft)
    time.sleep(1)
    desktop.key("ctrl+z")
    person.sees(lambda item: item["state"] == "waiting", "the undo")
    time.sleep(2)
    desktop.key("ctrl+e")
    time.sleep(0.5)
    desktop.key("ctrl+End")
    desktop.type(" PS: bring the samples.")
    desktop.key("Escape")
    person.sees(lambda item: "samples" in item["details"]["body"], "the edit to be kept")
    person.command("review")
    desktop.focus(desktop.wait_for_window("^Sayso: review"))
    time.sleep(2)
    desktop.key("ctrl+k")
    desktop.type("bcc ben@c.example")
    # Held down, this carries out the instruction, and its repeats must not approve the result.
    desktop.hold("ctrl+Return", 3)
    shown = person.sees(lambda item: item["details"]["bcc"] == ["ben@c.example"], "the change")
    assert (shown["state"], smtp_server.received) == ("waiting", [])

    person.approves(shown)
    person.sees(lambda item: item["state"] == "done", "the send")
    [received] = smtp_server.received
    assert parsed(received.data).get_content().replace("\r\n", "\n").startswith(shown["details"]["body"])
    assert hashlib.sha256(received.data).hexdigest() == shown["sha256"]
    desktop.wait_until(lambda: dovecot.messages(mail_user, "Sent") == [received.data], "the Sent copy")
    desktop.wait_until(lambda: dovecot.flags(mail_user) == [{b"\\Seen", b"\\Answered"}], "the marks")

    [second] = person.command("propose", "mail", "--to", "ben@c.example", "--subject", "No", input="Never")
    tray.kill()
    tray.wait()
    desktop.start([*SAYSO, "review"])
    desktop.focus(desktop.wait_for_window("^Sayso: review"))
    time.sleep(2)
    desktop.key("ctrl+d")
    person.sees(lambda item: item["id"] == second["id"] and item["state"] == "denied", "the denial")
    assert len(smtp_server.received) == len(dovecot.messages(mail_user, "Sent")) == 1
    assert person.command("log", "--verify")[0]["intact"]
    assert PASSWORD not in json.dumps(person.command("log"))
    assert "Traceback" not in desktop.printed()
