import pytest

from agent.text.language import detect


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Could you send me the report?", "en"),
        ("Thanks!", "en"),
        ("Kannst du mir den Bericht schicken?", "de"),
        ("Danke!", "de"),
        ("Pouvez-vous m'envoyer le rapport avant lundi ?", "fr"),
        ("Kun je mij het verslag sturen?", "nl"),
        ("¿Puedes enviarme el informe para el lunes?", "es"),
        ("Puoi mandarmi il rapporto per lunedì?", "it"),
        ("Olá, você pode me enviar o relatório?", "pt"),
    ],
)
def test_names_the_language(text, language):
    assert detect(text) == language


@pytest.mark.parametrize(
    "text",
    [
        "",
        "12345 https://the.example/and/you",
        "Czy możesz mi to wysłać do piątku?",
        "Hej, kan du skicka rapporten i morgon?",
        "Можете прислать отчёт? Thanks",
        "明日の meeting は大丈夫ですか",
        "Možete li mi poslati izvještaj i račun do petka, a to je hitno?",
        "Tere, kas see on homme valmis?",
        "Bạn có thể gửi cho tôi báo cáo do anh An viết không?",
        "Habari, unaweza kunitumia ripoti kesho?",
    ],
)
def test_other_languages_are_not_english(text):
    assert detect(text) != "en"
