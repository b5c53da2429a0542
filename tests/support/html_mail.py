"""Mails in HTML, among them some that are made to hold up whatever draws them."""

from email.message import EmailMessage

HOSTILE = {
    "nested tables": "<table><tr><td>a</td><td>" * 35 + "deep",
    "very deep": "<div>" * 50_000 + "deep",
    "nested quotes": "<blockquote><ul><li>word " * 38,
    "many cells": "<table>" + ("<tr>" + "<td>a cell</td>" * 8) * 50,
    "many columns": "<table><tr><td>one column<td>another<td>a third</table>" * 70,
    "many buttons": '<a href="https://a.example" style="background: red">Buy</a>' * 90,
    "huge spans": '<table><tr><td colspan="99999" rowspan="99999">a<td>b<tr><td>c<td>d</table>',
    "one endless word": "x" * 39_000,
    "stacked accents": "a" + "\u0301" * 39_000,
    "many links": '<a href="https://a.example">a</a> ' * 1400,
    "many lines": "a<br>" * 1400,
    "endless blank lines": "<pre>a" + "\n" * 500_000 + "b</pre>",
    "huge letters": '<p style="font-size: 99999px; margin: 99999px">big</p>',
}


def html_mail(html, text="The plain part.", picture=None, **headers):
    """`picture` is attached as cid:picture."""
    message = EmailMessage()
    for name, value in ({"From": "news@paper.example", "Subject": "News"} | headers).items():
        message[name.replace("_", "-")] = value
    message.set_content(text)
    message.add_alternative(html, subtype="html")
    if picture:
        message.get_payload()[1].add_related(picture, "image", "png", cid="<picture>")
    return message.as_bytes()
