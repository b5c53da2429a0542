"""Questions about the cached mail. Only `raw` and `read` may go to the server."""

import json
import re
import sqlite3
from collections.abc import Collection
from datetime import datetime
from typing import Any, cast

from sqlalchemy import text
from sqlmodel import Session, col, func, or_, select

from agent.mailbox.accounts import Accounts
from agent.mailbox.entries import DELETED
from agent.mailbox.index import Index
from agent.store.cache import Body, Folder, Place, Recipient, StoredMail
from agent.store.database import Database
from agent.store.mail_accounts import Account
from agent.store.search import PRESENT, find_ids
from connectors.errors import SaysoError, Unavailable
from connectors.mail.compose import bare_subject
from connectors.mail.copies import Copy
from connectors.mail.imap import Imap
from connectors.mail.message import Address, Mail

_NEWEST_FIRST = col(StoredMail.date).desc()
_PRESENT = text(PRESENT)
_NOT_YET = ("That mail has not been fetched again yet.", "If Sayso is paused, choose Resume.")
_WITH_IDS = select(StoredMail).where(text("id IN (SELECT value FROM json_each(:ids))"))
_GONE = ("That mail is no longer in your mailbox.", "It may have been deleted elsewhere.")
FORWARD = re.compile(r"\s*(fwd?|wg|tr|rv|enc|doorst|转发)\s?[:：]", re.I)


