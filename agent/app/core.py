"""Builds the parts of the agent over one data folder, lowest layer first, and joins them.

Creating it starts no thread and sends nothing. No part enters itself anywhere: see `_join` for who
is called when.
"""

from datetime import time, timedelta
from functools import partial
from pathlib import Path

from agent.app.passes import Inbox, Passes
from agent.ask import assistant, people, reminders
from agent.ask.agents.agents import Agents
from agent.ask.agents.reads import AgentReads
from agent.ask.calling import Calling
from agent.ask.chasing import Chasing
from agent.ask.enclosures import Enclosures
from agent.ask.inviting import Inviting
from agent.ask.lists import Lists
from agent.ask.mailing import Mailing
from agent.ask.mails import Mails
from agent.ask.paying import Paying
from agent.ask.planner import Planner
from agent.ask.reading import Reading
from agent.ask.tidying import MARKED_READ, SNOOZED, TidyingJobs
from agent.backups import backups
from agent.backups.deleting import DeleteBackupsKind
from agent.backups.keys import Keys
from agent.base.events import Events
from agent.calendar import calendars, inviting
from agent.calendar.agenda import Agenda
from agent.calendar.agreed import AgreedTimes
from agent.calendar.invitation_reply import InvitationReplyKind
from agent.calendar.invitations import Invitations
from agent.calendar.scheduling import Scheduling
from agent.drafting.facts import word_fact
from agent.drafting.voices import Voices
from agent.gate.gate import Gate
from agent.inbox.handling import Handling
from agent.inbox.marking import Marking
from agent.inbox.overview import Overview
from agent.inbox.promises import Promises
from agent.inbox.snoozes import Snoozes
from agent.llm.models import Models
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.originals import Originals
from agent.mailbox.sending import MailKind
from agent.mailbox.sync import Syncer
from agent.oversight import summary
from agent.oversight.account_removal import AccountRemover
from agent.oversight.activity import Activity
from agent.oversight.drills import Drills
from agent.oversight.insights import InsightFinder
from agent.oversight.listing import Listing
from agent.oversight.restored import distrust_if_restored
from agent.oversight.safeguards import Safeguards
from agent.oversight.wrong_clock import mend_after_wrong_clock
from agent.payments.banks.banks import Banks
from agent.payments.banks.matching import Matcher
from agent.payments.bills import in_mail, still_to_pay
from agent.payments.bills.bills import Bills
from agent.payments.bills.in_folders import FolderFinder
from agent.payments.bills.searches import Searches
from agent.payments.bills.settling import SETTLED, Settling
from agent.payments.dropped import DroppedFiles
from agent.payments.payers import PayerAccounts
from agent.payments.paying import PaymentKind
from agent.payments.reading.reader import BillReader
from agent.payments.reading.second_reader import SecondReader
from agent.policy.confidence import Confidence
from agent.policy.folders import Folders
from agent.policy.policy import Policy
from agent.replies import reply
from agent.replies.awaited import AwaitedAnswers
from agent.replies.bounces import Bounces
from agent.replies.drafts import Drafts
from agent.replies.editing import Editing
from agent.replies.follow_ups import FollowUps
from agent.replies.knowledge import Knowledge, unfilled_gaps
from agent.replies.letters import Letters
from agent.replies.preparing import Preparer
from agent.replies.starting import ReplyStarter
from agent.runs.journal import Journal
from agent.runs.questions import Questions
from agent.runs.runner import Runner
from agent.runs.scheduler import Job, Scheduler
from agent.search.library import Library
from agent.search.models import JOB as SEARCH_MODELS_JOB
from agent.search.models import LibraryModels
from agent.sorting.lessons import Lessons
from agent.sorting.triage import WITHOUT_MODEL, Triage
from agent.store.database import Database
from agent.store.settings import Settings
from agent.tidying import by_rules, filing, moving
from agent.tidying.delete_files import DeleteFilesKind
from agent.tidying.delete_mail import DeleteMailKind
from agent.tidying.mail_actions import MailActions
from agent.tidying.unsubscribe import UnsubscribeKind
from agent.tools import tools
from agent.tools.calling import ToolKind
from agent.tools.read_only_calls import ReadOnlyCalls
from agent.tools.tool_list import ToolList
from connectors.folders import private
from connectors.models.embedding import Embedder
from connectors.models.tagging import Tagger
from connectors.secrets import Secrets


