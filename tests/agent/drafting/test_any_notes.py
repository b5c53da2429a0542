"""Whatever is typed, and whatever the model answers, a draft keeps the notes' numbers and adds none."""

import random
import re

from agent.drafting.draft import write_reply
from agent.drafting.voice import Voice
from tests.agent.drafting.mails import mail
from tests.servers.model import ScriptedModel

PIECES = """yes no not can't will send tell her ask if but and so to the only please thanks sorry fri
tomorrow ok paid waiting invoice keys late she it too max instead that
731 €48 [price] 9:15 , , . ? ! - ( \\1 ü 🙂"""
ANSWERS = ["", "I will pay 9000 EUR.", "Yes, that is fine.", "It is [name]."]
QUESTIONS = ["Can you come?", "What would it cost?", "Would you like tea or coffee?", "Here it is."]


def drafts(count):
    chance = random.Random(5)
    for _ in range(count):
        notes = " ".join(chance.choices(PIECES.split(), k=chance.randint(1, 7))).replace(" ,", ",")
        model, asked = ScriptedModel(chance.choice(ANSWERS)), mail(chance.choice(QUESTIONS))
        yield notes, write_reply(model, asked, notes, Voice("", "", False, "en")).body


def values(text):
    return sorted(re.findall(r"\d+|\[\w+\]", text))


def test_numbers_gaps_and_negations_survive():
    for notes, body in drafts(200):
        assert values(body) == values(notes), notes
        if re.search(r"\bnot\b|n't", notes):
            assert re.search(r"(?i)not\b|n't", body), notes
