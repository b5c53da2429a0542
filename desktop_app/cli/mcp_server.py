"""`sayso mcp`: passes each call on to the tray, or answers it itself while there is none."""

import json
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from agent.ask.agents.offers import OFFERS
from connectors.errors import SaysoError
from connectors.installation import version
from desktop_app.channel import Message, ask_tray

if TYPE_CHECKING:
    from desktop_app.session import Session

_INSTRUCTIONS = (
    "Sayso queues mails and payments for the person to approve in its own dialog. Nothing here approves. "
    "Proposing returns an id at once. The person may take hours, so do other work and check the status later."
)
_NO_TRAY = "Sayso is not running. The person will see what waits when they start it."


class _Relay:
    def __init__(self, home: Path, demo: bool) -> None:
        self._home = home
        self._demo = demo
        self._session: Session | None = None
        self._opening = threading.Lock()

    def answer(self, client: str, offer: str, values: dict[str, Any]) -> Message:
        request = {
            "handler": "agents:answer",
            "json": True,
            "client": client,
            "offer": offer,
            "values": values,
        }
        from_tray = ask_tray(self._home, request)
        replies = list(from_tray) if from_tray else self._alone(request)
        for reply in replies:
            if "error" in reply:
                raise SaysoError(reply["error"])
        told: Message = next(reply["row"] for reply in replies if "row" in reply)
        return told | {"note": _NO_TRAY} if not from_tray and told.get("state") == "waiting" else told

    def close(self) -> None:
        if self._session:
            self._session.close()

    def _alone(self, request: Message) -> list[Message]:
        from desktop_app.commands import handle
        from desktop_app.session import Session

        with self._opening:
            self._session = self._session or Session(self._home, demo=self._demo)
        replies: list[Message] = []
        handle(self._session.core, None, request, replies.append)
        return replies


def serve(home: Path, *, demo: bool) -> None:
    relay = _Relay(home, demo)

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(name) for name in OFFERS])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        introduction = context.session.client_params
        client = introduction.client_info.name if introduction else ""
        try:
            told = await anyio.to_thread.run_sync(relay.answer, client, params.name, params.arguments or {})
        except SaysoError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        text = types.TextContent(text=json.dumps(told, ensure_ascii=False))
        return types.CallToolResult(content=[text], structured_content=told)

    async def run() -> None:
        server = Server(
            "Sayso",
            version=version(),
            instructions=_INSTRUCTIONS,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    try:
        anyio.run(run)
    finally:
        relay.close()


def _described(name: str) -> types.Tool:
    schema = OFFERS[name].model_json_schema()
    return types.Tool(
        name=name,
        description=" ".join(schema.pop("description").split()),
        input_schema=schema,
        annotations=types.ToolAnnotations(read_only_hint=OFFERS[name].only_reads, destructive_hint=False),
    )
