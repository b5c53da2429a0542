import pytest

from agent.gate.executor import Executor
from agent.store.tables import State
from connectors.errors import SaysoError, Unavailable
from connectors.mail.imap import Imap
from connectors.mail.servers import SendingRefused
from tests.servers.dovecot import HOST, PASSWORD
from tests.support.accounts import propose_mail
from tests.support.gate import carry_out, say_yes
from tests.support.mail import parsed

DISABLED = "535 5.7.139 SmtpClientAuthentication is disabled"


def drafts(office):
    return office.dovecot.messages(office.user, "Drafts")


def opened(office, action_id):
    return office.core.gate.review(action_id, freshen=True)


def test_refusal_at_set_up_needs_the_persons_choice(core, dovecot, smtp_server, mail_user):
    smtp_server.faults["auth"] = DISABLED
    servers = {
        "imap": (HOST, dovecot.tls_port),
        "smtp": (HOST, smtp_server.tls_port),
        "ca_pem": dovecot.ca_pem,
    }
    with pytest.raises(SendingRefused):
        core.accounts.add(mail_user.address, PASSWORD, **servers)
    assert core.accounts.all() == []
    account = core.accounts.add(mail_user.address, PASSWORD, allow_drafts=True, **servers)
    assert "5.7.139" in account.sending_refused
    with pytest.raises(SendingRefused):
        core.accounts.try_sending_again(account.id)


def test_a_yes_to_sending_is_no_yes_to_drafts(office, pass_time):
    gate, action_id = office.core.gate, propose_mail(office.core)
    office.smtp.faults["auth"] = DISABLED
    to_send = carry_out(gate, action_id).digest
    pass_time(seconds=6)
    Executor(gate).run_due()
    assert (gate.get(action_id).state, drafts(office)) == (State.WAITING, [])
    with pytest.raises(SaysoError, match="save it in Drafts"):
        say_yes(gate, action_id)
    review = opened(office, action_id)
    assert review.digest != to_send
    assert review.view.summary == "Save a mail to maya@harbour.example in Drafts"
    assert review.view.verb == "Save to Drafts"
    assert "will not be sent" in next(c.text for c in review.cautions if c.code == "drafts_only")

    gate.edit(action_id, review.digest, {"bcc": "Zoë <zoe@example.com>"})
    payload = gate.review(action_id).content.payload
    office.smtp.faults.clear()
    office.core.accounts.try_sending_again(office.account.id)
    assert carry_out(gate, action_id).state == State.HANDED_OFF
    (saved,) = drafts(office)
    assert saved.endswith(payload)
    assert parsed(saved)["Bcc"] == "Zoë <zoe@example.com>"
    assert office.dovecot.flags(office.user, "Drafts") == [{rb"\Seen", rb"\Draft"}]
    assert office.smtp.received == office.sent_folder() == []


def test_what_waits_is_sent_after_all_once_sending_works(office):
    office.core.accounts.note_sending(office.account.id, "It refused.")
    action_id = propose_mail(office.core)
    assert opened(office, action_id).view.details["drafts"]
    office.core.accounts.try_sending_again(office.account.id)
    assert opened(office, action_id).view.summary.startswith("Send")
    assert carry_out(office.core.gate, action_id).state == State.DONE


def test_a_changed_password_is_not_taken_for_a_refusal_to_send(office):
    office.core.secrets.set(f"mail {office.address}", "the old one")
    ended = carry_out(office.core.gate, propose_mail(office.core))
    assert (ended.state, "password" in ended.note) == (State.FAILED, True)
    assert office.core.accounts.get(office.account.id).sending_refused is None


@pytest.mark.parametrize(("arrives", "state"), [(True, State.HANDED_OFF), (False, State.UNKNOWN)])
def test_a_lost_link_never_makes_two_drafts(office, monkeypatch, arrives, state):
    append = Imap.append_as_draft

    def lost(*arguments):
        if arrives:
            append(*arguments)
        raise Unavailable("The link was lost.")

    monkeypatch.setattr(Imap, "append_as_draft", lost)
    office.core.accounts.note_sending(office.account.id, "It refused.")
    action_id = opened(office, propose_mail(office.core)).action.id
    assert carry_out(office.core.gate, action_id).state == state
    assert len(drafts(office)) == arrives
