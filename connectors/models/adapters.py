"""Adapters: small files that teach the default model one job each. packaging/teach.py makes them."""

from importlib import resources
from pathlib import Path

END_OF_TURN = "<|im_end|>"


def folder() -> Path:
    return Path(str(resources.files("resources").joinpath("adapters")))


def shipped() -> list[Path]:
    return sorted(folder().glob("*.gguf"))


def raw_prompt(text: str) -> str:
    """Without the model's chat template, whose preamble would take longer to read than the text."""
    return f"<|im_start|>user\n{text}{END_OF_TURN}\n<|im_start|>assistant\n"
