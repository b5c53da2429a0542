import random
import shutil
import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import pytest

from agent.app.core import Core
from agent.backups.takeover import take_over_restored
from agent.backups.thinning import worth_keeping
from agent.base import clock
from agent.gate import audit
from agent.gate.executor import Executor
from agent.gate.kind import Outcome
from agent.store.tables import State
from connectors.backup import snapshots
from connectors.backup.key import Key
from connectors.errors import SaysoError
from connectors.progress import Progress
from connectors.secrets import Secrets
from tests.support.commands import call, rows, sayso
from tests.support.files import damage, fill, tree
from tests.support.gate import NoteKind, carry_out, note, say_yes


def opened(home):
    return closing(Core(home, Secrets(use_keyring=False)))


def daily(core):
    core.policy.reason_to_wait = lambda: None
    core.scheduler.jobs = {"backup": core.scheduler.jobs["backup"]}
    core.scheduler.run_due()
    core.scheduler.join()


def test_only_what_cannot_be_replaced_is_backed_up(core, tmp_path):
    fill(
        core.home,
        dict.fromkeys(["originals/a.eml", "logs/x", "demo/sayso.db", "tray.json", "tray.lock"], b"x"),
    )
    core.folders.add(fill(tmp_path / "only read", {"a": b"a"}))
    assert call(core, "backup")[1] == call(core, "backup")[1] == []
    assert call(core, "restore", "--to", tmp_path / "back")[1] == []
    assert tree(tmp_path / "back").keys() == {"sayso.db", "originals", "originals/a.eml"}


def test_a_folder_around_the_data_and_the_backups_leaves_both_out(core, docs, tmp_path):
    core.folders.add(tmp_path, backed_up=True)
    counts = [call(core, "backup", "--to", tmp_path / "disk")[0][0]["files"] for _ in range(2)]
    assert counts == [5, 5]


def test_it_restores_on_a_new_machine_from_the_command_line(core, docs, tmp_path):
    key = call(core, "backup", "--to", tmp_path / "disk")[0][0]["recovery_key"]
    command = ((new := tmp_path / "new"), "restore", "--from", tmp_path / "disk", "--to", new, "--json")
    assert "--key-stdin" in sayso(*command).stderr
    assert rows(sayso(*command, "--key-stdin", input=f"{key.lower()}\n"))[0]["files"] == 2
    assert tree(new / "folders/docs") == tree(docs)
    take_over_restored(new)
    with opened(new) as restored:
        assert restored.policy.paused() and restored.folders.all() == core.folders.all()


def test_no_yes_survives_in_a_restored_database(core, backups, tmp_path):
    core.gate.register(NoteKind())
    waiting, approved, done = (core.gate.propose(note(intent=name)).id for name in "abc")
    carry_out(core.gate, done)
    say_yes(core.gate, approved)
    core.gate.hurry(approved)
    call(core, "backup")
    call(core, "restore", "--to", tmp_path / "back")
    assert not core.policy.paused() and core.gate.get(approved).state == State.APPROVED
    with opened(tmp_path / "back") as restored:
        restored.gate.register(kind := NoteKind())
        assert restored.policy.paused()
        restored.policy.pause(False)
        Executor(restored.gate).run_due()
        actions = [restored.gate.get(number) for number in (waiting, approved, done)]
        assert [action.state for action in actions] == [State.WAITING, State.UNKNOWN, State.DONE]
        assert (kind.world, actions[1].approved_digest, actions[1].needs_attention) == ([], None, True)
        kind.proof = Outcome(State.DONE)
        restored.gate.hurry(approved)
        Executor(restored.gate).run_due()
        assert restored.gate.get(approved).state == State.DONE
        assert audit.verify(restored.database)
    with opened(tmp_path / "back") as again:
        assert not again.policy.paused()


def test_taking_over_waits_until_the_database_is_closed_and_keeps_the_old_one(core, backups, docs):
    name = backups.back_up(Progress()).snapshot.name
    core.folders.remove(docs)
    backups.stage_takeover(backups.place(), name, Progress())
    assert take_over_restored(core.home) is None
    core.close()
    aside = take_over_restored(core.home)
    with opened(core.home) as now, opened(aside) as old:
        assert (len(now.folders.all()), len(old.folders.all())) == (1, 0)
        assert not now.backups.takeover_is_staged()


def test_damaged_data_is_not_taken_over(core, backups):
    name = backups.back_up(Progress()).snapshot.name
    damage(backups.place(), b"SQLite format 3")
    with pytest.raises(SaysoError, match="not whole"):
        backups.stage_takeover(backups.place(), name, Progress())
    assert not backups.takeover_is_staged()


