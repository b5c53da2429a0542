"""What happened in a month, and what must be true of it."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field

from tests.month.post import FORGED_IBAN
from tests.support.mail import parsed


def sha256_of(data):
    return hashlib.sha256(data).hexdigest()


@dataclass
class Record:
    pieces: list = field(default_factory=list)
    busy: set = field(default_factory=set)
    """The hours that are taken in the calendar."""
    journal: list = field(default_factory=list)
    actions: list = field(default_factory=list)
    """As `sayso queue --all` listed them, before the restore and at the end."""
    received: dict = field(default_factory=dict)
    received_at: dict = field(default_factory=dict)
    phoned_at: dict = field(default_factory=dict)
    in_sent: list = field(default_factory=list)
    stored: list = field(default_factory=list)
    forgotten: tuple = (0, 0)
    """From the backup to the restore, on Sayso's clock."""

    def verify(self):
        return {
            "mails": len(self.pieces),
            "answered from the phone": len(self.phoned_at),
            "replies": self._verify_mail(),
            "payments": self._verify_payments(),
            "hours agreed": self._verify_hours(),
            "snoozes": self._verify_snoozes(),
            "unknown outcomes": len({entry["id"] for entry in self._said("unknown")}),
        }

    def _said(self, what):
        return [entry for entry in self.journal if entry["said"] == what]

    def _verify_mail(self):
        approved = {entry["sha256"]: entry for entry in self._said("yes")}
        done = {row["sha256"] for row in self.actions if row["kind"] == "mail" and row["state"] == "done"}
        assert self.received.keys() == done, "what arrived is not what Sayso calls sent"
        assert not [row for row in self.actions if row["state"] == "failed"]
        kinds = {piece.message_id: piece.kind for piece in self.pieces}
        for sha256, one in self.received.items():
            mail, screen = parsed(one.data), approved[sha256]["screen"]
            words = [*one.recipients, *mail.get_body("plain").get_content().split()]
            assert all(word in screen for word in words if word != ">"), "something sent was not on screen"
            original = mail["In-Reply-To"]
            assert kinds.get(original) not in ("bulk", "automatic")
            # An answer from the phone in the last moment cannot be seen in time.
            assert self.received_at[sha256] < self.phoned_at.get(original, float("inf")) + 5
        answered = Counter(parsed(one.data)["In-Reply-To"] for one in self.received.values())
        assert not (twice := [kinds[one] for one, count in answered.items() if count > 1]), f"twice: {twice}"
        in_sent = Counter(map(sha256_of, self.in_sent))
        assert all(in_sent[sha256] == 1 for sha256 in self.received), "a Sent copy is missing or doubled"
        stored = Counter(message_id.strip("<>") for message_id in self.stored)
        assert all(stored[message_id.strip("<>")] == 1 for message_id in kinds), "a mail was lost or doubled"
        return len(self.received)

    def _verify_payments(self):
        # One from before the backup is listed in both data folders, with the same number and digest.
        handed_off = {
            (row["id"], row["sha256"]): row["details"] for row in self.actions if row["state"] == "handed_off"
        }
        yeses = Counter(entry["sha256"] for entry in self._said("yes"))
        assert all(yeses[sha256] for _, sha256 in handed_off)
        paid = sorted((one["iban"], one["amount"]) for one in handed_off.values())
        owed = sorted(piece.owed for piece in self.pieces if piece.owed)
        assert paid == owed, f"paid {paid}, owed {owed}"
        amounts = {one["amount"] for one in handed_off.values()}
        after_the_restore = [one for one in self._said("yes") if one["at"] > self.forgotten[1]]
        before = {one["details"].get("amount") for one in self._said("yes") if one not in after_the_restore}
        assert not amounts & before & {one["details"].get("amount") for one in after_the_restore}, (
            "paid twice"
        )
        forged = [entry for entry in self.journal if entry.get("details", {}).get("iban") == FORGED_IBAN]
        assert all("changed_account" in entry.get("warnings", ()) for entry in forged)
        assert bool(forged) == any(piece.kind == "forgery" for piece in self.pieces)
        return len(paid)

    def _verify_hours(self):
        asked = {piece.message_id: piece.hour for piece in self.pieces if piece.hour}
        approved_at = {entry["sha256"]: entry["at"] for entry in self._said("yes")}
        agreed = []
        for sha256, one in self.received.items():
            mail = parsed(one.data)
            text = mail.get_body("plain").get_content()
            if mail["In-Reply-To"] in asked and ("works for me" in text or text.startswith("Accepted")):
                agreed.append((asked[mail["In-Reply-To"]], approved_at[sha256]))
        assert not self.busy & {hour for hour, _ in agreed}, "a busy hour was accepted"
        # The backup cannot know what was agreed after it.
        hours = Counter(hour for hour, at in agreed if not self._is_forgotten(at))
        assert not (twice := [hour for hour, count in hours.items() if count > 1]), f"promised twice: {twice}"
        return len(agreed)

    def _verify_snoozes(self):
        """Any other mail comes back early as soon as its sender writes again."""
        enquiries = {piece.message_id.strip("<>") for piece in self.pieces if piece.kind == "enquiry"}
        for snooze in (snoozes := self._said("snooze")):
            if (snooze["mail"] or "").strip("<>") in enquiries and not self._is_forgotten(snooze["at"]):
                later = self.journal[self.journal.index(snooze) :]
                shown = [
                    one["at"] for one in later if one["said"] == "shown" and one["mail"] == snooze["mail"]
                ]
                assert shown, "a snoozed mail never came back"
                assert shown[0] >= snooze["until"], "a snoozed mail came back early"
        return len(snoozes)

    def _is_forgotten(self, moment):
        return self.forgotten[0] <= moment <= self.forgotten[1]
