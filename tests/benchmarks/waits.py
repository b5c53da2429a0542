"""How long a person waits for a reply: after a mail arrives, after a key, and after typing notes.

python -m tests.benchmarks.waits
"""

import time
from statistics import median

from tests.benchmarks.beside_ollama import peak_memory
from tests.benchmarks.morning import Person
from tests.benchmarks.trades import arrive, load, office_of

MAILS = 6
SECONDS_A_KEY = 0.2


def report(name, seconds):
    print(f"{name}: median {median(seconds):.2f} s, most {max(seconds):.2f} s, of {len(seconds)}", flush=True)


def opened(person, draft):
    dialog, name = person._windows.dialog, f"q{draft.question.id}"
    person._windows.review(name)
    person.wait(lambda: dialog.page and dialog.page.item == name and not dialog.page.left)
    return dialog.page, next(n for n, row in enumerate(dialog.page.draft.rows) if not row.chosen)


def after_a_key(page, number):
    option = page.draft.rows[number].options[0]
    began = time.perf_counter()
    page.asks.rows[number].picked.emit(option)
    page.repaint()
    assert option.sentence[1:] in page.editor.body.toPlainText()
    return time.perf_counter() - began


def after_notes(person, page, number, notes):
    page.asks.go_to(number)
    page.asks.rows[number].notes.setFocus()
    for character in notes:
        person.type(character)
        next_key = time.perf_counter() + SECONDS_A_KEY
        person.wait(lambda next_key=next_key: time.perf_counter() > next_key)
    person.press("Return")
    began, waiting = time.perf_counter(), page._working.label.text()
    person.wait(lambda: page._working.label.text() != waiting or not page._jobs)
    seconds = time.perf_counter() - began
    person.wait(lambda: not page._jobs)
    return seconds


def main():
    trade, arrivals, keys, notes = load("morning_c"), [], [], []
    mails = [mail for mail in trade["inbox"] if mail["label"] == "reply" and mail["asks"]][:MAILS]
    with office_of(trade) as office, peak_memory() as peak:
        core, person = office.core, Person(office)
        for mail in mails:
            core.models._unload()
            draft, (seconds, _) = arrive(office, mail)
            if draft:
                arrivals.append(seconds)
            if draft and draft.question:
                page, number = opened(person, draft)
                keys.append(after_a_key(page, number))
                person.wait(lambda page=page: not page._jobs and not page._saving)
                notes.append(after_notes(person, page, number, mail["asks"][0]["answer"].lower()[:60]))
    report("A mail arrives until its reply is ready, model not loaded", arrivals)
    report("A chosen answer until the draft shows", keys)
    report("Typed notes until the first word", notes)
    print(f"Peak memory of all processes: {peak[0] / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
