import pytest

from connectors.mail.formatted import from_html
from tests.support.html_mail import html_mail

BUTTON = '<a href="https://a.example" style="background: red">'


def cleaned(html):
    return from_html(html_mail(html), folded=False).html


@pytest.mark.parametrize(
    "html",
    [
        f"{BUTTON}<table><tr><td>" * 20 + "Buy",
        f"{BUTTON}<marquee>" * 20 + "Buy",
        f"{BUTTON}<table><tr><td>Buy<td>now</table></a>",
    ],
    ids=["in cells", "in other tags", "around columns"],
)
def test_buttons_put_no_table_inside_another(html):
    assert cleaned(html).count("<table") == 1


def test_a_kept_table_keeps_its_caption():
    assert "Your order" in cleaned("<table><caption>Your order</caption><tr><td>Oat<td>31</table>")


@pytest.mark.parametrize("rows", [1, 3])
def test_a_hidden_group_of_rows_stays_hidden(rows):
    assert "Hidden" not in cleaned(f"News<table><tbody hidden>{'<tr><td>Hidden<td>a' * rows}</table>")
