"""The buttons and keys for the chosen mails."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from agent.ask.abilities import ON_A_MAIL
from agent.inbox.lines import AWAITED, Line
from agent.sorting.sorting import LABELS
from desktop_app.mail.actions import Actions, from_lists, keys_of
from desktop_app.widgets import theme
from desktop_app.widgets.basic import row
from desktop_app.widgets.buttons import IconButton, key_name, on_key, pop_up
from desktop_app.widgets.navigation import Navigation

_OFFERED = (*AWAITED, "promise")
Command = tuple[str, Callable[[], object]]


class Toolbar(QWidget):
    """Its keys work while the focus is within `reading`, so that they never fire while the person types."""

    def __init__(self, actions: Actions, navigation: Navigation, reading: QWidget) -> None:
        super().__init__()
        self._actions, self._navigation = actions, navigation
        self._commands: dict[str, Command] = {}
        """What is possible just now: under each key, its name and what it does."""
        self._buttons = {
            one.key: IconButton(icon, one.title, partial(self.run, one.key), one.key, role)
            for one, icon, role in (
                (ON_A_MAIL["archive"], "archive", "quiet"),
                (ON_A_MAIL["snooze"], "clock", "quiet"),
                (ON_A_MAIL["delete"], "delete", "icon"),
                (ON_A_MAIL["unsubscribe"], "unsubscribe", "icon"),
                (ON_A_MAIL["reply"], "reply", "quiet"),
                (ON_A_MAIL["forward"], "forward", "icon"),
            )
        }
        self._more = IconButton("more", "More", self._show_more, ".")
        buttons = list(self._buttons.values())
        row(*buttons[:4], self._more, None, *buttons[4:], on=self, spacing=theme.TIGHT)
        for key in (*(one.key for one in ON_A_MAIL.values()), "A", "1", "2", "3", "4"):
            on_key(reading, key, partial(self.run, key))
        on_key(reading, ".", self._show_more)
        on_key(reading, "Z", actions.undo)  # not Ctrl+Z, which takes back a yes anywhere in this window

    def run(self, key: str) -> None:
        if key in self._commands:
            self._commands[key][1]()

    def offer_for(self, lines: Sequence[Line], unread: Collection[str], flagged: Collection[str]) -> None:
        self._commands = self._for_any(lines, unread, flagged) | (
            self._for_one(lines[0]) if len(lines) == 1 else {}
        )
        for key, made in self._buttons.items():
            made.setVisible(key in self._commands)
            if key in self._commands:
                made.rename(self._commands[key][0])
        self._buttons[ON_A_MAIL["unsubscribe"].key].setText(" Unsubscribe…" if len(lines) > 1 else "")
        self._more.setVisible(any(key not in self._buttons for key in self._commands))

    def _for_any(
        self, lines: Sequence[Line], unread: Collection[str], flagged: Collection[str]
    ) -> dict[str, Command]:
        actions, keys, commands = self._actions, keys_of(lines), dict[str, Command]()
        if any(line.in_inbox or line.state in _OFFERED for line in lines):
            name = "Dismiss" if all(line.state in _OFFERED for line in lines) else "{}"
            commands |= _command("archive", partial(actions.archive, lines), name + " all" * (len(lines) > 1))
        can_wait = [
            line.state not in ("promise", "attention") and (line.in_inbox or line.state) for line in lines
        ]
        if lines and all(can_wait):
            name = "Bring back" if all(line.state == "snoozed" for line in lines) else "{}"
            at = self._buttons[ON_A_MAIL["snooze"].key]
            commands |= _command("snooze", partial(actions.snooze, lines, at), name)
        if not keys:
            return commands
        is_flagged, is_unread = all(key in flagged for key in keys), any(key in unread for key in keys)
        commands |= _command("delete", partial(actions.delete, lines), "{}…")
        commands |= _command(
            "flag", partial(actions.flag, lines, not is_flagged), "Unflag" if is_flagged else "{}"
        )
        commands |= _command(
            "seen", partial(actions.set_read, keys, is_unread), "{}" if is_unread else "Mark as unread"
        )
        if len({line.mail.account_id for line in lines if line.mail}) == 1:
            commands |= _command("move", partial(actions.move, lines, self._more), "{}…")
        if from_lists(lines):
            commands |= _command("unsubscribe", partial(actions.unsubscribe, lines), "{}…")
        return commands

    def _for_one(self, line: Line) -> dict[str, Command]:
        if not line.mail or line.mail.unreadable:
            return {}
        key = line.mail.key
        commands = _command("forward", partial(self._navigation.write, key))
        if line.mail.nature not in ("automatic", "bounce"):
            name = "Follow up" if line.state in AWAITED else "{}"
            commands |= _command("reply", partial(self._actions.reply, line), name)
        if not line.mail.from_me:
            for number, label in enumerate(LABELS, 1):
                commands[str(number)] = (
                    f"Sort as {label.capitalize()}",
                    partial(self._actions.sort_as, line, label),
                )
            commands["A"] = "Always for this sender…", partial(self._navigation.rule_for_sender, self, key)
        return commands

    def _show_more(self) -> None:
        rest = {key: command for key, command in self._commands.items() if key not in self._buttons}
        if rest:
            pop_up(self._more, "More", {f"{name}\t{key_name(key)}": act for key, (name, act) in rest.items()})


def _command(verb: str, act: Callable[[], object], name: str = "{}") -> dict[str, Command]:
    """In `name`, the braces stand for the ability's own title."""
    ability = ON_A_MAIL[verb]
    return {ability.key: (name.format(ability.title), act)}
