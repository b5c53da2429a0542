"""What providers are reported to do, against stand-ins that do it."""

from contextlib import ExitStack
from datetime import timedelta

import pytest

from connectors.errors import Unavailable
from connectors.mail import providers
from connectors.mail.copies import Copy
from connectors.mail.imap import Imap, Throttled
from connectors.mail.rearrange import Rearranger
from connectors.mail.roles import Listed, assign_roles
from tests.agent.mailbox.rig import Rig, days_ago, letter, letters
from tests.servers.dovecot import Dovecot
from tests.servers.providers import Exchange, Gmail, ICloud, Provider, Yahoo
from tests.servers.smtp import SmtpServer


@pytest.fixture
def at(tmp_path, dovecot, outgoing):
    with ExitStack() as stack:

        def start(kind):
            server, smtp = dovecot, outgoing
            if kind is Gmail:
                server = stack.enter_context(Dovecot(special_folders=("All",)))
                smtp = stack.enter_context(SmtpServer(server.ca))
            provider = stack.enter_context(kind(server))
            rig = stack.enter_context(Rig(tmp_path, server, smtp, provider.port))
            if kind is Gmail:
                rig.deliver([], "Sent Mail")
            return provider, rig

        yield start


def link(rig):
    return Imap(rig.accounts.login(rig.account))


@pytest.mark.parametrize(("kind", "written"), [(ICloud, b"<m@"), (Yahoo, b"<m@"), (Provider, b"m@")])
def test_a_moved_mail_is_found_again(at, kind, written):
    _, rig = at(kind)
    arrived = days_ago(1).replace(microsecond=0)
    raw = letter("m").replace(b"<m@", written)
    rig.deliver(raw if b"<" in written else raw.replace(b"m@example.com>", b"m@example.com"), arrived=arrived)
    copy = Copy("Archive", 0, 0, "<m@example.com>", "ana@example.com", "m", arrived.isoformat())
    with link(rig) as imap:
        imap.select("INBOX")
        assert Rearranger(imap).recognise(copy) == 1


@pytest.mark.parametrize("mark", [rb"\Draft", b"draft-label"])
def test_a_draft_in_gmails_all_mail_is_no_mail(at, mark):
    _, rig = at(Gmail)
    rig.deliver(letter("question"))
    draft = letter("abandoned", sender=rig.user.address, In_Reply_To="<question@example.com>")
    rig.deliver(draft, "All", flags=[mark])
    rig.deliver(letter("filed"), "All")
    rig.sync()
    assert rig.subjects() == ["filed", "question"]


def test_a_gmail_label_called_sent_is_a_label(at):
    _, rig = at(Gmail)
    rig.deliver([], "Sent")
    with link(rig) as imap:
        assert imap.folders() == {"Sent Mail": "sent", "INBOX": "inbox", "All": "archive"}


@pytest.mark.parametrize("count", [30, 45])
def test_gmail_over_its_quota_is_left_alone(at, pass_time, count):
    gmail, rig = at(Gmail)
    rig.deliver(letters("m", count))
    gmail.over_quota, gmail.logins = True, 0
    for _ in range(2):
        with pytest.raises(Throttled, match="OVERQUOTA") as raised:
            rig.sync()
    assert gmail.logins <= 2 and raised.value.seconds > timedelta(minutes=10).total_seconds()
    assert rig.mailbox.unreadable() == []
    gmail.over_quota = False
    pass_time(hours=1)
    assert rig.sync() == count


def test_outlook_refusing_a_good_login_is_a_passing_fault(at):
    outlook, rig = at(Exchange)
    outlook.logins_to_refuse = 1
    link(rig).close()
    outlook.logins_to_refuse = 9
    with pytest.raises(Unavailable, match="not connected"):
        link(rig)


@pytest.mark.parametrize(
    ("kind", "names", "synced"),
    [
        (
            Exchange,
            ["Kalender", "Kalender/Feiertage", "Kontakte", "Aufgaben", "Notizen", "Kunden"],
            ["Kunden"],
        ),
        (Exchange, ["Calendrier", "Tâches", "Éléments supprimés", "INBOX/Tâches"], ["INBOX/Tâches"]),
        (Provider, ["Calendario", "Contactos", "Tareas", "Clientes"], ["Clientes"]),
        (Provider, ["Journal", "Shared", "Tasks"], ["Journal", "Shared", "Tasks"]),
    ],
)
def test_exchanges_other_folders_are_left_out_and_a_persons_own_are_not(at, kind, names, synced):
    _, rig = at(kind)
    for name in names:
        rig.deliver([], name)
    with link(rig) as imap:
        assert sorted(imap.folders().keys() - {"INBOX", "Sent", "Archive"}) == synced


def test_other_peoples_folders_are_known_by_their_namespace():
    listed = [Listed(name, "/", set()) for name in ("Shared/ana/INBOX", "Shared plans")]
    assert list(assign_roles(listed, is_gmail=False, not_own=["Shared/"])) == ["INBOX", "Shared plans"]


def test_yahoo_cutting_each_search_loses_no_mail(at):
    _, rig = at(Yahoo)
    for batch in "abc":
        rig.deliver(letters(batch, 4), flags=[rb"\Answered"])
        rig.sync()
    assert [mail.answered for mail in rig.mailbox.recent()] == [True] * 12


def test_yahoo_refusing_microsofts_header_does_not_stop_the_sent_copy(at):
    _, rig = at(Yahoo)
    rig.deliver(letter("earlier"), "Sent")
    rig.syncer.file_in_sent(rig.account, "<out@example.com>", letter("out"))
    assert len(rig.dovecot.messages(rig.user, "Sent")) == 2


@pytest.mark.parametrize(
    ("address", "host"),
    [
        ("a@aol.com", "imap.aol.com"),
        ("a@t-online.de", "secureimap.t-online.de"),
        ("a@gmx.com", "imap.gmx.com"),
    ],
)
def test_presets(address, host):
    assert providers.for_address(address).imap.host == host
