"""A document as one text that remembers its layout: rows end in a line break, and cells in a tab."""

import re
import statistics
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from agent.payments.reading.bill import Place, Source
from agent.payments.reading.words import words
from agent.text.letters import fold
from agent.text.names import legal_form
from connectors.documents.pages import Page, Word

_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff]")
_FULL_STOP = re.compile(r"(?<!\S)(\S{1,200})[.!?] (?=[A-ZÀ-Ý¿])")
_ABBREVIATION = re.compile(r"\d\d?|\W*(?:[a-z]\.)*[a-z]")
_BREAK = re.compile(r"[\t\n]")
_FIGURE = re.compile(r"\D{0,5}[\d.,' ]+[.,]\d\d\D{0,5}")
_BROKEN_FIGURE = re.compile(r"(?:[A-Z]{3} ?|[^\w\s] ?)?\d{1,3}(?:[.,] \d{3})+[.,] ?\d\d\D{0,4}")
_REACH = 220
_HEAD_ROWS = 8
_NO_NAMES = ("no_name", "invoice", "reminder", "receipt", "credit_note", "not_a_bill", "pro_forma")


class Cell(NamedTuple):
    start: int
    end: int
    row: int
    page: int
    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def height(self) -> float:
        return self.y1 - self.y0


class Sheet:
    def __init__(self, rows: list[tuple[int, list[list[Word]]]], pages: list[Page], source: Source) -> None:
        """Each row is a page number and cells of words. Text from a mail has no pages."""
        self.pages = pages
        self.source = source
        self.cells: list[Cell] = []
        self._rows: list[list[Cell]] = []
        self._words: list[Word] = []
        self._word_starts: list[int] = []
        pieces, at = [], 0
        for page, cells in rows:
            self._rows.append([])
            for cell in cells:
                start = at
                for word in cell:
                    self._words.append(word)
                    self._word_starts.append(at)
                    pieces += [word.text, " "]
                    at += len(word.text) + 1
                pieces[-1] = "\t"
                first = cell[0]
                edges = (first.x0, first.y0, cell[-1].x1, first.y1)
                self._rows[-1].append(Cell(start, at - 1, len(self._rows) - 1, page, *edges))
            pieces[-1] = "\n"
            self.cells += self._rows[-1]
        self.text = "".join(pieces)
        self.folded = fold(self.text)
        self._cell_starts = [cell.start for cell in self.cells]
        self.usual_height = statistics.median([cell.height for cell in self.cells] or [1]) or 1
        self._sentences = fold(_FULL_STOP.sub(_end_line, self.text))
        self.prose = self._prose()

    @classmethod
    def of_pages(cls, pages: list[Page], source: Source) -> "Sheet":
        rows = []
        for number, page in enumerate(pages):
            rows += [
                (number, row) for row in _with_whole_names(list(map(_cells, _rows(_cleaned(page.words)))))
            ]
            if turned := _cleaned(page.turned):
                rows.append((number, [turned]))
        return cls(rows, pages, source)

    @classmethod
    def of_text(cls, text: str, source: Source) -> "Sheet":
        rows = []
        for number, line in enumerate(_clean(text).splitlines()):
            line = re.sub(r"[*|]|[._=-]{4,}", lambda rule: " " * (len(rule[0]) + (rule[0] == "|")), line)
            found = re.finditer(r"\S+", line.replace("\t", "  \t").expandtabs())
            if row := [Word(word[0], word.start(), number, word.end(), number + 1) for word in found]:
                rows.append((0, _cells(row, gap=1.5)))
        return cls(rows, [], source)

    def cell_at(self, position: int) -> Cell:
        return self.cells[bisect_right(self._cell_starts, position) - 1]

    def row(self, cell: Cell) -> list[Cell]:
        return self._rows[cell.row]

    def says(self, cell: Cell | None) -> str:
        return self.folded[cell.start : cell.end] if cell else ""

    def beside(self, cell: Cell, step: int = 1) -> Cell | None:
        index = bisect_right(self._cell_starts, cell.start) - 1 + step
        return (
            self.cells[index] if 0 <= index < len(self.cells) and self.cells[index].row == cell.row else None
        )

    def under(self, cell: Cell, step: int = 1, reach: float = 1.6) -> Cell | None:
        """The next cell down in the same column, or up with a step of -1, at most `reach` lines away."""
        for distance in range(1, 5):
            if not 0 <= (index := cell.row + step * distance) < len(self._rows):
                break
            row = self._rows[index]
            other = max(row[:40], key=lambda each: min(each.x1, cell.x1) - max(each.x0, cell.x0))
            gap = other.y0 - cell.y1 if step > 0 else cell.y0 - other.y1
            if other.page != cell.page or gap > reach * max(cell.height, other.height):
                break
            overlaps = min(other.x1, cell.x1) > max(other.x0, cell.x0)
            # In a table, a heading at the left of its column need not overlap a figure at the right.
            by_count = not self.pages or (len(row) > 2 and distance == 1 and not overlaps)
            if by_count and len(row) == len(self.row(cell)) < 40:
                return row[self.row(cell).index(cell)]
            if overlaps:
                return other
        return None

    def column(self, cell: Cell, count: int, step: int = 1, reach: float = 0.9) -> Iterator[Cell]:
        """The lines that follow a cell in its block."""
        for _ in range(count):
            if not (following := self.under(cell, step, reach)):
                return
            yield (cell := following)

    def after(self, label_end: int) -> Iterator[tuple[int, int]]:
        """Where a label's value may be, likeliest first: in its own cell, beside it, or under it."""
        cell = self.cell_at(label_end - 1)
        rest = self.folded[label_end : min(cell.end, label_end + _REACH)]
        if rest.strip(" :.#-"):
            yield label_end, label_end + len(rest)
        if not re.sub(r"\(.*\)|/[a-z .]+", "", rest).strip(" :.#-"):
            row = self.row(cell)
            is_heading = len(row) > 2 and not re.search(
                r"[\d:]", self.folded[row[0].start : row[-1].end][:_REACH]
            )
            for other in (self.beside(cell), self.under(cell))[:: -1 if is_heading else 1]:
                if other:
                    yield other.start, other.end

    def before(self, position: int, length: int = _REACH) -> str:
        """The start of the sentence or cell, which may lie on an earlier line."""
        return _BREAK.split(self.prose[max(0, position - length) : position])[-1]

    def sentence(self, start: int, end: int) -> str:
        return "".join(around(self.prose, start, end))

    def flow(self) -> str:
        """The prose, with each paragraph in one piece even where another column stands beside it."""
        pieces, moved = [], set()
        for cell in self.cells:
            if cell in moved:
                continue
            last, text = cell, self._sentences[cell.start : cell.end]
            while (line := self.continuation(last)) and line not in moved:
                moved.add(last := line)
                text += " " + self._sentences[line.start : line.end]
            pieces.append(text + self.folded[last.end])
        return "".join(pieces)

    def continuation(self, cell: Cell) -> Cell | None:
        line = self.text[cell.start : cell.end]
        if line.count(" ") < 4 or not (below := self.under(cell, reach=0.9)):
            return None
        if all(_FIGURE.fullmatch(self.says(self.beside(each))) for each in (cell, below)):
            return None  # two lines of a calculation
        start = self.text[below.start : below.start + 32]
        is_field = re.match(r"[A-Z][^:\d]{1,30}:", start)
        if line[-1] in ".!?" and start[0].isupper() and not _is_abbreviation(line.split()[-1][:-1]):
            return None
        goes_on = (
            start[0].islower()
            or len(line) > 55
            or (self.pages and line.split()[-1].isalpha() and line.split()[-1].islower())
        )
        return below if goes_on and not is_field and abs(below.x0 - cell.x0) < cell.height else None

    def place(self, start: int, end: int) -> Place:
        quote = " ".join(self.text[start:end].split())
        if not self.pages:
            return Place(self.source, quote=quote)
        number = self.cell_at(start).page
        page = self.pages[number]
        first, last = (bisect_right(self._word_starts, position) for position in (start, end - 1))
        _, left, top, right, bottom = zip(*self._words[first - 1 : last], strict=True)
        edges = (
            min(left) / page.width,
            min(top) / page.height,
            max(right) / page.width,
            max(bottom) / page.height,
        )
        x0, y0, x1, y1 = (round(min(max(edge, 0), 1), 4) for edge in edges)
        return Place(self.source, number, (x0, y0, x1, y1), quote)

    def _prose(self) -> str:
        """The folded text with a line for each sentence, however the page wraps it."""
        letters = list(self._sentences)
        for row, following in zip(self._rows, self._rows[1:], strict=False):
            if len(following) == 1 and self.continuation(row[-1]) == following[0]:
                letters[row[-1].end] = " "
        return "".join(letters)


