import pytest

from tests.agent.mailbox.rig import Rig
from tests.servers.relay import Relay
from tests.servers.smtp import SmtpServer


@pytest.fixture(scope="session")
def outgoing(dovecot):
    """Only ever signed in to, so one serves all tests."""
    with SmtpServer(dovecot.ca) as server:
        yield server


@pytest.fixture
def rig(tmp_path, dovecot, outgoing):
    with Rig(tmp_path, dovecot, outgoing) as made:
        yield made


@pytest.fixture
def relay(dovecot):
    with Relay(dovecot.tls_port) as made:
        yield made


@pytest.fixture
def relayed(tmp_path, dovecot, outgoing, relay):
    with Rig(tmp_path, dovecot, outgoing, relay.port) as made:
        yield made
