"""A mail's HTML for reading: its structure, emphasis, links and attached pictures, and nothing from the web.

Of the sender's layout, columns, buttons, centring and small print are kept. Colours can hide words, and
nested tables take a text widget minutes to lay out, so only the innermost table stays one.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from html import escape
from urllib.parse import unquote, urlsplit

import nh3
from fast_mail_parser import ParseError, parse_email
from selectolax.lexbor import LexborHTMLParser, LexborNode

from connectors.mail.html import nesting_of
from connectors.mail.message import UnreadableMail
from connectors.mail.styles import read_style
from connectors.visible import visible

MOST_TEXT, MOST_LINES = 40_000, 1000
_LARGEST_HTML, _DEEPEST, _MOST_TAGS, _MOST_PICTURES, _MOST_INDENTS = 600_000, 120, 1500, 20, 4
_MOST_COLUMNS, _MOST_CELLS, _SMALL_PRINT, _LONGEST_BUTTON = 8, 400, 11, 40
_IN_A_LINE = re.compile(r"</?(?:a|b|i|u|br)\b[^>]*>")
_INLINE = {"b": "b", "strong": "b", "i": "i", "em": "i", "u": "u", "s": "s", "del": "s", "code": "code"}
_BLOCKS = {
    "p": "p",
    "h1": "h1",
    "h2": "h2",
    "h3": "h3",
    "h4": "h3",
    "h5": "h3",
    "h6": "h3",
    "li": "li",
    "pre": "pre",
}
_INDENTS = {"ul", "ol", "blockquote"}
_LINES = {
    "div",
    "td",
    "th",
    "center",
    "section",
    "article",
    "header",
    "footer",
    "dt",
    "dd",
    "caption",
    "address",
}
_UNSEEN = {
    "-comment",
    "head",
    "title",
    "style",
    "script",
    "template",
    "iframe",
    "object",
    "svg",
    "select",
    "math",
}
_TAGS = {
    *_INLINE.values(),
    *_BLOCKS.values(),
    *_INDENTS,
    "a",
    "br",
    "hr",
    "div",
    "img",
    "table",
    "tr",
    "td",
    "small",
}
_QUOTE_STARTS = "blockquote[type=cite], .gmail_quote, .moz-cite-prefix, .yahoo_quoted"
# Outlook wraps its quote in nothing, so all that follows one of these is quoted.
_REST_IS_QUOTED = '#appendonsend, #divRplyFwdMsg, div[style*="border-top:solid"]'
_ALTERNATIVES = re.compile(rb"multipart/alternative", re.I)
_BOLD = re.compile(r"font-weight\s*:\s*(bold|[6-9]00)", re.I)
_ALIGNED = re.compile(r"text-align\s*:\s*(\w+)", re.I)
_FILLED = re.compile(r"background(?:-color)?\s*:\s*(?!\s|transparent|none|white|#fff(?:fff)?\b)", re.I)
_FILLER = re.compile("[\xad\u034f\u200b\u200c\u2060\ufeff]")
_LONG_WORD = re.compile(r"[^ \n]{500}")
_LINK = re.compile(r"<(https?://[^\s<>]+)>|(https?://[^\s<>\"]*[^\s<>\".,;:!?)\]])")
_NAMES_A_SITE = re.compile(r"(?:https?://)?(?:www\.)?([\w-]+(?:\.[\w-]+)*\.[a-z]{2,})(?:/\S*)?", re.I)


@dataclass
class Formatted:
    html: str = ""
    pictures: dict[str, bytes] = field(default_factory=dict)
    """Under the `src` that names them."""
    from_the_web: int = 0
    """How many pictures were left out."""
    is_cut: bool = False
    has_more: bool = False
    """Whether quoted mail was folded away."""


def from_html(raw: bytes, *, folded: bool) -> Formatted | None:
    """For a mail that `parse` has read. None if it has no HTML, or more than can be drawn quickly."""
    with suppress(ParseError, UnreadableMail, _TooMuch):
        mail = parse_email(raw, mode="lazy")
        if len(mail.text_html) != 1 or len(source := mail.text_html[0]) > _LARGEST_HTML:
            return None
        if mail.text_plain[1:] or (mail.text_plain and not _ALTERNATIVES.search(raw)):
            return None  # the HTML is then only a part of what was written
        if nesting_of(source, source.count("<") + 1) > _DEEPEST or not (
            body := LexborHTMLParser(source).body
        ):
            return None
        quotes = _quotes_in(body) if folded else []
        attached = {
            f"cid:{part.content_id.strip('<>')}": part for part in mail.attachments if part.content_id
        }
        writer = _Writer(set(attached), {quote.mem_id for quote in quotes})
        html = nh3.clean(
            writer.children(body, 0, 0, "left"),
            tags=_TAGS,
            attributes={"a": {"href"}, "img": {"src", "width"}, "table": {"width"}, "*": {"align"}},
            allowed_classes={"a": {"button"}, "td": {"data", "button"}},
            url_schemes={"http", "https", "mailto", "cid"},
            url_relative="deny",
            link_rel=None,
        )
        if writer.letters or writer.pictures:
            pictures = {name: attached[name].content for name in writer.pictures}
            return Formatted(html, pictures, writer.from_the_web, has_more=bool(quotes))
    return None


def from_text(text: str) -> Formatted:
    """Plain text, with each web address as a short link."""
    whole, pieces, start = text, [], 0
    text = "\n".join(whole[:MOST_TEXT].split("\n")[:MOST_LINES])
    for found in _LINK.finditer(text):
        address = found[1] or found[2]
        label = address.partition("://")[2].rstrip("/")
        label = label if len(label) <= 50 else f"{_site(address)}/…"
        pieces += [_words(text[start : found.start()]), f'<a href="{escape(address)}">{_words(label)}</a>']
        start = found.end()
    return Formatted(
        f'<div style="white-space: pre-wrap">{"".join(pieces)}{_words(text[start:])}</div>',
        is_cut=text != whole,
    )


class _TooMuch(Exception):
    pass


class _Writer:
    def __init__(self, attached: set[str], quotes: set[int]) -> None:
        self._attached, self._quotes = attached, quotes
        self._tags = 0
        self.letters = self.from_the_web = 0
        self.pictures: list[str] = []

    def children(self, parent: LexborNode, depth: int, indents: int, align: str) -> str:
        if depth > _DEEPEST:
            raise _TooMuch
        return "".join(
            [self._node(node, depth + 1, indents, align) for node in parent.iter(include_text=True)]
        )

    def _node(self, node: LexborNode, depth: int, indents: int, align: str) -> str:
        tag = node.tag or ""
        if tag in _UNSEEN or node.mem_id in self._quotes:
            return ""
        if tag == "-text":
            text = _FILLER.sub("", node.text_content or "")
            self.letters += len(" ".join(text.split()))
            return self._counted(_words(text), tags=0)
        attributes = node.attributes
        css = attributes.get("style") or ""
        style = read_style(css)
        if not _is_shown(node):
            return ""
        if tag in ("br", "hr"):
            return self._counted(f"<{tag}>")
        if tag == "img":
            return self._picture(attributes)
        if tag == "table" and (rows := _rows_to_keep(node)):
            captions = (self._node(one, depth, indents, align) for one in node.iter() if one.tag == "caption")
            return "".join(captions) + self._table(rows, depth, align)
        align = "left" if tag == "table" else _alignment(node, align)
        inner = self.children(node, depth, indents + (tag in _INDENTS), align)
        if not inner.strip():
            return inner
        if tag == "a":
            # Never a table inside another, and never around a warning.
            is_button = (
                _is_button(node)
                and indents < _MOST_INDENTS
                and "<table" not in inner
                and not _NAMES_A_SITE.fullmatch(node.text(strip=True))
            )
            link = _link(attributes.get("href") or "", inner, node.text(strip=True), is_button)
            if is_button:
                return self._counted(
                    f'<table{_placed(align)}><tr><td class="button">{link}</td></tr></table>', tags=15
                )
            return self._counted(link)
        is_innermost = not inner.lstrip().startswith(("<div", "<p", "<h", "<table", "<ul", "<ol"))
        if _BOLD.search(css) and is_innermost:
            inner = self._counted(f"<b>{inner}</b>")
        if is_innermost and 0 < (style.size or 0) <= _SMALL_PRINT and "<" not in _IN_A_LINE.sub("", inner):
            inner = self._counted(f"<small>{inner}</small>")
        if tag in _INLINE or (tag in _INDENTS and indents < _MOST_INDENTS):
            return self._counted("<{0}>{1}</{0}>".format(_INLINE.get(tag, tag), inner))
        if tag == "pre":
            self._counted("", tags=inner.count("\n") + len(inner) // 80)
        if tag in _BLOCKS or (tag in _LINES | _INDENTS and is_innermost):
            name = _BLOCKS.get(tag, "p" if tag in ("td", "th") else "div")
            if name in ("p", "div") and is_innermost and (style.size or 0) >= 20:
                name = "h2"
            return self._counted(f'<{name} align="{align}">{inner}</{name}>')
        return inner

    def _table(self, rows: list[list[LexborNode]], depth: int, align: str) -> str:
        """Several rows are data, and get lines. One row is columns."""
        look = ' class="data"' if rows[1:] else ""

        def cell(node: LexborNode) -> str:
            side = _alignment(node, "left")
            inner = self.children(node, depth, _MOST_INDENTS, side)
            inner = f"<b>{inner}</b>" if node.tag == "th" else inner
            return self._counted(f'<td align="{side}"{look}>{inner}</td>', tags=3)

        lines = "</tr><tr>".join("".join(map(cell, row)) for row in rows)
        place = _placed(align) or ' width="100%"'
        return self._counted(f"<table{place}><tr>{lines}</tr></table>", tags=12)

    def _picture(self, attributes: dict[str, str | None]) -> str:
        source, width = unquote(attributes.get("src") or ""), attributes.get("width") or ""
        if source not in self._attached or len(self.pictures) >= _MOST_PICTURES:
            self.from_the_web += width not in ("0", "1")  # those only count who opens the mail
            return _words((attributes.get("alt") or "")[:100]) + " "
        self.pictures.append(source)
        size = f' width="{width}"' if width.isascii() and width.isdecimal() and len(width) < 5 else ""
        return f'<img src="{escape(source)}"{size}>'

    def _counted(self, html: str, tags: int = 1) -> str:
        self._tags += tags
        if self._tags > _MOST_TAGS or self.letters > MOST_TEXT:
            raise _TooMuch
        return html


def _quotes_in(body: LexborNode) -> list[LexborNode]:
    quotes = body.css(_QUOTE_STARTS)
    node = body.css_first(_REST_IS_QUOTED)
    quotes += [node] if node else []
    while node and node.mem_id != body.mem_id:
        quotes += [node.next] if node.next else []
        node = node.next or node.parent
    return quotes


def _rows_to_keep(table: LexborNode) -> list[list[LexborNode]]:
    """Of an innermost table that holds data, or a few columns of text. Nothing for any other."""
    if len(table.css("table")) > 1 or table.css_first('img[src^="cid:"]'):
        return []
    rows = [
        [cell for cell in row.iter() if cell.tag in ("td", "th") and _is_shown(cell)]
        for row in table.css("tr")
        if _is_shown(row) and _is_shown(row.parent or row)
    ]
    if len(rows) == 1:
        columns = [cell for cell in rows[0] if cell.text(strip=True)]
        return [columns] if 1 < len(columns) <= 4 else []
    widths = [len(row) for row in rows]
    is_data = sum(width > 1 for width in widths) > 1 and max(widths) <= _MOST_COLUMNS
    return rows if is_data and sum(widths) <= _MOST_CELLS and not table.css_first("img, h1, h2, h3") else []


def _placed(align: str) -> str:
    """Qt would let text flow around a table at the left or right."""
    return ' align="center"' * (align == "center")


def _is_shown(node: LexborNode) -> bool:
    attributes = node.attributes
    style = read_style(attributes.get("style") or "")
    return not (style.gone or style.invisible or "hidden" in attributes)


def _alignment(node: LexborNode, inherited: str) -> str:
    styled = _ALIGNED.search(node.attributes.get("style") or "")
    side = (styled[1] if styled else node.attributes.get("align") or node.tag or "").lower()
    return side if side in ("left", "center", "right") else inherited


def _is_button(link: LexborNode) -> bool:
    """A short link on a ground of its own."""
    label = link.text(strip=True)
    around = (
        [link.parent] if link.parent and link.parent.tag == "td" and not link.next and not link.prev else []
    )
    return 0 < len(label) <= _LONGEST_BUTTON and any(
        _FILLED.search(node.attributes.get("style") or "") or node.attributes.get("bgcolor")
        for node in (link, *around)
    )


def _link(address: str, inner: str, label: str, is_button: bool) -> str:
    """A link that names one site and leads to another says so."""
    named, site = _NAMES_A_SITE.fullmatch(label[:300]), _site(address)
    misleads = named and site and not f".{site}".endswith(f".{named[1].lower()}")
    look = ' class="button"' * is_button
    return f'<a href="{escape(address.strip())}"{look}>{inner}</a>' + (
        f" <b>(leads to {_words(site)})</b>" if misleads else ""
    )


def _site(address: str) -> str:
    with suppress(ValueError):
        return (urlsplit(address.strip().replace("\\", "/")).hostname or "")[-100:]
    return ""


def _words(text: str) -> str:
    """An endless word takes a text widget seconds to wrap."""
    return escape(_LONG_WORD.sub("\\g<0>\u200b", visible(text.replace("\r", ""))))
