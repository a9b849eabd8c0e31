"""Measures everyday commands on an inbox with 1,000,000 settled requests, beside the same on an empty one.

It times `ask`, `list` and `answer` from spawn to exit, and `inbox` on a pseudo-terminal until the question is drawn.
The history is a year of answered requests from 50 projects, loaded with `handraise import`. The two inboxes take turns,
and the figures are medians of 101.
"""

import json
import os
import pty
import select
import subprocess
import termios
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta

from rig import HANDRAISE, Home, Row, milliseconds_since
from variations import import_variations, slowdowns

SETTLED = 1_000_000
ROUNDS = 101
ASK = ["ask", "--no-wait", "Which database?", "-o", "Postgres", "-o", "SQLite"]


def measure() -> Iterator[Row]:
    with Home() as empty, Home() as full:
        fill(full)
        # Writing the history out must not slow the commits that are timed.
        os.sync()
        rounds = [(one_round(empty), one_round(full)) for _ in range(ROUNDS + 1)][1:]
    yield from slowdowns(rounds, f"{SETTLED:,} settled requests", "an empty inbox")


def fill(home: Home) -> None:
    """Imports a year of variations on one real request, from 50 projects."""
    with Home() as source:
        id = source.handraise(*ASK, "--conversation", "CONVERSATION").strip()
        source.handraise("answer", id, "SQLite")
        source.handraise("wait", id)
        header, entry, _ = source.handraise("export").splitlines()
    record = json.loads(entry)["request"]["record"]
    began = datetime.now(UTC) - timedelta(days=366)

    def changes(number: int) -> list[tuple[str, str]]:
        asked = began + timedelta(days=365) * number / SETTLED
        return [
            (record["askedAt"], asked.isoformat()),
            (record["settledAt"], (asked + timedelta(minutes=1)).isoformat()),
            ("Which database?", f"Which database for service {number}?"),
            ("CONVERSATION", f"conversation-{number // 5}"),
            (record["asker"]["project"], f"/projects/{number % 50}"),
        ]

    import_variations(home, header, entry, SETTLED, changes)


def one_round(home: Home) -> dict[str, float]:
    times = {}

    def timed(name: str, work: Callable[[], str]) -> str:
        start = time.perf_counter()
        output = work()
        times[name] = milliseconds_since(start)
        return output

    id = timed("`ask`", lambda: home.handraise(*ASK)).strip()
    assert id in timed("`list`", lambda: home.handraise("list"))
    times["The first screen of `inbox`"] = first_screen(home)
    timed("`answer`", lambda: home.handraise("answer", id, "SQLite"))
    # Or the next round would join this request.
    home.handraise("wait", id)
    return times


def first_screen(home: Home) -> float:
    """Until the pending question is drawn."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (40, 120))
    command = ["setsid", "--ctty", HANDRAISE, "inbox"]
    start = time.perf_counter()
    with subprocess.Popen(command, env=home.environment, stdin=terminal, stdout=terminal, stderr=terminal) as inbox:
        try:
            drawn = b""
            while b"database?" not in drawn:
                assert select.select([screen], [], [], 60)[0], drawn
                drawn += os.read(screen, 65536)
            return milliseconds_since(start)
        finally:
            inbox.kill()
            os.close(screen)
            os.close(terminal)
