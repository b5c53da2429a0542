"""Times a proposal from the MCP SDK's client to the queue, with the real tray and with none.

python -m tests.benchmarks.mcp
"""

import statistics
import tempfile
import time
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from agent.app.core import Core
from agent.ask.agents.agents import MOST_WAITING_EACH
from agent.store.tables import State
from connectors.secrets import Secrets
from tests.servers.desktop import Desktop
from tests.support.commands import SAYSO, headless

TARGET_MS = 50


async def propose(home):
    """The answer comes only after the commit, so its time bounds the time to the queue."""
    started = StdioServerParameters(command=SAYSO[0], args=[*SAYSO[1:], "--demo", "mcp"], env=headless(home))
    times = []
    async with Client(started) as client:
        for number in range(MOST_WAITING_EACH):
            mail = {"to": ["maya@harbour.example"], "subject": f"Note {number}", "body": "Some words. " * 80}
            began = time.perf_counter()
            result = await client.call_tool("propose_mail", mail | {"request_key": str(number)})
            times.append(1000 * (time.perf_counter() - began))
            assert not result.is_error, result.content
    return times


def measure(label, home):
    times = anyio.run(propose, home)
    core = Core(home / "demo", Secrets(use_keyring=False))
    assert sum("agent" in action.proposed_by for action in core.gate.in_state(State.WAITING)) == len(times)
    core.close()
    middle, slow = statistics.median(times), statistics.quantiles(times, n=10)[-1]
    print(
        f"{label}: median {middle:.1f} ms, {middle / TARGET_MS:.2f} of the {TARGET_MS} ms allowed; "
        f"nine in ten within {slow:.0f} ms; the first {times[0]:.0f} ms"
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        measure("With no tray", Path(folder) / "alone")
        home = Path(folder) / "tray"
        with Desktop() as desktop:
            # Paused, so that the demo's own drafting is not what is measured.
            core = Core(home / "demo", Secrets(use_keyring=False))
            core.policy.pause(True)
            core.close()
            desktop.start([*SAYSO, "--demo", "--tray-only"], env=desktop.env | {"SAYSO_HOME": str(home)})
            desktop.wait_until((home / "demo" / "tray.json").exists, "the tray", timeout=120)
            time.sleep(5)
            measure("With the tray", home)


if __name__ == "__main__":
    main()
