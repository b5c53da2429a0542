"""Plain text that wraps and grows to its full height, so that nothing in it is ever cut off."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QKeyEvent, QTextBlockFormat, QTextCursor, QTextOption
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QTextEdit

from connectors.visible import visible
from desktop_app.widgets import theme
from desktop_app.widgets.basic import restyle

# Past this a box scrolls by itself, since Qt cannot make a widget of any height.
_TALLEST = 30_000
# Qt's time to wrap a line grows with the square of its length, so a longer one is drawn in pieces.
_LONGEST_LINE = 2000
_ENDLESS = 10 * _LONGEST_LINE
_SCALES = {"letter": theme.READING, "sum": theme.SUBTITLE, "note": theme.SMALL}
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class TextBox(QTextEdit):
    def __init__(self, name: str, text: str = "", style: str = "text") -> None:
        super().__init__()
        self._style = style
        self.least_lines = 1
        self.setAccessibleName(name)
        self.setAcceptRichText(False)
        self.setTabChangesFocus(True)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.document().setDocumentMargin(2)
        if style in _SCALES:
            self.setFont(theme.font(_SCALES[style], strong=style == "sum"))
        elif style == "code":
            self.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.cursorPositionChanged.connect(self._follow_cursor)
        self.display(text)

    def display(self, text: str, marked: Iterable[tuple[int, int]] = ()) -> None:
        self.setReadOnly(True)
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self._dress("quote" if self._style in ("quote", "note") else "plain")
        self._in_pieces = has_endless_line(text)
        self.setPlainText(_drawn(text, self._in_pieces))
        self.setExtraSelections([])
        self.mark(text, marked, "mark")
        self._fit()

    def mark(self, text: str, spans: Iterable[tuple[int, int]], colour: str) -> None:
        """Earlier marks stay on top."""
        self.setExtraSelections(
            [*(self._mark(text, *span, colour) for span in spans), *self.extraSelections()]
        )

    def begin_editing(self, text: str, role: str = "editing") -> None:
        self._in_pieces = False
        self.setReadOnly(False)
        self._dress(role)
        if self.toPlainText() != text:
            self.setPlainText(text)

    def spread_lines(self) -> None:
        """As in the inbox's reading pane."""
        cursor, spacing = QTextCursor(self.document()), QTextBlockFormat()
        spacing.setLineHeight(125, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.mergeBlockFormat(spacing)

    def position_of(self, text: str, index: int) -> int:
        """Qt counts UTF-16 units of the text as it is drawn."""
        return len(_drawn(text[:index], self._in_pieces).encode("utf-16-le")) // 2

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_command = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if event.key() in _ENTER and (is_command or self._style in ("line", "sum")):
            event.ignore()
        else:
            super().keyPressEvent(event)

    def _dress(self, role: str) -> None:
        restyle(self, "role", role)
        self.setFrameStyle(self.frameStyle())  # or the frame keeps the width of the earlier role
        self._fit()

    def _mark(self, text: str, start: int, end: int, colour: str) -> QTextEdit.ExtraSelection:
        cursor = QTextCursor(self.document())
        cursor.setPosition(self.position_of(text, start))
        cursor.setPosition(self.position_of(text, end), QTextCursor.MoveMode.KeepAnchor)
        mark = QTextEdit.ExtraSelection()
        mark.cursor = cursor
        mark.format.setBackground(theme.colour(colour))
        mark.format.setFontUnderline(colour != "selected")  # a warning must not rest on its colour alone
        return mark

    def _fit(self) -> None:
        height = int(self.document().size().height()) + 2 * self.frameWidth() + 1
        self.setFixedHeight(min(max(height, self.fontMetrics().height() * self.least_lines + 7), _TALLEST))
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAlwaysOn if height > _TALLEST else policy.ScrollBarAlwaysOff
        )

    def scroll_to_first_mark(self) -> None:
        if marks := self.extraSelections():
            self._scroll_to(marks[0].cursor, 120)

    def _follow_cursor(self) -> None:
        if self.hasFocus():
            self._scroll_to(self.textCursor(), 30)

    def _scroll_to(self, cursor: QTextCursor, margin: int) -> None:
        area = self.parentWidget()
        while area and not isinstance(area, QScrollArea):
            area = area.parentWidget()
        if isinstance(area, QScrollArea) and (content := area.widget()):
            point = self.viewport().mapTo(content, self.cursorRect(cursor).center())
            area.ensureVisible(point.x(), point.y(), 0, margin)


def has_endless_line(text: str) -> bool:
    return len(text) > _ENDLESS and max(map(len, text.split("\n"))) > _ENDLESS


def _drawn(text: str, in_pieces: bool) -> str:
    if not in_pieces:
        return visible(text)
    lines = visible(text).split("\n")
    return "\n".join(
        line[at : at + _LONGEST_LINE] for line in lines for at in range(0, len(line) or 1, _LONGEST_LINE)
    )
