import pytest

from agent.drafting.voice import Voice, voice_for
from tests.agent.drafting.mails import mail


@pytest.mark.parametrize(
    ("name", "text", "greeting"),
    [
        ("Anna Berg", "Hi Sam, can you come?", "Hi Anna,"),
        ("Berg, Anna", "Hi Sam, can you come?", "Hi Anna,"),
        ("Dr. Berg", "Hi Sam, can you come?", "Hi Dr. Berg,"),
        ("Anna Berg", "Dear Mr Reed, can you come?", "Dear Anna Berg,"),
        ("Billing Team", "Hi Sam, can you come?", "Hello,"),
        ("anna@example.org", "Hi Sam, can you come?", "Hello,"),
        ("Anna Berg", "Sehr geehrter Herr Reed, können Sie kommen?", "Guten Tag Anna Berg,"),
        ("Anna Berg", "Hallo Sam, kannst du kommen?", "Hallo Anna,"),
        ("Anna Berg", "Czy możesz mi to wysłać do piątku?", "Anna Berg,"),
    ],
)
def test_mirrors_the_mail(name, text, greeting):
    assert voice_for(mail(text, name), [], "Sam Reed").greeting == greeting


def test_learns_from_the_newest_mail_in_that_language():
    earlier = [
        "Hi Anna,\n\nThat is fine with me.\n\nCheers,\nSam",
        "Liebe Frau Berg,\n\nich danke Ihnen für die Pläne.\n\nHerzliche Grüße\nS. Reed",
        "Hallo Anna,\n\ndas ist gut.\n\nLG\nSam",
    ]
    voice = voice_for(mail("Hallo, geht es auch am Montag?"), earlier, "Sam Reed")
    assert voice == Voice("Liebe Frau Berg,", "Herzliche Grüße\nS. Reed", True, "de")


@pytest.mark.parametrize(
    ("earlier", "greeting"),
    [
        ("Hey Annie, the price is 400.", "Hey Annie,"),
        ("Hi, the price is 400.", "Hi Anna,"),
        ("Hi all,\nthe price is 400.", "Hi Anna,"),
        ("Hi Peter,\nthe price is 400.", "Hi Anna,"),
        ("Morning works for me, thanks.", "Hi Anna,"),
    ],
)
def test_takes_only_a_greeting_meant_for_this_person(earlier, greeting):
    assert voice_for(mail("Hi Sam, can you come?"), [earlier], "Sam Reed").greeting == greeting
