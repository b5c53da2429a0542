from types import SimpleNamespace

import pytest

from agent.app.background import Background
from agent.llm.models import Choice
from connectors.errors import Unavailable
from connectors.models.base import Turn
from tests.servers.model import ScriptedModel
from tests.support.commands import call


def test_on_battery_background_model_work_waits_visibly_and_requests_run(core, monkeypatch):
    monkeypatch.setattr("psutil.sensors_battery", lambda: SimpleNamespace(power_plugged=False))
    core.models.in_use = lambda: Choice(languages=["en"])
    core.models._current = lambda: ScriptedModel("Hello.")

    def write(urgent=False):
        return core.models.get(urgent).complete([Turn("user", "hi")], max_tokens=5).text

    with pytest.raises(Unavailable):
        write()
    assert write(urgent=True) == "Hello."
    core.runner.skills["test"] = lambda steps: write()
    run = core.runner.advance(core.runner.start("test", "key", "A test", {}).id)
    assert Background(core).status().put_off == [
        "Drafting in the background waits: the computer is on battery."
    ]
    monkeypatch.setattr("desktop_app.commands.mail.work", lambda _: core.runner.advance(run.id))
    call(core, "work")
    assert core.runner.get(run.id).note == "Hello."
