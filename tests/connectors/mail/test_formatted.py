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
