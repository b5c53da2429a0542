"""Which snapshots are worth keeping."""

from datetime import datetime, timedelta

from connectors.backup.snapshots import Snapshot

_ALWAYS_NEWEST = 3
# Up to each age, the newest snapshot of each hour, day, week, month and year is kept.
_PERIODS = (
    (timedelta(days=1), "%Y-%m-%d %H"),
    (timedelta(days=14), "%Y-%m-%d"),
    (timedelta(weeks=8), "%G week %V"),
    (timedelta(days=366), "%Y-%m"),
    (timedelta.max, "%Y"),
)


def worth_keeping(newest_first: list[Snapshot], now: datetime) -> set[str]:
    """Also the last backup of each folder, and the last that went without a problem."""
    newest: dict[object, str] = {}
    for snapshot in newest_first:
        pattern = next(pattern for age, pattern in _PERIODS if now - snapshot.at <= age)
        newest.setdefault(snapshot.at.strftime(pattern), snapshot.name)
        for folder in snapshot.folders:
            newest.setdefault((folder, bool(snapshot.problems)), snapshot.name)
    return {*newest.values(), *(snapshot.name for snapshot in newest_first[:_ALWAYS_NEWEST])}
