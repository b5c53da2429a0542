"""Text that is edited where it stands, with invisible characters shown, and fields that complete."""

import re
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from agent.replies.editing import Editing
from connectors.visible import visible
from desktop_app.widgets import theme
from desktop_app.widgets.tasks import Loader
from desktop_app.widgets.text import one_line
from desktop_app.widgets.text_box import TextBox, has_endless_line

_SHOWN = re.compile(r"‹U\+([0-9A-F]{4,5})›")
# Up to the last comma or semicolon that is not inside a quoted name.
_FINISHED = re.compile(r'(?:(?:"[^"]*"|[^",;])*+[,;]\s*)*')
_TAKE_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)


class EditBox(TextBox):
    edited = Signal()
    """By the person, not by `put`."""

    def __init__(self, name: str, style: str = "text", role: str = "plain") -> None:
        super().__init__(name, style=style)
        self._role = role
        self._put, self._is_edited, self._putting = "", False, False
        self.setAcceptDrops(False)  # a dropped file is attached by the window
        self.textChanged.connect(self._note_edit)
        self.put("")

    def value(self) -> str:
        """Untouched text comes back exactly: Qt would turn its non-breaking spaces into plain ones."""
        return _SHOWN.sub(_hidden_again, self.toPlainText()) if self._is_edited else self._put

    def put(self, text: str) -> None:
        if text == self.value() and not self.isReadOnly():
            return
        self._putting = True
        if has_endless_line(text):
            self.display(text)  # in pieces, which an edit would make real
        elif self.isReadOnly() or not self.isVisible():
            self.begin_editing(visible(text), self._role)
        else:
            cursor = self.textCursor()  # so that Undo brings the earlier text back
            cursor.select(QTextCursor.SelectionType.Document)
            cursor.insertText(visible(text))
        self._put, self._is_edited, self._putting = text, False, False

    def place_cursor(self, index: int) -> None:
        cursor = self.textCursor()
        cursor.setPosition(min(self.position_of(self.value(), index), self.document().characterCount() - 1))
        self.setTextCursor(cursor)

    def dim_signature(self) -> None:
        text = self.value()
        if (start := text.rfind("\n-- \n")) >= 0:
            dimmed = self._mark(text, start, len(text), "base")
            dimmed.format = QTextCharFormat()
            dimmed.format.setForeground(theme.colour("muted"))
            self.setExtraSelections([dimmed, *self.extraSelections()])

    def select(self, start: int, end: int) -> None:
        """So that typing replaces it."""
        self.setFocus()
        self.place_cursor(start)
        cursor = self.textCursor()
        cursor.setPosition(self.position_of(self.value(), end), QTextCursor.MoveMode.KeepAnchor)
        self.setTextCursor(cursor)

    def insertFromMimeData(self, source: QMimeData) -> None:
        text = source.text().replace("\r\n", "\n")
        self.insertPlainText(visible(" ".join(text.split()) if self._style == "line" else text))

    def event(self, event: QEvent) -> bool:
        # With nothing to undo here, the key takes back the mail that was just approved.
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:  # noqa: SIM102
            if event.matches(QKeySequence.StandardKey.Undo) and not self.document().isUndoAvailable():
                return False
        return super().event(event)

    def _note_edit(self) -> None:
        if not self._putting:
            self._is_edited = True
            self.edited.emit()


class AddressBox(EditBox):
    """Completes the address that is being typed, after any that are finished."""

    def __init__(self, name: str, known: QStringListModel) -> None:
        super().__init__(name, "line")
        self.suggestions = _suggestions(self, known)
        self.suggestions.setFilterMode(Qt.MatchFlag.MatchContains)
        self.suggestions.activated.connect(self._take)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if _is_for_popup(self.suggestions, event):
            event.ignore()
            return
        before = self.toPlainText()
        super().keyPressEvent(event)
        if self.toPlainText() != before:
            begun = self.toPlainText()[len(self._finished()) :].strip()
            self.suggestions.setCompletionPrefix(begun)
            _offer(self.suggestions, bool(begun))

    def _finished(self) -> str:
        found = _FINISHED.match(self.toPlainText())
        return found[0] if found else ""

    def _take(self, address: str) -> None:
        self.setPlainText(f"{self._finished()}{visible(address)}, ")
        self.moveCursor(QTextCursor.MoveOperation.End)


class FileSearch(QLineEdit):
    chosen = Signal(Path)

    def __init__(self, editing: Editing) -> None:
        super().__init__()
        self.setAccessibleName("Attach a file")
        self.setPlaceholderText("or find one by its name")
        self.setProperty("role", "bare")
        self._typed = ""
        self._found: dict[str, Path] = {}
        self._names = QStringListModel(self)
        self.suggestions = _suggestions(self, self._names)
        self.suggestions.activated.connect(self._take)
        self._loader = Loader(self, lambda: editing.files_like(self._typed), self._show)
        self.textEdited.connect(self._search)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore() if _is_for_popup(self.suggestions, event) else super().keyPressEvent(event)

    def _search(self, typed: str) -> None:
        self._typed = typed
        self._loader.reload()

    def _show(self, paths: Sequence[Path]) -> None:
        self._found = {one_line(f"{path.name}   in {path.parent}"): path for path in paths}
        self._names.setStringList([*self._found] or ["No file in your folders has these words."])
        _offer(self.suggestions, bool(self.text().strip()) and self.hasFocus())

    def _take(self, name: str) -> None:
        if path := self._found.get(name):
            self.clear()
            self.chosen.emit(path)


def _suggestions(field: QWidget, model: QStringListModel) -> QCompleter:
    made = QCompleter(model, field)
    made.setWidget(field)
    made.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
    return made


def _offer(suggestions: QCompleter, wanted: bool) -> None:
    """With the first one selected, so that Enter takes it."""
    if popup := suggestions.popup():
        suggestions.complete() if wanted else popup.hide()
        popup.setCurrentIndex(suggestions.completionModel().index(0, 0))


def _is_for_popup(suggestions: QCompleter, event: QKeyEvent) -> bool:
    popup = suggestions.popup()
    return bool(popup and popup.isVisible()) and event.key() in (*_TAKE_KEYS, Qt.Key.Key_Escape)


def _hidden_again(shown: re.Match[str]) -> str:
    character = chr(int(shown[1], 16))
    return character if visible(character) == shown[0] else shown[0]
