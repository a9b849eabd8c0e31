"""Measures the processor time of each kind of process that waits for a person.

`ask`, `mcp`, a `Stop` hook and `serve` wait side by side, and the time of all of a process's threads is counted over 60
seconds.
"""

import json
import time
from collections.abc import Iterator

from rig import HANDRAISE, Home, Mcp, Row, question, until

SECONDS = 60


def measure() -> Iterator[Row]:
    with Home() as home:
        host = Mcp(home.start(HANDRAISE, "mcp", "--timeout", "1h"))
        host.send("tools/call", {"name": "ask", "arguments": question(), "_meta": {"progressToken": 1}})
        home.handraise("ask", "--no-wait", "Which cache?", "--conversation", "bench")
        hook = home.start(HANDRAISE, "hook", "claude-code")
        hook.write(json.dumps({"hook_event_name": "Stop", "session_id": "bench"}))
        hook.input.close()
        waiters = {
            "`ask`": home.start(HANDRAISE, "ask", "Which queue?"),
            "`mcp`": host.process,
            "`Stop` hook": hook,
            "`serve`": home.serve()[0],
        }
        until(lambda: len(json.loads(home.handraise("list", "--json"))) == 3, "all have asked")
        time.sleep(5)
        before = {name: process.cpu_seconds() for name, process in waiters.items()}
        time.sleep(SECONDS)
        for name, process in waiters.items():
            assert process.child.poll() is None, f"{name} has stopped waiting"
            percent = (process.cpu_seconds() - before[name]) / SECONDS * 100
            yield Row(f"A waiting {name}", f"{percent:.3f}% of a core", "0.1%", percent < 0.1)
