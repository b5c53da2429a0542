import pytest


def test_with_no_decisions_the_raw_score_stands(core):
    assert core.confidence.calibrated("sorting", 0.8) == pytest.approx(0.8)


@pytest.mark.parametrize(("raw", "right_of_ten"), [(0.9, 5), (0.6, 9)])
def test_the_score_moves_to_the_share_that_was_right(core, raw, right_of_ten):
    confidence = core.confidence
    for number in range(60):
        confidence.observe("sorting", raw, number % 10 < right_of_ten)
    assert confidence.calibrated("sorting", raw) == pytest.approx(right_of_ten / 10, abs=0.1)
    assert confidence.calibrated("draft", raw) == pytest.approx(raw)


def test_a_higher_score_stays_higher_whatever_the_person_did(core):
    confidence = core.confidence
    for _ in range(20):
        confidence.observe("draft", 1.0, False)
        confidence.observe("draft", 0.0, True)
    scores = [confidence.calibrated("draft", raw) for raw in (0.0, 0.3, 0.7, 1.0)]
    assert scores == sorted(scores) and scores[0] > 0 and scores[-1] < 1
