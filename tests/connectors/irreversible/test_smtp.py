from dataclasses import replace

import pytest

from connectors.errors import OutcomeUnknown, SaysoError, Unavailable
from connectors.irreversible import smtp
from connectors.mail.servers import Login, SendingRefused, Server
from connectors.mail.tls import Untrusted
from tests.servers.dovecot import PASSWORD
from tests.servers.smtp import CUT, Received

DATA = "Subject: Hi\r\n\r\n.a dot\r\n.\r\nGrüße\r\n".encode()
TO = ["ana@example.com", "bo@example.com"]


@pytest.fixture
def login(dovecot, smtp_server):
    server = Server(smtp_server.host, smtp_server.starttls_port, "starttls")
    return Login("me@example.org", PASSWORD, server, server, dovecot.ca_pem)


def send(login, before_data=lambda: None, to=TO):
    smtp.send(login, "me@example.org", to, DATA, before_data)


def test_the_exact_bytes_arrive_over_both_kinds_of_encryption(login, smtp_server):
    send(login)
    send(replace(login, smtp=Server(smtp_server.host, smtp_server.tls_port, "tls")), to=["zoë@example.com"])
    assert smtp_server.received == [Received("me@example.org", to, DATA) for to in (TO, ["zoë@example.com"])]


@pytest.mark.parametrize(
    ("phase", "fault", "error", "arrives"),
    [
        *[(phase, CUT, Unavailable, False) for phase in ("ehlo", "auth", "mail", "rcpt")],
        ("data", CUT, OutcomeUnknown, False),
        ("dot", CUT, OutcomeUnknown, True),
        ("dot", "299 Strange", OutcomeUnknown, False),
        *[
            (phase, "451 Later", Unavailable, False)
            for phase in ("ehlo", "auth", "mail", "rcpt", "data", "dot")
        ],
        *[(phase, "550 Never", SaysoError, False) for phase in ("mail", "rcpt", "data", "dot")],
        ("auth", "535 5.7.139 Disabled", SendingRefused, False),
    ],
)
def test_each_failure_says_what_is_known(login, smtp_server, phase, fault, error, arrives):
    smtp_server.faults[phase] = fault
    committed = []
    with pytest.raises(SaysoError) as raised:
        send(login, lambda: committed.append(True))
    assert type(raised.value) is error
    assert bool(committed) == (phase in ("data", "dot"))
    assert len(smtp_server.received) == arrives


@pytest.mark.parametrize("fault", [CUT, "421 Gone"])
def test_a_failure_in_quit_is_no_failure(login, smtp_server, fault):
    smtp_server.faults["quit"] = fault
    send(login)
    assert len(smtp_server.received) == 1


@pytest.mark.parametrize("address", ["bo@example.com", "bo@example.com>\r\nDATA"])
def test_one_bad_recipient_stops_the_mail_for_all(login, smtp_server, address):
    smtp_server.refused_recipients["bo@example.com"] = "550 No such user"
    with pytest.raises(SaysoError, match="bo@example"):
        send(login, pytest.fail, ["ana@example.com", address])
    assert smtp_server.received == []


@pytest.mark.parametrize("error", [SaysoError("Taken back."), OSError("The disk is full.")])
def test_nothing_is_sent_if_the_attempt_cannot_be_recorded(login, smtp_server, error):
    def fail():
        raise error

    with pytest.raises(type(error)):
        send(login, fail)
    assert smtp_server.received == []


def test_no_password_goes_to_an_unproven_or_unencrypted_server(login, smtp_server):
    with pytest.raises(Untrusted, match="certificate"):
        send(replace(login, ca_pem=None))
    smtp_server.faults["ehlo"] = "250-localhost\r\n250 AUTH PLAIN"
    with pytest.raises(Untrusted, match="no encryption"):
        send(login)


@pytest.mark.parametrize("answer", ["452 4.5.3 Error", "452 Not so many", "552 Too many recipients"])
def test_too_many_recipients_is_one_final_failure_that_blames_nobody(login, smtp_server, answer):
    smtp_server.most_recipients, smtp_server.too_many = 20, answer
    with pytest.raises(SaysoError, match=r"only 20 recipients.* has 25") as raised:
        send(login, pytest.fail, [f"guest{number}@example.com" for number in range(25)])
    assert type(raised.value) is SaysoError and "guest" not in str(raised.value)
    assert smtp_server.received == []


def test_a_full_mailbox_is_not_taken_for_too_many_recipients(login, smtp_server):
    smtp_server.refused_recipients["bo@example.com"] = "452 4.2.2 Over quota"
    with pytest.raises(Unavailable, match="bo@example"):
        send(login, pytest.fail)
