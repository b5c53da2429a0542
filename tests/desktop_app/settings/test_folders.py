import os
import sys

import pytest

from tests.support.windows import text_on


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_what_is_skipped_is_listed_until_it_is_put_right(qtbot, ui, core, tmp_path):
    (folder := tmp_path / "Documents").mkdir()
    for number in range(12):
        (folder / os.fsdecode(b"<b>Brosch\xfcre %d.pdf" % number)).touch()
    core.folders.add(folder)
    page = ui.folder_settings()
    page.show()
    list(core.folders.files())
    qtbot.waitUntil(lambda: "<b>Broschüre 0.pdf" in text_on(page) and "And 7 more." in text_on(page))
    for file in folder.iterdir():
        file.unlink()
    list(core.folders.files())
    qtbot.waitUntil(lambda: "Broschüre" not in text_on(page))
