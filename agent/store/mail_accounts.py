"""The table of mail accounts. Passwords are in the keyring, not here."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from connectors.mail.servers import Login, Server


class Account(SQLModel, table=True):
    # Cached mail refers to the id, so the id of a removed account is never used again.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int = Field(default=None, primary_key=True)
    address: str = Field(unique=True)
    name: str = ""
    signature: str = ""
    aliases: list[str] = Field(default_factory=list, sa_type=JSON)
    username: str
    smtp_username: str
    servers: dict[str, Any] = Field(sa_type=JSON)
    ca_pem: str | None = None
    authority: str | None = None
    """Who signs the person in through the browser. None for a password."""
    sending_refused: str | None = None
    """What the SMTP server said. While it is set, approved mail goes to Drafts."""
    added_at: datetime

    @property
    def imap(self) -> Server:
        return Server(**self.servers["imap"])

    @property
    def smtp(self) -> Server:
        return Server(**self.servers["smtp"])

    @property
    def addresses(self) -> set[str]:
        return {address.lower() for address in (self.address, *self.aliases)}

    def login(self, secret: str) -> Login:
        is_token = bool(self.authority)
        return Login(self.username, secret, self.imap, self.smtp, self.ca_pem, self.smtp_username, is_token)
