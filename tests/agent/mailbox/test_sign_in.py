# ruff: noqa: F401, F811
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent.mailbox.accounts import CLIENT_IDS, Accounts
from agent.mailbox.watch import Watcher
from agent.store.tables import State
from connectors.errors import Cancelled, SaysoError, Unavailable
from connectors.mail.oauth import SignInNeeded
from connectors.mail.servers import LoginRefused
from connectors.progress import Progress
from tests.agent.mailbox.rig import days_ago, eventually, letter, letters
from tests.servers.dovecot import HOST
from tests.servers.relay import Relay
from tests.servers.tokens import CLIENT_ID, CLIENT_SECRET
from tests.support.accounts import hoster, loopback_only, oauth_servers, propose_mail
from tests.support.gate import carry_out


def sign_in(core, address, browse, progress=None, client=(CLIENT_ID, CLIENT_SECRET)):
    return core.accounts.sign_in(address, "Google", *client, browse, progress or Progress())


def add(core, hoster, user, port=None, browse=None):
    grant = sign_in(core, user.address, browse or hoster.tokens.browse)
    servers = {"imap": (HOST, port or hoster.dovecot.tls_port), "smtp": (HOST, hoster.smtp.starttls_port)}
    return core.accounts.add(user.address, grant, ca_pem=hoster.dovecot.ca_pem, **servers)


@pytest.fixture
def user(hoster):
    return hoster.dovecot.add_user(password="never given to Sayso")


def test_an_account_signed_in_through_the_browser_reads_and_sends(core, hoster, user):
    account = add(core, hoster, user)
    hoster.dovecot.deliver(user, letters("m", 50))
    assert core.syncer.sync(account) == 50
    assert carry_out(core.gate, propose_mail(core)).state == State.DONE
    assert hoster.smtp.received[-1].sender == user.address
    assert hoster.tokens.renewals == 0
    assert core.settings.get(CLIENT_IDS) == {"Google": CLIENT_ID}
    on_disk = b"".join(file.read_bytes() for file in core.home.glob("*.db*"))
    secrets = [*hoster.tokens.access, *hoster.tokens.refresh, CLIENT_SECRET]
    assert not [secret for secret in secrets if secret.encode() in on_disk]
    core.accounts.remove(account.id)
    assert core.secrets.get(f"mail sign-in {user.address}") is None


def test_a_token_is_renewed_once_when_it_runs_out_and_again_after_a_restart(core, hoster, user, pass_time):
    account = add(core, hoster, user)
    first = core.accounts.login(account).password
    pass_time(minutes=59)
    with ThreadPoolExecutor() as pool:
        (second,) = set(pool.map(lambda _: core.accounts.login(account).password, range(4)))
    assert (second != first, hoster.tokens.renewals) == (True, 1)
    restarted = Accounts(core.database, core.cache, core.secrets)
    assert hoster.tokens.access[restarted.login(account).password] == user.address


def test_a_token_that_ends_early_is_renewed_for_sending(core, hoster, user):
    add(core, hoster, user)
    hoster.tokens.access.clear()
    assert carry_out(core.gate, propose_mail(core)).state == State.DONE
    assert hoster.tokens.renewals == 1


def test_a_session_that_expires_in_mid_sync_carries_on(core, hoster, user):
    with Relay(hoster.dovecot.tls_port) as relay:
        account = add(core, hoster, user, relay.port)
        hoster.dovecot.deliver(user, letters("m", 150, "word " * 1000), arrived=days_ago(30))
        relay.bytes_per_second = 400_000

        def expire(label, done, total):
            if done and relay.bytes_per_second:
                hoster.tokens.access.clear()
                relay.bytes_per_second = None
                relay.hang_up()

        assert core.syncer.sync(account, Progress(expire)) == 150
    assert hoster.tokens.renewals == 1
    assert core.mailbox.unreadable() == []


def test_a_watched_session_that_expires_is_renewed_quietly(core, hoster, user):
    with Relay(hoster.dovecot.tls_port) as relay:
        account, statuses = add(core, hoster, user, relay.port), []
        watcher = Watcher(core.syncer, core.accounts, account.id, lambda: None, statuses.append, print)
        watcher.start()
        eventually(lambda: statuses)
        hoster.tokens.access.clear()
        relay.hang_up()
        hoster.dovecot.deliver(user, letter("later"))
        eventually(lambda: core.mailbox.find("later@example.com"))
        watcher.stop()
    assert all(status is None or isinstance(status, Unavailable) for status in statuses)
    assert hoster.tokens.renewals == 1


def test_an_outage_is_waited_out_and_a_revoked_sign_in_is_asked_for(core, hoster, user):
    account = add(core, hoster, user)
    hoster.tokens.access.clear()
    hoster.tokens.down = True
    with pytest.raises(Unavailable):
        core.syncer.sync(account)
    hoster.tokens.down = False
    hoster.tokens.refresh.clear()
    with pytest.raises(SignInNeeded, match="Sign in again"):
        core.syncer.sync(account)
    again = core.accounts.add(
        user.address, sign_in(core, user.address, hoster.tokens.browse, None, (CLIENT_ID, ""))
    )
    assert (again.id, core.syncer.sync(again)) == (account.id, 0)


def test_signing_in_as_somebody_else_stores_nothing(core, hoster, user):
    with pytest.raises(LoginRefused, match=f"as {user.address}"):
        add(core, hoster, user, browse=lambda url: hoster.tokens.browse(url, "other@example.org"))
    assert core.accounts.all() == []
    assert core.secrets.get(f"mail sign-in {user.address}") is None


def test_a_return_with_another_state_is_ignored(core, hoster, user):
    def browse(url):
        def both():
            hoster.tokens.browse(url, "other@example.org", state="from an older tab").join()
            hoster.tokens.browse(url)

        threading.Thread(target=both).start()

    assert hoster.tokens.access[sign_in(core, user.address, browse).access_token] == user.address


def test_what_goes_wrong_in_the_browser_is_explained(core, hoster, user):
    with pytest.raises(SaysoError, match="did not give Sayso access"):
        sign_in(core, user.address, lambda url: hoster.tokens.browse(url, code=None, error="access_denied"))
    for client, message in [
        (("x", "y"), "client's details"),
        ((" ", ""), "id is empty"),
        (("x", ""), "secret"),
    ]:
        with pytest.raises(SaysoError, match=message):
            sign_in(core, user.address, hoster.tokens.browse, client=client)
    progress = Progress()
    with pytest.raises(Cancelled):
        sign_in(core, user.address, lambda _: progress.cancel.set(), progress)
    assert core.settings.get(CLIENT_IDS) == {}


def test_changing_to_the_browser_forgets_the_password(core, hoster):
    user = hoster.dovecot.add_user()
    add(core, hoster, user)
    core.accounts.add(user.address, user.password)
    assert core.secrets.get(f"mail sign-in {user.address}") is None
    add(core, hoster, user)
    assert core.secrets.get(f"mail {user.address}") is None


def test_a_password_is_not_even_tried_at_outlook(core, loopback_only):
    with pytest.raises(SaysoError, match="only a sign-in in the browser"):
        core.accounts.add("me@outlook.com", "secret")
    assert loopback_only.asked == []
