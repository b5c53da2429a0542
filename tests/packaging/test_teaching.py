"""The parts of the teaching tool that need no training library."""

import importlib
from pathlib import Path

import pytest

from connectors.models.adapters import END_OF_TURN, raw_prompt


@pytest.fixture
def training(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "packaging")
    return lambda module: importlib.import_module(f"training.{module}")


def test_packed_examples_share_their_beginning_and_see_nothing_else_of_each_other(training):
    example = training("lesson").Example
    examples = [example("ab", "xy"), example("ac", "xz", mistake="xq")]
    [pack] = training("packing").packs(examples, lambda text: list(map(ord, text)), 400)

    def read_up_to(target):
        return "".join(chr(pack.tokens[place]) for place in pack.paths[target.place]) + chr(target.token)

    whole = [raw_prompt(one.prompt) + one.reply + END_OF_TURN for one in examples]
    assert [text for text in map(read_up_to, pack.targets) if text.count(END_OF_TURN) == 2] == whole
    assert [read_up_to(target) for target in pack.targets if not target.wanted] == [raw_prompt("ac") + "xq"]
    assert len(pack.tokens) < sum(map(len, whole)) - len("<|im_start|>user")


def test_each_file_of_wording_examples_can_be_read(training):
    for path in (training("lesson").EXAMPLES / "wording").iterdir():
        examples = training("wording").LESSON.read(path)
        assert examples and all(example.reply for example in examples), path.name
