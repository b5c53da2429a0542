"""A morning of 30 mails, prepared and then answered by key in the review window.

    python -m tests.benchmarks.morning tuning|a|b [--no-window]

The data says of each ask whether Sayso could know its answer, and what the answer is. Values and files are
compared by code; the wording is printed, to be read.
"""

import argparse
import os
import time
from collections import Counter
from difflib import SequenceMatcher
from statistics import median

from agent.replies.rows import LATER
from agent.text.words import words
from tests.benchmarks.trades import arrive, describe, load, office_of

SEND_KEYS = 2
BY_HAND_KEYS = 1 + SEND_KEYS
"""One opens the reply. Attaching a file and moving between mails count for nothing."""
VERDICTS = {"yes": "Yes", "ja": "Yes", "no": "No", "nein": "No"}


def row_for(ask, rows):
    def shared(row):
        return SequenceMatcher(None, ask["quote"], row.text).find_longest_match().size

    best = max(range(len(rows)), key=lambda n: shared(rows[n]), default=None)
    enough = best is not None and shared(rows[best]) >= 0.6 * min(
        len(ask["quote"]), len(rows[best].text) or 99
    )
    return best if enough else None


def holds(ask, options):
    """Whether these answers give what a knowable ask needs."""
    text = " ".join(one.sentence for one in options).casefold()
    if ask["file"]:
        return ask["file"] in [one.attaches for one in options]
    has_source = any(one.source for one in options)
    return has_source and all(value.casefold() in text for value in ask["must_contain"])


def is_right(mail, options):
    wanted = {ask["file"] for ask in mail["asks"]}
    return all(holds(ask, options) for ask in mail["asks"]) and all(
        one.attaches in wanted for one in options if one.attaches
    )


def choice_for(ask, row):
    """The number of the choice that the person would press, or None if they must type."""
    options = [one for one in row.options if one.label != LATER]
    if ask["knowable"] and (right := [n for n, one in enumerate(options) if holds(ask, [one])]):
        return right[0]
    meant, labels = words(ask["answer"]), [one.label for one in options]
    if ask["kind"] in ("yes_no", "time") and (verdict := VERDICTS.get(meant[0])) and not ask["must_contain"]:
        return next((n for n, label in enumerate(labels) if label.split(",")[0] == verdict), None)
    if ask["kind"] in ("choice", "time"):
        stems = {word[:3] for word in ask["answer"].lower().split() if len(word) > 2 or word.isdigit()}
        shared = [len(stems & {word[:3] for word in label.lower().split()}) for label in labels]
        return shared.index(max(shared)) if any(shared) and shared.count(max(shared)) == 1 else None
    return 0 if ask["kind"] == "acknowledge" and labels[:1] in (["Thanks"], ["Yes"]) else None


def score(mail, draft, counts):
    if mail["label"] != "reply":
        counts["raised needlessly"] += draft is not None
        return "needless" if draft else ""
    knowable = bool(mail["asks"]) and all(ask["knowable"] for ask in mail["asks"])
    counts.update({"need a reply": 1, "knowable": knowable, "lost": draft is None})
    if not draft:
        return "LOST"
    for ask in mail["asks"]:
        number = row_for(ask, draft.rows)
        if not ask["knowable"] and ask["kind"] != "acknowledge" and number is not None:
            counts["decided for the person"] += draft.rows[number].chosen is not None
    waits = knowable and draft.review is not None and is_right(mail, [row.chosen for row in draft.rows])
    first = knowable and is_right(mail, [row.chosen or row.options[0] for row in draft.rows])
    counts.update({"right draft waiting": waits, "waiting or first choice": first})
    return "waiting" if waits else "first choice" if first else "MISSED" if knowable else ""


