"""Splits what a person newly wrote from what they quoted and from their signature.

Every pattern starts at a line end and looks a bounded way ahead, so the time is linear in the text.
"""

import re

MAX_SIGNATURE_LINES = 20

_WROTE = (
    r"wrote|writes|schrieb|a écrit|schreef|escribió|ha scritto|escreveu|skrev|kirjoitti|napisał|pisze|napsal"
    r"|írta|написал|пишет|yazdı|写道|寫道|작성|書きました|geschrieben|geschreven"
)
_VERB = re.compile(_WROTE)
_OPENING = re.compile(r"(?:On|Am|Le|Op|El|Il|Em|Den|W dniu|Dnia|Dne|På|在)\s")
_WHEN_OR_WHO = re.compile(r"\d[:.]\d\d|\d{4}|\d/\d|\w@\w")
_DATED_ADDRESS = re.compile(r"\d.{0,200}<\s?[^<>@\s]{1,64}@[^<>\s]{1,200}\s?>\s?:$")
_NAME_WROTE = re.compile(rf"(?:[^\s!?,]{{1,40}} ){{1,5}}(?:{_WROTE}) ?[:：]")
_WRAPPED = re.compile(r"\s?<?[^\s<>@]{1,64}@|>")
_SENTENCE_BEFORE = re.compile(r"[.!?] (?=(?:On|Am|Le|Op|El|Il) [^!?]{0,30}\d)")
_FROM = r"From|Von|De|Van|Da|Fra|Från|Od|От|发件人|差出人"
_FIELD = re.compile(
    r"^[ *]{0,8}(Sent|Date|To|Cc|Subject|Gesendet|Datum|An|Betreff|Envoyé(?: le)?|À|Pour|Objet"
    r"|Verzonden|Aan|Onderwerp"
    r"|Enviado(?: el)?|Fecha|Para|Asunto|Inviato|Data|A|Oggetto|Assunto|Sendt|Til|Emne|Skickat|Till|Ämne"
    r"|Отправлено|Кому|Тема|发送时间|收件人|主题|送信日時|宛先|件名)[ \xa0*]{0,2}[:：]",
    re.MULTILINE,
)
_ORIGINAL = (
    r"(?i:original (?:message|e?-?mail)|reply message|ursprüngliche nachricht|original-?nachricht"
    r"|message d['’]origine|message original|mail original|oorspronkelijk bericht|origineel bericht"
    r"|mensaje original|messaggio originale|mensagem original|oprindelig (?:meddelelse|besked)"
    r"|forwarded (?:message|by)"
    r"|weitergeleitete nachricht|message transféré|doorgestuurd bericht|mensaje reenviado"
    r"|messaggio inoltrato)"
)
_FORWARDED = r"Begin forwarded message|Anfang der weitergeleiteten|Début du message (?:transféré|réexpédié)"
_DEVICE = (
    r"(?:Sent (?:from|with|via|using)|Get|Envoyé (?:de|depuis|à partir de)|Télécharge[rz]"
    r"|Verzonden (?:vanaf|met|vanuit)"
    r"|Verstuurd vanaf|Enviado (?:desde|do)|Obtener|Inviato da|Gesendet (?:von|mit)|Von meinem"
    r"|Diese Nachricht wurde von)"
    r" [^\n]{0,30}?(?:i[Pp]hone|iPad|Android|Outlook|Samsung|Galaxy|Black[Bb]erry|Huawei|[Pp]hone"
    r"|[Mm]obile|Mail\b"
    r"|Sparrow|Windows|Handy|móvil)[^\n]{0,90}"
)
_BREAK = re.compile(
    rf"\n(?=[ *_\-FVDOОBA发差]) {{0,8}}+(?:\*{{0,2}}(?:{_FROM})[ \xa0*]{{0,2}}[:：]|(?P<rule>{_FORWARDED}"
    rf"|[-_]{{2,80}}+ ?(?:{_ORIGINAL}|[^\n]{{0,200}}(?:{_WROTE}) ?--)))"
)
_QUOTE = re.compile(r"\n ?>(?!From )[^\n]*(?:\n ?>[^\n]*)*+")
_COLON_LINE = re.compile(r":[ \t]{0,9}\n")
_SIGNATURE = re.compile(r"\n(?:--[ \xa0]?|—|_{2,200}|—{2,80})\n")
_SENT_FROM = re.compile(_DEVICE)
_CLOSING = re.compile(
    r"\n(?:(?:Best|Kind|Warm) (?:[Rr]egards|wishes)|Regards|Best|Cheers|Thanks|Thank you|Sincerely"
    r"|(?:Mit freundlichen|Viele|Beste|Liebe|Freundliche) Grü(?:ß|ss)en?|(?:Bien c|C)ordialement"
    r"|Met vriendelijke groet(?:en)?|Un saludo|Saludos|Atentamente|Cordiali saluti),? ?\n\n?"
    r"[A-ZÀ-Þ][\w.'-]{0,30}(?: [\w.'-]{1,30}){0,3} ?\n"
)
_CONTACT = re.compile(r"\w@\w|www\.|https?://|\d[\d ()/-]{7}")
_AFTERTHOUGHT = re.compile(r"^P\.? ?S\b|\b[a-z]+ [a-z]+ [a-z]+ [a-z]+\b|.{100}", re.MULTILINE)
_QUESTION = re.compile(r"\?(?!\S)")
_BLANKS = re.compile(r"\n\n\n+")


