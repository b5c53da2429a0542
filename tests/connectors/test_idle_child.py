from types import SimpleNamespace

from connectors import resting
from connectors.child import Child
from connectors.idle_child import IdleChild


def test_patient_work_waits_for_a_lull_in_other_work_but_not_in_its_own(monkeypatch):
    waits = []
    monkeypatch.setattr(resting, "time", SimpleNamespace(monotonic=lambda: sum(waits), sleep=waits.append))
    shared = IdleChild(Child("never started"), 60)

    def use(patient):
        with shared._using(None, in_background=patient):
            return len(waits)

    assert [use(patient) for patient in (True, True, False, False, True, True)] == [0, 0, 0, 0, 1, 1]
    shared.close()
