"""Outside the data folder, backups are encrypted."""

import pytest

from agent.backups.keys import Keys, NoKeyYet
from connectors.backup.key import Key
from connectors.errors import SaysoError
from connectors.progress import Progress
from connectors.secrets import Secrets
from tests.support.bills import IBAN, find_bill
from tests.support.commands import call, rows, sayso
from tests.support.files import tree


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_a_second_disk_holds_nothing_readable_and_restores_on_the_same_computer(core, docs, tmp_path):
    find_bill(core)
    first = sayso(core.home, "backup", "--to", tmp_path / "usb", "--json")
    stored = everything_in(tmp_path / "usb")
    assert [
        one for one in (IBAN, "Dear Maya", "letter.txt", "SQLite", str(docs)) if one.encode() in stored
    ] == []
    assert (key := rows(first)[0]["recovery_key"]) in first.stderr
    assert call(core, "backup", "--to", tmp_path / "usb")[0][0]["recovery_key"] is None
    assert call(core, "restore", "--from", tmp_path / "usb", "--to", tmp_path / "back")[1] == []
    assert tree(tmp_path / "back/folders/docs") == tree(docs)
    assert key.encode() not in everything_in(tmp_path / "back")


def test_nothing_goes_to_another_disk_before_the_person_has_seen_the_key(core, backups, docs, tmp_path):
    backups.choose_place(tmp_path / "usb")
    with pytest.raises(NoKeyYet):
        backups.back_up(Progress())
    with pytest.raises(SaysoError, match="Back up now"):
        backups.daily(Progress())
    assert not list(tmp_path.glob("usb/*/packs/*"))
    assert len(backups.snapshots_in(core.home / "backups")[0]) == 1


def test_a_wrong_key_and_a_slip_are_told_apart(core, backups, tmp_path):
    key = call(core, "backup", "--to", tmp_path / "usb")[0][0]["recovery_key"]
    next(core.home.glob("*.key")).unlink()
    restore = ("restore", "--from", tmp_path / "usb", "--to", tmp_path / "back", "--key-stdin")
    assert "slip" in call(core, *restore, key=("A" if key[0] != "A" else "B") + key[1:])[1][0]
    assert "does not have their recovery key" in call(core, *restore, key=Key.new().written)[1][0]
    assert "does not have" in call(core, "backup", "--to", tmp_path / "usb")[1][0]
    assert call(core, *restore, key=key.replace("-", " ").replace("O", "0"))[1] == []


def test_with_a_keyring_the_key_is_in_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(Secrets, "in_memory_only", False)
    secrets, key = Secrets(use_keyring=False), Key.new()
    Keys(tmp_path, secrets).keep(key)
    assert (Keys(tmp_path / "another data folder", secrets).all(), tree(tmp_path)) == ([key], {})