def _is_abbreviation(word: str) -> bool:
    return bool(_ABBREVIATION.fullmatch(word := fold(word)) or words("abbreviation", "{}$").search(word))


def _end_line(stop: re.Match[str]) -> str:
    return stop[0] if _is_abbreviation(stop[1]) else stop[0][:-1] + "\n"


def around(text: str, start: int, end: int) -> tuple[str, str, str]:
    """A sentence in three parts: before the span, the span, and after it."""
    stop = _BREAK.search(text, end, end + _REACH)
    lead = _BREAK.split(text[max(0, start - _REACH) : start])[-1]
    return lead, text[start:end], text[end : stop.start() if stop else end + _REACH]


def _clean(text: str) -> str:
    return (
        text if text.isascii() else unicodedata.normalize("NFKC", _INVISIBLE.sub("", text).replace("º", "°"))
    )


def _cleaned(words: list[Word]) -> list[Word]:
    texts = (re.sub(r"[._=-]{4,}", "", _clean(word.text)).strip() for word in words)
    return [Word(text, *word[1:]) for text, word in zip(texts, words, strict=True) if text]


def _rows(words: list[Word]) -> list[list[Word]]:
    rows: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.y0 + word.y1):
        first = rows[-1][0] if rows else None
        if first and abs(word.y0 + word.y1 - first.y0 - first.y1) < 0.9 * min(
            word.y1 - word.y0, first.y1 - first.y0
        ):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [sorted(row, key=lambda word: word.x0) for row in rows]


