from datetime import date, time, timedelta, timezone

import pytest

from agent.calendar.free import WorkingHours
from agent.calendar.promise import promise_of
from agent.sorting.asks import Asked
from connectors.mail.parse import parse
from tests.support.calendar import busy, event, mail_about

DENTIST = busy("2021-03-11T14:00+01:00", "2021-03-11T15:00+01:00")


@pytest.fixture
def times(core, monday):
    def for_mail(text, kind="time", language="en", formal=False, hours_ahead=1):
        sent = monday.astimezone(timezone(timedelta(hours=hours_ahead)))
        mail = parse(mail_about(text, sent, subject="Hello").as_bytes())
        return core.scheduling.times_for(mail, [Asked(text, kind, 0, len(text), "")], language, formal)

    return for_mail


def test_what_the_first_answer_says(times, add_events):
    add_events(DENTIST)
    said = {
        "Could we do Thursday at 2 or 4?": "Thursday 11 March at 4pm works for me.",
        "Can we meet on Thursday afternoon?": "Thursday 11 March at 3pm works for me.",
        "Would Wed 3-4 work?": "Wednesday 10 March from 3pm to 4pm works for me.",
        "I'm out Monday and Tuesday, but Friday at 10 would work.": "Friday 12 March at 10am works for me.",
        "Can we move our Tuesday 2pm call to Friday at 9.30?": "Friday 12 March at 9:30am works for me.",
        "Can we meet next week? Tue pm is best for me.": "Tuesday 16 March at 3pm works for me.",
        "Are you free for lunch on Friday?": "Friday 12 March at 12:30pm works for me.",
        "Are you free Friday? Say 2pm.": "Friday 12 March at 2pm works for me.",
        "How about Wednesday at 9am ET?": "Wednesday, March 10 at 9am (New York time) works for me.",
        "Could we do Thursday at 2?": "Sorry, I can't make Thursday 11 March at 2pm. "
        "Would Thursday 11 March at 1pm or Friday 12 March at 2pm work instead?",
        "When suits you for a call next week?": "I could do Monday 15 March at 10am, Tuesday 16 March at 2pm "
        "or Wednesday 17 March at 11am. Would one of those work for you?",
    }
    found = {text: times(text) for text in said}
    assert {text: one.answers[0].sentence for text, one in found.items()} == said
    assert all(one.sure for one in found.values())
    assert found["Could we do Thursday at 2?"].day == ["14:00–15:00 Dentist"]
    assert "Dentist" not in repr([one.answers for one in found.values()])


@pytest.mark.parametrize(
    ("language", "text", "sentence"),
    [
        ("de", "Passt Ihnen Freitag um 14 Uhr?", "Freitag, 12. März, um 14:00 Uhr passt mir gut."),
        ("fr", "Seriez-vous libre vendredi à 14h ?", "Le vendredi 12 mars à 14h me convient."),
        ("nl", "Schikt vrijdag om half drie?", "Vrijdag 12 maart om 14.30 uur komt mij goed uit."),
        ("es", "¿Le viene bien el viernes a las 4?", "El viernes 12 de marzo a las 16:00 me viene bien."),
        ("it", "Le va bene venerdì alle 15?", "Venerdì 12 marzo alle 15:00 per me va bene."),
    ],
)
def test_the_answer_is_in_the_mails_language(times, language, text, sentence):
    assert times(text, language=language, formal=True).answers[0].sentence == sentence


def test_what_is_left_to_the_person(core, times, add_events, pass_time):
    assert "No calendar is set up" in times("Could we do Friday at 2?").source
    path = add_events(DENTIST)
    doubts = {
        "Could we do next Friday at 2?": "more than one way",
        "Dinner on Friday at 8?": "Fri 12 Mar, 20:00 is free. It is outside your working hours.",
        "Are we still on for Thursday at 2?": "this very meeting",
        "Could you come on Friday? Any time before we open.": "more than one way",
        "Could we do today at 9am?": "has passed",
    }
    for text, doubt in doubts.items():
        assert doubt in times(text).source and not times(text).sure
    pass_time(hours=2)
    assert times("Could we do Friday at 2?").sure, "an old copy is read again"
    path.unlink()
    pass_time(hours=2)
    assert "is stale" in times("Could we do Friday at 2?").source
    assert not times("Could we do Friday at 2?").sure


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("yes_no", "Could you bring the contract to our meeting on Thursday?"),
        ("file", "Could you send me the files tomorrow at 10?"),
        ("time", "Could I have the fix by Wednesday morning?"),
        ("time", "When will the parcel leave?"),
        ("time", "Could you start next month?"),
        ("yes_no", "Are you coming for lunch on Sunday?"),
        (
            "acknowledge",
            "Your order will now come Friday between 7 and 9. Please confirm you have seen this.",
        ),
        ("acknowledge", "Your order will now come Friday at 9. Please confirm you have seen this."),
        ("yes_no", "Thanks for the call yesterday at 2. Did you like the sketch?"),
    ],
)
def test_other_mail_gets_no_time(times, kind, text):
    assert times(text, kind) is None


