"""An office with documents and old mail, whose asks and wording are scripted."""

import os
import re
from datetime import timedelta

from agent.base import clock
from agent.drafting.tasks import NO_ANSWER
from agent.replies.drafts import drawn_from
from agent.sorting.asks import Asked
from agent.sorting.sorting import Sorting
from connectors.progress import Progress
from tests.servers.model import ScriptedModel
from tests.support.documents import shelve
from tests.support.mail import SENDER, letter, parsed, use_model

STRANGER = "Sam Whitlock <sam@cycles.example>"
YES, NO = "Yes, gladly.", "Sorry, I cannot."


def wording(turns):
    """Answers a fact with a sentence of the first source that it is shown, as a careless model would."""
    prompt = turns[-1].content
    if passage := re.search(r"^My files: (?:[^:\n]{1,80}: )?(.*)", prompt, re.M):
        return re.split(r"(?<=[.?]);? ", passage[1].partition(" • ")[0])[-1] or NO_ANSWER
    if notes := re.search(r"^My notes: (.*)", prompt, re.M):
        return f"{notes[1][0].upper()}{notes[1][1:].rstrip('.')}."
    if prompt.startswith("My draft"):
        return "A changed text."
    return f"Yes = {'Here it is.' if 'the file' in prompt else YES}\nNo = {NO}"


class Desk:
    def __init__(self, office, folder):
        self.office, self.core, self.folder = office, office.core, folder
        self.model = use_model(self.core, ScriptedModel(wording))
        self._kinds = {}
        self.core.triage.asks_in = self._asks_in
        self.core.triage.sorting_of = lambda key: Sorting("reply", 1.0, "")
        self.core.triage.sorted_as = lambda label, keys: {
            one.key for one in self.core.mailbox.some(keys, len(keys)) if not one.from_me
        }

    def shelve(self, texts, days_ago=0):
        shelve(self.folder, texts)
        for name in texts:
            os.utime(self.folder / name, (then := (clock.now() - timedelta(days_ago)).timestamp(), then))
        self.core.folders.add(self.folder)

    def wrote(self, text="Hello again.", to=SENDER, days_ago=20, files=()):
        office, when = self.office, clock.now() - timedelta(days_ago)
        mail = parsed(letter(to, text, subject="Earlier", sender=office.address, date=when))
        for name in files:
            mail.add_attachment(b"as sent", "application", "octet-stream", filename=name)
        office.dovecot.deliver(office.user, mail.as_bytes(), "Sent", arrived=when)

    def ask(self, *asks, lead="", **options):
        """Each ask is its kind and its words. Returns the item that waits for it."""
        self._kinds |= {text: kind for kind, text in asks}
        self.office.receive(" ".join([lead, *(text for _, text in asks)]).strip(), **options)
        self.core.syncer.sync(self.office.account)
        self.core.library.update(Progress())
        return self.office.work()[-1]

    def draft(self, item):

        if item.kind == "question":
            return self.core.drafts.for_question(self.core.questions.get(item.id))
        return drawn_from(self.core.gate.review(item.id))

    def _asks_in(self, mail):
        text = " ".join(mail.new_text.split())
        found = [(text.find(words), words, kind) for words, kind in self._kinds.items() if words in text]
        return [Asked(words, kind, at, at + len(words), "") for at, words, kind in sorted(found)]
