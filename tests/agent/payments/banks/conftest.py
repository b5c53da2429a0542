import pytest

from connectors.child import Child
from tests.servers.bank import Bank


@pytest.fixture
def bank():
    opened = Bank()
    yield opened
    opened.close()


@pytest.fixture(autouse=True)
def read_in_this_process(monkeypatch):
    """Saves a process for each file. The windows' tests go through the real one."""
    from agent.payments.banks.statements.read import read

    monkeypatch.setattr(Child, "call", lambda _, function, *arguments, **__: read(*arguments))
