import io
import zlib

import pytest
from PIL import Image

from agent.payments.reading import reader as module
from agent.payments.reading.reader import BillReader, NeedsOcr, Own
from connectors.errors import SaysoError
from tests.benchmarks.bill_samples.producers import photo
from tests.support.bill_papers import IBAN, INVOICE, page, ubl


@pytest.fixture(scope="module")
def reader():
    yield (reader := BillReader())
    reader.close()


@pytest.mark.parametrize(
    ("name", "make", "reason"),
    [
        ("a.pdf", lambda: page(encrypt="secret").finish(), "locked with a password"),
        ("a.pdf", lambda: page().finish()[:400], "damaged"),
        ("a.pdf", bytes, "empty"),
        ("a.pdf", lambda: bytes(module.MAX_BYTES + 1), "larger than 30 MB"),
        ("a.jpg", lambda: b"\xff\xd8\xff" + bytes(50), "cannot be read as a picture"),
        ("a.xml", lambda: ubl()[:600].encode(), "damaged"),
    ],
)
def test_a_bad_file_gets_a_reason_and_the_next_is_read(reader, name, make, reason):
    with pytest.raises(SaysoError, match=reason):
        reader.read_file(name, make(), Own())
    assert reader.read_file("b.pdf", page().finish(), Own()).amount == 480


def test_a_small_pdf_that_unpacks_without_end_is_stopped(reader, monkeypatch):
    monkeypatch.setattr("connectors.child.PARSER_MEMORY", 200_000_000)
    drawing = zlib.compress(b"0 0 1 1 re f\n" * 3_000_000, 1)
    data = (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream endobj\ntrailer<</Root 1 0 R>>"
    ) % (len(drawing), drawing)
    with pytest.raises(SaysoError, match="needs too much memory"):
        reader.read_file("a.pdf", data, Own())
    assert reader.read_file("b.pdf", page().finish(), Own()).amount == 480


def test_a_photo_is_read_on_request_and_always_reviewed(reader):
    data = photo("\n".join(INVOICE))
    with pytest.raises(NeedsOcr):
        reader.read_file("a.jpg", data, Own(), ocr=False)
    bill = reader.read_file("a.jpg", data, Own())
    assert (bill.amount, bill.iban, bill.why) == (480, IBAN, "scanned")


def test_a_page_is_drawn_at_the_width_asked_for(reader):
    data = page().finish()
    assert Image.open(io.BytesIO(reader.render_page("a.pdf", data, 0, 595))).size == (595, 842)
    with pytest.raises(SaysoError, match="no page 2"):
        reader.render_page("a.pdf", data, 1, 595)


def test_talk_of_an_invoice_is_no_bill(reader):
    assert reader.read_text("Lunch was €12.50. I'll send the invoice on the 14th.", Own()) is None
