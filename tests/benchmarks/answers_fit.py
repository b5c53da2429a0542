"""Fits the weights in agent/search/ranking.py to the tuning questions of the answers benchmark.

    python -m tests.benchmarks.answers_fit

Each question is a choice between its passages and "nothing", which scores 0 (a conditional logit).
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from agent.search.library import PLAUSIBLE
from agent.search.ranking import Signs
from tests.benchmarks.answers import cases, opened

FOLDS = 5


def choices(core, names):
    """For each question: the signs of each choice, which choices are right, and whether it has an answer."""
    for case in cases(held_out=False):
        found = core.library._finder.find(case.question, None)
        sources = [one.passage.source for one in found]
        right = [names[one.get("path") or one["key"]] in case.sources for one in sources]
        signs = [*(one.signs for one in found), Signs(constant=0)]
        yield np.array(signs, float), np.array([*right, not any(right)]), bool(case.sources)


def fit(questions):
    """By Newton's method, with each weight held back in proportion to the spread of its sign."""
    restraint = np.diag(np.concatenate([signs[:-1] for signs, _, _ in questions]).var(axis=0) + 0.001)
    weights = np.zeros(len(restraint))
    for _ in range(30):
        slope, curve = restraint @ weights, restraint.copy()
        for signs, right, _ in questions:
            chances = np.exp(signs @ weights)
            chances /= chances.sum()
            slope += (chances - chances * right / (chances @ right)) @ signs
            centred = signs - chances @ signs
            curve += centred.T * chances @ centred
        weights -= np.linalg.solve(curve, slope)
    return weights


def is_right(weights, signs, right, has_answer):
    chances = 1 / (1 + np.exp(-signs[:-1] @ weights))
    return right[chances.argmax()] if any(chances >= PLAUSIBLE) else not has_answer


def report(title, questions, without=()):
    used = [name not in without for name in Signs._fields]
    questions = [(signs * used, *labels) for signs, *labels in questions]
    right = 0
    for fold in range(FOLDS):
        weights = fit([one for n, one in enumerate(questions) if n % FOLDS != fold])
        right += sum(is_right(weights, *one) for one in questions[fold::FOLDS])
    weights = ", ".join(f"{weight:.2f}" for weight in fit(questions))
    print(f'"{title}": Signs({weights}),  # cross-validated: {right}/{len(questions)}')


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, help="keeps the index between runs")
    with tempfile.TemporaryDirectory() as scratch:
        core, names = opened(parser.parse_args().home or Path(scratch))
        questions = list(choices(core, names))
        report("reranker", questions, without=("terms_in_line", "closeness"))  # it makes them needless
        report("embedder", questions, without=("judged", "usually_judged", "english"))
        core.embedder.ready = lambda: False
        report("keywords", list(choices(core, names)))
        core.close()


if __name__ == "__main__":
    main()
