import pytest

from tests.support.files import fill


@pytest.fixture
def backups(core):
    core.backups.in_child = False
    return core.backups


@pytest.fixture
def docs(core, tmp_path):
    folder = fill(tmp_path / "docs", {"letter.txt": b"Dear Maya", "tax/2026.csv": b"1;2;3"})
    return core.folders.add(folder, backed_up=True).path
