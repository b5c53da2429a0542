"""A GGUF model on this computer."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from connectors.child import Child
from connectors.errors import Blocked, SaysoError
from connectors.models.base import Turn
from connectors.models.hosted import IDLE_SECONDS, HostedModel
from connectors.models.requirements import check_computer


class LocalModel(HostedModel):
    """Loads on the first call, at low priority."""

    def __init__(
        self,
        path: Path,
        languages: Collection[str] = ("en",),
        *,
        adapters: Sequence[Path] = (),
        idle_seconds: float = IDLE_SECONDS,
    ) -> None:
        super().__init__(Child("language model", low_priority=True), languages, idle_seconds)
        self.path = Path(path).absolute()
        self._adapters = tuple(adapters)

    def _target(self, turns: Sequence[Turn], adapter: str) -> tuple[Any, ...]:
        check_computer()
        try:
            with self.path.open("rb") as file:
                magic = file.read(4)
        except OSError as error:
            raise Blocked(
                f"The model file {self.path.name} could not be opened ({error.strerror}).",
                "Put it back, or choose another model in Settings.",
            ) from error
        if magic != b"GGUF":
            raise SaysoError(f"{self.path.name} is not a model file.", "Choose one in the GGUF format.")
        examples = next((count for count, turn in enumerate(turns, 1) if turn.ends_examples), 0)
        return "connectors.models.runtime:complete", str(self.path), self._adapters, adapter, examples
