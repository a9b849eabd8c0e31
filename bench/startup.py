"""Measures how fast the MCP server starts, and how much memory it then idles in.

The time runs from spawn, through `initialize`, to the reply to `tools/list`. The memory is the resident set half a
second later. handraise, the peer and the floor take turns, and the figures are medians of 21. Here the floor only opens
SQLite.

Idle memory is mostly the binary's pages, which all hosts' servers share. The manual's figure was taken with the binary
out of the page cache, as after a reboot, and this script does not evict it. Straight after copying the binary it can
read 2 MiB higher, and after linking it 5 MiB.
"""

import time
from collections.abc import Callable, Iterator
from statistics import median
from typing import NamedTuple

from rig import HANDRAISE, Home, Mcp, Process, Row, milliseconds_since, question

ROUNDS = 21


class Sample(NamedTuple):
    milliseconds: float
    mebibytes: float
    list_bytes: int


def measure() -> Iterator[Row]:
    with Home() as home:
        our_samples, peer_samples, floor_times = [], [], []
        for _ in range(ROUNDS + 1):
            our_samples.append(sample(lambda: home.start(HANDRAISE, "mcp")))
            peer_samples.append(sample(lambda: home.peer()[0]))
            floor_times.append(floor(home))
        holding = Mcp(home.start(HANDRAISE, "mcp"))
        holding.call("ask", question())
        time.sleep(2)
        held = holding.process.mebibytes()

    # The first round fills the caches, and does not count.
    sides = our_samples[1:], peer_samples[1:]
    ours, peer = (median(one.milliseconds for one in side) for side in sides)
    least = median(floor_times[1:])
    yield Row(
        "Spawn to `tools/list`",
        f"{ours:.1f} ms: {peer / ours:.0f} times faster than the peer ({peer:,.0f} ms), "
        f"{ours / least:.1f} times the floor ({least:.1f} ms)",
        "200 times faster",
        peer / ours >= 200,
    )
    ours, peer = (median(one.mebibytes for one in side) for side in sides)
    figure = f"{ours:.1f} MiB: 1/{peer / ours:.1f} of the peer's ({peer:.0f} MiB)"
    yield Row("Idle memory of `mcp`", figure, "an eighth", peer / ours >= 8)
    yield Row("Its memory while it holds a call", f"{held:.1f} MiB")
    size = our_samples[0].list_bytes
    yield Row("Size of `tools/list`", f"{size:,} bytes", "4,000 bytes", size < 4000)


def sample(spawn: Callable[[], Process]) -> Sample:
    start = time.perf_counter()
    client = Mcp(spawn())
    client.send("tools/list", {})
    tools = client.result()
    elapsed = milliseconds_since(start)
    time.sleep(0.5)
    memory = client.process.mebibytes()
    client.process.end()
    return Sample(elapsed, memory, len(tools))


def floor(home: Home) -> float:
    start = time.perf_counter()
    process = home.floor("open")
    elapsed = milliseconds_since(start)
    process.child.wait()
    return elapsed
