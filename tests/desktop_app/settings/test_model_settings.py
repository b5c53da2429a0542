import threading

import pytest

from agent.llm.models import Models
from agent.store.database import Database
from agent.store.settings import Settings
from connectors.secrets import Secrets
from desktop_app.settings.model import ModelSettings


@pytest.fixture
def page(qtbot, tmp_path, empty_models_folder):
    models = Models(Settings(Database(tmp_path / "main.db", "main")), Secrets(use_keyring=False))
    page = ModelSettings(models)
    qtbot.addWidget(page)
    page.show()
    qtbot.waitUntil(lambda: page.current.text() == "No model is ready yet", timeout=30_000)
    yield page
    models.close()


def enter_server(page, url):
    page.server_option.click()
    page.url.setText(url)
    page.model_name.setText("small")


def test_choosing_a_server(page, qtbot, web_server):
    enter_server(page, web_server(lambda request: request.answer_like_a_model()).url)
    assert not page.consent.isVisible()
    page.use.click()
    assert not page.use.isEnabled()
    qtbot.waitUntil(lambda: page.current.text().startswith("small at"), timeout=60_000)


def test_consent_is_for_one_address(page):
    enter_server(page, "https://one.example")
    assert "one.example" in page.warning.label.text() and not page.use.isEnabled()
    page.consent.click()
    assert page.use.isEnabled()
    page.url.setText("https://two.example")
    assert not page.use.isEnabled()


def test_a_wrong_file_is_explained(page, qtbot):
    page.file_option.click()
    page.path.setText(__file__)
    page.use.click()
    qtbot.waitUntil(lambda: "not a model file" in page.tasks.banner.label.text(), timeout=30_000)
    assert page.use.isEnabled()


def test_cancel_leaves_the_choice_alone(page, qtbot, web_server):
    over = threading.Event()
    server = web_server(lambda _: over.wait(60))
    enter_server(page, server.url)
    page.use.click()
    qtbot.waitUntil(lambda: bool(server.requests), timeout=60_000)
    page.tasks.cancel()
    qtbot.waitUntil(page.use.isEnabled, timeout=60_000)
    over.set()
    assert page.current.text() == "No model is ready yet" and not page.tasks.banner.isVisible()
