import pytest
from PySide6.QtWidgets import QFileDialog

from agent.store.tables import State
from connectors.backup.key import Key
from connectors.progress import Progress
from desktop_app.settings import backup_browser, folders
from desktop_app.settings.recovery_key import EnterKey, ShowKey
from tests.support.files import fill, tree
from tests.support.windows import find_button, press, text_on

SLOWLY = 20_000


@pytest.fixture
def choose(monkeypatch):
    return lambda folder: monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))


@pytest.fixture
def docs(tmp_path):
    return fill(tmp_path / "docs", {"letter.txt": b"Dear Maya", "tax/2026.csv": b"1;2;3"})


def shown(widget):
    widget.show()
    return widget


def menu_action(page, text):
    return next(action for action in page.menu.actions() if action.text().startswith(text))


def test_back_up_browse_and_restore_one_folder(ui, qtbot, docs, choose, tmp_path):
    ui.core.folders.add(docs, backed_up=True)
    page = shown(ui.backups_page())
    qtbot.waitUntil(lambda: "same disk" in text_on(page))
    press(qtbot, page, "Back up now")
    qtbot.waitUntil(lambda: len(page.list.rows) == 1, timeout=SLOWLY)
    press(qtbot, page, "Browse and restore…")
    browser = page.browser
    qtbot.waitUntil(lambda: bool(browser.list.rows), timeout=SLOWLY)
    browser.list.opened.emit(browser.list.current_key())
    assert [row.title for row in browser.list.rows] == ["tax", "letter.txt"]
    assert browser.list.rows[0].detail == "1 file"
    choose(tmp_path / "back")
    press(qtbot, browser, "Restore selected…")
    qtbot.waitUntil(lambda: "Restored 1 file" in text_on(browser), timeout=SLOWLY)
    assert tree(tmp_path / "back") == {"tax": None, "tax/2026.csv": b"1;2;3"}


def test_the_recovery_key_is_shown_and_kept_before_a_second_disk_is_used(ui, qtbot, choose, tmp_path):
    page, backups = shown(ui.backups_page()), ui.core.backups
    choose(tmp_path / "usb")
    press(qtbot, page, "Use a second disk…")
    qtbot.waitUntil(lambda: bool(find_button(page, "Go on")))
    written = page.findChild(ShowKey).field.text()
    assert not find_button(page, "Go on").isEnabled() and backups.keys.all() == []
    press(qtbot, page, "I have kept it somewhere safe")
    press(qtbot, page, "Go on")
    qtbot.waitUntil(lambda: "New backups go here" in text_on(page))
    press(qtbot, page, "Back up now")
    qtbot.waitUntil(lambda: len(page.list.rows) == 1, timeout=SLOWLY)
    assert backups.keys.opening(backups.place()).key == Key.parse(written)


def test_backups_from_elsewhere_are_taken_over_without_being_written_to(
    ui, qtbot, choose, tmp_path, monkeypatch
):
    backups = ui.core.backups
    backups.keys.keep(key := Key.new())
    backups.back_up(Progress(), tmp_path / "usb")
    next(ui.core.home.glob("*.key")).unlink()
    before = tree(tmp_path / "usb")
    page = shown(ui.backups_page())
    choose(tmp_path / "usb")
    menu_action(page, "Open backups from another").trigger()
    press(qtbot, page, "Enter the recovery key…")
    page.findChild(EnterKey).field.setText(key.written[:-1])
    press(qtbot, page, "Open the backups")
    assert "slip" in text_on(page)
    slip = page.findChild(EnterKey).banner.label
    qtbot.waitUntil(lambda: slip.height() >= slip.heightForWidth(slip.width()))
    page.findChild(EnterKey).field.setText(key.written)
    press(qtbot, page, "Open the backups")
    press(qtbot, page, "Browse and restore…")
    qtbot.waitUntil(lambda: not page.browser.task.busy, timeout=SLOWLY)
    monkeypatch.setattr(backup_browser, "confirm", lambda *_: True)
    press(qtbot, page.browser, "Restore Sayso's own data…")
    qtbot.waitUntil(lambda: "start it again" in text_on(page), timeout=SLOWLY)
    assert backups.takeover_is_staged() and tree(tmp_path / "usb") == before
    press(qtbot, page, "Keep the current data")
    qtbot.waitUntil(lambda: not backups.takeover_is_staged())


def test_a_folders_size_is_shown_before_it_is_backed_up(ui, qtbot, docs, choose, monkeypatch):
    asked = []
    monkeypatch.setattr(folders, "confirm", lambda *words: asked.append(words[2]) or len(asked) > 1)
    section = shown(ui.folder_settings())
    choose(docs)
    press(qtbot, section, "Add a folder…")
    qtbot.waitUntil(lambda: not section.task.busy)
    press(qtbot, section, "Back it up")
    qtbot.waitUntil(lambda: bool(asked), timeout=SLOWLY)
    assert "2 files, 14 bytes" in asked[0]
    qtbot.waitUntil(lambda: bool((box := find_button(section, "Back it up")) and not box.isChecked()))
    press(qtbot, section, "Back it up")
    qtbot.waitUntil(lambda: ui.core.folders.all()[0].backed_up, timeout=SLOWLY)


def test_deleting_files_only_queues_them_and_the_summary_leads_there(ui, qtbot, docs, monkeypatch):
    ui.core.folders.add(docs)
    reviewed = []
    monkeypatch.setattr(ui, "review", reviewed.append)
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(docs / "letter.txt")], ""))
    section = shown(ui.folder_settings())
    press(qtbot, section, "Delete files…")
    qtbot.waitUntil(lambda: reviewed == ["a1"])
    assert ui.core.gate.get(1).state == State.WAITING and (docs / "letter.txt").exists()
    page = shown(ui.inbox_page())
    qtbot.waitUntil(lambda: "1 thing needs you" in text_on(page))
    page.list.step(1)
    press(qtbot, page, "Review")
    qtbot.waitUntil(lambda: len(reviewed) == 2)
    assert reviewed == ["a1", "a1"]
