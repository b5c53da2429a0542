"""Compares a question with every stored vector. Runs in a child process, so the tray never loads numpy."""

import sqlite3
from contextlib import closing
from heapq import nlargest
from pathlib import Path

import numpy as np

_AT_ONCE = 5000


def nearest(cache: Path, vector: bytes, limit: int, condition: str) -> list[int]:
    wanted = np.frombuffer(vector, np.float32)
    best: list[tuple[float, int]] = []
    with closing(sqlite3.connect(cache, timeout=30)) as db:
        cursor = db.execute(f"SELECT passage_id, vector FROM meaning WHERE {condition}")
        while rows := cursor.fetchmany(_AT_ONCE):
            ids, vectors = zip(*rows, strict=True)
            scores = np.frombuffer(b"".join(vectors), np.float32).reshape(len(ids), -1) @ wanted
            best = nlargest(limit, [*best, *zip(scores.tolist(), ids, strict=True)])
    return [passage_id for _, passage_id in best]
