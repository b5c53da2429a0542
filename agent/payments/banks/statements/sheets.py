"""The cells of a workbook, as text that reads in only one way. For child processes only."""

import io
from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from agent.payments.banks.statements.model import broken
from connectors.decoding import as_text

Sheet = tuple[str, list[list[str]]]


def of_workbook(data: bytes) -> list[Sheet]:
    """XLSX, XLS and ODS. Hidden sheets are not what the person sees as their statement."""
    from python_calamine import CalamineWorkbook, PasswordError, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        opened = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheets = [(sheet.name, sheet.to_python(skip_empty_area=False)) for sheet in opened]
    except PasswordError as error:
        raise broken("it is locked with a password") from error
    except BaseException as error:  # a panic in the library is no Exception
        raise broken("the workbook is damaged") from error
    return [(name, [[_text(value) for value in row] for row in rows]) for name, rows in sheets]


def of_markup(data: bytes) -> Iterator[Sheet]:
    """Many banks' “Excel” files are a web page with a table."""
    from selectolax.lexbor import LexborHTMLParser

    for number, table in enumerate(LexborHTMLParser(as_text(data)).css("table:not(:has(table))"), 1):
        rows = [
            [
                text
                for cell in row.css("td, th")
                for text in (cell.text(separator=" "), *[""] * _more_columns(cell.attributes.get("colspan")))
            ]
            for row in table.css("tr")
        ]
        yield f"table {number}", rows


def _more_columns(span: str | None) -> int:
    return int(span) - 1 if span and span.isdecimal() and len(span) < 3 else 0


def _text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if not isinstance(value, float):
        return str(value)
    digits = f"{Decimal(f'{value:.15g}'):f}"
    # With exactly three decimals, the point could pass for a thousands mark.
    return digits + "0" * (digits[-4:-3] == ".")
