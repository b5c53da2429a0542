import pytest

from tests.support.documents import shelve


@pytest.fixture
def files(core, tmp_path):
    """files({name: text}) writes them into a folder that Sayso reads, and returns the folder."""
    folder = tmp_path / "Documents"
    folder.mkdir()
    core.folders.add(folder)
    return lambda texts: shelve(folder.resolve(), texts)


@pytest.fixture(autouse=True)
def time_to_read(monkeypatch):
    """On a busy computer, a question would stop waiting for new files before the first is read."""
    monkeypatch.setattr("agent.search.library._CATCH_UP_SECONDS", 120)