class Core:
    def __init__(self, home: Path, secrets: Secrets | None = None) -> None:
        self.home = private(home)
        self.secrets = secrets or Secrets()
        self._build_foundation()
        self._build_payments()
        self._build_calendar()
        self._build_features()
        self._build_replies_and_tidying()
        self._build_inbox()
        self._build_ask()
        self._build_oversight()
        self._join()
        # Last, and before anybody holds this Core: a restored database may have a yes from before its backup.
        distrust_if_restored(self.settings, self.gate, self.policy, self.bills)

    def close(self) -> None:
        self.scheduler.close()
        self.library.close()
        self._mover.close()
        self.bills.reader.close()
        self._slow_bill_reader.close()
        self.embedder.close()
        self.tagger.close()
        self.models.close()
        self.syncer.close()
        self.database.close()
        self.cache.close()

    def _build_foundation(self) -> None:
        self.events = events = Events()
        self.database = database = Database(self.home / "sayso.db", "main")
        self.cache = cache = Database(self.home / "mail.db", "cache")
        self.settings = settings = Settings(database)

        self.gate = Gate(database, events)
        self.questions = Questions(database, events)
        self.runner = Runner(self.gate, self.questions)
        self.journal = Journal(database, events)

        self.accounts = Accounts(database, cache, self.secrets)
        self.mailbox = Mailbox(cache, self.accounts)
        self.syncer = Syncer(cache, self.accounts)
        self.originals = Originals(self.mailbox, self.home / "originals")
        self.models = Models(settings, self.secrets, lambda: self.policy.reason_to_wait())
        self.embedder, self.tagger = Embedder(), Tagger()

        self.policy: Policy = Policy(database, settings, events, self.mailbox, self.originals)
        self.confidence = Confidence(database, events)
        self.folders = Folders(settings, events, self.home)
        self.scheduler = Scheduler(database, events, self.policy)

    def _build_payments(self) -> None:
        database, events, gate, policy = self.database, self.events, self.gate, self.policy
        self.payers = PayerAccounts(database, self.secrets, events)
        self.searches = searches = Searches(database, self.settings, events, self.folders)
        self._settling = Settling(database, events, gate, self.journal)
        self.bills = bills = Bills(
            database, events, gate, self.accounts, self.mailbox, self.originals, policy, self.folders,
            self.payers, searches, self._settling, SecondReader(self.models),
        )  # fmt: skip
        # History and scans have their own reader, so that they never keep a new mail or a window waiting.
        self._slow_bill_reader = BillReader()
        self.bills_in_mail = in_mail.MailFinder(
            database, self.cache, self.scheduler, self.accounts, self.mailbox, self.syncer, policy, searches,
            bills, self._slow_bill_reader,
        )  # fmt: skip
        self.bills_in_folders = FolderFinder(policy, self.folders, searches, bills, self._slow_bill_reader)
        self.matcher = Matcher(database, events, gate, bills)
        self.banks = Banks(database, self.settings, events, self.questions, self.payers, self.matcher)
        self.still_to_pay = still_to_pay.StillToPay(database, self.runner, policy, bills)
        self.dropped = DroppedFiles(self.originals, bills, self.banks)

    def _build_calendar(self) -> None:
        database, settings, events = self.database, self.settings, self.events
        self.calendars = calendars.Calendars(database, self.cache, events, self.secrets, self.accounts)
        self.invitations = Invitations(database, events)
        agreed = AgreedTimes(database, settings, events)
        self.agenda = Agenda(self.calendars, self.invitations, agreed, self.home / "opened")
        self.scheduling = Scheduling(settings, self.agenda)
        self._invitation_finder = inviting.InvitationFinder(
            self.cache, events, self.mailbox, self.calendars, self.invitations
        )
        self._invitation_answers = inviting.InvitationAnswers(
            self.runner, self.accounts, self.mailbox, self.policy, self.invitations, self.agenda
        )

    def _build_features(self) -> None:
        database, cache, settings, events = self.database, self.cache, self.settings, self.events
        lessons = Lessons(database, cache, self.mailbox, self.embedder, self.confidence)
        self.triage = Triage(
            database, cache, events, self.accounts, self.mailbox, self.tagger, self.embedder, self.policy,
            self.confidence, lessons, self.bills.owed_in,
        )  # fmt: skip
        search_models = LibraryModels(settings, self.scheduler, self.embedder)
        self.library = Library(
            self.models, self.folders, cache, self.mailbox, events, self.embedder, search_models, word_fact
        )
        self.tool_list = ToolList(self.gate, self.secrets)
        read_only = ReadOnlyCalls(database, self.questions, self.runner, self.tool_list)
        self.tools = tools.Tools(self.runner, self.tool_list, read_only)
        self.backups = backups.Backups(
            self.home, database, settings, events, self.gate, self.journal, self.scheduler, self.accounts,
            self.folders, Keys(self.home, self.secrets),
        )  # fmt: skip
        self._voices = Voices(self.mailbox)

    def _build_replies_and_tidying(self) -> None:
        database, events, gate, runner = self.database, self.events, self.gate, self.runner
        accounts, mailbox, originals, policy = self.accounts, self.mailbox, self.originals, self.policy
        self.knowledge = Knowledge(database, events, self.embedder)
        self._preparer = preparer = Preparer(
            self.settings, mailbox, self.models, policy, self.confidence, self.triage, self.library,
            self.knowledge, self.scheduling,
        )  # fmt: skip
        self._letters = letters = Letters(accounts, mailbox, originals, self._voices)
        self._reply_run = partial(
            reply.ReplyRun, database, mailbox, originals, self.models, policy, self.confidence, letters,
            preparer,
        )  # fmt: skip
        self.replies = reply.Replies(database, runner, originals)
        self.reply_starter = ReplyStarter(
            database, runner, mailbox, originals, policy, self.triage, self.knowledge, preparer, self.replies
        )
        self.drafts = Drafts(
            gate, self.questions, runner, accounts, mailbox, originals, self._voices, letters, self.replies
        )
        self.editing = Editing(
            accounts, mailbox, self.models, self.library, self.knowledge, self._voices, letters
        )
        self.awaited = AwaitedAnswers(database, events, accounts, mailbox, self.triage.asks_in)
        self.follow_ups = FollowUps(database, gate, accounts, mailbox, self.syncer, policy, self.awaited)
        self.bounces = Bounces(database, gate, mailbox)

        self._mover = moving.MailMover(self.cache, events, self.journal, accounts, mailbox)
        self.mail_actions = MailActions(gate, accounts, mailbox, self._mover)
        self.filing = filing.FileFiling(self.home, gate, self.journal, mailbox, originals, self.bills)
        self.tidying = by_rules.Tidying(
            database,
            self.settings,
            events,
            runner,
            mailbox,
            policy,
            self.triage,
            self.mail_actions,
            self.filing,
        )

    def _build_inbox(self) -> None:
        database, events, accounts, mailbox = self.database, self.events, self.accounts, self.mailbox
        self.marking = Marking(self.settings, accounts, mailbox, self._mover)
        self.snoozes = Snoozes(database, events, mailbox)
        self.promises = Promises(database, events, mailbox, lambda *reminder: self.reminders.add(*reminder))
        kept = self.snoozes, self.awaited, self.promises
        self.overview = Overview(database, self.cache, accounts, mailbox, *kept, self.bills.signs_of_forgery)
        self.handling = Handling(
            self.gate, self.runner, self.journal, self.replies, self.mail_actions, self.marking, *kept
        )

    def _build_ask(self) -> None:
        database, events, mailbox, models = self.database, self.events, self.mailbox, self.models
        self.reminders: reminders.Reminders = reminders.Reminders(database, events, self.runner, self.journal)
        embedder, library, replies, overview = self.embedder, self.library, self.replies, self.overview
        planner = Planner(models, embedder, self.tools)
        mails = Mails(mailbox, overview, embedder, planner)
        self._people = people.People(self.settings, self.journal, mailbox, self._letters, mails)
        enclosures = Enclosures(self.originals, models, embedder, library, mails)
        mailing = partial(
            Mailing, self.accounts, mailbox, self._voices, models, embedder, self._letters,
            self._preparer, replies, self.drafts, mails, self._people, enclosures,
        )  # fmt: skip
        paying = partial(Paying, database, mailbox, embedder, self.payers, self.bills, self.dropped, mails)
        self._tidying_jobs = tidying_jobs = TidyingJobs(
            self.journal, replies, self.mail_actions, self.handling, self.marking, self.snoozes, mails
        )
        jobs: assistant.Jobs = {
            **dict.fromkeys(("mail", "reply", "send", "forward"), lambda *job: mailing(*job).run()),
            "chase": Chasing(mailbox, models, self.follow_ups, overview, mails, self._people).chase,
            "archive": tidying_jobs.archive,
            "snooze": tidying_jobs.snooze,
            "flag": tidying_jobs.flag,
            "seen": tidying_jobs.mark_read,
            "move": tidying_jobs.move,
            "unsubscribe": tidying_jobs.queue,
            "delete": tidying_jobs.queue,
            "invitation": Inviting(self.questions, self.runner, replies, mails).answer,
            "pay": lambda steps, job: paying(steps, job).run(),
            "tool": lambda steps, job: Calling(models, self.tools, steps, job).run(),
            "remind": self.reminders.set_for,
        }
        self.assistant = assistant.Assistant(
            database, self.gate, self.runner, models, planner,
            Lists(self.bills, self.agenda, overview, self.reminders, mails), tidying_jobs,
            partial(Reading, self.originals, models, library, mails, enclosures), jobs,
        )  # fmt: skip
        reads = AgentReads(database, mailbox, self.folders, self.library)
        self.agents = Agents(database, events, self.gate, self.questions, self.accounts, self.bills, reads)

    def _build_oversight(self) -> None:
        database, settings, events, mailbox = self.database, self.settings, self.events, self.mailbox
        self.drills = Drills(database, settings, events)
        self.safeguards = Safeguards(database, self.policy, self.bills)
        self.activity = Activity(database, self.journal)
        self.insights = InsightFinder(database, settings, mailbox, self.policy, self.confidence)
        self.account_remover = AccountRemover(events, self.gate, self.runner, self.accounts, self.cache)
        self.listing = Listing(self.gate, self.cache)
        self._mend_clock = partial(mend_after_wrong_clock, database, self.runner, self.bills)
        self.summaries = summary.Summaries(
            database,
            settings,
            events,
            self.gate,
            self.journal,
            mailbox,
            self.bills,
            self.triage,
            self.follow_ups,
            self.agenda,
        )

    def _join(self) -> None:
        for kind in (
            MailKind(
                self.accounts, self.mailbox, self.syncer, self.agenda.freshen_for, self.marking.after_sending
            ),
            InvitationReplyKind(self.accounts, self.mailbox, self.syncer, self.invitations, self.agenda),
            PaymentKind(self.database, self.mailbox, self.payers, self.bills, self.matcher, self.banks),
            DeleteMailKind(self._mover, self.events, self.reply_starter.stop_asking_about),
            UnsubscribeKind(self.mailbox),
            DeleteFilesKind(),
            DeleteBackupsKind(self.backups.keys),
            ToolKind(self.database, self.tool_list, self.questions),
        ):
            self.gate.register(kind)
        self.gate.checks = [
            unfilled_gaps,
            self.agenda.check,
            self.safeguards.by_rules,
            self.safeguards.after_a_miss,
        ]
        self.runner.skills = {
            reply.SKILL: lambda steps: self._reply_run(steps).run(),
            by_rules.SKILL: self.tidying.tidy,
            inviting.SKILL: self._invitation_answers.answer,
            tools.SKILL: self.tools.by_hand,
            assistant.SKILL: self.assistant.carry_out,
            reminders.SKILL: self.reminders.remind,
            still_to_pay.SKILL: self.still_to_pay.run,
        }
        self.journal.undoers = {
            SETTLED: self._settling.undo,
            moving.MOVED: self._mover.move_back,
            moving.FLAGGED: self._mover.flag_back,
            filing.FILED: self.filing.undo,
            backups.JOB: self.backups.undo,
            summary.JOB: self.summaries.undo,
            reminders.SKILL: self.reminders.undo,
            people.REMEMBERED: self._people.forget,
            SNOOZED: self._tidying_jobs.wake,
            MARKED_READ: self._tidying_jobs.mark_unread,
        }
        self.inbox = Inbox(
            self.accounts,
            self.mailbox,
            self.syncer,
            first=[
                self._mend_clock,
                self.gate.withdraw_obsolete,
                self.reply_starter.drop_answered,
                self.follow_ups.withdraw_answered,
                self.bounces.report,
                self.snoozes.end_due,
            ],
            # Sorting needs to know of bills, and rules and replies need the sorting.
            readers=[
                self._invitation_finder.read_inbox,
                self._invitation_answers.ask_about_open,
                self.bills_in_mail.read_inbox,
                lambda *_: self.still_to_pay.ask(),
                self.triage.sort_recent,
                self.tidying.apply_rules,
                self.reply_starter.start_replies,
            ],
            last=[self.awaited.update, self.promises.update],
        )
        self.passes = Passes(self._passes(), self.inbox)
        for job in (*self.passes.jobs, *self._jobs_of_the_tray()):
            self.scheduler.add(job)
        self.events.changed.listen(self.searches.on_change)
        self.events.changed.listen(self.scheduler.on_change)

    def _passes(self) -> list[Job]:
        """The tray runs each when it is due, and `sayso work` runs all in this order."""
        hour, day = timedelta(hours=1), timedelta(days=1)
        return [
            Job(calendars.JOB, "Reading your calendars", self.calendars.refresh_all, calendars.READ_EVERY),
            Job("clock", "Checking the clock", lambda _: self._mend_clock(), hour),
            Job(
                SEARCH_MODELS_JOB, "Preparing for your questions", self.library.models.fetch, hour,
                heavy=True, without_it="Answering without the ranking model.",
            ),
            Job(
                "library", "Indexing mail and files", self.library.update, timedelta(minutes=5), heavy=True,
                woken_by=("folders",),
            ),
            Job("follow-ups", "Follow up on your questions", self.follow_ups.draft, 3 * hour),
            Job(
                "match statements", "Match statements with bills", self.banks.match, day, woken_by=("bills",)
            ),
            Job(in_mail.JOB, "Looking for bills in mail", self.bills_in_mail.read_all, timedelta(minutes=10)),
            Job(
                "bills in folders", "Looking for bills in folders", self.bills_in_folders.read_all,
                timedelta(minutes=2), woken_by=("folders",),
            ),
            Job("still to pay", "Asking about earlier bills", lambda _: self.still_to_pay.ask(), hour / 12),
            Job(
                "sorting", "Learning to sort your mail", self.triage.prepare, hour, heavy=True,
                woken_by=("accounts",), without_it=WITHOUT_MODEL,
            ),
        ]  # fmt: skip

    def _jobs_of_the_tray(self) -> list[Job]:
        day = timedelta(days=1)
        return [
            Job("fetch statements", "Fetch bank statements", self.banks.fetch_all, day),
            Job("bills due", "Bills that are due", self.bills.announce_due, time(9)),
            Job(backups.JOB, "Backup", self.backups.daily, day, heavy=True),
            Job(summary.JOB, "Daily summary", self.summaries.announce, time(8)),
        ]
