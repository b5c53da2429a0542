import pytest

from agent.mailbox.lookalike import imitated
from connectors.mail.message import Address

KNOWN = [
    Address("Maya Lindqvist", "maya@harbourmills.example"),
    Address("Ben", "ben@gmail.com"),
    Address("", "post@abc.co.uk"),
]


@pytest.mark.parametrize(
    "sender",
    [
        ("", "maya@harbourrnills.example"),
        ("", "maya@harbour-mills.example"),
        ("", "maya@harbourmi11s.example"),
        ("", "maya@harbuormills.example"),
        ("", "maya@harbourmills.test"),
        ("", "maya@" + "hаrbourmills.example".encode("idna").decode()),
        ("Maya Lindqvist", "someone@gmail.com"),
    ],
)
def test_an_imitation_is_found(sender):
    assert imitated(Address(*sender), KNOWN) == KNOWN[0]


@pytest.mark.parametrize(
    "sender",
    [
        ("Maya Lindqvist", "maya@harbourmills.example"),
        ("A colleague", "jo@mail.harbourmills.example"),
        ("Ben", "ben@ymail.com"),
        ("", "post@abd.co.uk"),
    ],
)
def test_an_ordinary_sender_is_not_one(sender):
    assert imitated(Address(*sender), KNOWN) is None
