"""Installed outside the checkout, the demo works."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.commands import headless

ROOT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv"]


@pytest.mark.model
@pytest.mark.timeout(900)
def test_the_demo_makes_one_pass_without_a_display(tmp_path, real_model_path):
    def run(*command, **options):
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    run(*UV, "build", "--wheel", "--out-dir", tmp_path, ROOT)
    [wheel] = tmp_path.glob("*.whl")
    run(*UV, "venv", "--python", sys.executable, "venv")
    run(*UV, "pip", "install", "--python", "venv", wheel)
    # The pass takes minutes, so it runs once: an install from git must hold each file of the wheel.
    run(*UV, "pip", "install", "--python", "venv", "--no-deps", "--target", "git", f"git+{ROOT.as_uri()}")
    with zipfile.ZipFile(wheel) as packed:
        files = [name for name in packed.namelist() if ".dist-info/" not in name]
    assert files and [name for name in files if not (tmp_path / "git" / name).is_file()] == []
    sayso = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin") / "sayso"
    printed = run(sayso, "--demo", env=headless(tmp_path / "home"))
    assert "[question] What shall I tell" in printed
    assert "[waiting] Send a reply to" in printed
