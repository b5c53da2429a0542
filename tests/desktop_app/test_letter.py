import io
import socket

import pytest
from PIL import Image
from PySide6.QtCore import QUrl
from PySide6.QtGui import QColor, QDesktopServices
from PySide6.QtWidgets import QToolTip

from agent.gate.kind import File
from connectors.mail.formatted import MOST_LINES, from_html, from_text
from connectors.mail.parse import parse
from desktop_app.mail.attachments import Attachments, Preview
from desktop_app.mail.body import picture_from
from desktop_app.mail.letter import Letter, prepare
from tests.support.bills import invoice_pdf
from tests.support.html_mail import HOSTILE, html_mail
from tests.support.windows import press


def png(colour, size=(2000, 100), mode="RGB"):
    Image.new(mode, size, colour).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


@pytest.fixture
def show(ui):
    kept = []

    def show(raw):
        letter = Letter(ui.core.bills.reader, prepare(parse(raw), raw))
        kept.append(letter)
        letter.resize(600, 500)
        letter.show()
        return letter

    return show


def has_colour(widget, colour):
    drawn = widget.grab().toImage()
    return any(drawn.pixelColor(40, y) == QColor(colour) for y in range(drawn.height()))


def test_an_attached_picture_is_drawn_to_fit_and_nothing_else_is_loaded(show, tmp_path):
    (local := tmp_path / "red.png").write_bytes(png("red"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        web = f"http://127.0.0.1:{server.getsockname()[1]}/a"
        sources = "".join(
            f'<img src="{one}"><div background="{one}">.</div>' for one in (web, local, local.as_uri())
        )
        html = f'<link rel="stylesheet" href="{web}"><script>alarm()</script><img src="cid:picture">{sources}'
        letter = show(html_mail(html, picture=png("blue")))
        assert has_colour(letter.body, "blue") and not has_colour(letter.body, "red")
        assert letter.body.document().size().width() <= 600 and "alarm" not in letter.body.toPlainText()
        letter.body.display(f'<img src="{local}">', {})
        assert not has_colour(letter.body, "red"), "even if the cleaning let it through"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert not letter.findChildren(Attachments), "what is drawn is not listed again"


def test_a_link_shows_where_it_leads_and_only_the_web_and_mail_open(show, monkeypatch):
    html = (
        '<a href="https://bank.example@thief.example/in">www.bank.example</a> <a href="file:///etc">files</a>'
    )
    body, opened = show(html_mail(html)).body, []
    assert "www.bank.example (leads to thief.example)" in body.toPlainText() and "file:" not in body.toHtml()
    body.highlighted.emit(QUrl("https://bank.example@thief.example/in"))
    assert ">https://thief.example/in<" in QToolTip.text()
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda address: opened.append(address.scheme()))
    for address in ("file:///etc", "smb://a.example/b", "https://a.example"):
        body.anchorClicked.emit(QUrl(address))
    assert opened == ["https"]


def test_structure_stays_and_layout_and_hidden_text_go():
    prices = "<table><tr><th>Paper</th><th>Price</th></tr><tr><td>Oat</td><td>31</td></tr></table>"
    html = f'<p style="display:none">Hidden</p><table><tr><td><h1>News</h1>{prices}</td></tr></table>'
    cleaned = from_html(html_mail(html), folded=False).html
    assert cleaned.count("<table") == 1 and ">Oat</td>" in cleaned and ">News</h1>" in cleaned
    assert "Hidden" not in cleaned


@pytest.mark.parametrize(
    ("html", "kept"),
    [
        ("<table><tr><td align=center><h1>News</h1></table>", '<h1 align="center">News'),
        ("<table><tr><td>Oat<td>&nbsp;<td>Rye</table>", 'Oat</td><td align="left">Rye'),
        (
            "<table><tr><td>a<td>b<tr><td>Oat<td style='text-align: right'>31</table>",
            '"right" class="data">31',
        ),
        ("<a href='https://a.example' style='background: #c00'>Order</a>", 'class="button"'),
        ("<p style='font-size: 10px'>Our terms</p>", "<small>Our terms"),
    ],
)
def test_columns_buttons_alignment_and_small_print_are_kept(html, kept):
    assert kept in from_html(html_mail(html), folded=False).html


@pytest.mark.parametrize("row", ["<tr hidden><td>Hidden<td>Hidden", "<tr><td hidden>Hidden<td>a"])
@pytest.mark.parametrize("others", ["", "<tr><td>b<td>c" * 2])
def test_a_table_does_not_bring_hidden_text_to_light(row, others):
    assert "Hidden" not in from_html(html_mail(f"News<table>{row}{others}</table>"), folded=False).html


@pytest.mark.parametrize(
    "quote",
    ['<div class="gmail_quote">Earlier</div>', '<div><div id="divRplyFwdMsg">From:</div></div>Earlier'],
)
def test_a_reply_folds_its_quote(show, qtbot, quote):
    letter = show(html_mail(f"<p>Yes.</p>{quote}", In_Reply_To="<a@b.example>"))
    assert letter.body.toPlainText().strip() == "Yes."
    press(qtbot, letter, "Show quoted text and signature")
    assert "Earlier" in letter.body.toPlainText()


def test_text_beside_the_html_is_not_lost(show):
    raw = html_mail("<p>The second part.</p>", "The first part.").replace(b"/alternative", b"/mixed")
    assert show(raw).body.toPlainText().replace("\n", "") == "The first part.The second part."


def test_plain_text_stays_text_and_gets_short_links():
    html = from_text(f"<b>See</b> https://a.example/{'x' * 80}.").html
    assert "&lt;b&gt;See" in html and ">a.example/…</a>." in html


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_html_is_flattened_or_gives_way_to_the_plain_part(show, name):
    body = show(html_mail(HOSTILE[name])).body
    assert body.toPlainText().strip() and body.document().blockCount() <= 2 * MOST_LINES
    assert "span=" not in body.toHtml() and "99999" not in body.toHtml()


def test_a_picture_that_would_fill_the_memory_is_not_decoded(qapp):
    assert picture_from(png(0, (9000, 9000), "1"), 100).isNull()
    assert picture_from(b"<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/>", 100).isNull()


def test_a_pdf_has_a_preview_and_opens_large(ui, qtbot):
    files = Attachments(ui.core.bills.reader, [File("bill.pdf", invoice_pdf())])
    files.show()
    qtbot.waitUntil(lambda: not files.tiles[0].picture.isNull(), timeout=30_000)
    files.tiles[0].click()
    qtbot.waitUntil(lambda: bool((shown := files.findChild(Preview)) and shown.page.pixmap().width() > 600))
