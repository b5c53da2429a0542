"""When a notification may be shown."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta

from agent.base.events import Notice
from agent.store.settings import Option, Settings

QUIET_HOURS: Option[list[str]] = Option("quiet_hours", [])
"""From and until, as local times like "22:00"."""
REVIEW_TIMES: Option[list[str]] = Option("review_times", [])
HIDE_CONTENT = Option("notifications_hide_content", False)


@dataclass(frozen=True)
class Hours:
    quiet: list[time]
    reviews: list[time]

    @classmethod
    def chosen(cls, settings: Settings) -> "Hours":
        return cls(*([time.fromisoformat(t) for t in settings.get(o)] for o in (QUIET_HOURS, REVIEW_TIMES)))

    def allow(self, notice: Notice, arrived: datetime, now: datetime) -> bool:
        """Both times are local. Something that waits on the person and is pressing is never held back."""
        if notice.urgent and notice.review:
            return True
        if self._is_quiet(now.time()):
            return False
        if not notice.review or not self.reviews:
            return True
        days = (now.date(), now.date() - timedelta(days=1))
        return any(arrived <= datetime.combine(d, t, now.tzinfo) <= now for d in days for t in self.reviews)

    def _is_quiet(self, at: time) -> bool:
        if not self.quiet:
            return False
        start, end = self.quiet
        return start <= at < end if start <= end else at >= start or at < end
