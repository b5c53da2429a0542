"""Invitations in the shapes that Google, Outlook and Apple give them. For 11 March 2021, 13:00 UTC."""

from email.message import EmailMessage

from agent.base import clock
from tests.support.calendar import calendar, event, mail_about

ORGANISER = "maya@harbour.example"
RELAY = "2_gu4dkojxgiztqnjy@imip.me.com"
_WINDOWS_ZONE = """BEGIN:VTIMEZONE
TZID:{}
BEGIN:STANDARD
DTSTART:16010101T020000
TZOFFSETFROM:-0400
TZOFFSETTO:-0500
RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=1SU;BYMONTH=11
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:16010101T020000
TZOFFSETFROM:-0500
TZOFFSETTO:-0400
RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=2SU;BYMONTH=3
END:DAYLIGHT
END:VTIMEZONE""".replace("\n", "\r\n")


def google(me, *more, method="REQUEST", sequence=0, start="20210311T130000Z", title="Spring list"):
    guest = "ATTENDEE;CUTYPE=INDIVIDUAL;PARTSTAT={};RSVP=TRUE\r\n ;CN={};X-NUM-GUESTS=0:mailto:{}"
    lines = [
        f"DTSTART:{start}",
        "DURATION:PT1H",
        f"ORGANIZER;CN=Maya Lindqvist:mailto:{ORGANISER}",
        guest.format("ACCEPTED", "Maya Lindqvist", ORGANISER),
        guest.format("NEEDS-ACTION", me, me),
        guest.format("NEEDS-ACTION", "Ola Berg", "ola@harbour.example"),
        "LOCATION:Quay 4\\, Oslo",
        f"SEQUENCE:{sequence}",
        f"STATUS:{'CANCELLED' if method == 'CANCEL' else 'CONFIRMED'}",
        f"SUMMARY:{title}",
        "TRANSP:OPAQUE",
    ]
    return calendar(f"METHOD:{method}", event("4k2v@google.com", *lines, *more))


def outlook(me, zone="Eastern Standard Time", defined=True):
    lines = [
        f"ORGANIZER;CN=Maya Lindqvist:MAILTO:{ORGANISER}",
        f'ATTENDEE;ROLE=REQ-PARTICIPANT;PARTSTAT=NEEDS-ACTION;RSVP=TRUE;CN="Vale, Robin":MAILTO:{me.upper()}',
        "SUMMARY;LANGUAGE=en-US:Spring list",
        f'DTSTART;TZID="{zone}":20210311T080000',
        f'DTEND;TZID="{zone}":20210311T090000',
        "SEQUENCE:2",
        "LOCATION;LANGUAGE=en-US:Quay 4\\, Oslo",
        "X-MICROSOFT-CDO-BUSYSTATUS:TENTATIVE",
        "X-MICROSOFT-CDO-INTENDEDSTATUS:BUSY",
        "BEGIN:VALARM\r\nDESCRIPTION:REMINDER\r\nTRIGGER;RELATED=START:-PT15M\r\nACTION:DISPLAY\r\nEND:VALARM",
    ]
    zones = [_WINDOWS_ZONE.format(zone.replace(",", "\\,"))] * defined
    return calendar("METHOD:REQUEST", *zones, event("040000008200E00074C5B7101A82E008", *lines))


def apple(me):
    lines = [
        "DTEND;TZID=Europe/Oslo:20210311T150000",
        f"ORGANIZER;CN=Maya Lindqvist;EMAIL={ORGANISER}:mailto:{RELAY}",
        f"ATTENDEE;CN=Maya Lindqvist;EMAIL={ORGANISER};PARTSTAT=ACCEPTED;ROLE=CHAIR:/aNT/principal/",
        f"ATTENDEE;CUTYPE=INDIVIDUAL;EMAIL={me};RSVP=TRUE:mailto:{me}",
        "LOCATION:Quay 4\\, Oslo",
        'X-APPLE-STRUCTURED-LOCATION;VALUE=URI;X-APPLE-RADIUS=70;X-TITLE="Quay 4":geo:59.9,10.7',
        "SUMMARY:Spring list",
        "DTSTART;TZID=Europe/Oslo:20210311T140000",
    ]
    return calendar("METHOD:REQUEST", event("8153F823-B9F1-4BE0", *lines))


def mailed(ics, to, sender=f"Maya Lindqvist <{ORGANISER}>", *, inline=True, attached=False) -> EmailMessage:
    """Outlook puts it beside the text, Apple attaches it, and Google does both."""
    message = mail_about(
        f"You are invited. ({hash(ics)})", clock.now(), sender, "Invitation: Spring list", to
    )
    if inline:
        method = ics.partition("METHOD:")[2].split()[0]
        message.add_alternative(ics, subtype="calendar", params={"method": method}, cte="base64")
    if attached:
        message.add_attachment(ics.encode(), maintype="application", subtype="ics", filename="invite.ics")
    return message
