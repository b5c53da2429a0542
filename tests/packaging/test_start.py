import importlib
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

SCRIPTS = Path(__file__).parents[2] / "packaging"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture
def start(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(SCRIPTS)
    module = importlib.import_module("start")
    (tmp_path / "pyproject.toml").write_text("one")
    monkeypatch.setattr(module, "ROOT", tmp_path)
    monkeypatch.setattr(module, "VENV", tmp_path / ".venv")
    monkeypatch.setattr(module, "STAMP", tmp_path / "stamp")
    return module


def test_it_explains_itself_with_the_standard_library_alone():
    result = subprocess.run([sys.executable, "-S", SCRIPTS / "start.py"], capture_output=True, text=True)
    assert result.returncode == 2
    assert "start.py demo" in result.stdout


def test_it_installs_again_only_when_more_is_needed(start, monkeypatch):
    commands = []
    monkeypatch.setattr(start, "succeeds", lambda *command, **_: commands.append(command) or True)
    for for_tests in (False, False, True, True, False):
        start.install_project(for_tests=for_tests)
    (start.ROOT / "pyproject.toml").write_text("two")
    start.install_project(for_tests=False)
    assert [command[-1] for command in commands if "--editable" in command] == [".", ".[dev]", "."]


def test_a_failed_installation_is_not_remembered_as_done(start, monkeypatch):
    monkeypatch.setattr(start, "succeeds", lambda *command, **_: "--editable" not in command)
    with pytest.raises(SystemExit, match="could not be installed"):
        start.install_project(for_tests=False)
    assert not start.STAMP.exists()


@pytest.mark.parametrize(
    ("system", "machine", "build", "minor", "told"),
    [
        ("darwin", "x86_64", "macosx-10.9-universal2", 13, "Intel Macs"),
        ("win32", "ARM64", "win-arm64", 13, "Windows on ARM"),
        ("linux", "x86_64", "linux-x86_64", 15, "Python 3.15"),
        ("win32", "ARM64", "win-amd64", 14, "your connection"),
    ],
)
def test_missing_builds_are_not_blamed_on_the_connection(
    start, monkeypatch, system, machine, build, minor, told
):
    monkeypatch.setattr(start, "succeeds", lambda *_, **__: False)
    monkeypatch.setattr(
        start, "sys", SimpleNamespace(platform=system, version_info=(3, minor), exit=sys.exit)
    )
    monkeypatch.setattr("platform.machine", lambda: machine)
    monkeypatch.setattr("sysconfig.get_platform", lambda: build)
    with pytest.raises(SystemExit, match=told):
        start.install_into(start.VENV, ".")


def test_one_failed_check_fails_the_run_but_does_not_stop_it(start, monkeypatch):
    commands = []
    monkeypatch.setattr(
        subprocess, "call", lambda command, **_: commands.append(command) or "check" in command
    )
    assert start.test(["-k", "gate"]) == 1
    assert commands[-1][1:] == ["-m", "model", "-k", "gate"]


@linux_only
def test_without_apt_it_names_what_is_missing(start, monkeypatch, capsys):
    packages = start.linux_packages
    monkeypatch.setattr(packages, "LIBRARIES", {"libc.so.6": "present", "libabsent.so.9": "libabsent9"})
    monkeypatch.setattr(packages, "SYSTEM_PATH", "")
    assert "xvfb" not in str(packages.missing(for_tests=False))
    assert not packages.install(packages.missing(for_tests=True))
    said = capsys.readouterr().out
    assert "libabsent9" in said and "xvfb" in said and "present" not in said


@linux_only
def test_a_dovecot_that_the_user_runs_is_left_alone(start, monkeypatch):
    packages = start.linux_packages
    monkeypatch.setattr(packages, "_has", lambda _: True)
    monkeypatch.setattr(subprocess, "call", lambda command, **_: pytest.fail(f"ran {command}"))
    assert not packages.install({"for tests": [packages.DOVECOT]})
