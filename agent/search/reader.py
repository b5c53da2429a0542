"""A child process for reading documents and comparing vectors. It ends when it is idle."""

import threading
from pathlib import Path

from agent.store.passage import Piece
from connectors.child import ParserChild
from connectors.documents.sections import check_readable
from connectors.errors import SaysoError
from connectors.idle_child import IdleChild

_IDLE_SECONDS = 30


class DocumentReader(IdleChild):
    def __init__(self, *, low_priority: bool) -> None:
        super().__init__(ParserChild("file reader", low_priority=low_priority), _IDLE_SECONDS)

    def file(self, path: Path, about: str, cancel: threading.Event | None) -> list[Piece]:
        try:
            if not path.is_file():
                raise SaysoError(f"{path.name} is not there, or is not a file.", "Choose a document.")
            check_readable(path.name, path.stat().st_size)
            data = path.read_bytes()
        except OSError as error:
            raise SaysoError(f"{path.name} could not be read: {error.strerror}.") from error
        return self.data(path.name, data, about, "", cancel)

    def data(
        self, name: str, data: bytes, about: str, within: str, cancel: threading.Event | None
    ) -> list[Piece]:
        with self._using(cancel) as child:
            function = "agent.search.in_child:read"
            return list(child.call(function, name, data, about, within, cancel=cancel))

    def nearest(
        self, cache: Path, vector: bytes, limit: int, condition: str, cancel: threading.Event | None
    ) -> list[int]:
        with self._using(cancel) as child:
            function = "agent.search.vectors:nearest"
            return list(child.call(function, cache, vector, limit, condition, cancel=cancel))
