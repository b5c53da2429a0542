from connectors.mail.message import Address, Mail


def mail(text, name="Anna Berg", subject="Hello", attachments=()):
    return Mail(
        message_id="<1@example.org>",
        subject=subject,
        sender=Address(name, "anna@example.org"),
        to=[Address("Sam Reed", "sam@example.com")],
        cc=[],
        reply_to=[],
        date=None,
        in_reply_to=None,
        references=[],
        text=text,
        new_text=text,
        attachments=list(attachments),
        nature="personal",
        headers={},
    )
