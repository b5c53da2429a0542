"""Turns examples into batches, and lowers the network's error on them."""

import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from agent.sorting.kinds import ASK_KINDS, BEGINS, FIRST_KIND, INSIDE, MAIL_KINDS
from agent.sorting.pages import Mark, sheets
from connectors.models.bert import Bert
from connectors.models.tagging_runtime import tokens_of
from training.sorter.examples import Example
from training.sorter.network import Network

_RATE, _WARM_UP = 8e-4, 0.04
_TOKENS_IN_A_BATCH, _MAILS_IN_A_BATCH, _LONGEST = 1100, 16, 300
_BETTER_LABEL = 0.65
_RAISED = [label in ("reply", "pay") for label in MAIL_KINDS.values()]
_UNKNOWN_TOKEN, _HIDDEN_SHARE = 3, 0.04
# Most mail is plainly not for an answer. What the network has mastered it sees again only now and then.
_MASTERED, _SEEN_AGAIN, _SEEN_FIRST = 0.15, 0.2, 0.5


class Lesson(NamedTuple):
    """One example as tensors, or a batch of them."""

    ids: Tensor
    marks: Tensor
    facts: Tensor
    present: Tensor
    fitting: Tensor
    """For each of two labels, the kinds of mail that fit it."""
    shares: Tensor
    tagged: Tensor
    """How much each token's tags count."""
    kinds: Tensor
    """The kind of ask that each token is part of, or -1."""
    begins: Tensor
    ask_numbers: Tensor
    """Which of the mail's asks each token is part of, from 1."""


def lesson_of(example: Example, encoder: Bert) -> Lesson:
    sheet = sheets(example.mail, example.owner, example.own_before)[0]
    ids, places = (one[:_LONGEST] for one in tokens_of(encoder, sheet.page))
    spans = dict(enumerate(sheet.spans, sheet.first))
    kind_at, number_at, firsts = dict[int, int](), dict[int, int](), set[int]()
    for number, ask in enumerate(example.asks or [], 1):
        inside = [place for place, (start, end) in spans.items() if start < ask.end and end > ask.start]
        kind_at |= dict.fromkeys(inside, ASK_KINDS.index(ask.kind))
        number_at |= dict.fromkeys(inside, number)
        firsts |= set(inside[:1])
    weight = 0.0 if example.asks is None else 1.0 if example.asks else 0.3
    return Lesson(
        torch.tensor(ids),
        torch.tensor([_ticked(sheet.page.words[place].marks if place >= 0 else ()) for place in places]),
        torch.tensor(_ticked(sheet.page.facts)),
        torch.ones(len(ids), dtype=torch.bool),
        *label_targets(example.labels),
        torch.tensor([weight * (place in spans) for place in places]),
        torch.tensor([kind_at.get(place, -1) for place in places]),
        torch.tensor([float(place in firsts) for place in places]),
        torch.tensor([number_at.get(place, 0) for place in places]),
    )


def label_targets(labels: list[str]) -> tuple[Tensor, Tensor]:
    fitting = [[label in pair for pair in MAIL_KINDS.items()] for label in (labels * 2)[:2]]
    return torch.tensor(fitting), torch.tensor([_BETTER_LABEL, 1 - _BETTER_LABEL])


def label_errors(scores: Tensor, fitting: Tensor, shares: Tensor) -> Tensor:
    """A label such as `read` is met by any of its kinds."""
    return -(scores.log_softmax(1)[:, None].masked_fill(~fitting, -1e4).logsumexp(2) * shares).sum(1)


def _ticked(marks: tuple[int, ...]) -> list[float]:
    return [float(mark in marks) for mark in range(len(Mark))]


