import pytest

from agent.text.secrets import mentions_password


@pytest.mark.parametrize(
    "text",
    [
        "The code is 482.",
        "Padlock: 739",
        "Garage code: 2019",
        "Garage code C194X",
        "Token: 9f8e7d6c5b4a",
        "Alarm no.4471",
        "shed,padlock,4471",
        "Alarm\n4471",
        "Padlock:\n\n4471",
        "Codes.txt\nShed: 4471",
        "PINs\nVisa 4471",
    ],
)
def test_a_code_is_told_by_the_word_before_it_or_by_its_heading(text):
    assert mentions_password(text)


@pytest.mark.parametrize(
    "text",
    [
        "Padlock: 120 €",
        "Padlock: 120.00",
        "Garden gate: 450",
        "Postcode: LS2 7AB",
        "Smoke alarm, fitted: £45\nPhone 01632 960412",
        "Gate\nOak, 1200 mm: £1450",
    ],
)
def test_a_price_or_an_address_is_no_code(text):
    assert not mentions_password(text)
