import re
from datetime import timedelta
from types import SimpleNamespace

import pytest

from agent.base import clock
from agent.search.answering import is_borne_out, short_answer
from agent.search.library import UNSURE
from connectors.errors import Cancelled, SaysoError, Unavailable
from connectors.models.base import Completion
from connectors.progress import Progress
from tests.servers.model import ScriptedModel
from tests.support.documents import cache_mail
from tests.support.mail import letter, use_model
from tests.support.triage import with_embedder

LEASE = "The rent is £1,140 a month, due on 3 May. Quote code QX7M2P to Halvard."
QUOTED = "From lease.txt:\n“The rent is £1,140 a month, due on 3 May.”"
CLOSEST = f"{UNSURE}\n\n{QUOTED}"


def test_an_answer_has_its_passage_and_a_source_that_opens(core, files):
    folder, heard = files({"lease.txt": LEASE, "cat.txt": "The cat eats twice a day."}), []
    model = use_model(core, ScriptedModel("The rent is £1140."))
    answer = core.library.answer("How much is the rent?", on_text=heard.append)
    assert answer.text == "".join(heard) == f"The rent is £1140.\n\n{QUOTED}"
    assert [one.source for one in answer.sources] == [{"type": "file", "path": str(folder / "lease.txt")}]
    assert "cat" not in model.calls[0][-1].content


@pytest.mark.parametrize(
    "said",
    [
        "The rent is £900.",
        "The rent is $1,140.",
        "The rent is due on 4 May.",
        "The rent is due at www.halvard.example.",
        "The rent code is QX7M2B.",
        "The rent is due a month to Brandt.",
        "The rent is not due.",
        "Yes.",
        "Not stated.",
        "The rent includes heating and parking.",
        Completion("The rent is £1,140 a", cut_off=True),
        Unavailable("The language model is not ready yet."),
    ],
)
def test_what_the_passage_does_not_bear_out_is_never_shown(core, said):
    use_model(core, ScriptedModel(said))
    given, heard = core.library.read_text(LEASE, "lease.txt"), []
    answer = core.library.answer("What is the rent a month?", extra=given, on_text=heard.append)
    assert answer.text == "".join(heard) == CLOSEST


def test_a_number_in_the_question_is_no_evidence(core):
    use_model(core, ScriptedModel("The rent is £900 a month."))
    question = "Is the rent a month, due on 3 May to Halvard with code QX7M2P, £900?"
    assert not is_borne_out("The rent is £900.", LEASE, question)
    assert "900" not in core.library.answer(question, extra=core.library.read_text(LEASE, "lease")).text


def test_the_model_cannot_pin_a_fact_on_something_that_only_the_question_names(core):
    use_model(core, ScriptedModel("The garage rent is £1,140 a month."))
    question = "How much is the garage rent a month, due on 3 May to Halvard?"
    assert core.library.answer(question, extra=core.library.read_text(LEASE, "lease.txt")).text == CLOSEST


def test_two_sources_that_fit_alike_are_both_shown(core, files):
    use_model(core, ScriptedModel(lambda turns: re.search(r"The rent is £\d+", turns[-1].content)[0] + "."))
    files({"a.txt": "The rent is £900.", "b.txt": "The rent is £950."})
    answer = core.library.answer("What is the rent?")
    assert sorted(one.title for one in answer.sources) == ["a.txt", "b.txt"]
    assert "£900" in answer.text and "£950" in answer.text


def test_a_price_for_something_else_is_no_answer(core):
    use_model(core, ScriptedModel("The rent is £1,140 a month."))
    given = core.library.read_text(LEASE, "lease.txt")
    text = core.library.answer("How much is the boiler repair estimate a month?", extra=given).text
    assert text.startswith(UNSURE)


def test_a_later_mail_beats_an_earlier_one(core):
    use_model(
        core, ScriptedModel(lambda turns: re.search(r"The fitting is on \d+ May.", turns[-1].content)[0])
    )
    for day, age in ((3, 9), (8, 1), (5, 4)):
        when = clock.now() - timedelta(age)
        cache_mail(core, letter("sam@reed.example", f"The fitting is on {day} May.", date=when))
    answer = core.library.answer("When is the fitting?")
    assert (answer.text.splitlines()[0], len(answer.sources)) == ("The fitting is on 8 May.", 1)


def test_nothing_found_has_no_source_and_costs_no_model_time(core, files):
    files({"lease.txt": LEASE})
    model = use_model(core, ScriptedModel("Canberra."))
    assert core.library.answer("What is the capital of Australia?") == (
        "I found nothing about that in your mail and files.",
        [],
    )
    assert model.calls == []


def test_mail_answers_before_it_is_indexed_and_a_language_that_the_model_lacks_is_quoted(core):
    model = use_model(core, ScriptedModel("The key is lost."))
    key = cache_mail(core, letter("sam@reed.example", "Der Schlüssel liegt bei der Nachbarin."))
    answer = core.library.answer("Wo liegt der Schlüssel?", language="de")
    assert (
        answer.text
        == f"{UNSURE}\n\nFrom {answer.sources[0].title}:\n“Der Schlüssel liegt bei der Nachbarin.”"
    )
    assert (answer.sources[0].source, model.calls) == ({"type": "mail", "key": key}, [])


def test_cancelling_is_not_taken_for_a_failed_model(core):
    use_model(core, ScriptedModel(Cancelled()))
    with pytest.raises(Cancelled):
        core.library.answer("How much is the rent?", extra=core.library.read_text(LEASE, "lease"))


def test_a_summary_drops_what_is_invented_and_says_how_much_was_read(core):
    model = use_model(core, ScriptedModel("The rent is £1,140 a month. The rent rises to £1,300."))
    long = LEASE + "".join(
        f" Clause {chr(97 + n % 26) * (n // 26 + 2)} is about the stairs." for n in range(98)
    )
    answer = core.library.summarise(core.library.read_text(long, "Lease"))
    assert answer.text.startswith("The rent is £1,140 a month.\n(From ")
    assert answer.text.endswith(" of its 100 sentences.)")
    assert len(model.calls[0][-1].content) < 1500


def test_without_a_usable_summary_the_key_sentences_are_quoted(core):
    use_model(core, ScriptedModel("It costs £5."))
    answer = core.library.summarise(core.library.read_text(LEASE, "Lease"))
    assert answer.text.splitlines()[:2] == [
        "Its key sentences:",
        "• The rent is £1,140 a month, due on 3 May.",
    ]
    assert core.library.summarise([]) == ("There is no text to summarise.", [])


def test_a_missing_file_says_so(core, tmp_path):
    with pytest.raises(SaysoError, match=r"gone\.pdf is not there"):
        core.library.read_file(tmp_path / "gone.pdf")


@pytest.mark.model
def test_a_synonym_decides_between_passages_that_share_the_same_word_with_a_question(core, files):
    with_embedder(core)
    files({"a.txt": "The shop password is fig.", "b.txt": "The wireless network has the password plum."})
    core.library.update(Progress())
    assert core.library.passages("wifi password", 3)[0].title == "b.txt"


@pytest.mark.parametrize(
    ("said", "answer"), [("The Harris hotel.", ""), ("The Tarbert hotel.", "The Tarbert hotel.")]
)
def test_an_answer_must_say_more_than_its_question(said, answer):
    text = "The Tarbert hotel on Harris asks about diets."
    found = SimpleNamespace(context="Harris", quote=text, passage=SimpleNamespace(text=text, score=0.9))
    assert short_answer(lambda *_: said, "Which hotel on Harris?", found, "en", None) == answer
