"""Removes an account, with what waits for it and what was kept of its mail."""

from functools import partial

from sqlmodel import Session, col, select

from agent.base.events import Events
from agent.gate.gate import Gate
from agent.mailbox.accounts import Accounts
from agent.oversight import erasing
from agent.runs.runner import UNFINISHED, Runner
from agent.store.cache import StoredMail
from agent.store.database import Database
from agent.store.mail_accounts import Account
from agent.store.tables import LIVE, Action, Run, State, Version


class AccountRemover:
    def __init__(
        self, events: Events, gate: Gate, runner: Runner, accounts: Accounts, cache: Database
    ) -> None:
        self._events = events
        self._gate = gate
        self._database = gate.database
        self._runner = runner
        self._accounts = accounts
        self._cache = cache

    def remove_account(self, account_id: int) -> None:
        """Payments stay: they need the bank, not the mailbox."""
        if not (account := self._accounts.get(account_id)):
            return
        keys = self._keys_of(account)
        senders = {one for one in account.addresses if self._accounts.sending_as(one) == account}
        # Before, so that an interrupted removal can be repeated. After, for what was started meanwhile.
        self._forget(account, keys, senders)
        self._accounts.remove(account_id)
        self._forget(account, keys, senders)
        self._database.scrub()
        for topic in ("accounts", "mail", "queue", "runs", "activity"):
            self._events.changed.emit(topic)

    def _keys_of(self, account: Account) -> set[str]:
        """With the mails that were deleted since, of which nothing says whose they were."""
        with self._cache.read() as session:
            owners = dict(session.exec(select(StoredMail.key, StoredMail.account_id)).all())
        with self._database.read() as session:
            ended = session.exec(select(Run.input).where(col(Run.state).not_in(UNFINISHED)))
            past = {key for given in ended for key in erasing.keys_in(given.get("mail"), given.get("mails"))}
        return {key for key, owner in owners.items() if owner == account.id} | (past - owners.keys())

    def _forget(self, account: Account, keys: set[str], senders: set[str]) -> None:
        reason = f"The account {account.address} was removed."
        for action in self._gate.in_state(State.WAITING, State.APPROVED):
            with self._database.read() as session:
                needs_it = _belongs_to(session, account, keys, senders, action)
            if needs_it and self._gate.kinds[action.kind].category in ("mail", "delete"):
                self._gate.withdraw(action.id, reason)
        with self._database.read() as session:
            going_on = session.exec(select(Action.run_id).where(col(Action.state).in_(LIVE)))
            run_ids = erasing.runs_about(session, keys) - set(going_on)
        stopped = [run.id for run in self._runner.unfinished() if run.id in run_ids]
        for run_id in stopped:
            self._runner.stop(run_id, reason)
        with self._database.write() as session:
            for run_id in stopped:  # so that it starts again if the account is added again
                session.get_one(Run, run_id).key += f":removed {run_id}"
            erasing.erase(
                session, keys, run_ids, account.address, partial(_belongs_to, session, account, keys, senders)
            )


def _belongs_to(
    session: Session, account: Account, keys: set[str], senders: set[str], action: Action
) -> bool:
    current = (Version.action_id == action.id, Version.number == action.version)
    destination = session.exec(select(Version.destination).where(*current)).one()
    if sender := destination.get("sender"):
        return sender.lower() in senders
    named = destination.get("account_id") == account.id or destination.get("account") == account.address
    return named or not keys.isdisjoint(erasing.keys_in(action.context))
