"""Stores statement lines once, however the files that hold them overlap."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from datetime import date
from itertools import islice
from typing import Any

from sqlmodel import Session, col, or_, select

from agent.payments.banks.evidence import telling_words
from agent.payments.banks.statements.model import Line, Statement
from agent.store.banks import StatementLine, amount_key
from connectors.banks.iban import compact

_FILLED_IN = ("value_day", "currency", "name", "iban", "end_to_end_id", "account", "is_return")
_MOST_ALIKE = 200


def store(session: Session, statement: Statement) -> tuple[int, int]:
    """Returns how many booked lines were new, and how many known. Twins within one file are two lines."""
    source = statement.source or statement.format
    incoming = [_row(line, source) for line in statement.lines if line.booked and line.day]
    if not incoming:
        return 0, 0
    days = [day for line in incoming for day in _days(line)]
    near = (col(day).between(min(days), max(days)) for day in (StatementLine.day, StatementLine.value_day))
    worded: defaultdict[tuple[str, str], list[StatementLine]] = defaultdict(list)
    for known in session.exec(select(StatementLine).where(or_(*near))):
        worded[known.amount, known.seen_as.get(source, "")].append(known)
    rest = []
    for line in incoming:
        if same_wording := worded[line.amount, line.seen_as[source]]:
            same_wording.pop()
        else:
            rest.append(line)
    # One table layout always words a line the same way, while a bank's camt files differ in detail.
    others = (known for group in worded.values() for known in group if statement.source not in known.seen_as)
    new = _without_twins(rest, others)
    session.add_all(new)
    return len(new), len(incoming) - len(new)


def _without_twins(lines: list[StatementLine], stored: Iterable[StatementLine]) -> list[StatementLine]:
    """A stored line that came in another form takes in what its twin adds."""
    dated: defaultdict[tuple[str, date], dict[int, StatementLine]] = defaultdict(dict)
    for known in stored:
        for day in _days(known):
            dated[known.amount, day][known.id] = known
    new = []
    for line in lines:
        candidates = (known for day in _days(line) for known in dated[line.amount, day].values())
        if twin := next((known for known in islice(candidates, _MOST_ALIKE) if _same(known, line)), None):
            for day in _days(twin):
                del dated[twin.amount, day][twin.id]
            _merge(twin, line)
        else:
            new.append(line)
    return new


def _row(line: Line, source: str) -> StatementLine:
    parts = (
        str(line.day),
        line.currency,
        line.name,
        line.text,
        line.iban,
        line.end_to_end_id,
        _number(line.account),
    )
    wording = hashlib.sha256("|".join(map(compact, parts)).encode()).hexdigest()[:16]
    values: dict[str, Any] = asdict(line) | {"amount": amount_key(line.amount), "seen_as": {source: wording}}
    return StatementLine(**values)


def _days(line: StatementLine) -> list[date]:
    return list(dict.fromkeys(filter(None, (line.day, line.value_day))))


def _same(one: StatementLine, other: StatementLine) -> bool:
    """For lines of one amount and day, from different formats."""
    for name in ("currency", "iban", "end_to_end_id"):
        ours, theirs = compact(getattr(one, name)), compact(getattr(other, name))
        if ours and theirs and ours != theirs:
            return False
    short, long = sorted((_number(one.account), _number(other.account)), key=len)
    if short not in long:
        return False
    if one.end_to_end_id and other.end_to_end_id:
        return True
    telling = [
        (
            telling_words(line.name),
            {word for word in telling_words(line.text) if word.isdigit()},
            telling_words(f"{line.name} {line.text} {line.iban}"),
        )
        for line in (one, other)
    ]
    return all(not first or not second or first & second for first, second in zip(*telling, strict=True))


def _number(account: str) -> str:
    """MT940 puts the bank's code before the account's number, and sometimes a currency after it."""
    parts = [part for part in map(compact, account.split("/")) if any(map(str.isdigit, part))]
    return parts[-1].removesuffix("EUR").lstrip("0") if parts else ""


def _merge(known: StatementLine, line: StatementLine) -> None:
    known.seen_as = known.seen_as | line.seen_as
    for name in _FILLED_IN:
        setattr(known, name, getattr(known, name) or getattr(line, name))
    known.text = max(known.text, line.text, key=len)
