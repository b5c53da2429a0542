"""The way on from damaged data, in the window and on the command line."""

import pytest

from agent.backups import takeover
from agent.store.database import DamagedData
from agent.store.settings import Option
from connectors.backup.key import Key
from connectors.disk import CannotSave
from connectors.errors import SaysoError
from connectors.progress import Progress
from desktop_app.cli.arguments import parser
from desktop_app.commands import run_alone
from desktop_app.session import Session
from desktop_app.settings.recovery_key import EnterKey
from desktop_app.shell import repair
from tests.support.trouble import damage
from tests.support.windows import find_button, press, text_on

MARK = Option("mark", "")
KEY = Key.new()
DAMAGE = {
    "header": damage,
    "middle": lambda path: damage(path, "sortedmail"),
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:20_000]),
}


@pytest.fixture
def home(core, tmp_path):
    """Backed up to the default place, and later to a second disk."""
    core.backups.in_child = False
    core.backups.keys.keep(KEY)
    for mark, place in (("older", None), ("newer", tmp_path / "usb")):
        core.settings.set(MARK, mark)
        core.backups.back_up(Progress(), place)
    core.close()
    return core.home


def start(home):
    with Session(home, demo=False) as session:
        session.core.database.check()
        return session.core.settings.get(MARK), session.core.policy.paused()


def refused(qtbot, home):
    with pytest.raises(DamagedData) as caught:
        start(home)
    qtbot.addWidget(dialog := repair.RepairDialog(home, caught.value))
    dialog.show()
    qtbot.waitUntil(lambda: "is kept" in text_on(dialog))
    return dialog


def command(home, *arguments):
    run_alone(home, vars(parser().parse_args(list(map(str, arguments)))), (replies := []).append)
    return replies


@pytest.mark.parametrize("how", DAMAGE)
def test_the_latest_backup_is_offered_and_the_damaged_file_kept(qtbot, home, how):
    DAMAGE[how](home / "sayso.db")
    damaged = (home / "sayso.db").read_bytes()
    dialog = refused(qtbot, home)
    press(qtbot, dialog, "Restore the backup")
    qtbot.waitUntil(lambda: bool(dialog.result()), timeout=30_000)
    assert start(home) == ("newer", True)
    assert [path.read_bytes() for path in home.glob("set-aside/*/sayso.db")] == [damaged]


def test_a_backup_that_is_not_whole_gives_way_to_the_one_before(qtbot, home, tmp_path):
    damage(home / "sayso.db")
    for pack in tmp_path.glob("usb/*/packs/*"):
        pack.unlink()
    dialog = refused(qtbot, home)
    press(qtbot, dialog, "Restore the backup")
    qtbot.waitUntil(lambda: "not whole" in text_on(dialog), timeout=30_000)
    press(qtbot, dialog, "Restore the backup")
    qtbot.waitUntil(lambda: bool(dialog.result()), timeout=30_000)
    assert start(home) == ("older", True)


def test_with_no_backup_in_reach_one_can_start_afresh(qtbot, home, tmp_path, monkeypatch):
    damage(home / "sayso.db")
    for number, place in enumerate(takeover.known_places(home)):
        place.rename(tmp_path / f"away {number}")
    dialog = refused(qtbot, home)
    assert "plug in their disk" in text_on(dialog) and not find_button(dialog, "Restore the backup")
    monkeypatch.setattr(repair, "confirm", lambda *_: True)
    press(qtbot, dialog, "Start afresh…")
    qtbot.waitUntil(lambda: bool(dialog.result()), timeout=30_000)
    assert start(home) == ("", False)
    assert list(home.glob("set-aside/*/sayso.db"))


def test_the_recovery_key_is_asked_for_where_it_is_lacking(qtbot, home):
    damage(home / "sayso.db")
    next(home.glob("*.key")).unlink()
    dialog = refused(qtbot, home)
    dialog.findChild(EnterKey).field.setText(KEY.written)
    press(qtbot, dialog, "Open the backups")
    qtbot.waitUntil(lambda: "There is a backup" in text_on(dialog) and "encrypted" not in text_on(dialog))
    press(qtbot, dialog, "Restore the backup")
    qtbot.waitUntil(lambda: bool(dialog.result()), timeout=30_000)
    assert start(home) == ("newer", True)


def test_another_obstacle_at_start_can_be_tried_again(qtbot, tmp_path):
    qtbot.addWidget(dialog := repair.RepairDialog(tmp_path, CannotSave()))
    dialog.show()
    assert "Free some space" in text_on(dialog)
    press(qtbot, dialog, "Try again")
    assert dialog.result()


@pytest.mark.parametrize("how", ["header", "middle"])
def test_the_command_that_the_error_names_restores(home, how):
    DAMAGE[how](home / "sayso.db")
    with pytest.raises(SaysoError, match="sayso restore --to"):
        start(home)
    assert "The damaged data is kept" in command(home, "restore", "--to", home)[0]["text"]
    assert start(home) == ("newer", True)
