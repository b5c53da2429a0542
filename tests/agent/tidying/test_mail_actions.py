import ipaddress
import ssl
import threading
from dataclasses import replace
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from agent.base import clock
from agent.gate.executor import Executor
from agent.policy.levels import LEVEL, Level
from agent.store.tables import State
from connectors.errors import SaysoError
from connectors.irreversible import unsubscribe
from connectors.mail import tls
from connectors.progress import Progress
from tests.servers.dovecot import HOST
from tests.support.commands import call
from tests.support.gate import carry_out
from tests.support.mail import SENDER, letter, parsed

QUESTION = "Hi Maya,\n\nCould you send me the proofs this week?\n\nBest,\nRobin"


def key_of(office, message_id):
    office.core.syncer.sync(office.account)
    return office.core.mailbox.find(message_id).key


def details(office, action):
    return office.core.gate.review(action.id).view.details


def written(office, forwarded=None, **fields):
    drafts = office.core.drafts
    draft = drafts.new(forwarded)
    return drafts.save(replace(draft, fields=draft.fields | fields)).review.action


def test_a_new_mail_goes_as_typed_and_a_forward_carries_the_original(office):
    shown = details(office, written(office, to=f"{SENDER}, ", cc="bo@example.net", body="thu  ok"))
    assert (shown["to"], shown["cc"], shown["body"]) == (
        ["maya@harbour.example"],
        ["bo@example.net"],
        "thu  ok",
    )
    keys = [key_of(office, office.receive(text)) for text in ("The first.", "The second.")]
    forwards = [written(office, key, to="bo@example.net") for key in keys]
    assert carry_out(office.core.gate, forwards[1].id).state == State.DONE
    sent = parsed(office.sent_folder()[0])
    assert sent["Subject"] == "Fwd: Thursday" and "The second." in sent.get_content()


def test_a_deleted_mail_is_no_longer_asked_about(office):
    core, key = office.core, key_of(office, office.receive("Can we meet on Thursday?"))
    core.runner.advance(core.replies.start(key, None).id)
    assert len(core.questions.unanswered()) == 1
    carry_out(core.gate, core.mail_actions.delete([key])[0].id)
    assert core.questions.unanswered() == []


def ask(office, days, text=QUESTION, **options):
    arrived = clock.now() - timedelta(days=days)
    return office.receive(text, folder="Sent", to=SENDER, sender=office.address, arrived=arrived, **options)


def follow_up(office):
    office.core.syncer.sync(office.account)
    office.core.scheduler.jobs["follow-ups"].work(Progress())
    return [action for action in office.core.gate.in_state(State.WAITING) if "follows" in action.context]


def test_only_recent_open_questions_are_followed_up(office):
    ask(office, 6, "Hallo Maya,\n\nkannst du mir bitte die Datei schicken?\n\nRobin", subject="Datei")
    ask(office, 1, subject="Too new")
    ask(office, 10, subject="From before the account")
    ask(office, 40, subject="History")
    ask(office, 6, "Hi Maya,\n\nHere are the proofs.\n\nRobin", subject="No question")
    office.receive("Yes.", subject="Re: Answered", In_Reply_To=ask(office, 6, subject="Answered"))
    ask(office, 6, subject="Colours")
    office.receive("Blue.", subject="The colours")
    (draft,) = follow_up(office)
    shown = details(office, draft)
    assert (shown["to"], shown["subject"]) == (["maya@harbour.example"], "Re: Datei")
    assert "Antwort von dir" in shown["body"]
    assert office.core.gate.review(draft.id).cautions == []
    assert [m.subject for m in office.core.follow_ups.unanswered()] == ["From before the account", "Datei"]


def test_a_follow_up_outlasts_an_away_notice_but_not_the_answer(office):
    asked = ask(office, 6)
    (draft,) = follow_up(office)
    office.receive("I am away.", In_Reply_To=asked, Auto_Submitted="auto-replied")
    assert [each.id for each in follow_up(office)] == [draft.id]
    office.receive("Here they are.", In_Reply_To=asked)
    office.work()
    assert office.core.gate.get(draft.id).state == State.WITHDRAWN


def test_follow_ups_are_few_made_once_and_obey_the_setting(office, pass_time):
    for number in range(4):
        ask(office, 6, subject=f"Question {number}")
    office.core.settings.set(LEVEL, Level.ONLY_WHEN_ASKED)
    assert follow_up(office) == []
    office.core.settings.set(LEVEL, LEVEL.default)
    drafts = follow_up(office)
    assert len(drafts) == 3
    for draft in drafts:
        office.core.gate.deny(draft.id)
    assert follow_up(office) == []
    pass_time(days=2)
    assert len(follow_up(office)) == 1


