"""The language model as a second reader of a bill. It picks among the page's values, and writes none."""

import json
import logging
import re
import threading
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

from agent.llm.models import Models
from agent.text.phrases import resource
from connectors.errors import Cancelled, SaysoError
from connectors.models.base import Completion, LanguageModel, Turn

if TYPE_CHECKING:  # its word lists are large, and only the reading itself needs them
    from agent.payments.reading.excerpt import Candidate, Excerpt
    from agent.payments.reading.page import PageReading

log = logging.getLogger(__name__)
Standing = Literal["unpaid", "paid", "debit", "credit", "other"]
FIELDS = ("status", "seller", "amount", "due")
_NONE = "none"
_MOST_TOKENS = 90
_SURE = 0.8


class Opinion(NamedTuple):
    standing: Standing
    payee: "Candidate[str] | None"
    amount: "Candidate[Decimal] | None"
    currency: str | None
    due: "Candidate[date] | None"
    sure_of: frozenset[str] = frozenset()
    """The fields of the answer at which it did not waver. Only a model on this computer can tell."""


Second = Callable[["PageReading", threading.Event | None], Opinion | None]
"""Gives a second opinion on a bill, or None if there can be none now."""


class SecondReader:
    def __init__(self, models: Models) -> None:
        self._models = models

    def ready(self) -> bool:
        return self._models.ready()

    def opinion(
        self, page: "PageReading", cancel: threading.Event | None, *, urgent: bool = False
    ) -> Opinion | None:
        """A bill never waits for a model that is missing, failing or put off. It gets `review` instead."""
        if not self.ready():
            return None
        from agent.payments.reading.excerpt import excerpt_of

        try:
            return opinion_of(self._models.get(urgent=urgent), excerpt_of(page), cancel)
        except Cancelled:
            raise
        except SaysoError as error:
            log.warning("A bill had no second reader: %s", error.headline)
            return None


def opinion_of(model: LanguageModel, excerpt: "Excerpt", cancel: threading.Event | None) -> Opinion | None:
    """None if the model leaves the values on offer, which a model server may."""
    choices: dict[str, list[str]] = {
        "status": [*get_args(Standing)],
        "seller": [*excerpt.names, _NONE],
        "amount": [*excerpt.sums, _NONE],
        "due": [*excerpt.dates, _NONE],
    }
    schema = {
        "type": "object",
        "properties": {name: {"enum": values} for name, values in choices.items()},
        "required": [*choices],
        "additionalProperties": False,
    }
    turns = [*_examples(), Turn("user", _prompt(excerpt.text, excerpt.reader_name))]
    answer = model.complete(turns, max_tokens=_MOST_TOKENS, schema=schema, cancel=cancel)
    try:
        picked: Any = json.loads(answer.text)
        if any(picked[name] not in values for name, values in choices.items()):
            return None
    except (ValueError, TypeError, KeyError):
        return None
    return Opinion(
        picked["status"],
        excerpt.names.get(picked["seller"]),
        excerpt.sums.get(picked["amount"]),
        excerpt.currencies.get(picked["amount"]),
        excerpt.dates.get(picked["due"]),
        frozenset(name for name in FIELDS if _chance(answer, name) >= _SURE),
    )


def _chance(answer: Completion, field: str) -> float:
    """That of the least likely token in the field's value. Marks are left out: it wavers on 1,00 or 1.00."""
    value = re.search(rf'"{field}"\s*:\s*"([^"]*)', answer.text)
    start, end = value.span(1) if value else (0, 0)
    tokens = [token for token in answer.tokens if start <= token.start < end]
    return min((token.chance for token in tokens if answer.text[token.start].isalnum()), default=0)


def _prompt(text: str, reader_name: str) -> str:
    return f"A document{f' to me, {reader_name}' if reader_name else ''}:\n{text}"


@cache
def _examples() -> list[Turn]:
    prompt = resource("prompts", "bill")
    turns = [Turn("system", prompt["system"])]
    for example in prompt["example"]:
        turns.append(Turn("user", _prompt(example["text"], example.get("reader", ""))))
        turns.append(Turn("assistant", json.dumps(example["answer"], ensure_ascii=False)))
    return [*turns[:-1], turns[-1]._replace(ends_examples=True)]
