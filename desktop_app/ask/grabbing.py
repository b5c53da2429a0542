"""What each system's way of grabbing a shortcut returns or raises."""

from collections.abc import Callable

from connectors.errors import SaysoError

Release = Callable[[], object]


class Taken(SaysoError):
    def __init__(self) -> None:
        super().__init__("Another program already uses this shortcut.", "Choose a different one.")
