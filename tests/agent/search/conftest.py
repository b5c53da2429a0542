import pytest

from tests.support.documents import shelve


@pytest.fixture
def files(core, tmp_path):
    """files({name: text}) writes them into a folder that Sayso reads, and returns the folder."""
    folder = tmp_path / "Documents"
    folder.mkdir()
    core.folders.add(folder)
    return lambda texts: shelve(folder.resolve(), texts)
