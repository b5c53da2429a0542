"""The models that Sayso offers to download."""

import functools
import tomllib
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from connectors.folders import models_folder
from connectors.models.adapters import shipped


class HubFile(NamedTuple):
    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Listed:
    id: str
    name: str
    summary: str
    licence: str
    memory_gb: float
    languages: list[str]
    repository: str
    revision: str
    files: list[HubFile]
    converted_size: int = 0  # set when the files are weights that must be converted first
    converter: str = "connectors.models.convert:to_gguf"
    format: str = "gguf"
    has_adapters: bool = False
    stands_in_for: str = ""  # the same model's other entry, when that cannot be had or does not work
    retired: bool = False  # no longer offered, but it keeps working for those who have it

    @property
    def path(self) -> Path:
        return models_folder() / f"{self.id}.{self.format}"

    @property
    def download_size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def adapters(self) -> list[Path]:
        return shipped() if self.has_adapters else []

    def with_stand_ins(self) -> list["Listed"]:
        return [self, *(other for other in listed_models() if other.stands_in_for == self.id)]

    def is_here(self) -> bool:
        return any(form.path.exists() for form in self.with_stand_ins())

    def is_cut_short(self) -> bool:
        """`converted_size` is rounded up, by less than a hundredth."""
        return self.path.is_file() and self.path.stat().st_size < (
            self.converted_size * 0.99 or self.download_size
        )

    def fits_memory(self) -> bool:
        import psutil

        return psutil.virtual_memory().total >= self.memory_gb * 1e9


@functools.cache
def listed_models() -> list[Listed]:
    """Best first."""
    return [_listed(entry) for entry in _catalogue()["model"]]


def offered_models() -> list[Listed]:
    """What a person may choose from."""
    return [m for m in listed_models() if not m.stands_in_for and (not m.retired or m.path.exists())]


@functools.cache
def listed_embedder() -> Listed:
    return _listed(_catalogue()["embedder"])


@functools.cache
def listed_tagger() -> Listed:
    return _listed(_catalogue()["tagger"])


@functools.cache
def listed_reranker() -> Listed:
    return _listed(_catalogue()["reranker"])


def _catalogue() -> dict[str, Any]:
    return tomllib.loads(resources.files("resources").joinpath("models.toml").read_text("utf-8"))


def _listed(entry: dict[str, Any]) -> Listed:
    return replace(Listed(**entry), files=[HubFile(**file) for file in entry["files"]])


def gigabytes(size: int) -> str:
    return f"{max(size / 1e9, 0.1):.1f} GB"
