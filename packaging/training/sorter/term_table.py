"""Fits the table of agent/sorting/terms.py: a logistic regression, which takes seconds."""

from itertools import accumulate

import torch
from torch.nn import functional

from agent.sorting.kinds import MAIL_KINDS
from agent.sorting.pages import sheets
from agent.sorting.terms import ROWS, STEP, weighed_rows
from training.sorter.examples import Example
from training.sorter.training import label_errors, label_targets

_PENALTY, _STEPS = 0.08, 80


def fitted(examples: list[Example]) -> bytes:
    mails = [weighed_rows(sheets(one.mail, one.owner, one.own_before)[0].page) for one in examples]
    rows = torch.tensor([row for mail in mails for row in mail])
    weights = torch.tensor([weight for mail in mails for weight in mail.values()])
    starts = torch.tensor([0, *accumulate(map(len, mails[:-1]))])
    fitting, shares = map(torch.stack, zip(*(label_targets(one.labels) for one in examples), strict=True))
    table = torch.zeros(ROWS, len(MAIL_KINDS), requires_grad=True)
    optimiser = torch.optim.LBFGS([table], max_iter=_STEPS, history_size=10, line_search_fn="strong_wolfe")

    def error() -> torch.Tensor:
        optimiser.zero_grad()
        scores = functional.embedding_bag(rows, table, starts, mode="sum", per_sample_weights=weights)
        total = label_errors(scores, fitting, shares).sum() + _PENALTY * table.square().sum()
        total.backward()
        return total

    optimiser.step(error)
    return bytes((table.detach() / STEP).round().clamp(-127, 127).to(torch.int8).numpy().tobytes())
