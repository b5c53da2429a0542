"""A mail while the person works on it: opened from a question, the gate or nothing, and then saved."""

from dataclasses import dataclass, field, replace
from typing import Any, cast

from agent.base.origin import PERSON
from agent.drafting.new_mail import proposal_of
from agent.drafting.voices import Voices
from agent.gate import states
from agent.gate.audit import SAYSO
from agent.gate.gate import Gate, Review
from agent.gate.kind import File, View
from agent.mailbox.accounts import Accounts
from agent.mailbox.identity import identity_for
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.originals import Originals
from agent.mailbox.sending import MailKind
from agent.replies.letters import Letters, context_of, frame_of
from agent.replies.reply import Replies
from agent.replies.rows import Frame, Option, Row, answers, rows_from, text_of
from agent.runs.questions import Questions
from agent.runs.runner import Runner
from agent.store.tables import Question, QuestionState, State
from connectors.errors import SaysoError
from connectors.mail.compose import Letter, format_addresses, forward
from connectors.mail.message import Address


@dataclass(frozen=True)
class Draft:
    """It has a `review` once it waits at the gate. Until then it has a `question`, or is a new `letter`."""

    headline: str
    fields: dict[str, str]
    """From, to, cc, bcc, subject, body and quoted, as text."""
    files: tuple[File, ...]
    frame: Frame = field(default_factory=Frame)
    rows: list[Row] = field(default_factory=list)
    loose: list[Option] = field(default_factory=list)
    """Wording that belongs to no row."""
    source: dict[str, Any] | None = None
    others: str = ""
    """The other people on the mail that it answers."""
    remarks: list[str] = field(default_factory=list)
    without_model: bool = False
    review: Review | None = None
    question: Question | None = None
    letter: Letter | None = None

    @property
    def text(self) -> str:
        """Without greeting and closing."""
        return self.frame.split(self.fields["body"])[1]

    def with_text(self, text: str) -> "Draft":
        return self.with_field("body", self.frame.with_text(self.fields["body"], text))

    def with_field(self, name: str, value: str) -> "Draft":
        return replace(self, fields=self.fields | {name: value})


def drawn_from(review: Review) -> Draft:
    context = review.action.context
    return replace(
        _showing(review.view),
        frame=Frame(**context.get("frame", {})),
        rows=rows_from(context.get("rows", [])),
        loose=[Option(**one) for one in context.get("loose", [])],
        source=context.get("source"),
        others=format_addresses([Address(*one) for one in context.get("answers", {}).get("others", [])]),
        remarks=context.get("remarks", []),
        review=review,
    )