class Mailbox:
    def __init__(self, cache: Database, accounts: Accounts) -> None:
        self._cache = cache
        self._accounts = accounts

    def get(self, key: str) -> StoredMail | None:
        return next(iter(self._mails(StoredMail.key == key)), None)

    def find(self, message_id: str) -> StoredMail | None:
        """If several mails share the id, the one that arrived first."""
        wanted = f"<{message_id.strip().strip('<>')}>"
        either = or_(StoredMail.message_id == wanted, StoredMail.original_id == wanted)
        return next(iter(self._mails(either, order=StoredMail.arrived, limit=1)), None)

    def read(self, key: str) -> Mail:
        from connectors.mail.parse import parse  # late: the parser is large

        return parse(self.raw(key))

    def raw(self, key: str) -> bytes:
        if not (mail := self.get(key)):
            raise Unavailable(*_NOT_YET) if self.is_filling() else SaysoError(*_GONE)
        with self._cache.read() as session:
            raw = session.exec(select(Body.raw).where(Body.mail_id == mail.id)).first()
        if raw is None:
            raw = self._fetch(mail)
            with self._cache.explaining(), Index(self._cache.path) as index:
                index.keep_body(key, raw)
        return raw

    def thread(self, key: str) -> list[StoredMail]:
        """Oldest first, with the mail itself."""
        mail = self.get(key)
        return self._mails(StoredMail.thread == mail.thread, order=StoredMail.date) if mail else []

    def inbox_since(self, account_id: int, when: datetime) -> list[StoredMail]:
        """Newest first, by the time of arrival at the server."""
        return self._mails(
            text("in_inbox = 1"),
            StoredMail.account_id == account_id,
            StoredMail.arrived >= when,
            order=col(StoredMail.arrived).desc(),
        )

    def is_answered(self, key: str) -> bool:
        """A forward or an out-of-office notice is no answer."""
        mail = self.get(key)
        if not mail or mail.answered or not mail.message_id:
            return bool(mail and mail.answered)
        replies = [
            reply
            for reply in self._mails(StoredMail.in_reply_to == mail.message_id, order=None)
            if reply.in_sent and reply.nature != "automatic" and not FORWARD.match(reply.subject)
        ]
        same_id = self._mails(StoredMail.message_id == mail.message_id, order=None) if replies else []
        twins = [one for one in same_id if _gist(one) != _gist(mail)]
        return any(not twins or self._is_about(reply, mail, twins) for reply in replies)

    def _is_about(self, reply: StoredMail, mail: StoredMail, twins: list[StoredMail]) -> bool:
        """Some programs give several mails one id. If they are alike, only the server's flag counts."""
        with self._cache.read() as session:
            readers = set(session.exec(select(Recipient.address).where(Recipient.mail_id == reply.id)))

        def fits(one: StoredMail) -> bool:
            same_subject = bare_subject(one.subject) == bare_subject(reply.subject)
            return same_subject and one.sender in readers and one.date <= reply.date

        return fits(mail) and not any(map(fits, twins))

    def sent_since(self, when: datetime) -> list[StoredMail]:
        """Oldest first."""
        return self._mails(col(StoredMail.in_sent), StoredMail.date >= when, _PRESENT, order=StoredMail.date)

    def from_since(self, address: str, when: datetime) -> list[StoredMail]:
        return self._mails(StoredMail.sender == address.lower(), StoredMail.date >= when)

    def all_listed(self, account_id: int) -> bool:
        """Whether each folder has been fetched in full at least once."""
        query = select(Folder.listed_uidnext).where(Folder.account_id == account_id)
        with self._cache.read() as session:
            return None not in session.exec(query).all()

    def is_filling(self) -> bool:
        """An inbox has yet to be fetched in full, so a mail that is missing may not be gone."""
        listed = select(Folder.account_id).where(Folder.role == "inbox", col(Folder.listed_uidnext) > 0)
        with self._cache.read() as session:
            whole = set(session.exec(listed))
        return any(account.id not in whole for account in self._accounts.all())

    def copies_by_account(self, keys: Collection[str]) -> list[tuple[Account, dict[str, list[Copy]]]]:
        """Where the servers keep these mails, by key."""
        query = (
            select(StoredMail, Folder, Place.uid)
            .join(Place, col(Place.mail_id) == StoredMail.id)
            .join(Folder)
            .where(col(StoredMail.key).in_(keys), col(Place.marks).op("&")(DELETED) == 0)
            .order_by(_NEWEST_FIRST, col(Folder.role).desc())
        )
        found: dict[int, dict[str, list[Copy]]] = {}
        with self._cache.read() as session:
            for mail, folder, uid in session.exec(query):
                told = (mail.message_id, mail.sender, mail.subject, mail.arrived.isoformat())
                copy = Copy(folder.name, folder.uidvalidity or 0, uid, *told)
                found.setdefault(mail.account_id, {}).setdefault(mail.key, []).append(copy)
        if not found:
            raise SaysoError(*_GONE)
        return [(self._accounts.require(account_id), mails) for account_id, mails in found.items()]

    def keys_at(self, account_id: int, folder: str, uidvalidity: int, uids: Collection[int]) -> set[str]:
        query = (
            select(StoredMail.key)
            .join(Place)
            .join(Folder)
            .where(Folder.account_id == account_id, Folder.name == folder, Folder.uidvalidity == uidvalidity)
            .where(
                text("uid IN (SELECT value FROM json_each(:uids))").bindparams(uids=json.dumps(list(uids)))
            )
        )
        with self._cache.read() as session:
            return set(session.exec(query))

    def has_written_to(self, address: str) -> bool:
        return bool(self._cache.rows("SELECT 1 FROM recipient WHERE address = ? LIMIT 1", address.lower()))

    def sent_to(self, address: str, limit: int = 5) -> list[StoredMail]:
        """Newest first."""
        ids = select(Recipient.mail_id).where(Recipient.address == address.lower())
        return self._mails(col(StoredMail.id).in_(ids), limit=limit)

    def known_correspondents(self) -> list[Address]:
        """Everyone the person has written to, the most frequent first."""
        return list(self._cache.remember(_correspondents))

    def bounces_since(self, when: datetime) -> list[StoredMail]:
        """Those that name the mail that came back. A warning of a delay is not among them."""
        named = col(StoredMail.bounced_id).is_not(None)
        return self._mails(named, StoredMail.arrived >= when, order=col(StoredMail.arrived).desc())

    def unreadable(self) -> list[StoredMail]:
        return self._mails(
            col(StoredMail.unreadable).is_not(None), _PRESENT, order=col(StoredMail.arrived).desc()
        )

    def recent(self, limit: int = 50) -> list[StoredMail]:
        return self._mails(_PRESENT, col(StoredMail.unreadable).is_(None), limit=limit)

    def inbox(self, limit: int = 50) -> list[StoredMail]:
        return self._mails(col(StoredMail.in_inbox), col(StoredMail.unreadable).is_(None), limit=limit)

    def sent(self, limit: int = 50) -> list[StoredMail]:
        return self._mails(col(StoredMail.in_sent), _PRESENT, limit=limit)

    def some(self, keys: Collection[str], limit: int = 50) -> list[StoredMail]:
        listed = text("key IN (SELECT value FROM json_each(:keys))").bindparams(keys=json.dumps(list(keys)))
        return self._mails(listed, _PRESENT, limit=limit)

    def search(self, query: str, limit: int = 50) -> list[StoredMail]:
        """Best first. Knows "phrases", from:, to:, subject:, after:, before: and has:attachment."""
        with self._cache.read() as session:
            ids = find_ids(cast(sqlite3.Connection, session.connection().connection), query, limit)
            found = {mail.id: mail for mail in session.exec(_WITH_IDS, params={"ids": json.dumps(ids)})}
        return [found[each] for each in ids]

    def _mails(self, *where: Any, order: Any = _NEWEST_FIRST, limit: int | None = None) -> list[StoredMail]:
        with self._cache.read() as session:
            return list(session.exec(select(StoredMail).where(*where).order_by(order).limit(limit)))

    def _fetch(self, mail: StoredMail) -> bytes:
        with self._cache.read() as session:
            places = session.exec(
                select(Folder.name, Folder.uidvalidity, Place.uid)
                .join(Place)
                .where(Place.mail_id == mail.id, Place.uid > 0)
            ).all()
        with Imap(self._accounts.login(self._accounts.require(mail.account_id))) as imap:
            for folder, uidvalidity, uid in places:
                if imap.select(folder).uidvalidity == uidvalidity and (fetched := imap.fetch([uid])):
                    return fetched[0].raw
        raise Unavailable(
            "That mail has been moved or deleted on the server.", "Try again after the next sync."
        )


def _gist(mail: StoredMail) -> tuple[str, str, str]:
    """The same for one mail in two accounts."""
    return mail.sender, mail.subject, mail.preview


def _correspondents(session: Session) -> list[Address]:
    people = select(func.max(Recipient.name), Recipient.address).group_by(Recipient.address)
    return [Address(*row) for row in session.exec(people.order_by(func.count().desc()))]
