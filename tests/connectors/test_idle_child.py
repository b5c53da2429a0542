from types import SimpleNamespace

from connectors import idle_child
from connectors.child import Child
from connectors.idle_child import IdleChild


def test_background_work_waits_for_a_pause_in_other_work_but_not_in_its_own(monkeypatch):
    waits = []
    monkeypatch.setattr(idle_child, "time", SimpleNamespace(monotonic=lambda: sum(waits), sleep=waits.append))
    shared = IdleChild(Child("never started"), 60)

    def use(in_background):
        with shared._using(None, in_background=in_background):
            return len(waits)

    assert [use(in_background) for in_background in (True, True, False, False, True, True)] == [
        0,
        0,
        0,
        0,
        1,
        1,
    ]
    shared.close()