def report(action, status, returned):
    return (
        b"From: MAILER-DAEMON@example.net\r\nSubject: Delivery Status Notification\r\n"
        b"Content-Type: multipart/report; report-type=delivery-status; boundary=b\r\n\r\n"
        b"--b\r\n\r\nSee below.\r\n--b\r\nContent-Type: message/delivery-status\r\n\r\n"
        b"Action: %s\r\nStatus: %s\r\nDiagnostic-Code: smtp; No such user\r\n"
        b"--b\r\nContent-Type: message/rfc822\r\n\r\n%s\r\n--b--\r\n" % (action, status, returned)
    )


def test_a_bounce_is_shown_on_its_action_and_a_delay_is_not(office):
    core = office.core
    sent = [written(office, to=SENDER, body=text) for text in ("One", "Two")]
    for action in sent:
        carry_out(core.gate, action.id)
    first, second = office.sent_folder()
    reports = [report(b"failed", b"5.1.1", first), report(b"delayed", b"4.4.1", second)]
    office.dovecot.deliver(office.user, reports)
    assert [(item.id, "No such user" in item.detail) for item in office.work()] == [(sent[0].id, True)]


@pytest.fixture
def site(dovecot, monkeypatch):
    """An HTTPS server on loopback that answers with the status named by the path."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.heard.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(int(self.path[1:4]))
            self.send_header("Location", "/200")
            self.end_headers()

        def log_message(self, *_):
            pass

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    dovecot.ca.issue_cert(HOST).configure_cert(context)
    trusting = tls.context
    monkeypatch.setattr(tls, "context", lambda _: trusting(dovecot.ca_pem))
    with HTTPServer((HOST, 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.heard, server.url = [], f"https://{HOST}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def as_if_public(monkeypatch):
    monkeypatch.setattr(unsubscribe, "is_public", lambda text: ipaddress.ip_address(text).is_loopback)


def newsletter(office, links, sender="news@list.example", post=True):
    headers = (
        f"List-Unsubscribe: {links}\r\n" + "List-Unsubscribe-Post: List-Unsubscribe=One-Click\r\n" * post
    )
    raw = headers.encode() + letter(office.address, "News.", sender=sender)
    office.dovecot.deliver(office.user, raw)
    return key_of(office, parsed(raw)["Message-ID"])


def test_a_link_into_this_computer_is_not_contacted(office, site):
    (action,), _ = office.core.mail_actions.unsubscribe([newsletter(office, f"<{site.url}/200>")])
    ended = carry_out(office.core.gate, action.id)
    assert (ended.state, site.heard) == (State.FAILED, [])
    assert "your own computer" in ended.note


def test_each_list_is_asked_once_and_one_refusal_does_not_stop_the_rest(office, site, as_if_public):
    keys = [newsletter(office, f"<{site.url}/404>", "old@list.example")]
    keys += [newsletter(office, f"<{site.url}/200?issue={number}>") for number in (1, 2)]
    (action,), _ = office.core.mail_actions.unsubscribe(keys)
    assert (action.summary, site.heard) == ("Unsubscribe from 2 lists", [])
    ended = carry_out(office.core.gate, action.id)
    assert site.heard == [(path, b"List-Unsubscribe=One-Click") for path in ("/404", "/200?issue=1")]
    assert ended.needs_attention and "old@list.example" in ended.note


def test_a_redirect_is_not_followed_and_the_lists_own_word_settles_it(office, site, as_if_public, pass_time):
    (action,), _ = office.core.mail_actions.unsubscribe([newsletter(office, f"<{site.url}/307>")])
    assert (carry_out(office.core.gate, action.id).state, len(site.heard)) == (State.UNKNOWN, 1)
    pass_time(minutes=1)
    word = {"subject": "You have been unsubscribed", "sender": "news@list.example", "arrived": clock.now()}
    key_of(office, office.receive("Bye.", **word))
    Executor(office.core.gate).run_due()
    assert (office.core.gate.get(action.id).state, len(site.heard)) == (State.DONE, 1)


def test_without_a_one_click_link_it_is_a_mail_or_nothing(office):
    links = "<http://list.example/u>, <mailto:leave+7@list.example?subject=stop%20it&cc=boss@example.net>"
    plain = newsletter(office, "<https://list.example/u>", "other@list.example", post=False)
    (action,), left_out = office.core.mail_actions.unsubscribe([newsletter(office, links), plain])
    shown = details(office, action)
    assert (shown["to"], shown["cc"], shown["subject"]) == (["leave+7@list.example"], [], "stop it")
    assert "no way" in left_out
    with pytest.raises(SaysoError, match="no way"):
        office.core.mail_actions.unsubscribe([plain])


def test_the_search_command(office):
    wanted = office.receive("The café is booked.", subject="Lunch")
    key_of(office, office.receive("The room is booked."))
    (found,), errors = call(office.core, "search", "booked", "cafe")
    assert (found["message_id"], found["subject"], found["from"]) == (wanted, "Lunch", "maya@harbour.example")
    assert found["date"] and not errors
    assert len(call(office.core, "search", "booked", "--limit", 1)[0]) == 1
    assert call(office.core, "search", '"', "AND", "(") == ([], [])
