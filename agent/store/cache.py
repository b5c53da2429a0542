"""The tables of the mail cache. Everything here can be fetched again. agent.mailbox.index writes them."""

from datetime import datetime

from sqlalchemy import Index, String, text
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from connectors.mail.message import Nature


class CacheModel(SQLModel, registry=registry()):
    pass


class StoredMail(CacheModel, table=True):
    """One mail of one account, however many folders hold it. Addresses are in lower case."""

    __tablename__ = "mail"
    __table_args__ = (
        Index("mail_in_inbox", "account_id", "arrived", sqlite_where=text("in_inbox = 1")),
        Index("mail_replies", "in_reply_to", sqlite_where=text("in_reply_to IS NOT NULL")),
        Index("mail_original_id", "original_id", sqlite_where=text("original_id IS NOT NULL")),
        Index("mail_bounces", "arrived", sqlite_where=text("bounced_id IS NOT NULL")),
        Index("mail_unreadable", "arrived", sqlite_where=text("unreadable IS NOT NULL")),
        Index("mail_gone", "account_id", sqlite_where=text("gone = 1")),
    )

    id: int = Field(primary_key=True)
    """Good within this cache only. Refer to a mail by its key."""
    key: str = Field(unique=True)
    """Survives moves, a renumbered folder and a deleted cache."""
    account_id: int
    message_id: str | None = Field(index=True)
    original_id: str | None
    """The id that a sent mail had before Outlook replaced it."""
    in_reply_to: str | None
    thread: str = Field(index=True)
    """Shared by the mails of a conversation. It can change when a missing link arrives."""
    subject: str
    sender_name: str
    sender: str
    date: datetime = Field(index=True)
    """What the sender says, but no later than `arrived`."""
    arrived: datetime
    nature: Nature = Field(sa_type=String)
    has_attachment: bool
    preview: str
    unreadable: str | None
    """Why it could not be read."""
    bounced_id: str | None
    from_me: bool
    in_inbox: bool
    in_sent: bool
    answered: bool
    """The server's flag alone. See Mailbox.is_answered."""
    gone: bool
    """In no folder. It stays until the end of a sync, in case it was only moved."""


class Folder(CacheModel, table=True):
    __table_args__ = (Index("folder_name", "account_id", "name", unique=True), {"sqlite_autoincrement": True})

    id: int = Field(primary_key=True)
    account_id: int
    name: str
    role: str
    uidvalidity: int | None
    recent_up_to: int | None
    """Each recent mail up to this UID is cached. None until that was first so."""
    listed_uidnext: int | None
    """The server's UIDNEXT when all UIDs were last compared."""
    fetched_on: str | None
    fetched_bytes: int | None


class Place(CacheModel, table=True):
    """Where the server keeps a mail. A UID below zero is void: the server has renumbered the folder."""

    __table_args__ = (
        Index("place_marked", "folder_id", "uid", "marks", sqlite_where=text("marks != 0")),
        {"sqlite_with_rowid": False},
    )

    folder_id: int = Field(primary_key=True, foreign_key="folder.id")
    uid: int = Field(primary_key=True)
    mail_id: int = Field(foreign_key="mail.id", index=True)
    marks: int


class Body(CacheModel, table=True):
    """A whole mail. Large ones are here only once they have been opened."""

    id: int = Field(primary_key=True)
    """Rises with each row, which keeps the table's pages full."""
    mail_id: int = Field(foreign_key="mail.id", ondelete="CASCADE", unique=True)
    raw: bytes


class Recipient(CacheModel, table=True):
    """Whom a mail in Sent went to."""

    address: str = Field(primary_key=True)
    mail_id: int = Field(primary_key=True, foreign_key="mail.id", ondelete="CASCADE", index=True)
    name: str
