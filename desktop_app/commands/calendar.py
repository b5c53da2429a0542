"""`calendar add`."""

from desktop_app.commands import Call


def add(call: Call) -> None:
    given = call.arguments
    added = call.core.calendars.add(
        given.source, given.user, getattr(given, "password", ""), call.progress.cancel
    )
    row = {"calendar": added.calendar.name, "kind": added.calendar.kind, "events": added.events}
    call.row(row | {"unreadable": added.unreadable}, str(added))
    if added.calendar.kind != "file" and call.core.secrets.in_memory_only:
        until = "Sayso quits" if call.in_tray else "this command ends"
        secret = "address" if added.calendar.kind == "feed" else "password"
        call.note(f"This computer has no usable keyring, so the {secret} is only kept until {until}.")
