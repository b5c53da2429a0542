"""Documents as their usual libraries write them, and mail put straight into the cache."""

import csv
import html
import io

from agent.base import clock
from agent.mailbox import entries
from agent.mailbox.index import Index
from connectors.mail.imap import Fetched


def document(name, text):
    """`text` has paragraphs and "# " headings, or for a spreadsheet rows with " | " between the cells."""
    suffix, out = name.rpartition(".")[2], io.BytesIO()
    blocks = [(line.startswith("# "), line.removeprefix("# ")) for line in text.splitlines() if line]
    rows = [line.split(" | ") for line in text.splitlines()]
    if suffix == "pdf":
        from reportlab.lib.styles import getSampleStyleSheet
        from reportlab.platypus import Paragraph, SimpleDocTemplate, Spacer

        styles = getSampleStyleSheet()
        story = [
            Paragraph(html.escape(line), styles["Heading2" if big else "Normal"]) for big, line in blocks
        ]
        SimpleDocTemplate(out).build([part for one in story for part in (one, Spacer(0, 10))])
    elif suffix == "docx":
        import docx

        word = docx.Document()
        for big, line in blocks:
            word.add_heading(line) if big else word.add_paragraph(line)
        word.save(out)
    elif suffix == "xlsx":
        import openpyxl

        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(out)
    elif suffix == "csv":
        csv.writer(table := io.StringIO()).writerows(rows)
        return table.getvalue().encode()
    elif suffix == "html":
        tags = [("h1" if big else "p", html.escape(line)) for big, line in blocks]
        return "".join(f"<{tag}>{line}</{tag}>" for tag, line in tags).encode()
    return out.getvalue() or text.encode()


def shelve(folder, texts):
    for name, text in texts.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(document(name, text))
    return folder


def cache_mail(core, raw, role="inbox"):
    """Returns its key."""
    with Index(core.cache.path) as index:
        index.set_folders(1, {"INBOX": "inbox", "Sent": "sent"})
        folder = next(folder for folder in index.folders(1) if folder.role == role)
        fetched = Fetched(index.count(folder) + 1, raw, True, clock.now(), False, False)
        entry = entries.read(entries.Owner(1, "sam@reed.example", {"sam@reed.example"}), fetched)
        index.store(folder, [entry], 0)
    return entry.row["key"]
