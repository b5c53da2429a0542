"""What a job tells the wording model: the notes of its message, and apart from them how to word it."""

from agent.ask.job import AskedJob
from agent.ask.vocabulary import key_words, language_named, told


def notes_of(job: AskedJob) -> str:
    """An order to agree or refuse becomes a plain yes or no, so that its own words stay out of the mail."""
    stance = ""
    if job.mode in ("yes", "no"):
        stance = told(f"note_{job.mode}", job.language)
    return ", ".join(filter(None, [stance, f"{job.order} {job.say}".strip()]))


def hints_of(job: AskedJob, language: str) -> list[str]:
    """Nothing where the draft would be so anyway: each change is another turn of the model."""
    wishes = [word for word in key_words(job.manner, "usual_manner") if language_named(word) != language]
    return [job.manner] if wishes else []
