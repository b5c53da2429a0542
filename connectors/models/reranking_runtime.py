"""The reranker itself. Runs in a child process; `Reranker` is the other end."""

from pathlib import Path

from connectors.models import bert

_QUESTION_TOKENS, _PASSAGE_TOKENS = 64, 192


def scores(path: Path, question: str, passages: list[str]) -> list[float]:
    import numpy as np  # after `bert`, which limits its threads

    model = bert.load(path, "ranking model")
    asked = [bert.START, *model.pieces(question)[:_QUESTION_TOKENS], bert.END, bert.END]
    pairs = ([*asked, *model.pieces(passage)[:_PASSAGE_TOKENS], bert.END] for passage in passages)
    firsts = np.stack([rows[0] for rows in model.read_each(pairs)])
    logits = model.dense("classifier.out_proj", np.tanh(model.dense("classifier.dense", firsts)))
    return [float(logit) for [logit] in logits]
