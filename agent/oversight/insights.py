"""Figures on how the person decides, and what would save them questions. All come from the database."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from statistics import median

from sqlmodel import col, select

from agent.base import clock
from agent.gate import audit
from agent.mailbox.mailbox import Mailbox
from agent.oversight.drills import CAUGHT, MISSED
from agent.policy.confidence import THRESHOLD, Confidence
from agent.policy.policy import Policy
from agent.policy.rules import Rule, Then, When
from agent.store.database import Database
from agent.store.settings import Settings
from agent.store.tables import AuditEntry, Run

WEEKS = 8
BANDS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9)
_COUNTED = ("approved", "edited", "denied", "asked", "answered", "dismissed", CAUGHT, MISSED)
_A_HABIT = 3
_ENOUGH_CASES = 10


@dataclass
class Week:
    monday: date
    counts: Counter[str] = field(default_factory=Counter)
    seconds: list[float] = field(default_factory=list)

    @property
    def review_seconds(self) -> float:
        return median(self.seconds) if self.seconds else 0.0


@dataclass(frozen=True)
class Suggestion:
    text: str
    rule: Rule | None = None
    threshold: float | None = None


@dataclass(frozen=True)
class Insights:
    weeks: list[Week]
    right_and_wrong: list[tuple[int, int]]
    """For each band of confidence."""
    suggestions: list[Suggestion]


class InsightFinder:
    def __init__(
        self, database: Database, settings: Settings, mailbox: Mailbox, policy: Policy, confidence: Confidence
    ) -> None:
        self._database = database
        self._settings = settings
        self._mailbox = mailbox
        self._policy = policy
        self._confidence = confidence

    def gather(self) -> Insights:
        this_week = _monday(clock.now())
        weeks = {day: Week(day) for day in (this_week - timedelta(weeks=n) for n in reversed(range(WEEKS)))}
        since = (clock.now() - timedelta(weeks=WEEKS)).isoformat()
        query = select(AuditEntry).where(col(AuditEntry.event).in_(_COUNTED), AuditEntry.at >= since)
        with self._database.read() as session:
            entries = list(session.exec(query))
        for entry in entries:
            if week := weeks.get(_monday(datetime.fromisoformat(entry.at))):
                week.counts[entry.event] += 1
                if entry.event == "approved":
                    week.seconds.append(audit.data_of(entry)["seconds"])
        history = [
            (score, right)
            for kind in ("sorting", "draft")
            for _, score, right in self._confidence.history(kind)
        ]
        in_band = Counter((max(band for band in BANDS if band <= score), right) for score, right in history)
        suggestions = self._rules_to_suggest(entries) + _threshold_to_suggest(
            self._settings.get(THRESHOLD), history
        )
        return Insights(
            list(weeks.values()), [(in_band[b, True], in_band[b, False]) for b in BANDS], suggestions
        )

    def _rules_to_suggest(self, entries: list[AuditEntry]) -> list[Suggestion]:
        decided = [
            e for e in entries if e.actor == audit.PERSON and e.event in ("approved", "denied", "dismissed")
        ]
        with self._database.read() as session:
            runs = session.exec(
                select(Run).where(col(Run.id).in_({e.run_id for e in decided}), Run.skill == "reply")
            )
            keys = {run.id: run.input["mail"] for run in runs}
        declined: defaultdict[str, set[str]] = defaultdict(set)
        wanted = set()
        for entry in decided:
            if entry.run_id in keys and (mail := self._mailbox.get(keys[entry.run_id])):
                wanted.add(mail.sender) if entry.event == "approved" else declined[mail.sender].add(mail.key)
        return [
            Suggestion(
                f"You turned down all {len(mails)} replies to {sender}. Stop preparing them?",
                Rule(When(sender=sender), Then(never_draft=True)),
            )
            for sender, mails in declined.items()
            if len(mails) >= _A_HABIT and sender not in wanted and self._policy.may_draft(next(iter(mails)))
        ]


def _monday(moment: datetime) -> date:
    day = moment.astimezone().date()
    return day - timedelta(days=day.weekday())


def _threshold_to_suggest(threshold: float, history: list[tuple[float, bool]]) -> list[Suggestion]:
    lower = round(threshold - 0.1, 2)
    cases = [right for score, right in history if lower <= score < threshold]
    if lower < 0 or len(cases) < _ENOUGH_CASES or sum(cases) < 0.9 * len(cases):
        return []
    band = f"{lower:.0%} to {threshold:.0%}"
    told = f"When Sayso was {band} sure, it was right {sum(cases)} times of {len(cases)}."
    return [Suggestion(f"{told} Ask only below {lower:.0%}?", threshold=lower)]
