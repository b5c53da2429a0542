"""The four things that the model words, each as one short prompt.

The `wording` adapter was taught on exactly these prompts. After changing one, teach it again.
"""

ADAPTER = "wording"
NO_ANSWER = "NONE"
LANGUAGE_NAMES = {
    "ar": "Arabic", "bg": "Bulgarian", "ca": "Catalan", "cs": "Czech", "da": "Danish", "de": "German",
    "el": "Greek", "en": "English", "es": "Spanish", "fi": "Finnish", "fr": "French", "he": "Hebrew",
    "hi": "Hindi", "hr": "Croatian", "hu": "Hungarian", "id": "Indonesian", "it": "Italian",
    "ja": "Japanese", "ko": "Korean", "nb": "Norwegian", "nl": "Dutch", "no": "Norwegian", "pl": "Polish",
    "pt": "Portuguese", "ro": "Romanian", "ru": "Russian", "sk": "Slovak", "sv": "Swedish", "th": "Thai",
    "tr": "Turkish", "uk": "Ukrainian", "vi": "Vietnamese", "zh": "Chinese",
}  # fmt: skip
CLOSED_KINDS = {
    "yes_no": "My yes and no",
    "choice": "My reply for each option",
    "time": "My reply for each time",
    "file": "My reply with and without the file",
    "acknowledge": "My acknowledgement",
}


def notes_prompt(their_text: str, notes: str, language: str) -> str:
    return f"Their email: {_one_line(their_text)}\nMy notes: {notes}\nMy reply in {_name(language)}:"


def change_prompt(draft: str, instruction: str, language: str) -> str:
    return f"My draft: {draft}\nChange it: {_one_line(instruction)}\nNew draft in {_name(language)}:"


def answers_prompt(kind: str, before: str, ask: str, language: str) -> str:
    """Answered with a line of `label = sentence` for each possible answer."""
    return f"{_their_email(before, ask)}\n{CLOSED_KINDS[kind]} in {_name(language)}:"


def fact_prompt(ask: str, passage: str, language: str, before: str = "") -> str:
    """`passage` may hold lines of several sources, or a guideline."""
    return (
        f"{_their_email(before, ask)}\nMy files: {_one_line(passage)}\n"
        f"My answer in {_name(language)}, or {NO_ANSWER}:"
    )


def _their_email(before: str, ask: str) -> str:
    earlier = f"{_one_line(before)}\nThey ask: " if before.strip() else ""
    return f"Their email: {earlier}{_one_line(ask)}"


def _one_line(text: str) -> str:
    """So that a mail cannot begin a line of its own with "My notes:"."""
    return " ".join(text.split())


def _name(language: str) -> str:
    return LANGUAGE_NAMES.get(language, "the same language")
