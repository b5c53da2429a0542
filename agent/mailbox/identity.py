"""Who a mail is sent as."""

from dataclasses import dataclass
from itertools import product

from agent.store.cache import StoredMail
from agent.store.mail_accounts import Account
from connectors.errors import SaysoError
from connectors.mail.message import Address, Mail


@dataclass(frozen=True)
class Identity:
    sender: Address
    signature: str


def identity_for(
    accounts: list[Account], mail: Mail | None = None, stored: StoredMail | None = None
) -> Identity:
    """A reply goes from the address that was written to, or else from the account that holds the mail, as
    with Bcc or a list. Anything else goes from the first account."""
    holder = [account for account in accounts if stored and account.id == stored.account_id]
    if mail:
        written_to = [one.address for one in (*mail.to, *mail.cc)]
        delivered = [value.strip("<> ") for value in mail.headers.get("delivered-to", [])]
        for candidates, addresses in (
            (holder, [*written_to, mail.sender.address]),
            (accounts, written_to),
            (holder or accounts, [*delivered, mail.sender.address]),
        ):
            for address, account in product(map(str.lower, addresses), candidates):
                if address in account.addresses:
                    return Identity(Address(account.name, address), account.signature)
    accounts = holder or accounts
    if accounts:
        return Identity(Address(accounts[0].name, accounts[0].address), accounts[0].signature)
    if mail and mail.to:
        # The draft can be looked at now, and sent once that account has been added.
        return Identity(mail.to[0], "")
    raise SaysoError("Sayso has no mail account yet.", "Add one in Settings, or with “sayso account add”.")


def signed(body: str, signature: str) -> str:
    return f"{body.rstrip()}\n\n-- \n{signature.strip()}" if signature.strip() else body
