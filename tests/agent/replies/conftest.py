import pytest

from tests.support.replies import Desk


@pytest.fixture
def desk(office, tmp_path):
    return Desk(office, tmp_path / "Documents")
