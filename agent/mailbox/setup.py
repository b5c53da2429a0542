"""Tries an account's servers before it is stored."""

from collections.abc import Callable, Collection
from dataclasses import asdict, replace

from agent.store.mail_accounts import Account
from connectors.errors import SaysoError
from connectors.mail import imap, providers, smtp, tls
from connectors.mail.certificates import SelfSigned, self_signed
from connectors.mail.providers import Provider
from connectors.mail.servers import Login, Protocol, SendingRefused, Server
from connectors.progress import Progress

_CHECKS: dict[Protocol, Callable[[Login], None]] = {"imap": imap.check, "smtp": smtp.check}


class UnknownServers(SaysoError):
    """They have to be entered by hand."""


def set_server(account: Account, protocol: Protocol, server: Server) -> None:
    account.servers = account.servers | {protocol: asdict(server)}


def use_provider(account: Account, provider: Provider | None) -> None:
    if not provider:
        raise UnknownServers(
            f"Sayso does not know the mail servers for {account.address}.",
            "Enter the IMAP and SMTP servers that your provider names in its help pages.",
        )
    if not provider.imap or not provider.smtp:
        raise SaysoError(f"Sayso cannot sign in to {provider.name}.", " ".join(provider.steps))
    set_server(account, "imap", provider.imap)
    set_server(account, "smtp", provider.smtp)
    account.username, account.smtp_username = provider.usernames(account.address)


def try_servers(
    account: Account, secret: str, trusted: Collection[str], allow_drafts: bool, progress: Progress
) -> None:
    """Notes on the account which certificates are pinned, and whether it can send."""
    provider = providers.for_imap_host(account.imap.host)
    if provider and provider.sign_in == "oauth" and not account.authority:
        raise SaysoError(
            f"{provider.authority} accepts no password from mail programs, only a sign-in in the browser.",
            "Add this account in Sayso's window, under Settings.",
        )
    if not secret:
        raise SaysoError("The password is empty.", "Enter the account's password or app password.")
    account.sending_refused = None
    for done, protocol in enumerate(_CHECKS):
        progress.update(f"Signing in to {getattr(account, protocol).host}", done, len(_CHECKS))
        try:
            _try_server(account, protocol, secret, trusted, may_pin=not provider)
        except SendingRefused as error:
            if not allow_drafts:
                raise
            account.sending_refused = error.headline


def _try_server(
    account: Account, protocol: Protocol, secret: str, trusted: Collection[str], may_pin: bool
) -> None:
    server: Server = getattr(account, protocol)
    try:
        _CHECKS[protocol](account.login(secret))
        return
    except tls.Untrusted as error:
        # No large provider signs its own certificate, so there it can only be somebody else's.
        certificate = self_signed(server, protocol) if may_pin else None
        if not certificate and not server.pinned:
            raise
        if certificate and certificate.fingerprint not in trusted:
            how = "a different certificate from the one you trusted" if server.pinned else "a certificate"
            raise SelfSigned(
                f"{server.host} shows {how} that it signed itself, so your password was not sent.",
                "That is usual for Proton Mail Bridge and for a server of your own. Otherwise somebody may "
                "be listening in.",
                certificate.fingerprint,
            ) from error
    set_server(account, protocol, replace(server, pinned=certificate.pem if certificate else None))
    _CHECKS[protocol](account.login(secret))
