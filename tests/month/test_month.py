import sys

import pytest

from tests.month.month import Month


@pytest.mark.skipif(sys.platform != "linux", reason="The virtual desktop needs Linux.")
@pytest.mark.desktop
@pytest.mark.timeout(600)
def test_two_rough_days_and_a_restore_send_and_pay_exactly_what_was_approved():
    with Month(days=2, mails=25, kills=5, seed=1, scripted_model=True) as month:
        month.live()
        counts = month.verify()
    assert counts["replies"] and counts["payments"] and counts["snoozes"] and counts["kills"] == 5
