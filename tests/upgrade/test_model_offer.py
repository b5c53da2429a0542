"""Somebody who upgrades with the model of release 0.1.0 is offered the taught one."""

import pytest

from connectors.models import trial
from connectors.models.catalogue import Listed, listed_models
from connectors.progress import Progress
from tests.support.windows import find_button, press, text_on

SWITCH = "Switch to SmolLM3 3B"


def put_in_place(id):
    [model] = [one for one in listed_models() if one.id == id]
    with model.path.open("wb") as file:
        file.truncate(model.converted_size or model.download_size)
    trial.remember_pass(model.path, model.languages)
    return model.path


@pytest.fixture(autouse=True)
def old_model(empty_models_folder, monkeypatch):
    monkeypatch.setattr(Listed, "fits_memory", lambda _: True)
    put_in_place("smollm2-1.7b")


def test_one_click_fetches_the_taught_model_and_switches(ui, core, qtbot, monkeypatch):
    monkeypatch.setattr("agent.llm.models.fetch", lambda model, _: put_in_place(model.id))
    ui.show_main()
    qtbot.waitUntil(lambda: "Sayso still uses SmolLM2 1.7B" in text_on(ui.main_window))
    assert "a download of 1.9 GB" in text_on(ui.main_window)
    press(qtbot, ui.main_window, SWITCH)
    qtbot.waitUntil(lambda: "SmolLM3 3B, on this computer" in text_on(ui.main_window))
    assert not find_button(ui.main_window, SWITCH) and core.models.offer() is None


def test_keeping_the_old_model_ends_the_offer(ui, core, qtbot):
    ui.show_main()
    press(qtbot, ui.main_window, "Keep SmolLM2 1.7B")
    qtbot.waitUntil(lambda: core.models.offer() is None)
    assert core.models.in_use().source == "smollm2-1.7b"


def test_nothing_is_offered_to_somebody_who_chose_their_model(core):
    core.models.choose_listed("smollm2-1.7b", Progress())
    assert core.models.offer() is None


def test_nothing_is_offered_to_a_computer_that_is_too_small(core, monkeypatch):
    monkeypatch.setattr(Listed, "fits_memory", lambda _: False)
    assert core.models.offer() is None
