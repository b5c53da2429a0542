import sys
from pathlib import Path

import pytest
from PySide6.QtWidgets import QFileDialog

from connectors import login_item
from connectors.progress import Progress
from desktop_app import self_test
from tests.support.commands import sayso
from tests.support.windows import find_button, press, text_on


def test_each_check_passes_and_no_data_folder_is_made(tmp_path):
    result = sayso(tmp_path / "home", "--self-test")
    assert result.returncode == 0, result.stdout
    outcomes = {line[7:].partition(":")[0]: line[:7].strip() for line in result.stdout.splitlines()[2:-1]}
    assert outcomes.pop("Keyring") == "note"
    assert outcomes.pop("Screen and tray") == ("note" if sys.platform == "linux" else "ok")
    assert set(outcomes.values()) == {"ok"} and len(outcomes) == len(self_test.CHECKS) - 2
    assert not (tmp_path / "home").exists()


@pytest.fixture
def broken_libraries(tmp_path, monkeypatch):
    (tmp_path / "pypdfium2.py").write_text("import os; os._exit(11)")
    (tmp_path / "zxingcpp.py").write_text("raise ImportError('its library is missing')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(self_test, "CHECKS", {"PDF": "pdf", "QR": "qr_code", "Child": "child_process"})


def test_a_crash_or_a_missing_library_fails_its_own_check_only(broken_libraries, capsys):
    assert self_test.in_terminal() == 1
    assert capsys.readouterr().out.splitlines()[:3] == [
        "failed PDF: The check stopped unexpectedly.",
        "failed QR: ImportError: its library is missing",
        "ok     Child: one was started, and it answers",
    ]


def test_the_report_has_the_end_of_the_log_but_not_the_users_folder(tmp_path, broken_libraries):
    (tmp_path / "logs").mkdir()
    lines = ["the oldest line", *["filler"] * 500, f"failed in {Path.home() / 'x.py'}"]
    (tmp_path / "logs" / "sayso.log").write_text("\n".join(lines), "utf-8")
    report = self_test.report(self_test.run(Progress(), lambda _: None), tmp_path)
    assert "failed QR" in report and f"failed in {Path('~', 'x.py')}" in report
    assert "the oldest line" not in report


def test_diagnostics_show_the_results_and_save_them(qtbot, ui, broken_libraries, tmp_path, monkeypatch):
    menu = ui.main_window.help
    next(action for action in menu.actions() if action.text() == "&Diagnostics…").trigger()
    window = menu.diagnostics
    assert not find_button(window, "Save a report…").isEnabled()
    qtbot.waitUntil(lambda: "Failed: PDF, QR." in text_on(window), timeout=60_000)
    assert [window.table.topLevelItem(row).text(1) for row in range(3)] == ["Failed", "Failed", "Works"]
    for name, said in (("absent/report.txt", "could not be saved"), ("report.txt", "was saved")):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, name=name: (str(tmp_path / name), ""))
        press(qtbot, window, "Save a report…")
        qtbot.waitUntil(lambda said=said: said in text_on(window))
    assert "its library is missing" in (tmp_path / "report.txt").read_text("utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="would change the real login items")
def test_starting_at_login_is_switched_in_settings(qtbot, ui, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    login_item.switch(True)
    ui.show_main("Settings")
    section = ui.main_window.pages["Settings"].open_section("General")
    qtbot.waitUntil(
        lambda: bool((box := find_button(section, "Start Sayso when I log in")) and box.isChecked())
    )
    press(qtbot, section, "Start Sayso when I log in")
    qtbot.waitUntil(lambda: not login_item.is_on())
