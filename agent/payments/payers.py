"""The accounts that the person pays from, and their optional FinTS logins."""

from dataclasses import dataclass, field
from functools import partial

from sqlmodel import Session, col, select

from agent.base.events import Events
from agent.store.banks import BankAccount, BankLogin
from agent.store.database import Database
from connectors.banks import iban as ibans
from connectors.banks.fints_login import Login, check_url
from connectors.errors import SaysoError
from connectors.secrets import Secrets

_ENTER_PIN = "Enter it in Settings, under Banks."


@dataclass(frozen=True)
class Access:
    """A FinTS login as the person types it."""

    url: str
    user: str
    product_id: str
    pin: str = field(default="", repr=False)
    """Empty keeps the stored one."""
    ca_pem: str | None = None


@dataclass(frozen=True)
class PayerAccount:
    id: int
    holder: str
    iban: str
    bic: str
    label: str
    can_fints: bool
    access: Access | None = None
    pin_blocked: bool = False


class PayerAccounts:
    def __init__(self, database: Database, secrets: Secrets, events: Events) -> None:
        self._database = database
        self._secrets = secrets
        self._events = events

    def all(self) -> list[PayerAccount]:
        with self._database.read() as session:
            query = select(BankAccount, BankLogin).outerjoin(BankLogin).order_by(col(BankAccount.id))
            return [_shown(account, login) for account, login in session.exec(query)]

    def unattended(self) -> list[str]:
        """The IBANs whose statements the daily job may fetch."""
        with self._database.read() as session:
            usable = col(BankLogin.unattended), ~col(BankLogin.pin_blocked)
            return list(session.exec(select(BankAccount.iban).join(BankLogin).where(*usable)))

    def save(self, holder: str, iban: str, label: str = "", access: Access | None = None) -> None:
        """Adds the account, or changes the one with this IBAN. The bank is not contacted."""
        holder, iban = " ".join(holder.split()), ibans.compact(iban).removeprefix("IBAN")
        if not holder:
            raise SaysoError("The account holder's name is missing.", "Enter it as your bank writes it.")
        if not ibans.is_valid(iban):
            raise SaysoError("This is no valid IBAN: its length or its check digits are wrong.")
        bank = ibans.bank_of(iban)
        login = self._checked_login(iban, access) if access else None
        if login and access and access.pin:
            self._secrets.set(pin_name(login.name), access.pin)
        with self._database.write() as session:
            if login:
                session.merge(login)
                session.flush()
            account = BankAccount(
                iban=iban,
                holder=holder,
                bic=bank.bic,
                label=" ".join(label.split()) or bank.name or f"Account ending in {iban[-4:]}",
                login=login.name if login else None,
            )
            if known := session.exec(select(BankAccount.id).where(BankAccount.iban == iban)).first():
                account.id = known
            session.merge(account)
        self._tidy()

    def remove(self, account_id: int) -> None:
        with self._database.write() as session:
            if account := session.get(BankAccount, account_id):
                session.delete(account)
        self._tidy()

    def login(self, iban: str) -> Login:
        with self._database.read() as session:
            stored = _login_of(session, iban)
        pin = self._secrets.get(pin_name(stored.name))
        if stored.pin_blocked:
            raise _blocked()
        if not pin:
            raise SaysoError("Sayso does not have the PIN for this account.", _ENTER_PIN)
        return Login(
            stored.url,
            iban[4:12],
            stored.user,
            stored.product_id,
            stored.ca_pem,
            pin,
            stored.state,
            keep_state=lambda state: self.note(iban, state=state),
            block_pin=partial(self._block_pin, iban),
            unblock_pin=partial(self.note, iban, pin_blocked=False),
        )

    def note(self, iban: str, **values: object) -> None:
        with self._database.write() as session:
            _login_of(session, iban).sqlmodel_update(values)

    def _block_pin(self, iban: str) -> None:
        with self._database.write() as session:
            login = _login_of(session, iban)
            if login.pin_blocked:
                raise _blocked()
            login.pin_blocked = True

    def _checked_login(self, iban: str, access: Access) -> BankLogin:
        url, user, product_id = access.url.strip(), access.user.strip(), access.product_id.strip()
        if not iban.startswith("DE"):
            raise SaysoError("FinTS works only with German accounts.")
        check_url(url)
        for what, value, longest in (("login name", user, 30), ("product id", product_id, 25)):
            if not 0 < len(value) <= longest or max(value) > "\xff":
                raise SaysoError(f"The {what} must have 1 to {longest} Latin letters, digits or signs.")
        if max(access.pin, default="") > "\xff":
            raise SaysoError("The PIN has a character that FinTS cannot carry.")
        login = BankLogin(name=f"{iban[4:12]}/{user}", url=url, product_id=product_id, ca_pem=access.ca_pem)
        if access.pin:
            return login
        with self._database.read() as session:
            known = session.get(BankLogin, login.name)
        # A stored PIN never goes to another address.
        if not known or (known.url, known.product_id) != (url, product_id):
            raise SaysoError("The PIN is missing.", "A new or changed login needs it.")
        return known

    def _tidy(self) -> None:
        with self._database.write() as session:
            used = set(session.exec(select(BankAccount.login)))
            unused = [login for login in session.exec(select(BankLogin)) if login.name not in used]
            for login in unused:
                session.delete(login)
        self._events.changed.emit("banks")
        for login in unused:
            self._secrets.delete(pin_name(login.name))


def pin_name(login: str) -> str:
    return f"bank PIN {login}"


def _login_of(session: Session, iban: str) -> BankLogin:
    login = session.exec(select(BankLogin).join(BankAccount).where(BankAccount.iban == iban)).first()
    if login is None:
        raise SaysoError(f"The account {iban} has no FinTS login.", "Add one in Settings, under Banks.")
    return login


def _blocked() -> SaysoError:
    return SaysoError(
        "The bank did not accept this PIN last time, so Sayso will not try it again.", _ENTER_PIN
    )


def _shown(account: BankAccount, login: BankLogin | None) -> PayerAccount:
    access = Access(login.url, login.user, login.product_id, ca_pem=login.ca_pem) if login else None
    blocked = bool(login and login.pin_blocked)
    return PayerAccount(
        account.id, account.holder, account.iban, account.bic, account.label, bool(login), access, blocked
    )
