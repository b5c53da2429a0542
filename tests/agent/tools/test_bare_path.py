import sys

import pytest

from connectors.tools import program
from connectors.tools.call import Call, Definition
from connectors.tools.place import Place


@pytest.mark.skipif(sys.platform == "win32", reason="Windows gives each program the whole PATH")
@pytest.mark.parametrize("installed_in", [".local/bin", ".nvm/versions/node/v22.1.0/bin"])
def test_npx_and_its_node_are_found_by_an_app_started_from_finder(tmp_path, monkeypatch, installed_in):
    folder = tmp_path / installed_in
    folder.mkdir(parents=True)
    for name, script in (("some-npx", "#!/usr/bin/env some-node\n"), ("some-node", "#!/bin/sh\necho ran\n")):
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", "/usr/bin:/bin:/usr/sbin:/sbin")
    place = Place(("some-npx",)).checked()
    assert place.command == (str(folder / "some-npx"),)
    call = Call("npx", False, place, Definition("npx", "", "", {}), {})
    assert program.run(call, {}, lambda: None).text.strip() == "ran"