def _cells(row: list[Word], gap: float = 0.75) -> list[list[Word]]:
    cells = [[row[0]]]
    for word in row[1:]:
        last = cells[-1][-1]
        height = min(word.y1 - word.y0, last.y1 - last.y0)
        if word.text == last.text and word.x0 - last.x0 < height / 5:
            continue  # printed twice to look bold
        if word.x0 - last.x1 > gap * height:
            cells.append([])
        cells[-1].append(word)
    return list(map(_with_whole_figure, cells))


def _with_whole_names(rows: list[list[list[Word]]]) -> list[list[list[Word]]]:
    """A letterhead often sets one name on two lines."""
    usual = statistics.median([cell[0].y1 - cell[0].y0 for row in rows for cell in row] or [1])
    for at, row in enumerate(rows[:_HEAD_ROWS]):
        for upper in row[:4]:
            for below in rows[at + 1 : at + 3]:
                if lower := next(
                    (cell for cell in below[:4] if _is_one_name(upper, cell, usual, at == 0)), None
                ):
                    below.remove(lower)
                    upper += lower
                    break
    return [row for row in rows if row]


def _is_one_name(upper: list[Word], lower: list[Word], usual_height: float, is_top: bool) -> bool:
    top, bottom, height = upper[0], lower[0], upper[0].y1 - upper[0].y0
    left, right = top.x0 - bottom.x0, upper[-1].x1 - lower[-1].x1
    is_aligned = min(abs(left), abs(right), abs(left + right)) < height / 2
    if not is_aligned or abs(bottom.y1 - bottom.y0 - height) > height / 25 or bottom.y0 - top.y1 > height / 2:
        return False
    first, second = (fold(" ".join(word.text for word in cell)) for cell in (upper, lower))
    both = f"{first} {second}"
    form = legal_form(r" {}\.?$")
    # In small type, only a trade over a name with its legal form is one: "Bakery", "Lindt KG".
    is_lone = len(upper) == 1 and len(form.sub("", second).split()) == 1 < len(lower) and first not in second
    if (
        len(upper + lower) > 6
        or not ((is_lone and is_top) or height > 1.3 * usual_height)
        or form.search(first)
    ):
        return False
    is_label = any(words(name).fullmatch(first) for name in ("buyer", "seller", "holder", "bare_holder"))
    return not (is_label or re.search(r"[\d:@]", both) or any(words(name).search(both) for name in _NO_NAMES))


def _with_whole_figure(cell: list[Word]) -> list[Word]:
    """Type with a gap after its commas breaks 2,400.00 into two words."""
    if not 1 < len(cell) < 6 or not _BROKEN_FIGURE.fullmatch(" ".join(word.text for word in cell)):
        return cell
    whole = [cell[0]]
    for word in cell[1:]:
        if re.search(r"\d[.,]$", whole[-1].text):
            whole[-1] = whole[-1]._replace(text=whole[-1].text + word.text, x1=word.x1)
        else:
            whole.append(word)
    return whole
