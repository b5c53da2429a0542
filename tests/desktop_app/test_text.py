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


def test_a_source_is_named_with_a_readable_date():
    named = text.source_name("your mail “Offer 2026-01-02” of 2026-11-26, list.pdf")
    assert named == f"your mail “Offer 2026-01-02” of {text.short_date(date(2026, 11, 26))}, list.pdf"


def test_a_growing_text_shows_its_newest_words():
    assert text.latest("one two three\nfour", 12) == "three four"
