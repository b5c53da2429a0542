"""What the pages of the review window work with."""

from collections.abc import Callable
from dataclasses import dataclass

from agent.gate.gate import Gate
from agent.inbox.marking import Marking
from agent.mailbox.originals import Originals
from agent.oversight.drills import Drills
from agent.oversight.safeguards import Safeguards
from agent.payments.bills.bills import Bills
from agent.policy.policy import Policy
from agent.replies.drafts import Drafts
from agent.replies.editing import Editing
from agent.replies.reply import Replies
from agent.runs.questions import Questions
from agent.runs.queue import Item
from agent.runs.runner import Runner
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.watcher import Watcher


@dataclass(frozen=True)
class ReviewParts:
    bills: Bills
    drafts: Drafts
    drills: Drills
    editing: Editing
    gate: Gate
    marking: Marking
    navigation: Navigation
    originals: Originals
    policy: Policy
    queue: Callable[[], list[Item]]
    questions: Questions
    replies: Replies
    runner: Runner
    safeguards: Safeguards
    watcher: Watcher
