from decimal import Decimal
from pathlib import Path

import pytest

from agent.payments.banks.statements.model import Ambiguous
from agent.payments.banks.statements.read import read
from connectors.errors import SaysoError
from tests.support.banks import PAYEE_IBAN, camt_of, mt940_of, today

CORPUS = Path(__file__).parents[6] / "shared" / "corpus" / "payments"
ROW = (-1, "-119.00", "Druckerei Böhm", PAYEE_IBAN, "Rechnung 17")
OFX = (
    "OFXHEADER:100\n\n<OFX><STMTRS><CURDEF>EUR<BANKACCTFROM><ACCTID>1</BANKACCTFROM><BANKTRANLIST><STMTTRN>"
    f"<DTPOSTED>{today(-1):%Y%m%d}120000[-5:EST]<TRNAMT>-119,00<NAME>Druckerei B&#246;hm<MEMO>Rechnung 17"
    f"<BANKACCTTO><ACCTID>{PAYEE_IBAN}</BANKACCTTO></STMTTRN></BANKTRANLIST></STMTRS></OFX>"
).encode()


@pytest.mark.parametrize(
    "data", [camt_of(ROW), mt940_of(ROW), mt940_of(ROW).decode("latin-1").encode("utf-8-sig"), OFX]
)
def test_each_format_gives_the_same_line(data):
    [line] = read("export", data, {}).to_json()["lines"]
    found = [line[key] for key in ("day", "amount", "name", "iban", "text", "currency", "booked")]
    assert found == [str(today(-1)), *ROW[1:], "EUR", True]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (camt_of(ROW)[:-20], "XML is damaged"),
        (b"<!DOCTYPE Document [<!ENTITY a 'b'>]>" + camt_of(ROW), "DOCTYPE"),
        (camt_of(ROW).replace(b"119.00", b"NaN"), "not an amount"),
        (mt940_of(ROW).partition(b"9,00")[0], "incomplete"),
        (OFX[:-40], "cut off"),
        (mt940_of(ROW).replace(b"DR119", b"DR?"), "MT940"),
    ],
)
def test_damage_is_named(data, cause):
    with pytest.raises(SaysoError, match=cause):
        read("export", data, {})


@pytest.mark.parametrize(("second", "expected"), [("19.00", [-100, -19]), ("20.00", [-119])])
def test_a_batch_is_split_only_if_it_adds_up(second, expected):
    parts = f'<Amt Ccy="EUR">100.00</Amt></TxDtls><TxDtls><Amt Ccy="EUR">{second}</Amt>'
    assert [line.amount for line in read("a.xml", camt_of(ROW, details=parts), {}).lines] == expected


def test_pending_entries_and_reversals():
    assert not read("a.xml", camt_of(ROW).replace(b"BOOK", b"PDNG"), {}).lines[0].booked
    [undone] = read("a.sta", mt940_of(ROW).replace(b"DR119", b"RDR119"), {}).lines
    assert (undone.amount, undone.is_return) == (Decimal(119), True)


@pytest.mark.parametrize("field", [b":28C:/1", b":28C:", b":28C:2026/123456", b":28C:1\r\n:13D:?"])
def test_a_field_that_no_line_needs_may_be_odd(field):
    assert read("a.sta", mt940_of(ROW).replace(b":28C:1", field), {}).lines[0].amount == -119


def test_a_euro_sign_from_windows():
    data = OFX.replace(b"Rechnung 17", "5 € Rabatt".encode("cp1252"))
    assert read("a.ofx", data, {}).lines[0].text == "5 € Rabatt"


@pytest.mark.parametrize(("closing", "notes"), [("81", 0), ("80", 1)])
def test_the_lines_must_lead_from_one_balance_to_the_other(closing, notes):
    swift = mt940_of(ROW).replace(b"EUR0,00", b"EUR200,", 1).replace(b"EUR0,00", f"EUR{closing},".encode())
    balance = "<Bal><Tp><CdOrPrtry><Cd>{}</Cd></CdOrPrtry></Tp><Amt>{}</Amt><CdtDbtInd>CRDT</CdtDbtInd></Bal>"
    both = balance.format("PRCD", 200) + balance.format("CLBD", closing)
    camt = camt_of(ROW).replace(b"<Ntry>", f"{both}<Ntry>".encode())
    assert [len(read("export", data, {}).notes) for data in (swift, camt)] == [notes, notes]


def test_ofx_debits_without_a_minus_pending_lines_and_trades():
    unsigned = OFX.replace(b"<TRNAMT>-", b"<TRNTYPE>DEBIT<TRNAMT>")
    assert read("a.ofx", unsigned, {}).lines[0].amount == -119
    more = b"<STMTTRNP><DTTRAN>20260305<TRNAMT>-1,200.50</STMTTRNP><INVTRAN></INVTRAN></OFX>"
    found = read("a.ofx", OFX.replace(b"</OFX>", more), {})
    assert [(line.amount, line.booked) for line in found.lines] == [(-119, True), (-1200.5, False)]
    assert found.notes == ["Left out 1 transaction in securities."]


@pytest.mark.skipif(not CORPUS.exists(), reason="the corpus is absent")
def test_the_public_statements_load():
    files = [f for f in CORPUS.glob("statements-*/**/*.*") if f.suffix != ".xsd"]
    marks, asked = {"camt": b"<Ntry>", "mt940": b":61:", "ofx": b"<STMTTRN>"}, []
    for file in files:
        data = file.read_bytes()
        try:
            statement = read(file.name, data, {})
        except Ambiguous as doubt:
            asked.append(doubt.topic)
            statement = read(file.name, data, {doubt.layout: {doubt.topic: next(iter(doubt.choices))}})
        if statement.format == "csv":
            assert statement.lines, file.name
        else:
            assert len(statement.lines) == data.count(marks[statement.format]), file.name
    assert len(files) > 70
    assert sorted(asked) == ["dates", "encoding", "encoding", "encoding", "sign", "sign"]
