"""How often an answer cites the right mail or file, on the real models.

    python -m tests.benchmarks.answers [--held-out] [--part 1/2] [--show] [--baseline] [--no-model]
        [--no-reranker]

The library and the questions are model-written and model-labelled. The mails in library_others.txt are
the distractors. Do not look at the held-out answers while tuning.
The baseline gives the same model the three best keyword matches, whole, and a plain prompt.
Code alone picks the source, so --no-model gives the same sources, without the model's sentence.
"""

import argparse
import json
import re
import sqlite3
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from agent.app.core import Core
from agent.search.library import UNSURE
from agent.text.language import detect
from connectors.models.base import Turn
from connectors.progress import Progress
from connectors.secrets import Secrets
from tests.servers.model import ScriptedModel
from tests.support.documents import cache_mail, shelve
from tests.support.mail import letter, use_model

DATA = Path(__file__).with_name("data")
ME = "Sam Reed <sam@reed.example>"
PLAIN_PROMPT = (
    "Answer the question from these documents, and give the number of the document that you used, like [1]. "
    "If they do not hold the answer, say: not found."
)


class Case(NamedTuple):
    question: str
    sources: list[str]
    says: str


def cases(held_out):
    lines = (DATA / ("questions_held_out.txt" if held_out else "questions.txt")).read_text("utf-8")
    for line in lines.splitlines():
        question, sources, says = (part.strip() for part in line.split("|"))
        yield Case(question, sources.strip("-").split(), says)


def documents():
    for file in ("library.txt", "library_others.txt"):
        for entry in (DATA / file).read_text("utf-8").split("=== ")[1:]:
            head, _, text = entry.partition("\n")
            yield *head.split(" | ", 1), text


def opened(home):
    """A core with the library indexed, and the name of each path and mail key."""
    core, listed = Core(home / "data", Secrets(use_keyring=False)), home / "names.json"
    core.library.models.ensure(Progress())
    if not listed.exists():
        names, folder = {}, home.resolve() / "Documents"
        for name, where, text in documents():
            sender, is_mail, subject = where.partition(" | ")
            if not is_mail:
                names[str(shelve(folder, {where: text}) / where)] = name
            elif to := sender.partition("me > ")[2]:
                names[cache_mail(core, letter(to, text, subject=subject, sender=ME), "sent")] = name
            else:
                names[cache_mail(core, letter(ME, text, subject=subject, sender=sender))] = name
        core.folders.add(folder)
        listed.write_text(json.dumps(names))
    core.library.update(Progress())
    return core, json.loads(listed.read_text())


def ours(core, names, question):
    answer = core.library.answer(question)
    return answer.text, [names[one.source.get("path") or one.source["key"]] for one in answer.sources]


def baseline(core, _names, question):
    db = sqlite3.connect(":memory:")
    db.execute(
        "CREATE VIRTUAL TABLE d USING fts5 (name UNINDEXED, title, text, tokenize = 'porter unicode61')"
    )
    db.executemany("INSERT INTO d VALUES (?, ?, ?)", documents())
    words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
    best = db.execute("SELECT * FROM d WHERE d MATCH ? ORDER BY rank LIMIT 3", [words]).fetchall()
    shown = "\n\n".join(f"[{n}] {title}\n{text}" for n, (_, title, text) in enumerate(best, 1))
    prompt = f"{PLAIN_PROMPT}\n\n{shown}\n\nQuestion: {question}"
    text = core.models.get(urgent=True).complete([Turn("user", prompt)], max_tokens=80).text
    if "not found" in text.lower() or not best:
        return text, []
    # In its favour: an answer that names no document counts as citing the best match.
    cited = re.search(rf"\[([1-{len(best)}])\]", text)
    return text, [best[int(cited[1]) - 1 if cited else 0][0]]


def measure(title, answering, core, names, chosen, show):
    results, started = [], time.perf_counter()
    for case in chosen:
        text, cited = answering(core, names, case.question)
        right = cited[0] in case.sources if cited else not case.sources
        unhedged = bool(cited) and not text.startswith(UNSURE)
        results.append((case, right, right and case.says.lower() in text.lower(), bool(cited), unhedged))
        if show:
            print(
                f"{'  ' if results[-1][2] else '~ ' if right else 'X '}{case.question} {cited}\n    {text!r}"
            )
    print(f"{title}: {(time.perf_counter() - started) / len(chosen):.1f} s a question")
    for group, belongs in {
        "all": lambda case: True,
        "answerable": lambda case: case.sources,
        "unanswerable": lambda case: not case.sources,
        "German": lambda case: detect(case.question) == "de",
    }.items():
        some = [result for result in results if belongs(result[0])]
        right, with_fact = (sum(result[n] for result in some) for n in (1, 2))
        wrong = sum(cited and not is_right for _, is_right, _, cited, _ in some)
        firm = [is_right for _, is_right, _, _, unhedged in some if unhedged]
        print(
            f"  {group:13} right {right}/{len(some)}, with the fact {with_fact}, wrong source {wrong}; "
            f"of answers without a hedge, right {sum(firm)}/{len(firm)}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--part", default="1/1")
    parser.add_argument("--show", action="store_true")
    parser.add_argument("--baseline", action="store_true")
    parser.add_argument("--no-model", action="store_true")
    parser.add_argument("--no-reranker", action="store_true", help="as before it has been downloaded")
    parser.add_argument("--home", type=Path, help="keeps the index between runs")
    options = parser.parse_args()
    part, parts = map(int, options.part.split("/"))
    chosen = list(cases(options.held_out))[part - 1 :: parts]
    if not chosen:
        parser.error("There are no such questions.")
    with tempfile.TemporaryDirectory() as scratch:
        core, names = opened(options.home or Path(scratch))
        if options.no_reranker:
            core.library.models.reranker.ready = lambda: False
        if options.no_model:
            use_model(core, ScriptedModel("", languages=()))
        else:
            core.models.ensure(Progress())
        title, answering = ("Baseline", baseline) if options.baseline else ("Sayso", ours)
        measure(title, answering, core, names, chosen, options.show)
        core.close()


if __name__ == "__main__":
    main()
