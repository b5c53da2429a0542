"""The text that a reader of an HTML mail would see. Nothing is loaded from the web."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from connectors.mail.message import UnreadableMail
from connectors.mail.styles import Colour, alike, read_style, sheet_rules

MAX_TAGS = 200_000
MAX_DEPTH = 1000
MAX_OPEN_FORMATS = 200
MAX_STYLE_WORK = 20_000_000
MAX_LINK = 200
MAX_QUOTE_MARKS = 10

_UNSEEN = frozenset(
    [
        "-comment",
        "head",
        "title",
        "style",
        "script",
        "template",
        "noembed",
        "noframes",
        "iframe",
        "svg",
        "select",
        "datalist",
    ]
)
_PARAGRAPHS = frozenset(
    ["p", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "dl", "pre", "hr", "blockquote"]
)
_LINES = frozenset(
    [
        "div",
        "tr",
        "li",
        "dt",
        "dd",
        "table",
        "section",
        "article",
        "header",
        "footer",
        "center",
        "address",
        "form",
        "caption",
    ]
)
# Marks in the collected text, which become line ends once white space has been collapsed.
_LINE, _PARAGRAPH, _BREAK, _SPACE, _QUOTE, _UNQUOTE = "\ud800\ud801\ud802\ud803\ud804\ud805"
_EDGES = (
    dict.fromkeys(_LINES, (_LINE, _LINE))
    | dict.fromkeys(_PARAGRAPHS, (_PARAGRAPH, _PARAGRAPH))
    | {"br": (_BREAK, ""), "td": ("", " "), "th": ("", " "), "li": (_LINE + "- ", _LINE)}
)
_PRESENTATION = frozenset(["hidden", "bgcolor", "background", "color", "text"])
_MARKS = re.compile("([\ud800-\ud802\ud804\ud805][\ud800-\ud802\ud804\ud805 ]*)")
_TAG = re.compile(r"<(?:!--.*?(?:-->|\Z)|(/?)([a-z][^\s<>/]*+)([^<>]*+))", re.DOTALL)
_TOO_COMPLEX = "This mail's layout is too large or too deeply nested to read."
_FORMATS = frozenset(["b", "big", "code", "em", "font", "i", "s", "small", "strike", "strong", "tt", "u"])
_SELF_CLOSING = frozenset(
    [
        "a",
        "area",
        "br",
        "col",
        "dd",
        "dt",
        "hr",
        "img",
        "input",
        "li",
        "link",
        "meta",
        "option",
        "p",
        "td",
        "th",
        "tr",
        "wbr",
    ]
)
_FILLER = re.compile("[\xad\u034f\u200b\u2060\ufeff\U000e0000-\U000e007f]+|(?<= )[\u200c\u200d]+")


class _Look(NamedTuple):
    size: float = 16.0
    colour: Colour = (0, 0, 0)
    background: Colour = (255, 255, 255)
    invisible: bool = False
    preformatted: bool = False
    readable: bool = True


def html_to_text(html: str) -> str:
    """Quoted mail gets ">" marks, and a link its target in angle brackets."""
    tags = html.count("<")
    depth = nesting_of(html, tags) if tags > 500 or len(html) > 50_000 else tags // 2
    if depth > MAX_DEPTH:
        raise UnreadableMail(_TOO_COMPLEX)
    document = LexborHTMLParser(html)
    if document.root is None:
        return ""
    pieces: list[str] = []
    _collect(document.root, _Look(), _sheet_styles(document, tags, depth), pieces)
    return _lay_out("".join(pieces))


def nesting_of(html: str, tags: int) -> int:
    """An HTML parser's time grows with the square of the nesting, so this is estimated beforehand."""
    if tags > MAX_TAGS:
        raise UnreadableMail(_TOO_COMPLEX)
    still_open: defaultdict[str, list[str]] = defaultdict(list)
    formats: set[str] = set()
    depth = deepest = 0
    for slash, name, attributes in _TAG.findall(html.lower()):
        if len(attributes) > 10_000 and len(attributes.split()) > 5000:
            raise UnreadableMail(_TOO_COMPLEX)
        if name in ("td", "th") and not slash:  # A new cell ends the formats left open in the last one.
            depth -= sum(len(still_open.pop(each, ())) for each in _FORMATS) if formats else 0
            formats.clear()
        if not name or name in _SELF_CLOSING:
            continue
        if slash:
            if still_open[name]:
                formats.discard(still_open[name].pop())
                depth -= 1
            continue
        still_open[name].append(name + attributes)
        depth += 1
        deepest = max(deepest, depth)
        if name in _FORMATS:
            formats.add(name + attributes)
        # Each paragraph gets its own copy of every format that is still open.
        if len(formats) > min(MAX_OPEN_FORMATS, 10 * MAX_TAGS // tags):
            raise UnreadableMail(_TOO_COMPLEX)
    return deepest


def _sheet_styles(document: LexborHTMLParser, tags: int, depth: int) -> dict[int, str]:
    styles: dict[int, str] = {}
    sheets = document.tags("style")
    work = 0
    for selector, declarations in sheet_rules("\n".join(sheet.text() for sheet in sheets)) if sheets else ():
        try:
            nodes = document.css(selector)
        except SelectolaxError:
            continue
        work += 100 + tags * (1 + depth // 10 if len(selector.split()) > 1 else 1)
        for node in nodes:
            style = styles[node.mem_id] = f"{styles.get(node.mem_id, '')}{declarations};"
            work += len(style) // 4
            if work > MAX_STYLE_WORK:
                break
        if work > MAX_STYLE_WORK:
            raise UnreadableMail("This mail has too many style rules to tell which text is visible.")
    return styles


@lru_cache(maxsize=4096)
def _restyled(look: _Look, declarations: str) -> _Look | None:
    style = read_style(declarations)
    if style.gone:
        return None
    size = look.size * style.scale if style.size is None else style.size
    colour, background = style.colour or look.colour, style.background or look.background
    invisible = look.invisible if style.invisible is None else style.invisible
    readable = not invisible and size > 2 and not alike(colour, background)
    return _Look(size, colour, background, invisible, look.preformatted or style.preformatted, readable)


def _collect(root: LexborNode, look: _Look, sheet: dict[int, str], pieces: list[str]) -> None:
    add = pieces.append
    above: list[tuple[LexborNode, _Look, str, int]] = []
    node: LexborNode | None = root
    while True:
        if node is None:
            if not above:
                return
            node, look, closing, link_start = above.pop()
            add(_link_target(closing, pieces[link_start : link_start + 20]) if link_start else closing)
        elif (tag := node.tag) == "-text":
            if look.readable:
                text = node.text_content or ""
                add(text.replace("\n", _BREAK).replace(" ", _SPACE) if look.preformatted else text)
        elif tag not in _UNSEEN:
            attributes = node.attributes
            inner: _Look | None = look
            opening, closing = _EDGES.get(tag or "", ("", ""))
            link_start = 0
            if attributes or sheet or tag in ("pre", "blockquote"):
                declarations = attributes.get("style") or ""
                if sheet:
                    declarations = sheet.get(node.mem_id, "") + declarations
                if tag in ("a", "pre") or not _PRESENTATION.isdisjoint(attributes):
                    declarations = _presentation(tag, attributes) + declarations
                if declarations:
                    inner = _restyled(look, declarations)
                if tag == "a" and (closing := attributes.get("href") or ""):
                    link_start = len(pieces) + 1
                elif tag == "blockquote" and _is_quoted_mail(node, attributes):
                    opening, closing = _QUOTE, _UNQUOTE
                elif tag == "p" and "MsoNormal" in (attributes.get("class") or ""):
                    opening = closing = _LINE
            if inner is not None:
                add(opening)
                above.append((node, look, closing, link_start))
                node, look = node.first_child, inner
                continue
        node = node.next


def _presentation(tag: str | None, attributes: dict[str, str | None]) -> str:
    """What a tag and its old-style attributes say, as CSS that any real style overrides."""
    declarations = {"a": "color:#00e;" if "href" in attributes else "", "pre": "white-space:pre;"}.get(
        tag or "", ""
    )
    if "hidden" in attributes:
        declarations += "display:none;"
    if colour := attributes.get("text" if tag == "body" else "color" if tag == "font" else ""):
        declarations += f"color:{colour};"
    if colour := attributes.get("bgcolor"):
        declarations += f"background:{colour};"
    if attributes.get("background"):
        declarations += "background-image:url();"
    return declarations


def _is_quoted_mail(node: LexborNode, attributes: dict[str, str | None]) -> bool:
    """Gmail and Outlook also use a blockquote, without a border, to indent the writer's own words."""
    style = (attributes.get("style") or "").replace(" ", "")
    return (
        attributes.get("type") == "cite"
        or "border-left" in style
        or not ("border:none" in style or "margin" in style)
    )


def _link_target(href: str, label_pieces: list[str]) -> str:
    label = _MARKS.sub("", "".join(label_pieces)).strip()
    href = "".join(href.split())
    scheme, _, rest = href.partition("://")
    if (
        not label
        or scheme.lower() not in ("http", "https")
        or rest.rstrip("/") == label.split("://")[-1].rstrip("/")
    ):
        return ""
    # Of a tracking link, only where it leads is worth reading.
    return f" <{href}>" if len(href) <= MAX_LINK else f" <{scheme}://{rest.partition('/')[0][:MAX_LINK]}/…>"


def _lay_out(collected: str) -> str:
    if not collected.isascii():
        collected = _FILLER.sub("", collected)
    parts = _MARKS.split(" ".join(collected.split()))
    depth = 0
    for index in range(1, len(parts), 2):
        marks = parts[index]
        before = depth
        depth += marks.count(_QUOTE) - marks.count(_UNQUOTE)
        gap = "\n"
        if _PARAGRAPH in marks or marks.count(_BREAK, 1) or depth != before:
            gap += ">" * min(before, depth, MAX_QUOTE_MARKS) + "\n"
        parts[index] = gap + ">" * min(depth, MAX_QUOTE_MARKS) + " " if depth else gap
    return "".join(parts).replace(" \n", "\n").replace(_SPACE, " ").strip()
