import os
import shutil
from datetime import timedelta
from unittest import mock

import pytest

from agent.app.core import Core
from agent.base import clock
from connectors.secrets import Secrets
from tests.support.second_reader import agreeing
from tests.support.triage import without_embedder

os.environ["QT_QPA_PLATFORM"] = "offscreen"
# No test may touch the keyring of the person who runs it.
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"

pytest_plugins = [
    "tests.servers.fixtures",
    "tests.servers.model",
    "tests.servers.desktop",
    "tests.support.mail",
    "tests.support.windows",
]


@pytest.fixture(autouse=True)
def plugged_in(monkeypatch):
    """Tests do the same on battery."""
    monkeypatch.setattr("psutil.sensors_battery", lambda: None)


@pytest.fixture(scope="session")
def new_home(tmp_path_factory):
    """Made once, since the migrations take longer than most tests."""
    home = tmp_path_factory.mktemp("new") / "home"
    Core(home, Secrets(use_keyring=False)).close()
    return home


@pytest.fixture
def core(tmp_path, new_home):
    opened = Core(shutil.copytree(new_home, tmp_path / "home"), Secrets(use_keyring=False))
    without_embedder(opened)
    opened.bills.second_reader.opinion, opened.bills.second_reader.ready = agreeing, lambda: False
    yield opened
    opened.close()


@pytest.fixture
def pass_time():
    """Moves the agent's clock on: pass_time(minutes=16)."""
    real, ahead = clock.now, [timedelta()]
    # Not `monkeypatch`, which is undone last and would put back the clock of another fixture.
    with mock.patch.object(clock, "now", lambda: real() + sum(ahead, timedelta())):
        yield lambda **span: ahead.append(timedelta(**span))


@pytest.fixture
def notices(core):
    heard = []
    core.events.notice.listen(heard.append)
    return heard
