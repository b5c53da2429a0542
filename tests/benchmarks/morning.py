"""A morning of 30 mails, prepared and then answered by key in the review window.

    python -m tests.benchmarks.morning NAME [--no-window] [--transcript FILE]

NAME is that of a data/morning_NAME.json, which says of each ask whether Sayso could know its answer, and what
the answer is. Values and files are compared by code. The wording is in the transcript, to be read.
"""

import argparse
import os
import re
import time
from collections import Counter, namedtuple
from difflib import SequenceMatcher
from pathlib import Path
from statistics import median

from agent.replies.looking_up import TO_A_STRANGER
from agent.replies.rows import LATER
from agent.text.phrases import pattern
from agent.text.words import straight, words
from tests.benchmarks.trades import arrive, describe, load, office_of

SEND_KEYS = 2
BY_HAND_KEYS = 1 + SEND_KEYS
"""One opens the reply. Attaching a file and moving between mails count for nothing."""
VERDICTS = {"yes": "Yes", "ja": "Yes", "no": "No", "nein": "No"}
Sent = namedtuple("Sent", "draft keys typed")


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
    refuses = any(pattern(language, "negation").search(straight(text)) for language in ("en", "de"))
    if ask["kind"] == "yes_no" and verdict_of(ask) == "No" and not (refuses or ask["must_contain"]):
        return False
    return any(one.source for one in options) and has_values(ask, text)


def has_values(ask, text):
    return all(value.casefold() in text.casefold() for value in ask["must_contain"])


def verdict_of(ask):
    return VERDICTS.get(next(iter(words(ask["answer"])), ""))


def is_right(mail, options):
    wanted = {ask["file"] for ask in mail["asks"]}
    return all(holds(ask, options) for ask in mail["asks"]) and all(
        one.attaches in wanted for one in options if one.attaches
    )


def choice_for(ask, row):
    """The place of the choice that the person would press, or None if they must type."""
    if ask["knowable"] and (right := [n for n, one in enumerate(row.options) if holds(ask, [one])]):
        return right[0]
    # "No, but 10%" is more than a no, and "at 9:30" is not the 10:00 on offer.
    figures = set(re.findall(r"[1-9]\d*", ask["answer"]))
    labels = {
        n: one.label
        for n, one in enumerate(row.options)
        if one.label != LATER
        and not one.source
        and has_values(ask, one.sentence)
        and figures <= set(re.findall(r"[1-9]\d*", f"{one.label} {one.sentence}"))
    }
    if ask["kind"] in ("yes_no", "time") and (verdict := verdict_of(ask)):
        return next((n for n, label in labels.items() if label.split(",")[0] == verdict), None)
    if ask["kind"] in ("choice", "time"):
        stems = {word[:3] for word in ask["answer"].lower().split() if len(word) > 2 or word.isdigit()}
        shared = {n: len(stems & {word[:3] for word in one.lower().split()}) for n, one in labels.items()}
        best = [n for n in shared if shared[n] == max(shared.values()) > 0]
        return best[0] if len(best) == 1 else None
    is_thanks = ask["kind"] == "acknowledge" and row.options[0].label in ("Thanks", "Yes")
    return 0 if is_thanks else None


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
    held_back = first and not waits and all(row.chosen or TO_A_STRANGER in row.aside for row in draft.rows)
    counts.update({"right draft waiting": waits, "waiting or first choice": first})
    counts["first choice only because a stranger would get it"] += held_back
    is_answer = any(ask["kind"] != "acknowledge" for ask in mail["asks"])
    counts["wrong or incomplete draft waiting"] += draft.review is not None and is_answer and not waits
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


def told(mail, draft, sent):
    """One mail of the transcript."""
    lines = [f"=== From {mail['from']}: {mail['subject']}", mail["text"], f"--- The data: {mail['label']}"]
    for ask in mail["asks"]:
        who = "Sayso could know" if ask["knowable"] else "only the person knows"
        lines.append(f"  {ask['quote']} -> {ask['answer']} ({who})")
    if not draft:
        return "\n".join([*lines, "--- Nothing was prepared"])
    state = "A draft was waiting" if draft.review else "Choices were waiting"
    lines += [f"--- {state} (= is filled in)", describe(draft)]
    if sent:
        files = ", ".join(file.name for file in sent.draft.files)
        lines += [
            f"--- Sent with {sent.keys} keys, of which {sent.typed} typed. {files}",
            sent.draft.fields["body"],
        ]
    return "\n".join(lines)


def answer_all(office, prepared, counts):
    person, sent = Person(office), {}
    for number, (mail, draft) in enumerate(prepared):
        keys, typed = person.keys, person.typed
        if draft and (reply := person.answer(mail, draft)):
            one = sent[number] = Sent(reply, person.keys - keys, person.typed - typed)
            is_whole = all(has_values(ask, reply.text) for ask in mail["asks"] if ask["knowable"])
            is_done = is_whole and not one.typed
            counts.update({"no typing": is_done, "keys by hand": by_hand(reply)})
            # The script cannot tell whether the wording of typed notes is fit to send.
            counts["keys if the rest are typed in full"] += one.keys if is_done else by_hand(reply)
        else:
            counts["keys if the rest are typed in full"] += person.keys - keys
    counts["keys"] = person.keys
    return sent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--no-window", action="store_true")
    parser.add_argument("--transcript", type=Path)
    given = parser.parse_args()
    trade, counts, prepared, times = load(f"morning_{given.name}"), Counter(), [], []
    with office_of(trade) as office:
        for mail in trade["inbox"]:
            draft, spent = arrive(office, mail)
            if (verdict := score(mail, draft, counts)) or draft:
                prepared.append((mail, draft))
                print(f"{mail['subject']} ({spent[1]:.0f} s) {verdict}", flush=True)
            if draft:
                print(describe(draft), flush=True)
                times.append(spent)
        for name, seconds in zip(("Clock", "Processor"), zip(*times, strict=True), strict=True):
            print(f"{name} seconds from arrival: median {median(seconds):.1f}, most {max(seconds):.1f}")
        print(dict(counts), flush=True)
        sent = {} if given.no_window else answer_all(office, prepared, counts)
    if sent:
        print(dict(counts))
    if given.transcript:
        mails = [told(mail, draft, sent.get(n)) for n, (mail, draft) in enumerate(prepared)]
        given.transcript.write_text("\n\n".join(mails), "utf-8")


if __name__ == "__main__":
    main()
