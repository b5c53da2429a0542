"""Each account's password or browser sign-in. Access tokens live in memory only."""

import json
import threading
from collections import defaultdict
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from agent.base import clock
from agent.store.mail_accounts import Account
from connectors.errors import SaysoError
from connectors.mail import providers
from connectors.secrets import Secrets

if TYPE_CHECKING:  # imported late: most accounts need no HTTP
    from connectors.mail.oauth import Grant

_MARGIN = timedelta(minutes=2)


class PasswordNeeded(SaysoError):
    """The keyring has nothing for the account, or there is no keyring and Sayso was restarted."""


class Credentials:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._tokens: dict[str, tuple[str, datetime]] = {}
        # A provider may void a refresh token once it is used, so an account renews one at a time.
        self._locks: defaultdict[str, threading.RLock] = defaultdict(threading.RLock)

    def current(self, account: Account, refused: str | None = None) -> str:
        """The password, or an access token that is neither about to expire nor the `refused` one."""
        if not account.authority:
            return self._stored(account)
        from connectors.mail import oauth

        with self._locks[account.address]:
            token, good_until = self._tokens.get(account.address, ("", clock.now()))
            if token and token != refused and clock.now() < good_until:
                return token
            grant = oauth.renew(providers.authority(account.authority), self.grant(account))
            self.keep(account, grant)
            return grant.access_token

    def grant(self, account: Account) -> "Grant":
        from connectors.mail.oauth import Client, Grant

        stored = json.loads(self._stored(account))
        return Grant(account.authority or "", Client(**stored["client"]), stored["refresh_token"])

    def keep(self, account: Account, secret: "str | Grant") -> None:
        with self._locks[account.address]:
            if isinstance(secret, str):
                self._secrets.set(_name(account, signed_in=False), secret)
                return
            lasting = {"client": asdict(secret.client), "refresh_token": secret.refresh_token}
            self._secrets.set(_name(account, signed_in=True), json.dumps(lasting))
            good_until = clock.now() + timedelta(seconds=secret.seconds) - _MARGIN
            self._tokens[account.address] = secret.access_token, good_until

    def forget_unused(self, account: Account) -> None:
        """After a change from a password to the browser, or back."""
        self._secrets.delete(_name(account, signed_in=not account.authority))

    def forget(self, account: Account) -> None:
        with self._locks[account.address]:
            self._tokens.pop(account.address, None)
            for signed_in in (False, True):
                self._secrets.delete(_name(account, signed_in))

    def _stored(self, account: Account) -> str:
        if (secret := self._secrets.get(_name(account, bool(account.authority)))) is not None:
            return secret
        why = "This computer has no keyring, so Sayso forgets it when it quits. "
        what, act = ("a sign-in", "Sign in again") if account.authority else ("the password", "Enter it")
        raise PasswordNeeded(
            f"Sayso needs {what} for {account.address}.",
            f"{why if self._secrets.in_memory_only else ''}{act} in Settings.",
        )


def _name(account: Account, signed_in: bool) -> str:
    return f"{'mail sign-in' if signed_in else 'mail'} {account.address}"