def errors(network: Network, lessons: list[Lesson]) -> Tensor:
    """One for each lesson."""
    batch = Lesson(*(pad_sequence(list(part), batch_first=True) for part in zip(*lessons, strict=True)))
    ids = batch.ids.masked_fill(torch.rand(batch.ids.shape) < _HIDDEN_SHARE, _UNKNOWN_TOKEN)
    whole, tokens = network(ids, batch.marks, batch.facts, batch.present)
    inside = (batch.kinds >= 0).float()
    binary = functional.binary_cross_entropy_with_logits
    where = binary(tokens[..., INSIDE], inside, reduction="none") * batch.tagged
    begins = binary(tokens[..., BEGINS], batch.begins, reduction="none")
    # As in use, the tokens of one ask decide its kind together.
    together = (batch.ask_numbers[:, None] == batch.ask_numbers[..., None]).float()
    size = together.sum(2)
    pooled = together @ tokens[..., FIRST_KIND:] / size[..., None]
    kind = functional.cross_entropy(pooled.mT, batch.kinds.clamp(min=0), reduction="none")
    within = (begins / 4 + kind / size) * inside * batch.tagged
    tags = where.sum(1) / 10 + within.sum(1)
    # Nothing meets both of two labels, and such a mail would never count as mastered.
    has_two = (batch.fitting[:, 0] != batch.fitting[:, 1]).any(1)
    least = has_two * torch.special.entr(batch.shares).sum(1)
    return tags + label_errors(whole, batch.fitting, batch.shares) - least


def _urgency(lesson: Lesson, last_error: float | None) -> float:
    """Its chance to be part of a round."""
    if last_error is None:
        return 1 if lesson.fitting[:, _RAISED].any() else _SEEN_FIRST
    return 1 if last_error > _MASTERED else _SEEN_AGAIN


def _batches(numbers: list[int], lessons: list[Lesson], chance: random.Random) -> list[list[int]]:
    """Of like length, so that little is padded."""
    batches: list[list[int]] = [[]]
    for number in sorted(numbers, key=lambda n: len(lessons[n].ids) * chance.uniform(0.93, 1.07)):
        size = len(batches[-1])
        if size == _MAILS_IN_A_BATCH or size * len(lessons[number].ids) > _TOKENS_IN_A_BATCH:
            batches.append([])
        batches[-1].append(number)
    chance.shuffle(batches)
    return batches


def train(
    network: Network, lessons_for: Callable[[random.Random], list[Lesson]], rounds: int, checkpoint: Path
) -> None:
    """Goes on from the checkpoint, which it writes after each round. A lesson is known by its place."""
    weights = list(network.taught.values())
    optimiser = torch.optim.AdamW(weights, betas=(0.9, 0.98), weight_decay=0.02, fused=True)
    first, last_error = 0, dict[int, float]()
    if checkpoint.exists():
        first, last_error, taught, state = torch.load(checkpoint)
        optimiser.load_state_dict(state)
        for name, one in taught.items():
            network.taught[name].data.copy_(one)
    for round_ in range(first, rounds):
        chance = random.Random(round_)
        torch.manual_seed(round_)
        lessons = lessons_for(chance)
        due = [n for n, one in enumerate(lessons) if chance.random() < _urgency(one, last_error.get(n))]
        batches = _batches(due, lessons, chance)
        for step, numbers in enumerate(batches):
            done = (round_ + (step + 1) / len(batches)) / rounds
            optimiser.param_groups[0]["lr"] = _RATE * min(done / _WARM_UP, 1.02 - done)
            each = errors(network, [lessons[n] for n in numbers])
            (each.sum() / _MAILS_IN_A_BATCH).backward()
            torch.nn.utils.clip_grad_norm_(weights, 2.0)
            optimiser.step()
            optimiser.zero_grad()
            last_error |= zip(numbers, each.tolist(), strict=True)
            if step % 50 == 0:
                mean = sum(last_error.values()) / len(last_error)
                print(f"{done:.0%} done, error {mean:.3f}, {time.process_time():.0f} s", flush=True)
        torch.save((round_ + 1, last_error, network.taught, optimiser.state_dict()), checkpoint)
