"""Packs examples into steps without padding. What they begin with alike is computed once."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from connectors.models.adapters import END_OF_TURN, raw_prompt
from training.lesson import Example


class Target(NamedTuple):
    place: int  # in the pack
    token: int  # which should follow there, or should not
    wanted: bool = True


@dataclass
class Pack:
    """A tree of tokens. Each sees only its own ancestors, so no example sees another."""

    tokens: list[int] = field(default_factory=list)
    paths: list[list[int]] = field(default_factory=list)  # for each token, the places from the root to it
    targets: list[Target] = field(default_factory=list)
    _places: dict[tuple[int, int], int] = field(default_factory=dict)

    def add(self, prompt: list[int], reply: list[int], mistake: list[int]) -> None:
        path = self._path([*prompt, *reply[:-1]])[len(prompt) - 1 :]
        self.targets += map(Target, path, reply)
        # A mistake is made where it first leaves the right reply.
        for place, right, wrong in zip(path, reply, mistake, strict=False):
            if right != wrong:
                self.targets.append(Target(place, wrong, wanted=False))
                break

    def _path(self, tokens: list[int]) -> list[int]:
        path: list[int] = []
        for token in tokens:
            place = self._places.setdefault((path[-1] if path else -1, token), len(self.tokens))
            path = [*path, place]
            if place == len(self.tokens):
                self.tokens.append(token)
                self.paths.append(path)
        return path


def packs(examples: Iterable[Example], encode: Callable[[str], list[int]], size: int) -> list[Pack]:
    packed = [Pack()]
    for prompt, reply, mistake in examples:
        if len(packed[-1].tokens) >= size:
            packed.append(Pack())
        wrong = encode(mistake + END_OF_TURN) if mistake else []
        packed[-1].add(encode(raw_prompt(prompt)), encode(reply + END_OF_TURN), wrong)
    return packed
