from datetime import date
from decimal import Decimal

import pytest
from PySide6.QtCore import QLocale

from desktop_app.widgets import text


@pytest.mark.parametrize(
    ("locale", "day", "amount"),
    [
        ("C", "3 Feb 2027", "1,234.50 EUR"),
        ("en_US", "Feb 3, 2027", "1,234.50 EUR"),
        ("de_DE", "3. Feb. 2027", "1.234,50 EUR"),
        ("ja_JP", "2027年2月3日", "1,234.50 EUR"),
    ],
)
def test_dates_and_amounts_follow_the_locale(request, locale, day, amount):
    before = QLocale()
    request.addfinalizer(lambda: QLocale.setDefault(before))
    QLocale.setDefault(QLocale(locale))
    assert (text.short_date(date(2027, 2, 3)), text.amount(Decimal("1234.5"), "EUR")) == (day, amount)
