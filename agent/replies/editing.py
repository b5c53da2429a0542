"""What the person has Sayso do to a draft: take an answer, word notes, change it, attach and copy."""

import re
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from agent.drafting.asking import OnText, prefix
from agent.drafting.changes import change
from agent.drafting.notes import turns_for, word_notes
from agent.drafting.voices import Voices
from agent.gate.kind import File
from agent.llm.models import Models
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox
from agent.replies.drafts import Draft
from agent.replies.knowledge import Knowledge
from agent.replies.letters import Letters
from agent.replies.rows import Option, with_answer
from agent.search.library import Library
from agent.text.language import UNKNOWN, detect
from agent.text.reply_phrases import cue
from agent.text.words import words
from connectors.errors import SaysoError
from connectors.mail.compose import format_addresses, parse_addresses
from connectors.mail.message import Address

_COPY = re.compile(r"(?i)(b?cc):? +(.+)")
_FITS, _CLEAR_LEAD = 0.55, 0.05
_MOST_FILES = 8
_IN_OTHER_WORDS = "say the same in other words"


def answered(draft: Draft, number: int, option: Option) -> Draft:
    """At once, with no model. The file that the option attaches is for `Editing.file_of` to fetch."""
    old = draft.rows[number].chosen
    text, rows = with_answer(draft.text, draft.rows, number, option)
    dropped = {old.attaches} - {row.chosen.attaches for row in rows if row.chosen} if old else set()
    files = tuple(file for file in draft.files if file.name not in dropped)
    return replace(draft.with_text(text), rows=rows, files=files)