def new_text(text: str, writer: str = "") -> str:
    """`text` without quotes and signature. Answers between quotes stay, and so does the `writer`'s name."""
    return _without_signature(without_quotes(text), writer)


def without_quotes(text: str) -> str:
    """With the signature, and with a line break at each end."""
    text = "\n" + text + "\n"
    written = _without_marked_quotes(text) if ">" in text else text
    if ":" in written or "--" in written or "：" in written:
        written = written[: _history_start(written)] + "\n"
    return written


def _without_marked_quotes(text: str) -> str:
    pieces = _QUOTE.split(text)
    if len(pieces) == 1:
        return text
    for index, piece in enumerate(pieces[:-1]):
        piece = piece.rstrip()
        pieces[index] = piece[: _attribution_start(piece, len(piece))]
    return _BLANKS.sub("\n\n", "\n".join(pieces))


def _attribution_start(text: str, end: int) -> int:
    """Where an "On Monday, Jo wrote:" that ends at `end` begins, wrapped or not; otherwise `end`."""
    window = text[max(0, end - 400) : end]
    lines = window.split("\n")[1:][-3:]
    if not lines or not (lines[-1].endswith((":", "：", "---")) or _VERB.search(lines[-1][-12:])):
        return end
    for count in range(1, len(lines) + 1):
        candidate = " ".join(lines[-count:])
        if not lines[-count].strip():
            break
        if (
            _OPENING.match(candidate.lstrip("- "))
            and _VERB.search(candidate)
            and _WHEN_OR_WHO.search(candidate)
        ):
            return end - len(candidate)
    last = lines[-1]
    if (
        len(lines) > 1
        and (lines[-2].endswith("<") or _WRAPPED.match(last))
        and re.search(r"\d[:.]\d\d", lines[-2])
    ):
        last = f"{lines[-2]} {last}"
    if sentence := _SENTENCE_BEFORE.search(last):
        last = last[sentence.end() :]
    is_dated = _VERB.search(last) and _WHEN_OR_WHO.search(last) and "? " not in last
    if len(last) < 200 and (is_dated or _NAME_WROTE.fullmatch(last) or _DATED_ADDRESS.search(last)):
        return end - len(last)
    return end


def _history_start(text: str) -> int:
    """Where earlier mail begins that is not marked with ">"."""
    end = len(text)
    for found in _BREAK.finditer(text):
        start = found.start()
        for _ in range(3):  # Some programs put Date and Subject above From.
            above = text.rfind("\n", max(0, start - 500), start)
            if above >= 0 and not found["rule"] and _FIELD.match(text, above + 1):
                start = above
        block = "\n".join(text[start : start + 1500].split("\n", 10)[:10])
        fields = set(_FIELD.findall(block))
        # "From: Berlin / To: Paris / Date: Monday" is a journey.
        if found["rule"] or (len(fields) >= 2 and ("@" in block or fields - {"To", "Date", "An", "Datum"})):
            end = len(text[:start].rstrip("-_ \n"))
            break
    for found in _COLON_LINE.finditer(text, 0, end + 1):
        stop = found.start() + 1
        start = _attribution_start(text, stop)
        line = text[start:stop]
        # With no ">" below it, "I asked jo@x.y and she wrote:" may be the writer's own sentence.
        is_dated = _OPENING.match(line) and re.search(r"\d:\d\d|\d{4}", line)
        if is_dated or ("@" in line and ">" in line) or ("@" in line and re.search(r"\d[:.]\d\d", line)):
            return start
    return end


def _end_of_name(text: str, writer: str) -> int | None:
    """Where the line ends that signs the mail. After "Please send it to:" the name begins an address."""
    start = max(0, len(text) - 600)
    if closing := _CLOSING.search(text, start):
        return closing.end()
    found = text.rfind(f"\n{writer}\n", start) if " " in writer else -1
    above = text[: max(0, found)].rstrip()
    return found + len(writer) + 2 if above and not above.endswith((":", "：")) else None


def _without_signature(text: str, writer: str) -> str:
    for found in _SIGNATURE.finditer(text, max(0, len(text) - 3000)):
        rest = text[found.end() :].strip()
        # Only "-- " is reserved for signatures. Below another rule the writer may well go on.
        is_reserved = found[0] == "\n-- \n"
        is_signature = is_reserved or (rest.count("\n") < MAX_SIGNATURE_LINES and not _QUESTION.search(rest))
        if is_signature and text[: found.start()].strip():
            text = text[: found.start()]
            break
    if end := _end_of_name(text, writer):
        rest = text[end:]
        if _CONTACT.search(rest) and not (_QUESTION.search(rest) or _AFTERTHOUGHT.search(rest)):
            text = text[:end]
    text = text.strip()
    above, _, last = text.rpartition("\n")
    return above.rstrip() if _SENT_FROM.fullmatch(last.strip()) and "?" not in last else text
