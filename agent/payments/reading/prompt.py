"""The second reader's prompt and answer. Its adapter is taught with the same ones."""

import json

ADAPTER = "bills"
FIELDS = ("seller", "amount", "due", "status")


def bill_prompt(text: str, reader_name: str) -> str:
    to = f" to me, {reader_name}" if reader_name else ""
    return f"A document{to}:\n{text}"


def bill_answer(*values: str) -> str:
    return json.dumps(dict(zip(FIELDS, values, strict=True)), ensure_ascii=False)
