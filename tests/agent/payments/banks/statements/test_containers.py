"""Workbooks and zip files."""

import io
import zipfile
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pytest
import xlwt

from agent.payments.banks.statements.read import MAX_FILES, read
from connectors.errors import SaysoError
from tests.support.banks import PAYEE_IBAN, camt_of

ROWS = [
    ["Account 17"],
    [],
    ["Date", "Description", "Amount", "Reference"],
    [datetime(2026, 3, 5, 9, 30), "Bäckerei", -1.234, 20260017],  # noqa: DTZ001
    [date(2026, 3, 6), "Rent", "-1.200,50", "May"],
    ["07.03.2026", "Wages", 0.1 + 0.2, ""],
]
RENT, PAPER = (-2, "-500.00", "Landlord", "", "Rent"), (-1, "-119.00", "Paper Mill", PAYEE_IBAN, "No. 17")


def xlsx_of(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def xls_of(rows):
    book, out = xlwt.Workbook(), io.BytesIO()
    sheet, as_date = book.add_sheet("Sheet"), xlwt.easyxf(num_format_str="MM/DD/YY")
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            sheet.write(number, column, value, *[as_date] * isinstance(value, date))
    book.save(out)
    return out.getvalue()


def zip_of(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


@pytest.mark.parametrize(
    ("name", "data"), [("a.xlsx", xlsx_of(One=ROWS)), ("a.XLS", xls_of(ROWS))], ids=["xlsx", "xls"]
)
def test_a_workbook_needs_no_question(name, data):
    found = [(line.day.day, line.amount, line.text) for line in read(name, data, {}).lines]
    amounts = map(Decimal, ("-1.234", "-1200.50", "0.3"))
    assert found == list(zip((5, 6, 7), amounts, ("Bäckerei 20260017", "Rent May", "Wages"), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "Date\tDescription\tAmount\n2026-03-05\tRent\t-5.00",
        "<html><table><tr><td colspan=3>Bank<tr><th>Date<th>Description<th>Amount"
        "<tr><td>2026-03-05<td><b>Rent</b><td>-5.00</table>",
    ],
)
def test_text_that_is_called_a_workbook(text):
    assert [(line.amount, line.text) for line in read("a.xls", text.encode(), {}).lines] == [(-5, "Rent")]


def test_each_sheet_is_read_or_mentioned():
    found = read("a.xlsx", xlsx_of(Notes=[["Hello"]], March=ROWS, April=ROWS[2:4]), {})
    assert (len(found.lines), found.notes) == (4, ["Left out “Notes”, which is no statement."])


def test_each_file_of_a_zip_is_read_or_mentioned(core):
    files = {
        "1.xml": camt_of(RENT),
        "2.xml": camt_of(RENT, PAPER),
        "3.xml": camt_of(PAPER)[:-20],
        "a.pdf": b"%PDF",
    }
    said, damaged, other = core.banks.import_statement("camt.zip", zip_of(files)).split("\n")
    assert said == "Imported 2 new lines. Sayso already had 1 line."
    assert "3.xml" in damaged and "damaged" in damaged and other == "Left out a.pdf, which is no statement."


def test_other_zips_and_workbooks_are_no_statements():
    assert (
        read("a.zip", zip_of({"bill.pdf": b"%PDF", "in.zip": zip_of({"a.xml": camt_of(RENT)})}), {}) is None
    )
    assert read("a.xlsx", xlsx_of(Prices=[["Item", "Price"], ["Logo", 500.5]]), {}) is None


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.xlsx", xlsx_of(One=ROWS)[:-200], "damaged"),
        ("a.xls", xls_of(ROWS)[:700], "damaged"),
        ("a.zip", zip_of({"a.xml": camt_of(RENT)})[:-30], "damaged"),
        ("a.zip", zip_of({"a.xml": camt_of(RENT)[:-20]}), "XML is damaged"),
        ("a.zip", zip_of(dict.fromkeys(map(str, range(MAX_FILES + 1)), b"")), "more than 1,000 files"),
    ],
    ids=range(5),
)
def test_damage_is_named(name, data, cause):
    with pytest.raises(SaysoError, match=cause):
        read(name, data, {}, insist=True)


def test_a_line_that_is_read_again_with_other_columns_is_known(core):
    data = b"Date,Name,Memo,Amount\n2026-03-05,Landlord,Rent 17,-5.00"
    core.banks.import_statement("a.csv", data)
    core.banks.settle(read("a.csv", data, {}).layout, {"columns": "day,name,,amount"})
    assert core.banks.import_statement("a.csv", data) == "Imported 0 new lines. Sayso already had 1 line."
