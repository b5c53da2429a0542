"""What the pages of the review window work with."""

from dataclasses import dataclass

from agent.gate.gate import Gate
from agent.mailbox.originals import Originals
from agent.oversight.drills import Drills
from agent.oversight.safeguards import Safeguards
from agent.payments.bills.bills import Bills
from agent.policy.policy import Policy
from agent.replies.drafts import Drafts
from agent.replies.editing import Editing
from agent.replies.reply import Replies
from agent.runs.questions import Questions
from agent.runs.runner import Runner
from agent.store.database import Database
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.watcher import Watcher


@dataclass(frozen=True)
class ReviewParts:
    bills: Bills
    database: Database
    drafts: Drafts
    drills: Drills
    editing: Editing
    gate: Gate
    navigation: Navigation
    originals: Originals
    policy: Policy
    questions: Questions
    replies: Replies
    runner: Runner
    safeguards: Safeguards
    watcher: Watcher
