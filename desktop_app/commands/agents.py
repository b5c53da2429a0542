"""One call from an MCP client, passed on by `sayso mcp`."""

from desktop_app.commands import Call


def answer(call: Call) -> None:
    given = call.arguments
    call.row(call.core.agents.answer(given.client, given.offer, given.values), "")
