"""What the planner's model reads and writes. The `planner` adapter was taught on exactly this.

A plan is the request's language, then a line for each job: `de snooze: pauls mail | montag`.
"""

ADAPTER = "planner"
SLOTS = " | "
SEVERAL = "; "
EMPTY = "-"
TO_THE_END = " ..."
"""Ends a long quotation early, because each word that the model writes takes time."""
_LONGEST_QUOTATION = 9
_WORDS_KEPT = 4


def prompt(words: str, earlier: str = "") -> str:
    return f"Before: {earlier}\nJobs: {words}" if earlier else f"Jobs: {words}"


def sender_prompt(description: str) -> str:
    """Answered with words that such a sender's mail would have, or with `EMPTY` for a mere name."""
    return f"Words in mail from: {description}"


def taught(language: str, request: str, jobs: str) -> tuple[str, str]:
    """An example as prompt and plan. It has " >> " after an earlier request, and " ;; " between jobs."""
    earlier, _, words = request.rpartition(" >> ")
    last = jobs.rpartition(SLOTS)[2]
    if len(last.split()) > _LONGEST_QUOTATION and words.endswith(last):
        jobs = jobs.removesuffix(last) + " ".join(last.split()[:_WORDS_KEPT]) + TO_THE_END
    return prompt(words, earlier), f"{language} {jobs}".replace(" ;; ", "\n")
