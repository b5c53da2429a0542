import os
from types import SimpleNamespace

from connectors.models import examples


def test_the_examples_of_three_prompts_stay_saved(tmp_path, monkeypatch):
    def save(_, action, name):
        if action == "save":
            (tmp_path / name).touch()
            os.utime(tmp_path / name, (len(read), len(read)))
        return True

    monkeypatch.setattr(examples, "models_folder", lambda: tmp_path)
    monkeypatch.setattr(examples.SavedExamples, "_ask", save)
    (model := tmp_path / "model.gguf").touch()
    read = []
    for prompt in "abcabcda":
        saved = examples.SavedExamples(SimpleNamespace(listening_address=""), "", model)
        saved.load([{"content": prompt}], lambda prompt=prompt: not read.append(prompt))
    assert "".join(read) == "abcda" and len(list(tmp_path.glob("*.examples"))) == 3