class Person:
    """Answers in the real window, by keyboard alone, and counts the keys."""

    def __init__(self, office):
        from PySide6.QtWidgets import QApplication

        from agent.app.background import Background
        from desktop_app.app.windows import Windows

        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        self._app = QApplication([])
        self._windows = Windows(office.core, Background(office.core))
        self.keys = self.typed = 0

    def wait(self, condition):
        deadline = time.monotonic() + 600
        while not condition():
            assert time.monotonic() < deadline, "The window did not get there."
            self._app.processEvents()
            time.sleep(0.02)

    def press(self, keys):
        from PySide6.QtGui import QKeySequence
        from PySide6.QtTest import QTest

        key = QKeySequence(keys)[0]
        QTest.keyClick(self._windows.dialog.windowHandle(), key.key(), key.keyboardModifiers())
        self.keys += len(keys.split("+"))

    def type(self, text):
        from PySide6.QtCore import QEvent, Qt
        from PySide6.QtGui import QKeyEvent

        for character in text:
            event = QKeyEvent(
                QEvent.Type.KeyPress, Qt.Key.Key_unknown, Qt.KeyboardModifier.NoModifier, character
            )
            self._app.sendEvent(self._windows.dialog.focusWidget(), event)
        self.keys += len(text)
        self.typed += len(text)

    def answer(self, mail, draft):
        """Returns the draft as it was approved, or None."""
        dialog = self._windows.dialog
        name = f"a{draft.review.action.id}" if draft.review else f"q{draft.question.id}"
        self._windows.review(name)
        self.wait(lambda: dialog.page and dialog.page.item == name and not dialog.page.left)
        page = dialog.page
        if mail["label"] != "reply":
            self.press("Ctrl+D")
            self.wait(lambda: dialog.page is not page)
            return None
        self._fill(page, mail)
        while not page.left:
            self.wait(
                lambda: (
                    not page._jobs and not page._saving and (page.yes.isEnabled() or page.seconds_shown > 5)
                )
            )
            for banner in page.unmet():
                assert not banner.caution.blocks, banner.caution.text
                banner._tick.setChecked(True)
                self.keys += 2
            assert not page.obstacle(), page.obstacle()
            sent = page.draft
            self.press("Ctrl+Return")
            self.wait(lambda: dialog.page is not page or not (page.busy or page._saving))
            if dialog.page is not page:
                break
        return sent

    def _fill(self, page, mail):
        rows, unlisted = page.draft.rows, []
        asks = {n: [ask for ask in mail["asks"] if row_for(ask, rows) == n] for n in range(len(rows))}
        chosen = [row.chosen for row in rows if row.chosen]
        for ask in mail["asks"]:
            if row_for(ask, rows) is None and not (ask["knowable"] and holds(ask, chosen)):
                unlisted.append(ask["answer"])
        for number, row in enumerate(rows):
            fine = all(
                holds(ask, chosen) if ask["knowable"] else ask["kind"] == "acknowledge"
                for ask in asks[number]
            )
            if row.chosen and fine:
                continue
            if not page.asks.rows[number].hasFocus():
                page.asks.go_to(number)
                self.keys += 1
            choices = {choice_for(ask, row) for ask in asks[number]}
            if len(choices) == 1 and None not in choices:
                self.press(str(choices.pop() + 1))
            elif not asks[number] and not unlisted:
                self.press("0" if len(rows) > 1 else "1")
            else:
                notes = [ask["answer"] for ask in asks[number]] or [unlisted.pop(0)]
                page.asks.rows[number].notes.setFocus()
                self.type(", ".join(notes))
                self.press("Return")
        self.wait(lambda: not page._jobs)
        if unlisted:
            self.press("Ctrl+K")
            self.type(f"add: {', '.join(unlisted)}")
            self.press("Return")
            self.wait(lambda: not page._jobs)
            page.instruction.clear()


def by_hand(draft):
    """The keys that typing the same reply takes, without the signature."""
    sign_off = draft.frame.closing.split("\n\n")[0]
    return len(f"{draft.frame.greeting}\n\n{draft.text}\n\n{sign_off}") + BY_HAND_KEYS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=["tuning", "a", "b"])
    parser.add_argument("--no-window", action="store_true")
    given = parser.parse_args()
    trade, counts, raised, times = load(f"morning_{given.name}"), Counter(), [], []
    with office_of(trade) as office:
        for mail in trade["inbox"]:
            draft, spent = arrive(office, mail)
            if (verdict := score(mail, draft, counts)) or draft:
                print(
                    f"{mail['subject']} ({spent[1]:.0f} s) {verdict}\n{describe(draft) if draft else ''}",
                    flush=True,
                )
            if draft:
                raised.append((mail, draft))
                times.append(spent)
        for name, seconds in zip(("Clock", "Processor"), zip(*times, strict=True), strict=True):
            print(f"{name} seconds from arrival: median {median(seconds):.1f}, most {max(seconds):.1f}")
        print(dict(counts), flush=True)
        if given.no_window:
            return
        person = Person(office)
        for mail, draft in raised:
            keys, typed = person.keys, person.typed
            if sent := person.answer(mail, draft):
                counts.update({"no typing": person.typed == typed, "keys by hand": by_hand(sent)})
                print(
                    f"{mail['subject']} ({person.keys - keys} keys): {' '.join(sent.text.split())}",
                    flush=True,
                )
        print(f"{person.keys} keys, {person.keys / counts['keys by hand']:.0%} of typing. {dict(counts)}")


if __name__ == "__main__":
    main()
