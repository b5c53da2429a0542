from PySide6.QtCore import QModelIndex, Qt

from connectors.progress import Progress
from tests.support.documents import cache_mail, shelve
from tests.support.mail import letter


def test_a_search_lists_files_which_open_by_keyboard(ui, qtbot, tmp_path):
    folder = shelve(tmp_path.resolve() / "Documents", {"notes.txt": "The heron is <b>back</b>."})
    ui.core.folders.add(folder)
    ui.core.library.update(Progress())
    ui.open_source = (opened := []).append
    page = ui.inbox_page()
    with qtbot.waitActive(page):
        page.show()
    assert not page.files.isVisible()
    qtbot.keyClicks(page.search, "her")
    qtbot.waitUntil(page.files.isVisible)
    assert [(row.title, row.detail) for row in page.files.list.rows] == [
        ("notes.txt", "The heron is <b>back</b>.")
    ]
    qtbot.keyClick(page.search, Qt.Key.Key_Return)
    qtbot.keyClick(page.files.list, Qt.Key.Key_Return)
    assert opened == [{"type": "file", "path": str(folder / "notes.txt")}]
    cache_mail(ui.core, letter("sam@reed.example", "A heron!"))
    page.search.setText("heron")
    qtbot.waitUntil(lambda: bool(page.list.entries))
    page.files.list.setCurrentIndex(QModelIndex())
    page.list.choose(page.list.entries[0].key)
    page.files.list.select(str(folder / "notes.txt"))
    assert page.list.chosen_entries() == []
    page.search.clear()
    qtbot.waitUntil(page.files.isHidden)
