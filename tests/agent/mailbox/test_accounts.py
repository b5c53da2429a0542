import pytest
import trustme

from agent.mailbox.accounts import Accounts
from agent.mailbox.credentials import PasswordNeeded
from connectors.errors import SaysoError, Unavailable
from connectors.mail.servers import LoginRefused
from connectors.mail.tls import Untrusted
from connectors.secrets import Secrets
from tests.agent.mailbox.rig import letter
from tests.servers.dovecot import free_port


def test_adding_again_updates_and_finds_out_the_kind_of_encryption(rig, dovecot, outgoing):
    assert (rig.account.imap.security, rig.account.smtp.security) == ("tls", "tls")
    rig.accounts.update(rig.account.id, name="Me", signature="Regards", aliases=["Shop@example.org"])
    again = rig.accounts.add(
        rig.user.address.upper(),
        rig.user.password,
        imap=(dovecot.host, dovecot.starttls_port),
        smtp=(outgoing.host, outgoing.starttls_port),
    )
    assert (again.imap.security, again.smtp.security) == ("starttls", "starttls")
    assert [(each.id, each.name, each.signature) for each in rig.accounts.all()] == [
        (again.id, "Me", "Regards")
    ]
    assert rig.accounts.own_addresses() == {rig.user.address, "shop@example.org"}


@pytest.mark.parametrize("password", ["pässwörd€", 'a "quoted\\ one'])
def test_any_password_works(rig, dovecot, outgoing, password):
    user = dovecot.add_user(password=password)
    outgoing.passwords[user.address] = password
    assert rig.accounts.login(rig.accounts.add(user.address, password, **rig.servers)).password == password


def test_a_failed_test_stores_nothing(rig, dovecot, outgoing):
    user = dovecot.add_user()
    stranger = trustme.CA().cert_pem.bytes().decode()
    for error, password, changes in [
        (LoginRefused, "wrong", {}),
        (Untrusted, user.password, {"ca_pem": None}),
        (Untrusted, user.password, {"ca_pem": stranger, "imap": (dovecot.host, dovecot.starttls_port)}),
        (Unavailable, user.password, {"smtp": (dovecot.host, free_port())}),
        (SaysoError, user.password, {"ca_pem": "not a certificate"}),
    ]:
        with pytest.raises(error):
            rig.accounts.add(user.address, password, **rig.servers | changes)
    outgoing.passwords[user.address] = "another"
    with pytest.raises(LoginRefused):
        rig.accounts.add(user.address, user.password, **rig.servers)
    assert len(rig.accounts.all()) == 1
    assert rig.secrets.get(f"mail {user.address}") is None


@pytest.mark.parametrize(
    ("address", "message"), [("me", "not a mail address"), ("me@example.net", "not know")]
)
def test_an_address_without_known_servers_is_explained(rig, address, message):
    with pytest.raises(SaysoError, match=message):
        rig.accounts.add(address, "secret")


def test_a_forgotten_password_is_asked_for_and_tested(rig):
    restarted = Accounts(rig.main, rig.cache, Secrets(use_keyring=False))
    with pytest.raises(LoginRefused):
        restarted.set_password(rig.account.id, "wrong")
    with pytest.raises(PasswordNeeded):
        restarted.login(rig.account)
    restarted.set_password(rig.account.id, rig.user.password)
    assert restarted.login(rig.account).password == rig.user.password


def test_a_new_alias_makes_its_mail_the_persons_own(rig):
    rig.deliver(letter("note", sender="shop@example.org"))
    rig.sync()
    rig.accounts.update(rig.account.id, aliases=["shop@example.org"])
    assert rig.mail("note").from_me


def test_removal_leaves_nothing_of_the_account_and_all_of_another(rig, dovecot):
    user = dovecot.add_user()
    dovecot.deliver(user, letter("kept"))
    rig.syncer.sync(rig.accounts.add(user.address, user.password, **rig.servers))
    rig.deliver(letter("private", "zebrafinch"))
    rig.sync()
    rig.accounts.remove(rig.account.id)
    assert rig.subjects() == rig.found("hello") == ["kept"]
    assert rig.secrets.get(f"mail {rig.user.address}") is None
    stored = b"".join(file.read_bytes() for file in rig.folder.glob("*.db*"))
    assert b"ebrafinch" not in stored
    assert rig.user.password.encode() not in stored
    with pytest.raises(SaysoError, match="removed"):
        rig.sync()
    assert len(dovecot.messages(rig.user)) == 1