def test_an_unplugged_disk_notifies_once_and_its_mount_point_stays_empty(
    core, docs, tmp_path, notices, pass_time
):
    (usb := tmp_path / "usb").mkdir()
    core.backups.keys.keep(Key.new())
    core.backups.choose_place(usb)
    daily(core)
    usb.rename(tmp_path / "in a drawer")
    usb.mkdir()
    for _ in range(2):
        pass_time(days=1)
        daily(core)
    assert "Plug in" in call(core, "backup", "--to", usb)[1][0]
    assert "plugged in" in call(core, "backup", "--to", usb / "disk" / "folder")[1][0]
    assert (tree(usb), len(notices)) == ({}, 1)
    usb.rmdir()
    (tmp_path / "in a drawer").rename(usb)
    pass_time(hours=1)
    daily(core)
    assert len(snapshots.names(core.backups.place())) == 2


def test_a_fresh_installation_does_not_bury_the_backup_that_it_is_to_restore(core, backups, docs, tmp_path):
    backups.keys.keep(key := Key.new())
    name = backups.back_up(Progress(), tmp_path / "usb").snapshot.name
    with opened(tmp_path / "new") as new:
        new.backups.keys.keep(key)
        new.backups.choose_place(tmp_path / "usb")
        daily(new)
        assert snapshots.names(new.backups.place()) == [name]


def test_restore_says_when_it_passes_over_a_damaged_snapshot(core, backups, docs, tmp_path):
    older, newer = (backups.back_up(Progress()).snapshot.name for _ in range(2))
    (backups.place() / "snapshots" / newer).write_bytes(b"")
    results, errors = call(core, "restore", "--to", tmp_path / "back")
    assert results[0]["snapshot"] == older and "damaged" in errors[0]


def test_thinning_asks_lists_each_snapshot_and_frees_only_what_nothing_needs(core, backups, docs):
    for number in range(6):
        fill(docs, {"draft": random.Random(number).randbytes(10**6)})
        backups.back_up(Progress())
    place = backups.place()
    names = snapshots.names(place)
    action = backups.propose_deleting(place, names[2:])
    review = core.gate.review(action.id)
    assert (review.kind.category, review.view.details["backups"]) == ("delete", names[2:])
    assert snapshots.names(place) == names
    assert carry_out(core.gate, action.id).state == State.DONE
    stored = b"".join(pack.read_bytes() for pack in place.glob("packs/*"))
    assert [random.Random(number).randbytes(64) in stored for number in range(6)] == [False] * 4 + [True] * 2
    assert (snapshots.names(place), backups.check(place, Progress())) == (names[:2], [])
    with pytest.raises(SaysoError, match="only backup"):
        backups.propose_deleting(place, names)


def test_thinning_deletes_nothing_once_a_backup_to_keep_has_gone(core, backups):
    names = [backups.back_up(Progress()).snapshot.name for _ in range(3)]
    action = backups.propose_deleting(backups.place(), names[:1])
    shutil.move(backups.place() / "snapshots" / names[1], core.home)
    assert carry_out(core.gate, action.id).state == State.FAILED
    assert names[0] in snapshots.names(backups.place())


def test_what_is_worth_keeping():
    now = clock.now()

    def taken(days):
        folders = {"": "", "/once": ""} if days == 500 else {"": ""}
        return snapshots.Snapshot(now - timedelta(days), folders, 0, 0, ["bad"] * (days < 100), {}, str(days))

    kept = {int(name) for name in worth_keeping([taken(days) for days in range(800)], now)}
    assert kept >= {*range(14), 100, 500} and 30 < len(kept) < 42


def test_each_backup_from_the_command_line_is_logged(core, docs, tmp_path):
    rows = [call(core, "backup", "--to", tmp_path / "usb")[0][0] for _ in range(2)]
    assert [row["files"] for row in rows] == [3, 3]
    assert [entry.event for entry in audit.latest(core.database)] == ["backup", "backup"]


def test_the_backup_after_a_killed_one_says_so(core, backups, docs):
    killed = "import os, sys, pathlib; from agent.app.core import Core; "
    killed += "from connectors.progress import Progress; backups = Core(pathlib.Path(sys.argv[1])).backups; "
    killed += "os.fsync = lambda _: os._exit(9); backups.in_child = False; backups.back_up(Progress())"
    backups.back_up(Progress())
    assert subprocess.run([sys.executable, "-c", killed, core.home], check=False).returncode == 9
    assert [backups.back_up(Progress()).follows_interruption for _ in range(2)] == [True, False]
    assert len(snapshots.names(backups.place())) == 3 and not list(core.home.rglob("*.part"))
