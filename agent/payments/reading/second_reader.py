"""The language model as a second reader of a bill. It picks among the page's values, and writes none."""

import json
import logging
import threading
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

from agent.llm.models import Models
from agent.payments.reading.prompt import ADAPTER, FIELDS, bill_answer, bill_prompt
from agent.text.phrases import resource
from connectors.errors import Cancelled, SaysoError
from connectors.models.base import LanguageModel, Turn

if TYPE_CHECKING:  # its word lists are large, and only the reading itself needs them
    from agent.payments.reading.excerpt import Candidate, Excerpt
    from agent.payments.reading.page import PageReading

log = logging.getLogger(__name__)
Standing = Literal["unpaid", "already paid", "direct debit", "other"]
_NONE = "none"
_MOST_TOKENS = 90


class Opinion(NamedTuple):
    standing: Standing
    payee: "Candidate[str] | None"
    amount: "Candidate[Decimal] | None"
    currency: str | None
    due: "Candidate[date] | None"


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
        try:
            return opinion_of(self._models.get(urgent=urgent), page.excerpt, cancel) if self.ready() else None
        except Cancelled:
            raise
        except SaysoError as error:
            log.warning("A bill had no second reader: %s", error.headline)
            return None


def opinion_of(model: LanguageModel, excerpt: "Excerpt", cancel: threading.Event | None) -> Opinion | None:
    """None if the model leaves the values on offer, which a model server may."""
    choices: dict[str, list[str]] = {
        "seller": [*excerpt.names, _NONE],
        "amount": [*excerpt.sums, _NONE],
        "due": [*excerpt.dates, _NONE],
        "status": [*get_args(Standing)],
    }
    schema = {
        "type": "object",
        "properties": {name: {"enum": values} for name, values in choices.items()},
        "required": [*choices],
        "additionalProperties": False,
    }
    turns = [*_examples(), Turn("user", bill_prompt(excerpt.text, excerpt.reader_name))]
    answer = model.complete(
        turns, max_tokens=_MOST_TOKENS, schema=schema, adapter=ADAPTER, cancel=cancel
    ).text
    try:
        picked: Any = json.loads(answer)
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
    )


@cache
def _examples() -> list[Turn]:
    """For a model without the adapter."""
    prompt = resource("prompts", "bill")
    turns = [Turn("system", prompt["system"])]
    for example in prompt["example"]:
        shown = bill_prompt(example["text"], example.get("reader", ""))
        turns += [Turn("user", shown), Turn("assistant", bill_answer(*map(example["answer"].get, FIELDS)))]
    return [*turns[:-1], turns[-1]._replace(ends_examples=True)]
