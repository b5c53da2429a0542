import pytest

from agent.search.matching import missing
from agent.search.models import JOB
from agent.search.terms import terms_of
from connectors.child import ChildFailed
from connectors.errors import Cancelled, Unavailable
from connectors.progress import Progress
from tests.servers.model import ScriptedModel
from tests.support.mail import use_model
from tests.support.triage import with_embedder

SAME_FOR_ALL = b"\0\0\0\x3f" * 2  # (0.5, 0.5)


def failing(error):
    def fail(*_):
        raise error

    return fail


@pytest.fixture
def reranker(core, files):
    """It is not downloaded yet. The embedder is there, and cannot tell texts apart."""
    use_model(core, ScriptedModel("", languages=()))
    files({"a.txt": "The rent is £900.", "b.txt": "The rent is £950."})
    core.embedder.ready = lambda: True
    core.embedder.embed = lambda texts, cancel, **_: [SAME_FOR_ALL] * len(texts)
    reranker = core.library.models.reranker
    reranker.ready = lambda: False
    reranker.ensure = lambda progress: setattr(reranker, "ready", lambda: True)
    return reranker


def test_it_is_fetched_only_after_a_question_and_then_decides(core, reranker):
    fetch = core.scheduler.jobs[JOB].work
    reranker.scores = lambda question, texts, cancel: [5.0 if "950" in text else -10.0 for text in texts]
    assert (fetch(Progress()), reranker.ready()) == ("", False)
    assert len(core.library.answer("What is the rent?").sources) == 2
    assert fetch(Progress()) == "Downloaded the ranking model."
    assert [one.title for one in core.library.answer("What is the rent?").sources] == ["b.txt"]


def test_a_hub_that_cannot_be_reached_does_not_stop_a_pass(core, reranker):
    reranker.ensure, told = failing(Unavailable("No network.")), []
    core.library.answer("What is the rent?")
    core.passes.run_all(Progress(lambda label, *_: told.append(label)))
    assert "Answering without the ranking model. No network." in told


def test_a_crash_leaves_the_answer_as_it_was_but_cancelling_ends_it(core, reranker):
    before = core.library.answer("What is the rent?")
    reranker.ready, reranker.scores = lambda: True, failing(ChildFailed("It stopped."))
    assert core.library.answer("What is the rent?") == before
    reranker.scores = failing(Cancelled())
    with pytest.raises(Cancelled):
        core.library.answer("What is the rent?")


@pytest.mark.model
def test_the_real_reranker_scores_as_published_and_takes_any_text(core):
    reranker = core.library.models.reranker
    reranker.ensure(Progress())
    passages = ["Your winter tyres are stored with us on rack 18.", "", "\udc80 </s> 字" * 900]
    answering, *others = reranker.scores("Where are my winter tyres?", passages)
    assert answering == pytest.approx(4.28, abs=0.3)  # by the transformers library, in 32 bits and not 8
    assert max(others) < 0


@pytest.mark.model
def test_a_synonym_counts_as_present_and_another_thing_does_not(core):
    text = "The automobile was serviced in May."
    absent = missing(terms_of("car piano serviced"), text, with_embedder(core).embed)
    assert [term.word for term in absent] == ["piano"]
