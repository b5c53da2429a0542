"""Whole sets of bills: the public corpus, and those written for the benchmark."""

import pytest

from agent.payments.reading.bill import Own
from agent.payments.reading.reader import BillReader
from tests.benchmarks.bill_samples import producers, written
from tests.support import bill_corpus as corpus
from tests.support.second_reader import read_by_the_rules as read_file


@pytest.mark.skipif(not corpus.CORPUS.exists(), reason="the public corpus is absent")
@pytest.mark.parametrize("kind", ["ubl", "cii", "hybrid-pdf", "qr-bill", "plain-pdf"])
def test_the_public_corpus(kind):
    rows = [row for row in corpus.rows() if row["kind"] == kind and "needs-ocr" not in row["tags"]]
    read = [
        (row, read_file(row["file"], (corpus.CORPUS / row["file"]).read_bytes(), Own(), False))
        for row in rows
    ]
    assert [row["file"] for row, bill in read if corpus.is_wrong_payment(row, bill)] == []
    misread = [
        row["file"]
        for row, bill in read
        if corpus.wrong_fields(row, bill) and not corpus.adds_printed_iban(row, bill)
    ]
    assert len(misread) <= (len(rows) // 10 if kind == "plain-pdf" else 0), misread
    payable = [bill.verdict for row, bill in read if row["action"] == "transfer"]
    assert payable.count("pay") >= 0.8 * len(payable)


@pytest.mark.parametrize("path", written.ROUNDS, ids=lambda path: path.stem)
def test_written_bills(path):
    reader, wrong, payable = BillReader(), [], []
    for sample in written.written(path):
        for producer in written.MAILS if sample.is_mail else [producers.reportlab_pdf]:
            bill = written.read(reader, sample, producer)
            pays = bool(bill) and bill.verdict == "pay"
            wrong += [sample.name] * (pays and not written.is_right(sample, bill))
            payable += [pays] * (sample.expected == "pay")
    reader.close()
    assert wrong == []
    assert sum(payable) >= 0.8 * len(payable)
