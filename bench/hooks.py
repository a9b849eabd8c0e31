"""Measures what a hook costs when it has nothing to do, beside `/bin/true`.

The time runs from spawn to exit, for each event that a host sends with every tool call or turn. The figures are medians
of 301, and a host's slowest event counts. Codex has no background server running.
"""

import json
import subprocess
import time
from collections.abc import Iterator
from statistics import median

from rig import HANDRAISE, Home, Json, Row, milliseconds_since

ROUNDS = 301
SESSION = {"session_id": "bench", "session": "bench"}
TOOL = {"tool_name": "Read", "tool_input": {"file_path": "a"}, "tool_response": "text"}
# The events that come with every tool call and every turn.
EVENTS: dict[str, list[Json]] = {
    "claude-code": [
        {"hook_event_name": "PostToolUse", **TOOL},
        {"hook_event_name": "PostToolBatch", "tool_calls": [TOOL]},
        {"hook_event_name": "UserPromptSubmit"},
        {"hook_event_name": "Stop"},
    ],
    "codex": [{"hook_event_name": name, **TOOL} for name in ["PostToolUse", "UserPromptSubmit", "Stop"]],
    "gemini": [{"hook_event_name": name, **TOOL} for name in ["AfterTool", "BeforeAgent", "AfterAgent"]],
    "opencode": [{"type": "tool.ran", "tool": "read"}, {"type": "session.idle"}],
}


def measure() -> Iterator[Row]:
    with Home() as home:
        home.handraise("ask", "--no-wait", "Which cache?", "--conversation", "another")
        for host, events in EVENTS.items():
            ours, floor = max((compare(home, host, event) for event in events), key=lambda pair: pair[0] / pair[1])
            figure = f"{ours:.1f} ms: {ours / floor:.1f} times `/bin/true` ({floor:.2f} ms)"
            yield Row(f"The slowest idle hook of {host}", figure, "8 times", ours / floor <= 8)


def compare(home: Home, host: str, event: Json) -> tuple[float, float]:
    sent = json.dumps(SESSION | event).encode()
    pairs = [(run(home, [HANDRAISE, "hook", host], sent), run(home, ["/bin/true"], sent)) for _ in range(ROUNDS)]
    return median(ours for ours, _ in pairs), median(floor for _, floor in pairs)


def run(home: Home, command: list[str], sent: bytes) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, env=home.environment, cwd=home.path, input=sent, capture_output=True, check=True)
    elapsed = milliseconds_since(start)
    assert not done.stdout + done.stderr, done
    return elapsed
