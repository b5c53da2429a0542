"""Both readers of a bill, with the real model.

    python -m tests.benchmarks.second_reader [misread] [other] [blind] [tuning] [public] [round8]
        [--sample COUNT] [--opinions FILE]

`other` and `blind` are for measuring only. `--opinions` keeps the model's answers, so that a run can resume.
"""

import argparse
import hashlib
import json
import random
import statistics
import time
from collections import Counter
from decimal import Decimal
from pathlib import Path

from agent.payments.reading.excerpt import excerpt_of
from agent.payments.reading.reader import BillReader, Own
from agent.payments.reading.second_reader import opinion_of
from agent.text.names import name_key
from connectors.documents.pdf import open_pdf
from connectors.documents.pictures import as_png
from connectors.models.base import Completion, Token
from connectors.models.local import LocalModel
from tests.benchmarks.bill_samples import producers, written
from tests.benchmarks.bill_samples.paper import Paper
from tests.servers.model import default_model
from tests.support import bill_corpus

SHARED = bill_corpus.CORPUS.parent
DATA = Path(__file__).parent / "data"


class Remembering:
    def __init__(self, path):
        listed = default_model()
        self.model, self._path, self.seconds = (
            LocalModel(listed.path, listed.languages, adapters=listed.adapters),
            path,
            [],
        )
        self._answers = json.loads(path.read_text()) if path and path.exists() else {}

    def complete(self, turns, **options):
        key = hashlib.sha256(repr((turns, options["schema"])).encode()).hexdigest()
        if key not in self._answers:
            start = time.perf_counter()
            answer = self.model.complete(turns, **options)
            self._answers[key] = answer.text, answer.tokens
            self.seconds.append(time.perf_counter() - start)
            if self._path:
                self._path.write_text(json.dumps(self._answers))
        text, tokens = self._answers[key]
        return Completion(text, tokens=[Token(*token) for token in tokens])

    def second(self, page, cancel):
        return opinion_of(self, excerpt_of(page), cancel)


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def from_folder(name):
    for row in lines_of(SHARED / name / "expected.jsonl"):
        if row["file"].endswith((".pdf", ".png", ".jpg", ".xml")):
            wanted = row | {"verdict": row.get("should") or row.get("verdict")}
            yield row["file"], (SHARED / name / row["file"]).read_bytes(), Own(), wanted


def public():
    for row in bill_corpus.rows():
        if row["kind"] == "plain-pdf" and "needs-ocr" not in row["tags"]:
            wanted = {"amount": row["amount_due"], "currency": row["currency"]}
            wanted["verdict"] = "pay" if row["action"] == "transfer" else "not pay"
            if "action" in row["unscored"]:
                wanted["verdict"] = None
            wanted["amount"] = None if "amount_due" in row["unscored"] else wanted["amount"]
            yield row["file"], (bill_corpus.CORPUS / row["file"]).read_bytes(), Own(), wanted


def round8():
    for sample in written.written(written.ROUNDS[-1]):
        if not sample.is_mail:
            wanted = dict(zip(("amount", "currency"), sample.payment, strict=False))
            wanted["verdict"] = {"careful": None}.get(sample.expected, sample.expected)
            yield sample.name, producers.reportlab_pdf(sample.text), written.OWN, wanted


def layouts(file, reader):
    for row in lines_of(DATA / file):
        paper, wanted = Paper(), row["expected"]
        for page in row["pages"]:
            for x, y, size, text, *style in page:
                paper.font = "Helvetica-Bold" if "b" in "".join(style) else "Helvetica"
                paper.write(x, y, text, size, right="r" in "".join(style))
            paper.canvas.showPage()
        name, data = f"{row['name']}.pdf", paper.finish()
        if row["photo"]:
            with open_pdf(name, data) as pdf:
                picture = pdf.picture(0, 2.2).rotate(1.5, fillcolor="white")
            name, data = f"{row['name']}.png", as_png(picture, picture.width)
        if wanted["standing"] != "owed":
            wanted = {"verdict": "no"}
        else:
            # Other details than an IBAN are described in words, so only their figures can be compared.
            payable = bool(wanted["iban"] or wanted["account"]) and not row["photo"]
            wanted = wanted | {"verdict": "pay" if payable else "review", "details": wanted["account"]}
            wanted["account"] = wanted.pop("iban")
        yield name, data, Own((reader,)), wanted