class Drafts:
    def __init__(
        self,
        gate: Gate,
        questions: Questions,
        runner: Runner,
        accounts: Accounts,
        mailbox: Mailbox,
        originals: Originals,
        voices: Voices,
        letters: Letters,
        replies: Replies,
    ) -> None:
        self._gate = gate
        self._questions = questions
        self._runner = runner
        self._accounts = accounts
        self._mailbox = mailbox
        self._originals = originals
        self._voices = voices
        self._letters = letters
        self._replies = replies

    @property
    def _kind(self) -> MailKind:
        return cast(MailKind, self._gate.kinds[MailKind.name])

    def for_question(self, question: Question) -> Draft | None:
        """None unless it asks what to reply."""
        if not question.run_id or not (prepared := self._replies.prepared(question.run_id)):
            return None
        given = self._runner.get(question.run_id).input
        reply, remarks = self._letters.addressed(given["mail"], given.get("everyone")), list[str]()
        files = self._letters.files_of(prepared.rows, remarks)
        letter = reply.letter(reply.frame.around(text_of(prepared.rows)), files)
        return replace(
            _showing(self._kind.view_of(letter)),
            frame=reply.frame,
            rows=prepared.rows,
            source=question.context["source"],
            others=format_addresses(reply.audience.others),
            remarks=[*filter(None, [question.context.get("doubt")]), *remarks],
            without_model=prepared.without_model,
            question=question,
        )

    def new(self, forwarded: str | None = None) -> Draft:
        """An empty mail, or one that passes on the mail with this key."""
        mail = self._originals.read(forwarded) if forwarded else None
        me = identity_for(self._accounts.all(), mail, self._mailbox.get(forwarded) if forwarded else None)
        frame = replace(frame_of(self._voices.for_new_mail([], me.sender), me.signature), greeting="")
        letter = forward(mail, me.sender, [], "") if mail else Letter(me.sender)
        return replace(
            _showing(self._kind.view_of(replace(letter, body=frame.around("")))),
            headline="Forward a mail" if mail else "Write a mail",
            frame=frame,
            source={"type": "mail", "key": forwarded} if forwarded else None,
            letter=letter,
        )

    def save(self, draft: Draft, *, archive: bool = False) -> Draft:
        """Freezes it as it stands. `archive` asks for the answered mail to be archived once it is sent."""
        changes: dict[str, str | tuple[File, ...]] = {**draft.fields, "attachments": draft.files}
        # Before a question is closed: a mistyped address must leave everything as it was.
        letter = self._kind.edited(draft.letter or Letter(Address("", "")), changes)
        proposal = proposal_of(letter, PERSON, SAYSO, {"source": draft.source} if draft.source else {})
        if draft.letter:
            if not (draft.text or draft.files or letter.quoted):
                raise SaysoError("This mail has no text yet.")
            before = self._gate.review(self._gate.propose(proposal, announce=False).id)
        else:
            # Each field is overwritten with what is on screen, so a version made meanwhile does no harm.
            before = self._gate.review(draft.review.action.id if draft.review else self._answer(draft))
        with self._gate.change() as session:
            action = states.expect(session, before.action.id, State.WAITING, digest=before.digest)
            action.context = _with_wording(action.context, draft) | {"archive": archive}
        shown = _showing(before.view)
        frozen = _showing(self._kind.show(proposal.content))
        was: dict[str, object] = {**shown.fields, "attachments": shown.files}
        now: dict[str, object] = {**frozen.fields, "attachments": frozen.files}
        if changed := {name: changes[name] for name in changes if now[name] != was[name]}:
            self._gate.edit(before.action.id, before.digest, changed)
        return drawn_from(self._gate.review(before.action.id))

    def discard(self, draft: Draft) -> None:
        if draft.review and self._gate.get(draft.review.action.id).state == State.WAITING:
            self._gate.deny(draft.review.action.id)
        elif draft.question and self._questions.get(draft.question.id).state == QuestionState.OPEN:
            self._questions.dismiss(draft.question.id)

    def _answer(self, draft: Draft) -> int:
        """Takes the run from its question to the gate, which needs no model. Returns the action's id."""
        assert draft.question and draft.question.run_id and draft.source
        run_id, key = draft.question.run_id, draft.source["key"]
        own_words = [one for one in answers(draft.rows) if one.notes]
        self._replies.hand_in(run_id, draft.fields["body"], [*own_words, *draft.loose])
        try:
            picks = [row.chosen for row in draft.rows if row.by_person and row.chosen in row.options]
            offered = [choice["value"] for choice in draft.question.choices]
            answer = "\n".join(
                one.sentence for one in picks if one and one.sentence in offered and not one.private
            )
            self._questions.answer(draft.question.id, answer)
        except states.Changed:
            # Sayso withdrew the question while the person typed. Their words must not be lost over that.
            if self._mailbox.is_answered(key):
                raise SaysoError("You have answered this mail elsewhere in the meantime.") from None
            run_id = self._replies.start(key, "").id
        run = self._runner.advance(run_id)
        for action in self._gate.in_state(State.WAITING):
            if action.run_id == run_id:
                return action.id
        raise SaysoError("The reply could not be prepared.", run.note)


def _showing(view: View) -> Draft:
    fields = {one.name: one.value for one in view.fields if one.style != "files"}
    return Draft(view.summary, fields, tuple(file for one in view.fields for file in one.files))


def _with_wording(context: dict[str, Any], draft: Draft) -> dict[str, Any]:
    """What was written or supplied earlier may still stand in the text, so it is only ever added to."""
    new = context_of(draft.rows, draft.frame, draft.loose)
    written = dict.fromkeys(f"{context.get('machine_text', '')}\n{new['machine_text']}".strip().splitlines())
    lists = {name: [*dict.fromkeys([*context.get(name, []), *new[name]])] for name in ("supplied", "gaps")}
    return context | new | lists | {"machine_text": "\n".join(written)}
