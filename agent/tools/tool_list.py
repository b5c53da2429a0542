"""The servers and commands that the person added, and which of their tools the person trusts only to read."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlmodel import Session, col, select

from agent.base.events import Notice
from agent.gate import audit
from agent.gate.gate import Gate
from agent.store.tools import StoredTool, ToolSource
from agent.tools import commands
from connectors.errors import SaysoError, Unavailable
from connectors.progress import Progress
from connectors.secrets import Secrets
from connectors.tools.call import Call, Definition
from connectors.tools.place import Place

_RESET = "reset"
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Source:
    id: int
    name: str
    is_server: bool
    place: Place


@dataclass(frozen=True)
class Tool:
    id: int
    source: Source
    definition: Definition
    read_only_as: str

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.source.place, self.definition)

    @property
    def read_only(self) -> bool:
        return self.read_only_as == self.fingerprint

    @property
    def mark_was_reset(self) -> bool:
        return self.read_only_as == _RESET

    def call(self, arguments: dict[str, Any]) -> Call:
        source = self.source
        return Call(source.name, source.is_server, source.place, self.definition, arguments)


def fingerprint(place: Place, definition: Definition) -> str:
    what = [place.command, place.folder, place.url, sorted(place.secret_names), definition.wording]
    return hashlib.sha256(json.dumps(what).encode()).hexdigest()


class ToolList:
    """It emits the topic "tools". In `secrets`, an empty value keeps the stored one."""

    def __init__(self, gate: Gate, secrets: Secrets) -> None:
        self._gate = gate
        self._database = gate.database
        self._secrets = secrets

    def sources(self) -> list[Source]:
        with self._database.read() as session:
            return [_source(row) for row in session.exec(select(ToolSource).order_by(ToolSource.name))]

    def tools(self, *where: Any) -> list[Tool]:
        query = select(StoredTool, ToolSource).join(ToolSource).where(*where)
        with self._database.read() as session:
            rows = session.exec(query.order_by(ToolSource.name, col(StoredTool.id)))
            return [Tool(t.id, _source(s), Definition(**t.definition), t.read_only_as) for t, s in rows]

    def find(self, tool_id: int) -> Tool | None:
        return next(iter(self.tools(StoredTool.id == tool_id)), None)

    def get(self, tool_id: int) -> Tool:
        if tool := self.find(tool_id):
            return tool
        raise SaysoError("That tool is no longer there.", "See Settings, under Tools.")

    def save_command(
        self,
        name: str,
        place: Place,
        parameters: Sequence[commands.Parameter] = (),
        description: str = "",
        secrets: Mapping[str, str] = {},
        replaces: Source | None = None,
    ) -> Tool:
        name, place, values = self._checked(name, place, secrets, replaces)
        definition = commands.define(name, description, place, parameters)
        return self._save(name, False, place, values, [definition], replaces)[0]

    def save_server(
        self,
        name: str,
        place: Place,
        secrets: Mapping[str, str] = {},
        replaces: Source | None = None,
        progress: Progress | None = None,
    ) -> list[Tool]:
        """Connects first, and stores nothing unless that works."""
        from connectors.tools.server import list_tools

        name, place, values = self._checked(name, place, secrets, replaces)
        definitions = list_tools(name, place, values, (progress or Progress()).cancel)
        return self._save(name, True, place, values, definitions, replaces)

    def look_again(self, source: Source, progress: Progress | None = None) -> None:
        secrets = dict.fromkeys(source.place.secret_names, "")
        self.save_server(source.name, source.place, secrets, source, progress)

    def redefine(self, source: Source, definitions: list[Definition]) -> None:
        with self._database.write() as session:
            row = session.get(ToolSource, source.id)
            reset = self._store_tools(session, row, definitions) if row else []
        self._changed(reset)

    def remove(self, source: Source) -> None:
        for name in source.place.secret_names:
            self._secrets.delete(self._secret_key(source.id, name))
        with self._database.write() as session:
            if row := session.get(ToolSource, source.id):
                session.delete(row)
                audit.record(session, "tool_removed", audit.PERSON, f"Removed {source.name}.")
        self._changed([])

    def mark(self, seen: Tool, read_only: bool) -> None:
        """The mark covers the tool as the person saw it."""
        if read_only and self.get(seen.id).fingerprint != seen.fingerprint:
            raise SaysoError("This tool has changed in the meantime.", "Please look at it again.")
        with self._database.write() as session:
            if row := session.get(StoredTool, seen.id):
                row.read_only_as = seen.fingerprint if read_only else ""
                how = "runs without asking, as read-only" if read_only else "waits for your say-so"
                audit.record(session, "tool_marked", audit.PERSON, f"{seen.call({}).title} now {how}.")
        self._gate.events.changed.emit("tools")

    def secrets_of(self, source: Source) -> dict[str, str]:
        return {name: self._secret(source, name) for name in source.place.secret_names}

    def _secret(self, source: Source, name: str) -> str:
        if (value := self._secrets.get(self._secret_key(source.id, name))) is None:
            raise Unavailable(
                f"The secret {name} of {source.name} is missing.", "Enter it in Settings, under Tools."
            )
        return value

    def _secret_key(self, source_id: int, name: str) -> str:
        """Several data folders share one keyring."""
        folder = hashlib.sha256(bytes(self._database.path.resolve())).hexdigest()[:8]
        return f"tool {source_id} {name} ({folder})"

    def _checked(
        self, name: str, place: Place, secrets: Mapping[str, str], old: Source | None
    ) -> tuple[str, Place, dict[str, str]]:
        name = " ".join(name.split())
        if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
            raise SaysoError(f"Give it a name of up to {_LONGEST_NAME} characters.")
        if any(s.name.casefold() == name.casefold() and not (old and old.id == s.id) for s in self.sources()):
            raise SaysoError(f"There is already something called “{name}”.", "Choose another name.")
        place, values = replace(place, secret_names=tuple(secrets)).checked(), {}
        for key, value in secrets.items():
            if value := value.strip():
                if "\0" in value or (place.url and not (value.isascii() and value.isprintable())):
                    raise SaysoError(
                        f"The secret {key} holds a character that cannot be sent.", "Paste it again."
                    )
            elif not old or key not in old.place.secret_names:
                raise SaysoError(f"The secret {key} has no value.")
            elif old.place.url != place.url:
                raise SaysoError(f"The address has changed, so the secret {key} must be entered again.")
            values[key] = value or (self._secret(old, key) if old else "")
        return name, place, values

    def _save(
        self,
        name: str,
        is_server: bool,
        place: Place,
        secrets: dict[str, str],
        definitions: list[Definition],
        old: Source | None,
    ) -> list[Tool]:
        with self._database.write() as session:
            row = (old and session.get(ToolSource, old.id)) or ToolSource(
                name="", is_server=is_server, place={}
            )
            if not old or (old.name, old.place) != (name, place):
                audit.record(session, "tool_saved", audit.PERSON, f"Set up {name}: {place}")
            row.name, row.place = name, asdict(place)
            session.add(row)
            session.flush()
            reset = self._store_tools(session, row, definitions)
        self._changed(reset)
        try:
            for key, value in secrets.items():
                self._secrets.set(self._secret_key(row.id, key), value)
        except Unavailable:
            if not old:
                with self._database.write() as session:
                    session.delete(session.get_one(ToolSource, row.id))
                self._changed([])
            raise
        for key in set(old.place.secret_names if old else ()) - secrets.keys():
            self._secrets.delete(self._secret_key(row.id, key))
        return self.tools(ToolSource.id == row.id)

    def _store_tools(self, session: Session, source: ToolSource, definitions: list[Definition]) -> list[str]:
        """Returns the names of the tools that lost their mark."""
        known = {t.name: t for t in session.exec(select(StoredTool).where(StoredTool.source_id == source.id))}
        place, reset = Place.from_json(source.place), []
        for definition in definitions:
            key = definition.name if source.is_server else ""
            tool = known.pop(key, None) or StoredTool(source_id=source.id, name=key, definition={})
            tool.definition = asdict(definition)
            if tool.read_only_as not in ("", _RESET, fingerprint(place, definition)):
                tool.read_only_as = _RESET
                reset.append(definition.name)
                text = f"“{definition.name}” has changed, so it is no longer marked as read-only."
                audit.record(session, "tool_changed", audit.SAYSO, text)
            session.add(tool)
        for gone in known.values():
            session.delete(gone)
        return reset

    def _changed(self, reset: list[str]) -> None:
        self._gate.events.changed.emit("tools")
        self._gate.withdraw_obsolete()
        if reset:
            text = f"No longer marked as read-only: {', '.join(reset)}."
            self._gate.events.notice.emit(Notice("A tool has changed", text))


def _source(row: ToolSource) -> Source:
    return Source(row.id, row.name, row.is_server, Place.from_json(row.place))
