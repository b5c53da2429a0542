# ruff: noqa: F401, F811
import pytest

from agent.mailbox.setup import UnknownServers
from connectors.mail import autoconfig, providers, smtp
from connectors.mail.certificates import SelfSigned
from connectors.mail.servers import Server
from connectors.mail.tls import Untrusted
from connectors.progress import Progress
from tests.servers.dovecot import HOST, PASSWORD
from tests.support.accounts import (
    autoconfig_file,
    bridge,
    domain,
    loopback_only,
    self_signed,
    show_certificate,
)

OWN = "autoconfig.bakery.test/mail/config-v1.1.xml"
WELL_KNOWN = "bakery.test/.well-known/autoconfig/mail/config-v1.1.xml"


def find(address="ines@bakery.test"):
    return autoconfig.find(address, Progress())


@pytest.mark.parametrize("page", [OWN, WELL_KNOWN])
def test_a_domain_names_its_own_encrypted_servers(domain, page):
    domain.pages[page] = autoconfig_file()
    found = find("Ines@Bakery.test")
    assert (found.imap, found.smtp) == tuple(Server("mail.bakery.test", port, "tls") for port in (993, 465))
    assert found.usernames("ines@bakery.test") == ("ines@bakery.test", "ines")
    assert not [request for request in domain.requests if "ines" in request.path.lower()]


@pytest.mark.parametrize(
    "page",
    [
        "<html><p>Welcome",
        "<?xml version='1.0' encoding='nonsense'?><a/>",
        autoconfig_file(socket_type="plain"),
        autoconfig_file(imap=("two words", 993)),
        "https://hoster.test/config.xml",
        "https://notbakery.test/config.xml",
        "http://www.bakery.test/config.xml",
    ],
)
def test_an_unusable_answer_finds_nothing_and_nobody_else_is_asked(domain, page):
    domain.pages[OWN] = page
    assert find() is None
    assert domain.asked == ["autoconfig.bakery.test", "bakery.test"]


def test_a_redirect_within_the_domain_is_followed(domain):
    domain.pages |= {WELL_KNOWN: "https://www.bakery.test/c", "www.bakery.test/c": autoconfig_file()}
    assert find().imap.host == "mail.bakery.test"


def test_an_answer_from_an_unverified_server_is_not_used(domain, monkeypatch):
    domain.pages[OWN] = autoconfig_file()
    monkeypatch.delenv("SSL_CERT_FILE")
    assert find() is None


@pytest.mark.parametrize(
    ("records", "name"),
    [
        (["1 SMTP.Google.com."], "Gmail"),
        (["0 bakery-test.mail.protection.outlook.com."], "Microsoft 365"),
        (["10 in1-smtp.messagingengine.com.", "20 aspmx.l.google.com."], "Fastmail"),
        (["10 mail.bakery.test.", "20 aspmx.l.google.com."], None),
        (["10 notgoogle.com."], None),
        (["0 ."], None),
    ],
)
def test_a_hosted_domain_is_known_by_its_mail_exchanger(domain, records, name):
    domain.mx += records
    assert getattr(find(), "name", None) == name


@pytest.mark.parametrize(
    "address", ["me@gmx.de", "me@example.org", "me@a.example", "me@127.0.0.1", "me@a/b.test"]
)
def test_presets_and_names_without_servers_need_no_look_up(domain, address):
    assert find(address) == providers.for_address(address)
    assert domain.asked == []


def test_an_address_alone_is_enough_to_add_an_account(core, domain, dovecot, outgoing):
    user = dovecot.add_user("ines@bakery.test")
    with pytest.raises(UnknownServers):
        core.accounts.add(user.address, PASSWORD)
    domain.pages[OWN] = autoconfig_file((HOST, dovecot.tls_port), (HOST, outgoing.tls_port))
    account = core.accounts.add(user.address, PASSWORD, ca_pem=dovecot.ca_pem)
    assert (account.imap.port, account.smtp_username) == (dovecot.tls_port, "ines")


def test_a_self_signed_certificate_counts_once_accepted_and_for_that_account_alone(core, bridge, tmp_path):
    def add(user, kind="starttls_port", **options):
        servers = {"imap": (HOST, getattr(bridge.dovecot, kind)), "smtp": (HOST, getattr(bridge.smtp, kind))}
        return core.accounts.add(user.address, PASSWORD, **servers, **options)

    with pytest.raises(SelfSigned) as refused:
        add(bridge.user, trusted=[self_signed()[1]])
    assert refused.value.fingerprint == bridge.fingerprint
    assert "Login:" not in (bridge.dovecot.root / "log").read_text()
    account = add(bridge.user, trusted=[bridge.fingerprint])
    assert core.syncer.sync(account) == 0
    assert add(bridge.user).smtp.pinned == account.smtp.pinned
    other = bridge.dovecot.add_user()
    with pytest.raises(SelfSigned):
        add(other, "tls_port")
    assert add(other, "tls_port", trusted=[bridge.fingerprint]).imap.security == "tls"

    pem, fingerprint = self_signed()
    show_certificate(bridge.smtp, pem, tmp_path)
    with pytest.raises(Untrusted):
        smtp.check(core.accounts.login(account))
    with pytest.raises(SelfSigned, match="different certificate"):
        add(bridge.user)
    smtp.check(core.accounts.login(add(bridge.user, trusted=[fingerprint])))

    pem, fingerprint = self_signed(days=-1)
    show_certificate(bridge.smtp, pem, tmp_path)
    with pytest.raises(Untrusted, match="not trusted") as refused:
        add(bridge.user, trusted=[fingerprint])
    assert not isinstance(refused.value, SelfSigned)


def test_a_large_providers_certificate_is_never_offered_for_trust(core, bridge, loopback_only):
    loopback_only.hosts["imap.gmail.com", 993] = bridge.dovecot.tls_port
    with pytest.raises(Untrusted) as refused:
        core.accounts.add("me@gmail.com", PASSWORD, trusted=[bridge.fingerprint])
    assert not isinstance(refused.value, SelfSigned)
