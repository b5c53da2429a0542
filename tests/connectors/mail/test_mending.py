"""Mails that the MIME library alone misreads."""

import base64
from datetime import UTC, datetime
from email import policy
from email.message import EmailMessage

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs7
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.mail.parse import parse

HEAD = b"From: Ada <ada@fenn.example>\r\nSubject: Invoice\r\n"
PDF = bytes(range(256)) * 40


def inner():
    message = EmailMessage(policy.SMTP)
    message.set_content("Here is the invoice.")
    message.add_attachment(PDF, "application", "pdf", filename="inv.pdf")
    return message.as_bytes()


def signed(content):
    key, name, now = ec.generate_private_key(ec.SECP256R1()), x509.Name([]), datetime.now(UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now).sign(
        key, hashes.SHA256()
    )
    builder = pkcs7.PKCS7SignatureBuilder().set_data(content).add_signer(certificate, key, hashes.SHA256())
    return builder.sign(serialization.Encoding.DER, [pkcs7.PKCS7Options.Binary])


def streamed(content):
    """In BER with open lengths and the content in pieces, as Outlook and Thunderbird write it."""
    pieces = [content[at : at + 100] for at in range(0, len(content), 100)]
    start = bytes.fromhex("308006092a864886f70d010702a08030800201013100308006092a864886f70d010701a0802480")
    return start + b"".join(b"\x04%c%b" % (len(one), one) for one in pieces) + bytes(6) + b"\x04\x03sig"


def part(data, kind=b"application/pkcs7-mime; smime-type=signed-data", name=b"smime.p7m"):
    headers = b"Content-Type: %b; name=%b\r\nContent-Transfer-Encoding: base64\r\n\r\n" % (kind, name)
    return headers + base64.encodebytes(data)


def in_mixed(*parts):
    body = b"".join(b"--x\r\n%b\r\n" % one for one in parts)
    return b"Content-Type: multipart/mixed; boundary=x\r\n\r\n%b--x--\r\n" % body


@pytest.mark.parametrize(
    "wrap",
    [
        lambda: part(signed(inner())),
        lambda: part(streamed(inner()), b"application/x-pkcs7-mime"),
        lambda: part(signed(inner()), b"application/octet-stream"),
        lambda: part(signed(part(streamed(inner())))),
        lambda: in_mixed(part(signed(inner()))),
    ],
)
def test_an_opaquely_signed_mail_is_opened(wrap):
    raw = HEAD + wrap()
    mail = parse(raw)
    assert (mail.subject, mail.text, mail.nature) == ("Invoice", "Here is the invoice.", "personal")
    assert [(one.filename, one.data) for one in mail.attachments] == [("inv.pdf", PDF)]
    start = parse(raw[: raw.index(b"\n", 5000) + 1], attachment_data=False)
    assert (start.text, [one.filename for one in start.attachments]) == (mail.text, ["inv.pdf"])


def test_a_signed_file_and_an_encrypted_mail_stay_attachments():
    encrypted = signed(inner()).replace(bytes.fromhex("0d010702"), bytes.fromhex("0d010703"), 1)
    mail = parse(HEAD + in_mixed(b"\r\nHello", part(signed(b"<xml/>"), name=b"a.xml.p7m"), part(encrypted)))
    assert (mail.text, [one.filename for one in mail.attachments]) == ("Hello", ["a.xml.p7m", "smime.p7m"])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 80), st.binary(max_size=6))
def test_a_damaged_signature_costs_only_its_content(at, junk):
    data = streamed(inner())
    assert parse(HEAD + part(data[:at] + junk + data[at + 3 :])).subject == "Invoice"


@pytest.mark.parametrize(
    ("charset", "text"), [("gb2312", "十二月的发票"), ("utf-8", "Grüße 🙂"), ("shift_jis", "請求書です")]
)
@pytest.mark.parametrize("form", ["B", "Q", "cut base64"])
def test_a_letter_split_between_encoded_words_is_whole(charset, text, form):
    data = text.encode(charset)
    pieces = [data[:3], data[3:]]
    coded = {
        "B": [base64.b64encode(one).decode() for one in pieces],
        "Q": ["".join(f"={byte:02X}" for byte in one) for one in pieces],
        "cut base64": [base64.b64encode(data).decode()[span] for span in (slice(6), slice(6, None))],
    }[form]
    words = "\r\n ".join(f"=?{charset}?{'Q' if form == 'Q' else 'B'}?{one}?=" for one in coded).encode()
    attached = b'Content-Type: application/pdf; name="%b"\r\n\r\nx' % words
    mail = parse(b"From: %b <a@b.example>\r\nSubject: Re: %b\r\n%b" % (words, words, in_mixed(attached)))
    assert (mail.subject, mail.sender.name) == (f"Re: {text}", text)
    assert mail.attachments[0].filename.startswith(text)


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("other", [b'multipart/alternative; boundary="old"', b"text/plain"])
@pytest.mark.parametrize("order", [1, -1])
def test_of_two_content_types_the_one_that_fits_counts(nested, other, order):
    kinds = [other, b'multipart/alternative;\r\n boundary="new"'][::order]
    entity = b"Content-Type: %b\r\nX-Between: 1\r\nContent-type: %b\r\n\r\n" % tuple(kinds)
    entity += b"--new\r\nContent-Type: text/plain\r\n\r\nLunch on Friday?\r\n--new--\r\n"
    assert parse(HEAD + (in_mixed(entity) if nested else entity)).text == "Lunch on Friday?"
