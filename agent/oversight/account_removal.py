"""Removes an account together with the questions and actions that wait for it."""

from agent.base.events import Events
from agent.gate.gate import Gate, Review
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox
from agent.runs.runner import Runner
from agent.store.mail_accounts import Account
from agent.store.tables import RunState, State


class AccountRemover:
    def __init__(
        self, events: Events, gate: Gate, runner: Runner, accounts: Accounts, mailbox: Mailbox
    ) -> None:
        self._events = events
        self._gate = gate
        self._runner = runner
        self._accounts = accounts
        self._mailbox = mailbox

    def remove_account(self, account_id: int) -> None:
        """Payments stay: they need the bank, not the mailbox."""
        if not (account := self._accounts.get(account_id)):
            return
        reason = f"The account {account.address} was removed."
        for run in self._runner.unfinished():
            if run.state != RunState.AT_GATE and self._holds(account, run.input.get("mail")):
                self._runner.stop(run.id, reason)
        for action in self._gate.in_state(State.WAITING, State.APPROVED):
            is_about_mail = self._gate.kinds[action.kind].category in ("mail", "delete")
            if is_about_mail and self._needs(account, self._gate.review(action.id)):
                self._gate.withdraw(action.id, reason)
        self._accounts.remove(account_id)
        for topic in ("accounts", "mail"):
            self._events.changed.emit(topic)

    def _needs(self, account: Account, review: Review) -> bool:
        destination = review.content.destination
        if sender := destination.get("sender"):
            owner = self._accounts.sending_as(sender)
            return bool(owner and owner.id == account.id)
        named = destination.get("account_id") == account.id or destination.get("account") == account.address
        return named or self._holds(account, (review.action.context.get("source") or {}).get("key"))

    def _holds(self, account: Account, key: object) -> bool:
        mail = self._mailbox.get(key) if isinstance(key, str) else None
        return bool(mail and mail.account_id == account.id)
