"""The person's mail accounts. One is stored only after its servers have been tried."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from sqlmodel import Session, col, select

from agent.base import clock
from agent.mailbox.credentials import Credentials, PasswordNeeded
from agent.mailbox.index import Index
from agent.store.database import Database
from agent.store.mail_accounts import Account
from agent.store.settings import Option, Settings
from connectors.errors import SaysoError
from connectors.mail import providers, tls
from connectors.mail.providers import Provider
from connectors.mail.servers import Login
from connectors.progress import Progress
from connectors.secrets import Secrets

if TYPE_CHECKING:  # what only setting up needs is imported late, so that a sync starts sooner
    from connectors.mail.oauth import Grant

CLIENT_IDS: Option[dict[str, str]] = Option("mail.client_ids", {})
"""Under each authority's name."""


class Accounts:
    def __init__(self, main: Database, cache: Database, secrets: Secrets) -> None:
        self._main = main
        self._cache = cache
        self._settings = Settings(main)
        self._credentials = Credentials(secrets)

    def sign_in(
        self,
        address: str,
        authority_name: str,
        client_id: str,
        client_secret: str,
        open_page: Callable[[str], object],
        progress: Progress,
    ) -> "Grant":
        """Waits for the person to sign in in their browser. What it returns is a secret for `add`."""
        from connectors.mail import oauth

        address, authority = checked_address(address), providers.authority(authority_name)
        client = oauth.Client(client_id.strip(), client_secret.strip() or self._secret_of(client_id.strip()))
        if not client.id or (authority.needs_secret and not client.secret):
            missing = "secret" if client.id else "id"
            raise SaysoError(f"The client {missing} is empty.", "The steps say how to get one.")
        grant = oauth.sign_in(authority, client, address, open_page, progress)
        self._settings.set(CLIENT_IDS, self._settings.get(CLIENT_IDS) | {authority.name: client.id})
        return grant

    def add(
        self,
        address: str,
        secret: "str | Grant",
        *,
        name: str = "",
        provider: Provider | None = None,
        imap: tuple[str, int] | None = None,
        smtp: tuple[str, int] | None = None,
        ca_pem: str | None = None,
        username: str | None = None,
        trusted: Collection[str] = (),
        allow_drafts: bool = False,
        progress: Progress | None = None,
    ) -> Account:
        """Adding an address again updates its account, and keeps whatever is not given.

        `trusted` are the fingerprints of self-signed certificates that the person accepted. With
        `allow_drafts` the account is kept even if its SMTP server refuses it.
        """
        from agent.mailbox import setup

        progress = progress or Progress()
        address = checked_address(address)
        account = next((each for each in self.all() if each.address == address), None)
        is_new = account is None
        account = account or Account(
            address=address, username=address, smtp_username=address, servers={}, added_at=clock.now()
        )
        if is_new and (provider or not (imap and smtp)):
            from connectors.mail import autoconfig

            setup.use_provider(account, provider or autoconfig.find(address, progress))
            if imap and imap[0] != account.imap.host:
                account.username = address
        account.name = name.strip() or account.name
        account.ca_pem = ca_pem or account.ca_pem
        if username:
            account.username = account.smtp_username = username.strip()
        progress.update("Looking for the mail servers")
        for protocol in ("imap", "smtp"):
            given, known = imap if protocol == "imap" else smtp, account.servers.get(protocol)
            if given and not (known and given == (known["host"], known["port"]) and known.get("pinned")):
                setup.set_server(account, protocol, tls.find_security(*given))
        account.authority = None if isinstance(secret, str) else secret.authority
        shown = secret if isinstance(secret, str) else secret.access_token
        setup.try_servers(account, shown, trusted, allow_drafts or bool(account.sending_refused), progress)
        progress.update("Saving the account", 2, 2)
        self._credentials.keep(account, secret)
        with self._main.write() as session:
            account = session.merge(account)
        if is_new:  # the cache may have outlived an older list of accounts
            self._forget_mail(account.id)
        else:
            self._credentials.forget_unused(account)
        return account

    def all(self) -> list[Account]:
        with self._main.read() as session:
            return _all(session)

    def get(self, id: int) -> Account | None:
        with self._main.read() as session:
            return session.get(Account, id)

    def require(self, id: int) -> Account:
        if account := self.get(id):
            return account
        raise SaysoError("That mail account has been removed.", "Add it again in Settings to use it.")

    def update(
        self,
        id: int,
        *,
        name: str | None = None,
        signature: str | None = None,
        aliases: list[str] | None = None,
    ) -> Account:
        account = self.require(id)
        if name is not None:
            account.name = name.strip()
        if signature is not None:
            account.signature = signature
        if aliases is not None:
            account.aliases = list(dict.fromkeys(checked_address(a) for a in aliases if a.strip()))
        with self._main.write() as session:
            session.add(account)
        with self._cache.explaining(), Index(self._cache.path) as index:
            index.set_own_addresses(id, account.addresses)
        return account

    def set_password(self, id: int, password: str) -> None:
        self.add(self.require(id).address, password)

    def note_sending(self, id: int, refusal: str | None) -> None:
        with self._main.write() as session:
            if account := session.get(Account, id):
                account.sending_refused = refusal

    def try_sending_again(self, id: int) -> None:
        """Signs in to the SMTP server. If that works, approved mail no longer goes to Drafts."""
        from connectors.mail import smtp

        smtp.check(self.login(self.require(id)))
        self.note_sending(id, None)

    def remove(self, id: int) -> None:
        """Removes the password and the local copy of the mail too. The server is not touched."""
        if not (account := self.get(id)):
            return
        # The account goes last, so that an interrupted removal can be repeated.
        self._credentials.forget(account)
        self._forget_mail(id)
        with self._main.write() as session:
            session.delete(account)
        self._forget_mail(id)  # whatever a running sync stored in between

    def login(self, account: Account) -> Login:
        """May wait for the keyring, and for the provider to renew a token."""
        login = account.login(self._credentials.current(account))
        return replace(login, renew=partial(self._credentials.current, account)) if login.is_token else login

    def sending_as(self, address: str) -> Account | None:
        """An account's own address counts before another's alias."""
        owners = [account for account in self._main.remember(_all) if address.lower() in account.addresses]
        return min(owners, key=lambda account: account.address != address.lower(), default=None)

    def own_addresses(self) -> set[str]:
        """In lower case, with aliases."""
        return {address for account in self._main.remember(_all) for address in account.addresses}

    def _secret_of(self, client_id: str) -> str:
        for account in self.all():
            with suppress(PasswordNeeded):
                if account.authority and (client := self._credentials.grant(account).client).id == client_id:
                    return client.secret
        return ""

    def _forget_mail(self, id: int) -> None:
        with self._cache.explaining(), Index(self._cache.path) as index:
            index.forget(id)


def _all(session: Session) -> list[Account]:
    return list(session.exec(select(Account).order_by(col(Account.id))))


def checked_address(typed: str) -> str:
    """In lower case."""
    if not re.fullmatch(r'[^\s@<>,;"]+@[^\s@<>,;"]+', address := typed.strip()):
        raise SaysoError(f"“{typed}” is not a mail address.", "Write it like name@example.org.")
    return address.lower()
