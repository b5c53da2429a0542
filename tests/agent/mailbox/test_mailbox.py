import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.mail.message import Address
from tests.agent.mailbox.rig import Rig, days_ago, letter


def thread(rig, name):
    return {mail.message_id[1:].partition("@")[0] for mail in rig.mailbox.thread(rig.mail(name).key)}


def test_a_thread_is_joined_when_its_missing_link_arrives(rig):
    rig.deliver([letter("a"), letter("c", In_Reply_To="<b@example.com>")])
    rig.deliver(letter("d", In_Reply_To="<c@example.com>"))
    rig.sync()
    assert thread(rig, "a") == {"a"}
    rig.deliver(letter("b", In_Reply_To="<a@example.com>"), "Sent")
    rig.sync()
    assert thread(rig, "d") == {"a", "b", "c", "d"}


def test_references_join_a_thread_only_under_the_same_subject(rig):
    references = "<a@example.com> <lost@example.com>"
    rig.deliver(letter("a", Subject="Lunch"))
    rig.deliver(letter("same", Subject="AW: Re: Lunch", References=references))
    rig.deliver(letter("other", Subject="Invoice", References=references))
    rig.sync()
    assert thread(rig, "a") == {"a", "same"}


def test_only_a_real_reply_in_sent_is_an_answer(rig):
    parent = {"In_Reply_To": "<q@example.com>"}
    rig.deliver([letter("q"), letter("forged", sender=rig.user.address, **parent)])
    rig.deliver(letter("forward", Subject="Fwd: q", **parent), "Sent")
    rig.deliver(letter("away", Auto_Submitted="auto-replied", **parent), "Sent")
    rig.sync()
    assert not rig.mailbox.is_answered(rig.mail("q").key)
    rig.deliver(letter("reply", **parent), "Sent")
    rig.sync()
    assert rig.mailbox.is_answered(rig.mail("q").key)


def test_correspondents_come_from_sent_alone(rig):
    rig.deliver(letter("forged", sender=rig.user.address, to="thief@example.net"))
    rig.deliver(letter("first", to="Bo Li <Bo@example.net>"), "Sent", arrived=days_ago(3))
    rig.deliver(letter("second", to="bo@example.net", Cc="cy@example.net"), "Sent")
    rig.sync()
    assert rig.mailbox.has_written_to("BO@example.net")
    assert not rig.mailbox.has_written_to("thief@example.net")
    assert [mail.subject for mail in rig.mailbox.sent_to("bo@example.net", 5)] == ["second", "first"]
    assert rig.mailbox.known_correspondents() == [
        Address("Bo Li", "bo@example.net"),
        Address("", "cy@example.net"),
    ]


def test_a_bounce_names_the_mail_that_came_back(rig):
    rig.deliver(
        b"From: MAILER-DAEMON@example.net\r\nSubject: Undelivered Mail Returned to Sender\r\n"
        b"Content-Type: multipart/report; report-type=delivery-status; boundary=b\r\n\r\n"
        b"--b\r\n\r\nNo such user.\r\n--b\r\nContent-Type: message/delivery-status\r\n\r\n"
        b"Action: failed\r\nStatus: 5.1.1\r\n--b\r\nContent-Type: message/rfc822\r\n\r\n"
        + letter("out")
        + b"\r\n--b--\r\n"
    )
    rig.sync()
    assert [mail.bounced_id for mail in rig.mailbox.bounces_since(days_ago(1))] == ["<out@example.com>"]


@pytest.fixture(scope="module")
def searchable(tmp_path_factory, dovecot, outgoing):
    with Rig(tmp_path_factory.mktemp("search"), dovecot, outgoing) as rig:
        rig.deliver(
            [
                letter("invoice", "Please pay.", Date="Mon, 15 Jan 2024 12:00:00 +0000", file=b"%PDF"),
                letter(
                    "lunch", "Bring the invoice to the café on Hauptstraße.", to="Søren <soren@example.net>"
                ),
                letter("asia", "请查收本月的发票。東京で会議があります", sender="Wei <wei@example.cn>"),
                letter("greek", "Καλημέρα, ο λογαριασμός", Date="Fri, 15 Mar 2024 12:00:00 +0000"),
            ]
        )
        rig.sync()
        yield rig


@pytest.mark.parametrize(
    ("query", "subjects"),
    [
        ("invoice", ["invoice", "lunch"]),
        ("invo", ["invoice", "lunch"]),
        ("CAFE hauptstrasse", ["lunch"]),
        ("cafe\u0301", ["lunch"]),
        ("καλημερα ΛΟΓΑΡΙΑΣΜΟΣ", ["greek"]),
        ("发票", ["asia"]),
        ("会議", ["asia"]),
        ("票发", []),
        ('"the invoice"', ["lunch"]),
        ('"invoice the"', []),
        ("from:wei@example.cn", ["asia"]),
        ("To:søren", ["lunch"]),
        ("from:søren", []),
        ("subject: invoice", ["invoice"]),
        ("has:attachment", ["invoice"]),
        ("after:2024-02-01 before:2024/04/01", ["greek"]),
        ("invoice before:2024-02", ["invoice"]),
        ("invoice AND (", []),
        ("", []),
    ],
)
def test_search(searchable, query, subjects):
    assert searchable.found(query) == subjects


PIECES = ['"', "*", " ", ":", "from:", "after:", "has:", "NEAR(", "OR", "-", "^", "\0", "\udc80", "0001", "a"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_nothing_typed_is_a_syntax_error(searchable, query):
    assert set(searchable.found(query)) <= {"invoice", "lunch", "asia", "greek"}


@pytest.mark.parametrize(
    "query", ["from:wei@example.cn to:", "from:we", 'from:"we', "has:att invoice after:"]
)
def test_a_query_that_is_still_being_typed_finds_what_it_is_heading_for(searchable, query):
    assert searchable.found(query) == (["asia"] if "from" in query else ["invoice"])


def test_an_old_subject_or_sender_is_not_crowded_out_and_a_whole_word_does_not_hide_longer_ones(
    rig, monkeypatch
):
    monkeypatch.setattr("agent.store.search._CANDIDATES", 5)
    old = [letter("lease"), letter("hello", sender="Mara <m@example.com>"), letter("march", "On 3 Mar.")]
    rig.deliver(old, arrived=days_ago(900))
    rig.deliver([letter(f"new{number}", "Mara has the lease.") for number in range(12)])
    rig.sync()
    best = [rig.mailbox.search(query, 3)[0].subject for query in ("lease", "leas", "mara")]
    assert best == ["lease", "lease", "hello"]
    assert rig.found("mar")[:2] == ["march", "hello"]


def test_mail_from_one_sender_is_listed_newest_first(rig):
    rig.deliver(letter("short"), arrived=days_ago(9))
    rig.deliver(letter("long", "Many more words. " * 50))
    rig.sync()
    assert rig.found("ana") == rig.found("from:ana") == ["long", "short"]