class Editing:
    """Each call blocks."""

    def __init__(
        self,
        accounts: Accounts,
        mailbox: Mailbox,
        models: Models,
        library: Library,
        knowledge: Knowledge,
        voices: Voices,
        letters: Letters,
    ) -> None:
        self._accounts = accounts
        self._mailbox = mailbox
        self._models = models
        self._library = library
        self._knowledge = knowledge
        self._voices = voices
        self._letters = letters

    def get_ready(self) -> None:
        """Loads the model while the person is still reading."""
        if self._models.ready():
            self._models.warm(prefix())

    def read_ahead(self, draft: Draft, number: int, notes: str) -> None:
        """Reading the prompt is most of the wait for a wording, so it goes on while the notes are typed."""
        row = draft.rows[number]
        self._models.warm(turns_for(f"{row.before} {row.text}", notes, draft.frame.language))

    def addresses(self) -> tuple[list[str], list[str]]:
        """The person's own, and those of everyone whom they have written to."""
        own = [
            Address(one.name, address)
            for one in self._accounts.all()
            for address in (one.address, *one.aliases)
        ]
        known = self._mailbox.known_correspondents()
        return [format_addresses([one]) for one in own], [format_addresses([one]) for one in known]

    def files_like(self, typed: str) -> list[Path]:
        self._library.catch_up()
        return [Path(hit.path) for hit in self._library.search_files(typed, _MOST_FILES)]

    def file_of(self, option: Option) -> File:
        return self._letters.file_of(option)

    def in_own_words(
        self, draft: Draft, number: int, notes: str, on_text: OnText, cancel: threading.Event
    ) -> Option:
        row = draft.rows[number]
        option = self._worded(draft, f"{row.before} {row.text}", notes, (), on_text, cancel)
        # Somebody has had an answer in the person's own words to the same ask.
        return replace(option, recurs=any(one.recurs and one.notes for one in row.options))

    def reworded(
        self, draft: Draft, number: int | None, shown: Sequence[str], on_text: OnText, cancel: threading.Event
    ) -> Draft:
        """Another wording of this row's answer, or else of the text. `shown` has those seen before."""
        row = draft.rows[number] if number is not None else None
        old = row.chosen if row else next(iter(draft.loose[-1:]), None)
        if not old or old.sentence.lower() not in draft.text.lower():
            return self._rewritten(draft, _IN_OTHER_WORDS, on_text, cancel)
        if old.notes:
            theirs = f"{row.before} {row.text}" if row else ""
            new = self._worded(draft, theirs, old.notes, [*shown, old.sentence], on_text, cancel)
            new = replace(old, sentence=new.sentence, evidence=new.evidence, doubts=new.doubts)
        else:
            sentence = self._changed(draft, old.sentence, _IN_OTHER_WORDS, on_text, cancel)
            new = replace(old, sentence=sentence, evidence=old.evidence or old.sentence)
        if new.sentence == old.sentence:
            raise SaysoError("Sayso found no other wording.", "Edit the text where it stands.")
        if number is not None:
            return answered(draft, number, new)
        text = re.sub(re.escape(old.sentence), lambda _: new.sentence, draft.text, count=1, flags=re.I)
        return replace(draft.with_text(text), loose=[*draft.loose[:-1], new])

    def changed(self, draft: Draft, instruction: str, on_text: OnText, cancel: threading.Event) -> Draft:
        """Code attaches and copies, so that no model ever picks a file or a recipient."""
        parts = re.split(cue("and", r"(\s*[,;]\s+(?:{}\s+)?|\s+{}\s+)"), instruction.strip().rstrip("."))
        rest = ""
        for joint, part in zip(["", *parts[1::2]], parts[::2], strict=True):
            if copy := _COPY.fullmatch(part):
                draft = self._with_copy(draft, copy[1].lower(), copy[2])
            elif cue("attach", r"^{} | {}$").search(part):
                draft = self._with_file(draft, cue("attach").sub("", part).strip(), cancel)
            else:
                rest += joint * bool(rest) + part
        if not rest:
            return draft
        if draft.text:
            return self._rewritten(draft, rest, on_text, cancel)
        draft = self._greeted(draft, rest)
        option = self._worded(draft, " ".join(row.text for row in draft.rows), rest, (), on_text, cancel)
        rows = [] if len(draft.rows) == 1 else draft.rows
        return replace(draft.with_text(option.sentence), rows=rows, loose=[*draft.loose, option])

    def keep(self, draft: Draft, *numbers: int) -> None:
        """These rows' answers: as a guideline if one recurs, and else for this sender alone."""
        for row in (draft.rows[number] for number in numbers):
            if row.chosen and draft.review:
                sender = "" if row.chosen.recurs else draft.review.action.context["answers"]["sender"]
                self._knowledge.save(row.text, row.chosen.sentence, sender)

    def _worded(
        self,
        draft: Draft,
        theirs: str,
        notes: str,
        avoid: Sequence[str],
        on_text: OnText,
        cancel: threading.Event,
    ) -> Option:
        model, language = self._models.get(urgent=True), draft.frame.language
        worded = word_notes(
            model, theirs, notes, language=language, avoid=avoid, on_text=on_text, cancel=cancel
        )
        doubts = [worded.text] if worded.as_typed else [*worded.doubts]
        return Option(notes, worded.text, evidence=notes, notes=notes, doubts=doubts)

    def _changed(
        self, draft: Draft, text: str, instruction: str, on_text: OnText, cancel: threading.Event
    ) -> str:
        language = next((code for code in (detect(text), draft.frame.language) if code != UNKNOWN), UNKNOWN)
        model = self._models.get(urgent=True)
        return change(model, text, instruction, language=language, on_text=on_text, cancel=cancel)

    def _rewritten(self, draft: Draft, instruction: str, on_text: OnText, cancel: threading.Event) -> Draft:
        # A mail that was not drafted here has no frame, and its signature is not for the model.
        text, mark, signature = draft.text.partition("\n\n-- \n")
        if (new := self._changed(draft, text, instruction, on_text, cancel)) == text:
            raise SaysoError("Sayso could not make that change.", "Put it another way, or edit the text.")
        # What was marked as having no source stays so.
        cautions, body = draft.review.cautions if draft.review else [], draft.fields["body"]
        marked = "".join(one.text for one in cautions if one.code == "ungrounded")
        trusted = [line for line in text.splitlines() if line in body and not _has_marked(line, marked)]
        option = Option("", new, evidence="\n".join([*trusted, instruction]))
        return replace(draft.with_text(new + mark + signature), loose=[*draft.loose, option])

    def _greeted(self, draft: Draft, notes: str) -> Draft:
        """A new mail gets its greeting once it is known whom it is for."""
        if draft.frame.greeting or not draft.fields["to"].strip():
            return draft
        [me], to = parse_addresses(draft.fields["from"]), parse_addresses(draft.fields["to"])
        voice = self._voices.for_new_mail(to, me, notes)
        frame = replace(draft.frame, greeting=voice.greeting, language=voice.language)
        return replace(draft.with_field("body", frame.around("")), frame=frame)

    def _with_file(self, draft: Draft, what: str, cancel: threading.Event) -> Draft:
        self._library.catch_up(cancel)
        found = self._library.own.files(what, f"{draft.fields['subject']} {draft.fields['to']}", "", cancel)
        found = [one for one in found if one.score >= max(_FITS, found[0].score - _CLEAR_LEAD)]
        if len(found) != 1:
            named = ", ".join(one.name for one in found[:_MOST_FILES])
            problem = (
                f"Several files fit “{what}”: {named}." if found else f"Sayso found no file for “{what}”."
            )
            raise SaysoError(problem, "Look for it under Attach.")
        file = self.file_of(Option("", "", opens=found[0].source, attaches=found[0].name))
        return replace(draft, files=tuple(dict.fromkeys((*draft.files, file))))

    def _with_copy(self, draft: Draft, line: str, who: str) -> Draft:
        if "@" in who:
            found = parse_addresses(who)
        else:
            known = [*parse_addresses(draft.others), *self._mailbox.known_correspondents()]
            named = {
                one.address.lower(): one for one in known if set(words(who) or "?") <= set(words(one.name))
            }
            if len(found := [*named.values()]) != 1:
                listed = format_addresses(found[:5])
                problem = (
                    f"Several people are called “{who}”: {listed}." if found else f"Sayso knows no “{who}”."
                )
                raise SaysoError(problem, f"Type the address under {line.title()}.")
        return draft.with_field(
            line, format_addresses([*dict.fromkeys(parse_addresses(draft.fields[line]) + found)])
        )


def _has_marked(line: str, warning: str) -> bool:
    return any(text in line for text in re.findall("“([^”]+)”", warning))
