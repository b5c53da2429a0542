"""Commands that open a window. They only ever run in the tray."""

from desktop_app.commands import Call


def raise_main(call: Call) -> None:
    assert call.open_window
    call.open_window("main")


def review(call: Call) -> None:
    assert call.open_window
    call.open_window("review")


def ask(call: Call) -> None:
    assert call.open_window
    call.open_window("ask")
