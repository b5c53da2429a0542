from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.text.grounding import ungrounded


@pytest.mark.parametrize(
    ("body", "notes"),
    [
        ("I am free at 3 p.m. on Friday.", "fri 15:00"),
        ("I am free at 15:00.", "3pm"),
        ("It is from 2pm to 4pm.", "2-4pm"),
        ("I need two of them for €1,200.", "2 for 1.200 eur"),
        ("It is 12,000 for twenty-five chairs.", "12k, 25 chairs"),
        ("It is on March 3rd.", "3.3."),
        ("It is on Saturday.", "sat"),
        ("Please see https://example.org/a.", "example.org/a"),
        ("I will send it tomorrow.", "sending tmrw"),
        ("Ich schicke es am Freitag um 15 Uhr.", "Fr 15:00 schicken"),
        ("Das sind fünfundzwanzig Euro für dich.", "25 €"),
        ("Thank you. Have a nice weekend! One more thing: you may like this one.", ""),
        ("I can't pay and I will not come.", ""),
        ("Guten Morgen, so ist das eine gute Idee. Schönes Wochenende!", ""),
        ("Hi Jan, hi April,\nthank you for the note, e.g. the plan.", ""),
        ("Merci pour un message très gentil.", ""),
    ],
)
def test_no_mark(body, notes):
    assert ungrounded(body, [notes]) == []


@pytest.mark.parametrize(
    ("body", "notes", "text", "kind"),
    [
        ("It is at 3am.", "3pm", "3am", "date"),
        ("It is $450.", "450 eur", "$450", "number"),
        ("It is 12.00 for you.", "1200", "12.00", "number"),
        ("It takes 2 weeks.", "2 days", "2 weeks", "number"),
        ("It is on 4 May.", "3 May, 4 people", "4 May", "date"),
        ("See you next week.", "ok", "next week", "date"),
        ("Write to a@example.org.", "b@example.org", "a@example.org", "link"),
        ("It is DE89 3704 0044 0532 0130 00.", "", "DE89 3704 0044 0532 0130 00", "number"),
        ("I’ll pay for it.", "can't pay", "I’ll pay", "promise"),
        ("You get a refund.", "no refund", "refund", "promise"),
        ("Ich werde die Ware ersetzen.", "ok", "Ich werde die Ware ersetzen", "promise"),
        ("Das ist bis übermorgen fertig.", "morgen", "übermorgen", "date"),
        ("Je vous enverrai le devis.", "oui", "Je vous enverrai", "promise"),
        ("Het is klaar op vrijdag.", "ja", "vrijdag", "date"),
        ("Gracias, son tres para el equipo.", "sí", "tres", "number"),
        ("Grazie, va bene per domani.", "sì", "domani", "date"),
    ],
)
def test_mark(body, notes, text, kind):
    assert [(mark.text, mark.kind) for mark in ungrounded(body, [notes])] == [(text, kind)]


def test_says_what_the_mail_has():
    marks = ungrounded("It is Friday at 10:30.", ["yes"], "Can you come on Fri?")
    assert [(mark.text, mark.in_mail) for mark in marks] == [("Friday", True), ("10:30", False)]


PIECES = (
    "I will|ich werde|und die|senden| |.|,|:|-|3|15|2027|pm|May|€|Mo|@|www.|İ|ı|ſ|ß|٣|²|\n|frıday|ſix|mınutes"
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split("|"))).map("".join))
def test_marks_lie_apart_and_a_text_grounds_itself(body):
    marks = ungrounded(body, [])
    assert all(body[mark.start : mark.end] == mark.text for mark in marks)
    assert all(one.end <= other.start for one, other in pairwise(marks))
    assert ungrounded(body, [body]) == []
