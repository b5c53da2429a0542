"""The form that adds a mail account, or signs in to one again. Nothing is stored until its servers agree."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QFileDialog, QFormLayout, QScrollArea, QSizePolicy, QWidget

from agent.base.events import Events
from agent.mailbox.accounts import CLIENT_IDS, Accounts, checked_address
from agent.store.mail_accounts import Account
from agent.store.settings import Settings
from connectors.errors import SaysoError
from connectors.mail import providers
from connectors.mail.certificates import SelfSigned
from connectors.mail.providers import Authority, Provider
from connectors.mail.servers import LoginRefused, SendingRefused, Server, parse_server
from connectors.progress import Progress
from desktop_app.settings import account_steps
from desktop_app.widgets.basic import Banner, TaskBar, button, clear, column, line_edit, row
from desktop_app.widgets.tasks import in_background, on_gui_thread

if TYPE_CHECKING:
    from connectors.mail.oauth import Grant

NO_KEYRING = (
    "This computer has no usable keyring, so Sayso holds passwords in memory only and needs them again "
    "after each start. Installing GNOME Keyring or KWallet ends that."
)
_BY_HAND = "Sayso found no servers for this address. Your provider names them in its help pages."


class AccountForm(QWidget):
    added = Signal(object)

    def __init__(
        self, accounts: Accounts, events: Events, settings: Settings, account: Account | None = None
    ) -> None:
        super().__init__()
        self._accounts = accounts
        self._events = events
        self._settings = settings
        self._found: dict[str, Provider | None] = {}
        """What was looked up, under its domain."""
        self._client_ids: dict[str, str] = {}
        self._grant: Grant | None = None
        """Kept while the person decides about an offer, so that the browser is needed once."""
        self._trusted: set[str] = set()
        self._allow_drafts = False
        self._shown_authority: Authority | None = None
        self.name = line_edit("Your name", hint="As recipients should see it")
        self.address = line_edit("Mail address")
        self.use_browser = QCheckBox("Sign in through the browser instead")
        self.password = line_edit("Password", secret=True)
        self.client_id = line_edit("Client id")
        self.client_secret = line_edit("Client secret", secret=True)
        self.by_hand = QCheckBox("Enter the servers myself")
        self.imap = line_edit("IMAP server", hint="imap.example.org:993")
        self.smtp = line_edit("SMTP server", hint="smtp.example.org:465")
        self.username = line_edit("User name", hint="If it is not the address")
        self.certificate = line_edit("Certificate file", hint="Only if you were given one")
        self.task = TaskBar()
        self.steps = account_steps.Steps()
        self.offer = Banner()
        self._lay_out()
        if account:
            self._fill_in(account)
        self._update()
        self.address.textChanged.connect(self._start_over)
        # Not while typing: half a domain belongs to somebody else.
        self.address.editingFinished.connect(self._look_up_quietly)
        self.imap.textChanged.connect(self._update)
        self.use_browser.toggled.connect(self._update)
        self.by_hand.toggled.connect(self._suggest_servers)
        for box in (self.password, self.client_id, self.client_secret):
            box.returnPressed.connect(self.submit)
        in_background(self, lambda: self._settings.get(CLIENT_IDS), self._know_client_ids)

    def submit(self) -> None:
        self.offer.say("")
        if self.by_hand.isChecked() or self._provider():
            self._connect()
        else:
            # The person sees what was found before any password goes there.
            look_up = partial(_look_up, self.address.text())
            self.task.start("Looking for the mail servers", look_up, self._looked_up)

    def _lay_out(self) -> None:
        for banner in (self.steps, self.offer):  # or long text is cut off
            banner.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self._offer_buttons = row()
        self.offer.body.addLayout(self._offer_buttons)
        self._certificate_row = row(self.certificate, button("Choose…", self._choose_certificate))
        self._form = form = QFormLayout()
        form.addRow("Your name", self.name)
        form.addRow("Mail address", self.address)
        form.addRow(self.steps)
        form.addRow("Password", self.password)
        form.addRow("Client id", self.client_id)
        form.addRow("Client secret", self.client_secret)
        form.addRow("", self.use_browser)
        form.addRow("", self.by_hand)
        form.addRow("IMAP server", self.imap)
        form.addRow("SMTP server", self.smtp)
        form.addRow("User name", self.username)
        form.addRow("Certificate", self._certificate_row)
        column(form, self.task, self.offer, None, on=self)
        self.setFocusProxy(self.name)

    def _fill_in(self, account: Account) -> None:
        self.name.setText(account.name)
        self.address.setText(account.address)
        self.address.setReadOnly(True)
        self.imap.setText(_written(account.imap))
        self.smtp.setText(_written(account.smtp))
        self.use_browser.setChecked(bool(account.authority))
        self._found[_domain(account.address)] = providers.for_imap_host(account.imap.host)
        self.by_hand.setChecked(not self._provider())
        self.setFocusProxy(self.client_id if account.authority else self.password)

    def _provider(self) -> Provider | None:
        """What the person enters by hand counts before what was looked up."""
        address = self.address.text()
        if preset := providers.for_address(address):
            return preset
        found = self._found.get(_domain(address))
        if not self.by_hand.isChecked():
            return found
        typed = self.imap.text().strip().rpartition(":")[0]
        return found if found and found.imap and found.imap.host == typed else providers.for_imap_host(typed)

    def _authority(self) -> Authority | None:
        provider = self._provider()
        if provider and provider.authority and (provider.sign_in == "oauth" or self.use_browser.isChecked()):
            return providers.authority(provider.authority)
        return None

    def _update(self) -> None:
        provider, authority, by_hand = self._provider(), self._authority(), self.by_hand.isChecked()
        has_choice = provider and provider.authority and provider.sign_in != "oauth"
        for part, shown in (
            (self.password, not authority and not (provider and provider.sign_in == "none")),
            (self.client_id, authority),
            (self.client_secret, authority and authority.needs_secret),
            (self.use_browser, has_choice),
            *((box, by_hand) for box in (self.imap, self.smtp, self.username)),
        ):
            self._form.setRowVisible(part, bool(shown))
        self._form.setRowVisible(self._certificate_row, by_hand)
        if authority != self._shown_authority:
            self._shown_authority = authority
            self._know_client_ids(self._client_ids)
        if not provider:
            self.steps.walk_through(_BY_HAND if self._found_nothing() else "", [])
            return
        steps = [
            *([] if authority and has_choice else provider.steps),
            *(authority.steps if authority else []),
        ]
        hosts = dict.fromkeys(server.host for server in (provider.imap, provider.smtp) if server)
        where = f" ({' and '.join(hosts)})" if hosts and not by_hand else ""
        self.steps.walk_through(f"For {provider.name}{where}:", steps)

    def _found_nothing(self) -> bool:
        return self._found.get(_domain(self.address.text()), True) is None and not self.address.isReadOnly()

    def _know_client_ids(self, known: dict[str, str]) -> None:
        self._client_ids = known
        if authority := self._authority():
            self.client_id.setText(known.get(authority.name, ""))
            hint = "Empty keeps the one you gave before" if authority.name in known else ""
            self.client_secret.setPlaceholderText(hint)

    def _start_over(self) -> None:
        self._grant, self._trusted, self._allow_drafts = None, set(), False
        self.offer.say("")
        self._suggest_servers()

    def _suggest_servers(self) -> None:
        """Replaces earlier suggestions, but nothing that the person typed."""
        address = self.address.text()
        known = providers.for_address(address) or self._found.get(_domain(address))
        for box, server in ((self.imap, known and known.imap), (self.smtp, known and known.smtp)):
            if box.text() in ("", box.property("suggested")):
                box.setProperty("suggested", _written(server) if server else "")
                box.setText(box.property("suggested"))
        self._update()

    def _look_up_quietly(self) -> None:
        address = self.address.text()
        if not self.by_hand.isChecked() and not self._provider() and _domain(address) not in self._found:
            in_background(self, lambda: _look_up(address, Progress()), self._looked_up, lambda _: None)

    def _looked_up(self, result: tuple[str, Provider | None]) -> None:
        domain, provider = result
        self._found[domain] = provider
        if domain == _domain(self.address.text()) and not provider:
            self.by_hand.setChecked(True)
        self._update()

    def _connect(self) -> None:
        accounts, events = self._accounts, self._events
        address, password, name = self.address.text(), self.password.text(), self.name.text()
        boxes, by_hand = (self.imap, self.smtp, self.username, self.certificate), self.by_hand.isChecked()
        imap, smtp, username, certificate = (box.text().strip() if by_hand else "" for box in boxes)
        provider, authority = self._provider(), self._authority()
        client = self.client_id.text(), self.client_secret.text()
        trusted, allow_drafts = set(self._trusted), self._allow_drafts

        def add(progress: Progress) -> Account:
            if by_hand and not provider and not (imap and smtp):
                raise SaysoError("Enter both the IMAP and the SMTP server.")
            servers = [parse_server(typed) if typed else None for typed in (imap, smtp)]
            grant = self._grant if authority else None
            if authority and not grant:
                open_page = partial(on_gui_thread, self, self._open_sign_in)
                self._grant = grant = accounts.sign_in(address, authority.name, *client, open_page, progress)
            account = accounts.add(
                address,
                grant or password,
                name=name,
                provider=provider,
                imap=servers[0],
                smtp=servers[1],
                ca_pem=_read_certificate(certificate) if certificate else None,
                username=username or None,
                trusted=trusted,
                allow_drafts=allow_drafts,
                progress=progress,
            )
            events.changed.emit("accounts")
            return account

        self.task.start("Checking the account", add, self.added.emit, self._failed)
        self._bring_into_view(self.task)

    def _open_sign_in(self, url: str) -> None:
        if not account_steps.open_page(url):
            self.task.cancel()
            self.task.banner.say(
                "Sayso could not open a browser. Set a default browser and try again.", "error"
            )

    def _failed(self, error: SaysoError) -> None:
        if isinstance(error, SelfSigned):
            lines = f"{error.fingerprint[:47]}\n{error.fingerprint[48:]}"
            text = f"{error} Trust it only if this is your server's SHA-256 fingerprint:\n\n{lines}"
            self._make_offer(text, "Trust it for this account", partial(self._trusted.add, error.fingerprint))
        elif isinstance(error, SendingRefused):
            text = (
                f"Reading mail works, but {error} Or let Sayso save each mail that you approve in your "
                "Drafts folder, for you to send from your usual mail program."
            )
            self._make_offer(text, "Use Drafts instead", partial(setattr, self, "_allow_drafts", True))
        else:
            if isinstance(error, LoginRefused):  # the browser may have signed in somebody else
                self._grant = None
            self._bring_into_view(self.task)

    def _make_offer(self, text: str, label: str, accept: Callable[[], None]) -> None:
        def accepted() -> None:
            accept()
            self.submit()

        self.task.banner.say("")
        clear(self._offer_buttons)
        self._offer_buttons.addStretch()
        self._offer_buttons.addWidget(button(label, accepted))
        self.offer.say(text, "warning")
        self._bring_into_view(self.offer)

    def _bring_into_view(self, part: QWidget) -> None:
        viewport = self.parentWidget()
        if viewport and isinstance(area := viewport.parentWidget(), QScrollArea):
            QTimer.singleShot(50, area, lambda: area.ensureWidgetVisible(part))  # once it is laid out

    def _choose_certificate(self) -> None:
        if chosen := QFileDialog.getOpenFileName(self, "Certificate", filter="Certificates (*.pem *.crt)")[0]:
            self.certificate.setText(chosen)


def _look_up(address: str, progress: Progress) -> tuple[str, Provider | None]:
    from connectors.mail import autoconfig

    return _domain(address), autoconfig.find(checked_address(address), progress)


def _domain(address: str) -> str:
    return address.strip().rpartition("@")[2].lower()


def _written(server: Server) -> str:
    return f"[{server.host}]:{server.port}" if ":" in server.host else f"{server.host}:{server.port}"


def _read_certificate(path: str) -> str:
    try:
        return Path(path).read_text("ascii", "replace")
    except OSError as error:
        raise SaysoError(f"The certificate could not be read: {error.strerror}.") from error
