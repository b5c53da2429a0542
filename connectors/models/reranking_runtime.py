"""The reranker itself. Runs in a child process; `Reranker` is the other end."""

from pathlib import Path

from connectors.models import bert

_QUESTION_TOKENS, _PASSAGE_TOKENS = 64, 192


def scores(path: Path, question: str, passages: list[str]) -> list[float]:
    import numpy as np  # after `bert`, which limits its threads

    model = bert.load(path, "ranking model")
    start, end = model.tokenizer.encode("").ids

    asked = [start, *model.pieces(question)[:_QUESTION_TOKENS], end, end]
    read = model.read([[*asked, *model.pieces(passage)[:_PASSAGE_TOKENS], end] for passage in passages])
    firsts = np.stack([one[0] for one in read])
    logits = model.dense("classifier.out_proj", np.tanh(model.dense("classifier.dense", firsts)))
    return [float(logit) for [logit] in logits]
