"""Logistic regression over numbers and over the words of a text. `train.py` finds the weights."""

import math
import re
from itertools import pairwise
from typing import NamedTuple, TypedDict

from agent.text.words import straight
from connectors.models.embedding import dot

_TOKEN = re.compile(r"([^\W\d_]{1,6})[^\W\d_]*|([?!€$£%])|\d+")


class Features(NamedTuple):
    numbers: list[float]
    terms: dict[str, float]


class Weights(TypedDict):
    numbers: dict[str, list[float]]
    """For each class a weight for each number, and then a constant."""
    terms: dict[str, list[float]]
    """For each term a weight for each class."""


def terms_in(text: str) -> set[str]:
    """Beginnings of words, alone and in pairs. Unlike an embedding, they tell "send me" from "I'll send"."""
    tokens = [word or sign or "0" for word, sign in _TOKEN.findall(straight(text).lower())]
    return {*tokens, *map(" ".join, pairwise(["^", *tokens]))}


def chances(weights: Weights, features: Features) -> dict[str, float]:
    known = [(row, value) for term, value in features.terms.items() if (row := weights["terms"].get(term))]
    scores = {
        name: dot(row, [*features.numbers, 1.0]) + math.fsum(one[n] * value for one, value in known)
        for n, (name, row) in enumerate(weights["numbers"].items())
    }
    return shares({name: math.exp(score - max(scores.values())) for name, score in scores.items()})


def shares(amounts: dict[str, float]) -> dict[str, float]:
    total = sum(amounts.values())
    return {name: amount / total for name, amount in amounts.items()}
