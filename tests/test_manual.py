"""The manual's commands run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from desktop_app.cli.arguments import parser
from desktop_app.session import Session
from tests.support.bills import invoice_pdf
from tests.support.commands import call
from tests.support.files import fill
from tests.support.mail import letter

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples():
    """Each indented line that starts with `sayso`, without its optional parts."""
    for page in PAGES:
        for line in re.findall(r"^ {4}sayso (.*)", page.read_text("utf-8"), re.MULTILINE):
            yield shlex.split(re.sub(r"\[.*?]|< \S+", "", line), comments=True)


@pytest.mark.model
@pytest.mark.timeout(600)
def test_each_example_runs_on_the_demo(tmp_path, monkeypatch, real_model_path):
    lease = b"The lease for Alder Row ends on 30 June 2028. You must give three months' notice."
    mail = letter("nora@lindqvist-design.example", "Can you come on Friday?")
    fill(tmp_path, {"Documents/lease.txt": lease, "mail.eml": mail, "invoice.pdf": invoice_pdf()})
    fill(tmp_path, {"Documents/work.ics": b"BEGIN:VCALENDAR\r\nVERSION:2.0\r\nEND:VCALENDAR\r\n"})
    monkeypatch.chdir(tmp_path)
    with Session(tmp_path / "home", demo=True) as session:
        call(session.core, "sync")
        for words in examples():
            words = [word.replace("~", str(tmp_path)) for word in words]
            # Windows, the self-test and calendar servers have tests of their own.
            is_local = parser().parse_args(words).handler and not any("://" in word for word in words)
            if is_local and words not in (["ask"], ["review"], ["mcp"]):
                assert call(session.core, *words, body="Here they are.")[1] == [], words


def test_the_table_of_commands_names_each_option():
    table = (ROOT / "docs" / "commands.md").read_text("utf-8")
    options = re.findall(
        r'add_argument\(\s*"(--[a-z-]+)"', (ROOT / "desktop_app/cli/arguments.py").read_text("utf-8")
    )
    assert options and [option for option in options if option not in table] == []


def test_links_lead_somewhere_and_the_readme_lists_each_page():
    links = {
        page: [page.parent / to for to in re.findall(r"]\((?!https?:)([^)#]+)", page.read_text("utf-8"))]
        for page in PAGES
    }
    assert [target for targets in links.values() for target in targets if not target.exists()] == []
    assert set(PAGES[2:]) <= set(links[ROOT / "README.md"])
