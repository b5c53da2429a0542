import json
import tarfile
from datetime import datetime
from pathlib import Path

import pytest

from agent.app.core import Core
from agent.base import clock
from connectors.secrets import Secrets
from tests.support.triage import without_embedder


@pytest.fixture
def old(tmp_path, pass_time):
    """What release 0.1.0 left behind (make.py in the archive says how), with the clock an hour later."""
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(folder := tmp_path / "old", filter="data")
    made = datetime.fromisoformat(json.loads((folder / "facts.json").read_text())["made"])
    pass_time(seconds=(made - clock.now()).total_seconds(), hours=1)
    return folder


@pytest.fixture
def upgraded(old):
    """Opens one of its data folders with today's code."""
    cores = []

    def open_folder(name):
        cores.append(core := Core(old / name, Secrets(use_keyring=False)))
        without_embedder(core)
        return core

    yield open_folder
    for core in cores:
        core.close()
