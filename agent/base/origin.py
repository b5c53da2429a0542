"""Where a value came from. The dialog names it, and the gate refuses a destination that a model wrote."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

T = TypeVar("T", covariant=True)
Source = Literal["person", "rule", "code", "mail", "file", "tool", "agent", "model"]


@dataclass(frozen=True)
class Origin:
    source: Source
    label: str = ""
    """For people, to follow the word "from": "the mail's Reply-To line"."""
    reference: str = ""
    """For code: a mail's key or a file's path."""


PERSON = Origin("person", "you")
CODE = Origin("code")
MODEL = Origin("model", "the model")


@dataclass(frozen=True)
class Value(Generic[T]):
    value: T
    origin: Origin