def test_times_are_in_the_senders_zone_and_offers_suit_both(times, add_events):
    add_events(DENTIST)
    clash = times("Could we talk on Thursday at 8am?", hours_ahead=-5)
    assert clash.answers[0].sentence == (
        "Sorry, I can't make Thursday, March 11 at 8am (UTC-5). "
        "Would Thursday, March 11 at 9am or Friday, March 12 at 8am (UTC-5) work instead?"
    )
    assert times("Could we talk on Thursday at 2pm?", hours_ahead=0).verdict == "clash", "as Outlook dates it"


def test_offers_keep_to_working_hours_and_pass_over_days_away(core, times, add_events):
    add_events(event("a", "DTSTART;VALUE=DATE:20210309", "DTEND;VALUE=DATE:20210311"))
    WorkingHours(time(13), time(15), (1, 3, 5)).save(core.settings)
    offered = times("When could we meet?").answers[0].context["times"]["offered"]
    days = [date(2021, 3, day).isoformat() for day in (11, 13, 16)]
    assert [start[:10] for start, _ in offered] == days
    assert all(start[11:13] >= "13" and end[11:16] <= "15:00" for start, end in offered)


def test_a_day_that_is_only_told_of_is_not_on_offer(times):
    assert times("There was a quarrel today. When could you come for a talk?").verdict == "offer"
    assert times("Following your mail of Thursday, when could we talk?").verdict == "offer"


def test_a_booking_is_never_taken_unasked(times, add_events):
    add_events()
    assert times("Are you free on 14 September?", "yes_no") is None
    assert not times("Are you free to play on 21 June at 1pm?").sure


def test_a_mail_in_no_known_language(times):
    assert times("Zzz 123?", language="und") is None
    assert times("Thu 2pm?", language="und").answers[0].sentence == "Thursday 11 March at 2pm works for me."


@pytest.mark.parametrize(
    ("body", "agreed", "offered"),
    [
        ("Hi Tess,\n\nYes, that works. I have not yet read the list that you sent.", ["11 14:00"], []),
        ("Thursday is fine.", ["11 14:00"], []),
        ("Thursday at 2 it is. I'll send the agenda tomorrow at 5pm.", ["11 14:00"], []),
        ("4pm is better for me.", ["11 16:00"], []),
        ("I can't make 2pm. How about Friday at 10 or 11?", [], ["12 10:00", "12 11:00"]),
        ("Sorry, that doesn't work for me.", [], []),
        ("Friday would be great instead.", [], []),
        ("Thanks. I'll get back to you on this.", [], []),
    ],
)
def test_what_a_reply_in_the_persons_own_words_promises(times, monday, body, agreed, offered):
    promise = promise_of(body, monday, times("Could we do Thursday at 2?").context["times"])
    found = [[f"{span.start:%d %H:%M}" for span in spans] for spans in (promise.agreed, promise.offered)]
    assert found == [agreed, offered]


def test_a_choice_of_days_gets_no_hour_and_a_list_of_hours_keeps_to_one_half_of_the_day(times):
    days = times("The film is on. Wednesday or Friday?").answers
    assert [one.sentence for one in days[:2]] == [
        "Wednesday 10 March works for me.",
        "Friday 12 March works for me.",
    ]
    assert [one.span.start.hour for one in times("7 or 8 on Wednesday, which suits?").offered] == [19, 20]


def test_times_are_offered_in_the_month_that_was_named(times):
    assert times("When could we meet in May?").answers[0].label.count(" May") == 3
