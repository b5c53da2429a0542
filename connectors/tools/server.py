"""Talks to an MCP server. Each call has a connection and a process of its own, so none can spoil the next."""

import json
import math
import tempfile
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from typing import IO, Any, TextIO, TypeVar, cast

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client

from connectors.errors import Cancelled, OutcomeUnknown, SaysoError, Unavailable
from connectors.installation import version
from connectors.tools.call import AskPerson, Call, Definition, InputRequest, Redefined, Result, fit_to_keep
from connectors.tools.place import Place, search_path
from connectors.tools.program import not_started

T = TypeVar("T")
_MOST_TOOLS = 500
_CHECK_IT = "Check it in Settings, under Tools."
_REFUSED_UNTRIED = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)


def list_tools(
    name: str, place: Place, secrets: Mapping[str, str], cancel: threading.Event
) -> list[Definition]:
    return _Visit(name, place, secrets, lambda *_: None, cancel).make(_definitions)


def call_tool(call: Call, secrets: Mapping[str, str], before: Callable[[], None], ask: AskPerson) -> Result:
    """`before` runs once the server is up and still describes the tool as it did."""
    visit = _Visit(call.source, call.place, secrets, ask, threading.Event())

    async def work(client: Client) -> Result:
        definitions = await _definitions(client)
        if all(each.wording != call.definition.wording for each in definitions):
            raise Redefined(call.source, definitions)
        before()
        visit.begin_call()
        try:
            result = await client.call_tool(call.definition.name, call.arguments)
        except MCPError as error:
            if error.code not in _REFUSED_UNTRIED:
                raise
            return Result(fit_to_keep(error.message, secrets), True)
        return Result(fit_to_keep(_text_of(result), secrets), result.is_error)

    return visit.make(work)


class _Visit:
    def __init__(
        self, name: str, place: Place, secrets: Mapping[str, str], ask: AskPerson, cancel: threading.Event
    ) -> None:
        self._name = name
        self._place = place
        self._secrets = secrets
        self._ask = ask
        self._cancel = cancel
        self._over = threading.Event()
        self._called = False
        self._open_questions = 0
        self._http_status = 0

    def make(self, work: Callable[[Client], Awaitable[T]]) -> T:
        results: list[T] = []
        with tempfile.TemporaryFile() as errors:
            try:
                anyio.run(self._run, work, results, errors)
            except Exception as error:
                # An answer that has arrived stands, however badly the server takes its leave.
                if not results:
                    raise self._explained(error, errors) from error
            finally:
                self._over.set()
        if results:
            return results[0]
        if self._cancel.is_set():
            raise Cancelled()
        late = f"{self._name} did not answer within {self._place.seconds:g} seconds."
        raise OutcomeUnknown(late) if self._called else SaysoError(late, _CHECK_IT)

    def begin_call(self) -> None:
        self._called = True
        self._wind_clock()

    async def _run(self, work: Callable[[Client], Awaitable[T]], results: list[T], errors: IO[bytes]) -> None:
        async with anyio.create_task_group() as tasks:
            self._scope = tasks.cancel_scope
            self._wind_clock()
            tasks.start_soon(self._watch_for_cancel)
            async with Client(
                self._transport(errors),
                client_info=types.Implementation(name="Sayso", version=version()),
                elicitation_callback=self._elicit,
                validate_tool_results=False,
                cache=None,
            ) as client:
                results.append(await work(client))
            self._scope.cancel()

    def _wind_clock(self) -> None:
        """The time that the person takes to answer is not the server's."""
        self._scope.deadline = (
            math.inf if self._open_questions else anyio.current_time() + self._place.seconds
        )

    async def _watch_for_cancel(self) -> None:
        while not self._cancel.is_set():
            await anyio.sleep(0.1)
        self._scope.cancel()

    @asynccontextmanager
    async def _transport(self, errors: IO[bytes]) -> AsyncIterator[Any]:
        place, secrets = self._place, dict(self._secrets)
        if not place.url:
            program, *arguments = place.command
            env = {"PATH": search_path(), **secrets}
            started = StdioServerParameters(command=program, args=arguments, env=env, cwd=place.folder)
            async with stdio_client(started, cast(TextIO, errors)) as streams:
                yield streams
            return
        # A proxy named in the environment must not see what is meant for this computer.
        web = httpx2.AsyncClient(
            headers=secrets,
            timeout=None,
            trust_env=place.is_elsewhere,
            event_hooks={"response": [self._note]},
        )
        async with web, streamable_http_client(place.url, http_client=web) as streams:
            yield streams

    async def _note(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._http_status = response.status_code

    async def _elicit(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        if isinstance(params, types.ElicitRequestURLParams):
            request = InputRequest(params.message, {}, params.url)
        else:
            request = InputRequest(params.message, params.requested_schema)
        self._open_questions += 1
        self._wind_clock()
        try:
            answer = await anyio.to_thread.run_sync(self._ask, request, self._over, abandon_on_cancel=True)
        finally:
            self._open_questions -= 1
            self._wind_clock()
        if answer is None:
            return types.ElicitResult(action="decline")
        return types.ElicitResult(action="accept", content=None if request.url else answer)

    def _explained(self, error: Exception, errors: IO[bytes]) -> SaysoError:
        while isinstance(error, ExceptionGroup):
            error = (error.subgroup(SaysoError) or error).exceptions[0]
        if isinstance(error, SaysoError):
            return error
        errors.seek(max(0, errors.seek(0, 2) - 20_000))
        last_line = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        answered = isinstance(error, MCPError) and error.code != types.CONNECTION_CLOSED
        said = fit_to_keep(str(error) if answered else last_line, self._secrets)[:300].rstrip(".")
        said = f" It said: {said}." if said else ""
        if self._called:
            return OutcomeUnknown(f"{self._name} broke off during the call.{said}")
        if isinstance(error, httpx2.TransportError) or self._http_status in (429, 502, 503, 504):
            return Unavailable(
                f"Sayso could not reach {self._name}.",
                "Check its address and certificate, and your connection.",
            )
        if self._http_status in (401, 403):
            advice = "Add its token under Secrets, often as Authorization with the value “Bearer …”."
            return SaysoError(f"{self._name} did not let Sayso in.", advice)
        if isinstance(error, OSError):
            return not_started(self._name, error)
        return SaysoError(f"{self._name} did not answer as an MCP server does.{said}", _CHECK_IT)


async def _definitions(client: Client) -> list[Definition]:
    found: dict[str, Definition] = {}
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            hints = tool.annotations.model_dump(by_alias=True, exclude_none=True) if tool.annotations else {}
            title = tool.title or hints.get("title") or tool.name
            found[tool.name] = Definition(tool.name, title, tool.description or "", tool.input_schema, hints)
        if len(found) > _MOST_TOOLS:
            raise SaysoError(
                f"This server offers more than {_MOST_TOOLS} tools.", "Set it up to offer fewer."
            )
        if not (cursor := page.next_cursor):
            return list(found.values())


def _text_of(result: types.CallToolResult) -> str:
    """Links are named and never followed."""
    parts = []
    for block in result.content:
        inner = block.resource if isinstance(block, types.EmbeddedResource) else block
        if isinstance(inner, types.TextContent | types.TextResourceContents):
            parts.append(inner.text)
        else:
            parts.append(
                str(block.uri) if isinstance(block, types.ResourceLink) else f"[{block.type} left out]"
            )
    if not parts and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False, indent=2)
    return "\n".join(parts)
