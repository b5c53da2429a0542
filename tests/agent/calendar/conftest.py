import time
from datetime import datetime

import pytest

from tests.support.calendar import calendar, living


@pytest.fixture
def monday():
    """Ten in the morning in Berlin. America's clocks change on 14 March, and Europe's on the 28th."""
    if not hasattr(time, "tzset"):
        pytest.skip("a test cannot change this system's time zone")
    now = datetime.fromisoformat("2021-03-08T10:00+01:00")
    with living("Europe/Berlin", now):
        yield now


@pytest.fixture
def add_events(core, tmp_path):
    def add(*events):
        path = tmp_path / "mine.ics"
        path.write_bytes(calendar(*events).encode())
        core.calendars.add(str(path))
        return path

    return add
