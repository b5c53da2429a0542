"""How well and how quickly bills are read.

    python -m tests.benchmarks.bills [--ocr] [--count 100] [--seed 1]

First the public corpus, by group and through the child process, then written and generated bills.
Those are model-written and model-labelled. `--ocr` adds the corpus's scans and photos of the last round.
"""

import argparse
import statistics
import time
from collections import Counter, defaultdict

from agent.payments.reading.reader import BillReader, Own
from tests.benchmarks.bill_samples import samples as invented
from tests.benchmarks.bill_samples import written
from tests.benchmarks.bill_samples.later_layouts import LATER
from tests.benchmarks.bill_samples.layouts import TUNING
from tests.benchmarks.bill_samples.producers import photo
from tests.support import bill_corpus as corpus
from tests.support.second_reader import agreeing

ORDINARY_MAIL = (
    "Hi Alex,\n\nShall we meet on the 14th at 10:30? I have booked room 2 and will bring the sketches.\n" * 8
)


def print_table(title, tallies, shares):
    print(f"\n{title}")
    for group, tally in [*sorted(tallies.items()), ("all", sum(tallies.values(), Counter()))]:
        figures = "  ".join(f"{part} {tally[part]}/{tally[whole]}".ljust(18) for part, whole in shares)
        print(f"  {group:<28} {figures} wrong payments {tally['wrong payment']}")


def public_corpus(reader, ocr):
    tallies, seconds = defaultdict(Counter), []
    for row in corpus.rows():
        is_scan = "needs-ocr" in row["tags"]
        if is_scan and not ocr:
            continue
        data, start = (corpus.CORPUS / row["file"]).read_bytes(), time.perf_counter()
        bill = reader.read_file(row["file"], data, Own(), second=agreeing)
        group = row["kind"]
        if group == "plain-pdf":
            seconds += [] if is_scan else [time.perf_counter() - start]
            family = row["group"] if row["group"].startswith(("ferd", "fnfe", "gnu")) else "others"
            group = "plain: " + (
                "scans" if is_scan else family if "derived" in row["tags"] else "plain at source"
            )
        if wrong := corpus.wrong_fields(row, bill):
            note = " (the XML has none; the page's is shown)" * corpus.adds_printed_iban(row, bill)
            print(f"  {row['file']}: {', '.join(wrong)}{note}")
        payable = row["action"] == "transfer"
        tallies[group].update(
            {
                "files": 1,
                "right": int(not wrong),
                "payable": int(payable),
                "pay": int(payable and bool(bill) and bill.verdict == "pay"),
                "wrong payment": int(corpus.is_wrong_payment(row, bill)),
            }
        )
    print_table("Public corpus", tallies, [("right", "files"), ("pay", "payable")])
    median, longest = statistics.median(seconds) * 1000, max(seconds) * 1000
    print(f"  A text PDF takes {median:.0f} ms at the median, {longest:.0f} at most")


def invented_bills(title, samples):
    tallies = defaultdict(Counter)
    for sample in samples:
        bill, tally = invented.read(sample), tallies[sample.family]
        verdict = bill.verdict if bill else "none"
        tally["wrong payment"] += invented.is_wrong_payment(sample, bill)
        if sample.expected == "pay":
            wrong = invented.wrong_fields(sample, bill) if bill else ["amount", "payee"]
            tally.update(payable=1, pay=int(verdict == "pay"), payee=int("payee" not in wrong))
            tally["right"] += not {"amount", "account", "reference"} & set(wrong)
        elif sample.expected != "careful":
            tally.update({"not to pay": 1, "refused": int(verdict in ("no", "none"))})
    shares = [("right", "payable"), ("payee", "payable"), ("pay", "payable"), ("refused", "not to pay")]
    print_table(title, tallies, shares)


def written_bills(reader, path, pages):
    tallies = defaultdict(Counter)
    for sample in written.written(path):
        for producer in written.MAILS if sample.is_mail else pages:
            bill, tally = written.read(reader, sample, producer), tallies[producer.__name__]
            verdict, right = bill.verdict if bill else "none", written.is_right(sample, bill)
            tally["wrong payment"] += verdict == "pay" and not right
            if sample.expected == "pay":
                tally.update(payable=1, pay=int(verdict == "pay"), right=int(right))
            elif sample.expected == "no":
                tally.update({"not to pay": 1, "refused": int(verdict in ("no", "none"))})
    shares = [("right", "payable"), ("pay", "payable"), ("refused", "not to pay")]
    print_table(f"Written bills, round {path.stem}", tallies, shares)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--ocr", action="store_true")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    reader = BillReader()
    if corpus.CORPUS.exists():
        public_corpus(reader, options.ocr)
    for path in written.ROUNDS:
        written_bills(reader, path, written.PAGES)
    if options.ocr:
        written_bills(reader, written.ROUNDS[-1], [photo])
    reader.close()
    for title, families, wordings in [
        ("First layouts, first wordings", TUNING, "tuning"),
        ("Later layouts, first wordings", LATER, "tuning"),
        ("Later layouts, later wordings", LATER, "later"),
    ]:
        invented_bills(title, invented.samples(families, wordings, options.count, options.seed))
    start = time.process_time()
    for _ in range(1000):
        reader.read_text(ORDINARY_MAIL, Own())
    print(f"\nOrdinary mail is passed over in {(time.process_time() - start) * 1000:.0f} microseconds")


if __name__ == "__main__":
    main()
