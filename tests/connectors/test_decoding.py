import pytest

from connectors.decoding import as_text, is_unicode
from connectors.errors import SaysoError

TEXT = "Grüße, „5 €“ für André\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_the_same_however_it_was_saved(encoding):
    data = TEXT.encode(encoding)
    assert (as_text(data), is_unicode(data)) == (TEXT, encoding != "cp1252")


def test_text_that_is_cut_off_in_a_letter_is_refused():
    with pytest.raises(SaysoError, match="damaged"):
        as_text(TEXT.encode("utf-16")[:-1])
