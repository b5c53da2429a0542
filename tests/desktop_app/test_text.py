from datetime import date

import pytest
from PySide6.QtCore import QLocale

from desktop_app.widgets import text


@pytest.mark.parametrize(
    ("locale", "day"),
    [("C", "3 Feb 2027"), ("en_US", "Feb 3, 2027"), ("de_DE", "3. Feb. 2027"), ("ja_JP", "2027年2月3日")],
)
def test_dates_follow_the_locale(request, locale, day):
    before = QLocale()
    request.addfinalizer(lambda: QLocale.setDefault(before))
    QLocale.setDefault(QLocale(locale))
    assert text.short_date(date(2027, 2, 3)) == day
