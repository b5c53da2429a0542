"""The data of release 0.1.0 opens whole, and its work goes on."""

import json
from email.utils import parsedate_to_datetime

from agent.gate import audit
from agent.oversight.drills import DRILLS
from agent.store.tables import RunState, State
from connectors.progress import Progress
from tests.servers.dovecot import HOST, PASSWORD
from tests.servers.model import ScriptedModel
from tests.support.bills import OTHER_IBAN, find_bill, warnings
from tests.support.commands import call
from tests.support.files import tree
from tests.support.gate import carry_out
from tests.support.mail import Office, parsed, use_model

NOTES = "Thursday works for me."


def essentials(rows):
    return [(row["id"], row["kind"], row["state"], row.get("sha256")) for row in rows]


def assert_whole(core):
    assert audit.verify(core.database) >= 32
    assert [one.address for one in core.accounts.all()] == ["robin@vale.example", "studio@vale.example"]
    assert [rule.then.archive for rule in core.policy.rules.all()] == [False, True]
    assert [bill.number for bill in core.bills.all()] == ["R-3", "R-2", "R-1"]
    assert [one.text for one in core.reminders.all()] == ["call Maya"]
    assert [one.answer for one in core.knowledge.all()] == ["A logo starts at [price]."]


def test_the_data_folder_opens_whole(old, upgraded):
    core = upgraded("home")
    assert_whole(core)
    rows, errors = call(core, "queue", "--all")
    before = json.loads((old / "facts.json").read_text())["queue"]
    assert (essentials(rows), errors) == (essentials(before), [])
    assert "changed_account" in [warning["code"] for warning in rows[3]["warnings"]]


def test_the_backup_restores_whole(old, upgraded, core):
    assert call(core, "restore", "--from", old / "disk", "--to", old / "back")[1] == []
    documents = {"letter.txt": b"Dear Maya", "tax": None, "tax/2026.csv": b"1;2;3"}
    assert tree(old / "back/folders/documents") == documents
    assert_whole(upgraded("back"))


def test_replies_go_on_from_whichever_step_they_had_reached(old, upgraded, dovecot, smtp_server):
    core, user = upgraded("home"), dovecot.add_user("robin@vale.example")
    for file in sorted((old / "mail").iterdir()):
        arrived = parsedate_to_datetime(parsed(file.read_bytes())["Date"])
        dovecot.deliver(user, file.read_bytes(), file.name.partition(".")[0], arrived=arrived)
    servers = {"imap": (HOST, dovecot.tls_port), "smtp": (HOST, smtp_server.starttls_port)}
    account = core.accounts.add(user.address, PASSWORD, ca_pem=dovecot.ca_pem, **servers)
    use_model(core, ScriptedModel(NOTES))
    office = Office(core, dovecot, smtp_server, user, account)

    def drafts():
        reviews = [core.gate.review(item.id) for item in office.work() if item.kind == "mail"]
        assert all(NOTES in review.view.details["body"] for review in reviews)
        return sorted((review.view.details["subject"], review.action.id) for review in reviews)

    assert [name for name, _ in drafts()] == ["Re: Answered", "Re: Denied", "Re: Drafted", "Re: Waiting"]
    [asking] = [one for one in core.questions.unanswered() if "Maya" in one.title]
    core.questions.answer(asking.id, NOTES)
    assert len(waiting := dict(drafts())) == 5
    assert waiting["Re: Waiting"] == 6
    assert carry_out(core.gate, 6).state == State.DONE
    assert len(drafts()) == 4 and len(smtp_server.received) == 1
    assert RunState.FAILED not in {run.state for run in core.runner.latest(100)}
    assert audit.verify(core.database)


def test_what_a_restore_handed_off_without_a_yes_waits_again_and_is_not_trusted(upgraded):
    core = upgraded("touched")
    states = {action.id: action.state for action in core.gate.in_state(*State)}
    assert [states[number] for number in (1, 2, 3, 4, 6)] == ["waiting", "handed_off", *["waiting"] * 3]
    assert {"changed_account", "restored"} <= warnings(core, 4).keys()
    assert "changed_account" in warnings(core, find_bill(core, iban=OTHER_IBAN).action_id)
    assert audit.verify(core.database)


def test_a_queue_that_a_latin_1_subject_broke_can_be_listed_and_the_item_denied(upgraded):
    core = upgraded("touched")
    rows, errors = call(core, "queue")
    assert "a8" in [row["id"] for row in rows] and errors == []
    core.gate.deny(core.gate.review(8, freshen=True).action.id)


def test_drills_are_off_after_the_upgrade(upgraded):
    assert upgraded("home").settings.get(DRILLS) is False


def test_its_backup_disk_goes_on_encrypted_and_the_old_snapshot_restores_until_it_is_deleted(old, upgraded):
    core, place = upgraded("home"), old / "disk" / "Sayso backups"
    core.backups.in_child = False
    core.folders.remove(core.folders.all()[0].path)
    assert call(core, "backup", "--to", old / "disk")[1] == []
    new, plain = core.backups.snapshots_in(place)[0]
    assert (new.encrypted, plain.encrypted) == (True, False)
    assert core.backups.restore(place, plain.name, old / "back", Progress()).problems == []
    assert (old / "back/folders/documents/letter.txt").read_bytes() == b"Dear Maya"
    assert carry_out(core.gate, core.backups.propose_deleting(place, [plain.name]).id).state == State.DONE
    assert not any(b"Maya" in data for data in tree(place).values() if data)
    assert core.backups.check(place, Progress()) == []