def wrong_in(bill, wanted):
    if not bill:
        return [] if wanted["verdict"] in ("no", "not a bill", "not pay") else ["no bill"]
    account = "".join(filter(str.isalnum, bill.iban or bill.account or ""))
    figures = "".join(filter(str.isalnum, wanted.get("details") or ""))
    checks = {
        "payee": lambda names: any(
            bill.payee and (key in name_key(bill.payee) or name_key(bill.payee) == key)
            for key in map(name_key, names.split("/"))
        ),
        "amount": lambda amount: Decimal(amount) in (bill.amount, bill.verdict == "no" and bill.total),
        "currency": lambda code: bill.currency == code,
        "due": lambda due: str(bill.due) == due,
        "account": lambda right: account == "".join(filter(str.isalnum, right)),
        "iban": lambda right: account == right,
        "details": lambda _: bill.iban or not account or account[-6:] in figures,
    }
    wrong = [name for name, is_right in checks.items() if wanted.get(name) and not is_right(wanted[name])]
    if wanted["verdict"] in ("no", "not a bill") and bill.verdict != "no":
        wrong.append("verdict")
    return wrong


def main():
    sets = {"misread": lambda: from_folder("misread"), "other": lambda: from_folder("other-bills")}
    sets |= {
        "blind": lambda: layouts("bills_held_out.jsonl", "Jo Marlow"),
        "tuning": lambda: layouts("bills_tuning.jsonl", "Robin Vale"),
    }
    sets |= {"public": public, "round8": round8}
    parser = argparse.ArgumentParser()
    parser.add_argument("sets", nargs="*", default=["other", "blind"])
    parser.add_argument("--opinions", type=Path)
    parser.add_argument("--sample", type=int, help="only so many of each set, always the same")
    parser.add_argument("--rules-only", action="store_true")
    parser.add_argument("--quiet", action="store_true", help="name no single bill")
    options = parser.parse_args()
    reader, model = BillReader(), Remembering(options.opinions)
    for name in options.sets:
        tally = Counter()
        bills = list(sets[name]())
        for file, data, own, wanted in (
            random.Random(0).sample(bills, options.sample) if options.sample else bills
        ):
            bill = reader.read_file(file, data, own, second=None if options.rules_only else model.second)
            wrong, verdict, should = wrong_in(bill, wanted), bill.verdict if bill else "no", wanted["verdict"]
            may_pay = should in ("pay", None) or (should == "review" and name in ("blind", "tuning"))
            counts = {
                "bills": True,
                "wholly right": not wrong and (verdict != "no" or should not in ("pay", "review")),
                "payable": should == "pay",
                "pay": should == verdict == "pay",
                "wrong pay": verdict == "pay" and (not may_pay or bool(set(wrong) - {"due"})),
                "owed and dropped": verdict == "no" and should in ("pay", "review"),
            }
            tally.update({what: int(count) for what, count in counts.items()})
            if (wrong or should not in (None, verdict)) and not options.quiet:
                read = bill and (bill.payee, str(bill.amount), bill.currency, bill.why, bill.disagreements)
                print(f"  {file[-40:]}: {verdict} for {should}, wrong: {wrong}, {read}", flush=True)
        print(name, dict(tally), flush=True)
    if model.seconds:
        print(f"The model: {statistics.median(model.seconds):.1f} s a bill, {max(model.seconds):.1f} at most")
    reader.close()
    model.model.close()


if __name__ == "__main__":
    main()
