"""Measures how long an answer takes to reach its agent.

The time runs from sending an answer to `handraise serve`, on an open connection, to the result on the output of
`handraise mcp`, which is another process. The peer is one process, and gets its answer on an open WebSocket. The floor
makes one synced commit and touches a marker file, on which another process reads the row. The three take turns, and the
figures are medians of 101.
"""

import json
import time
from collections.abc import Iterator
from statistics import median

from websockets.sync.client import ClientConnection, connect

from rig import ANSWER, HANDRAISE, Floor, Home, Http, Mcp, Row, milliseconds_since, question, until

ROUNDS = 101
WARM_UP = 3
# Lets the asking finish, so that the answer meets a program that only waits.
PAUSE = 0.2


def measure() -> Iterator[Row]:
    with Home() as home:
        sides = Ours(home), Peer(home), Floor(home)
        rounds = [[paused(side) for side in sides] for _ in range(WARM_UP + ROUNDS)][WARM_UP:]
    ours, peer, floor = (median(samples) for samples in zip(*rounds))
    yield Row(
        "Answer over HTTP to MCP result",
        f"{ours:.2f} ms: {ours / peer:.2f} times the peer ({peer:.2f} ms), "
        f"{ours / floor:.1f} times the floor ({floor:.2f} ms)",
        "no slower than the peer",
        ours <= peer,
    )


class Ours:
    def __init__(self, home: Home) -> None:
        token = home.token("person")
        self.person = Http(home.serve()[1], token)
        self.host = Mcp(home.start(HANDRAISE, "mcp"))

    def milliseconds(self) -> float:
        self.host.call("ask", question())
        [record] = until(lambda: self.person.get("/v1/requests?status=pending")["requests"], "it has asked")
        time.sleep(PAUSE)
        start = time.perf_counter()
        self.person.send(f"/v1/requests/{record['id']}/answer", ANSWER)
        result = self.host.result()
        elapsed = milliseconds_since(start)
        self.person.receive()
        assert json.loads(result)["result"]["structuredContent"]["answers"][0]["selected"] == ["SQLite"]
        return elapsed


class Peer:
    def __init__(self, home: Home) -> None:
        process, self.port = home.peer()
        self.host = Mcp(process)

    def milliseconds(self) -> float:
        self.host.call("interactive_feedback", {"summary": "Which database?"})
        time.sleep(PAUSE)
        with until(self.page, "the peer has asked") as page:
            time.sleep(PAUSE)
            answer = json.dumps({"type": "submit_feedback", "feedback": "SQLite", "images": [], "settings": {}})
            start = time.perf_counter()
            page.send(answer)
            result = self.host.result()
            elapsed = milliseconds_since(start)
        assert b"SQLite" in result, result
        return elapsed

    def page(self) -> ClientConnection | None:
        try:
            return connect(f"ws://127.0.0.1:{self.port}/ws", proxy=None)
        except ConnectionRefusedError:
            return None


def paused(side: Ours | Peer | Floor) -> float:
    time.sleep(PAUSE)
    return side.milliseconds()
