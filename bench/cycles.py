"""Measures how many questions a second one server takes from ask to result, beside its database's plain commits.

A cycle is an ask, an answer and a fetch of the result, which is three HTTP requests and three synced commits. Eight
clients in Rust each keep two connections, and go through cycles for two seconds. In turn with them, one SQLite writer
or eight `pgbench` clients make plain commits, which each insert one row. For a distant PostgreSQL, a relay on loopback
adds the delay to each round trip of both. The figures are medians of 5.

On SQLite a cycle is bound by the processor where the disk syncs in about 0.1 ms. A third of that time is in SQLite, and
the rest is spread over HTTP, JSON and scheduling. Writes that wait together share one sync, so a cycle costs fewer
plain commits on a slower disk.

On PostgreSQL a cycle takes nine round trips: three to check a token, two to read the request, and four to write. A
server could keep tokens in memory, but a revoked one would then work a moment longer. The database also plans each
statement afresh, since a batch is sent as one message with no prepared statements.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

from database import plain_commits, use_postgres
from rig import FLOOR, Home, Row

ROUNDS = 5
SECONDS = 2


class Server:
    def __init__(self, home: Home) -> None:
        self.home, self.tokens = home, [home.token("agent"), home.token("person")]
        self.address = urlsplit(home.serve()[1]).netloc
        # The server opens its connections to the database as it gets busy.
        self.cycles(8)

    def cycles(self, clients: int) -> float:
        program = str(Path(FLOOR).with_name("bench-clients"))
        return float(self.home.start(program, self.address, *self.tokens, str(clients), str(SECONDS)).read())


def measure() -> Iterator[Row]:
    yield cost("SQLite", None, 8)
    yield cost("PostgreSQL on loopback", 0, None)
    yield cost("PostgreSQL 2 ms away", 2, 25)
    with Home() as home:
        use_postgres(home, 10)
        server = Server(home)
        rounds = [(server.cycles(1), server.cycles(64)) for _ in range(ROUNDS)]
    alone, crowd = (median(rates) for rates in zip(*rounds, strict=True))
    yield Row(
        "Cycles a second at 64 clients over those at 1, PostgreSQL 10 ms away",
        f"{crowd / alone:.1f} times: {crowd:.0f} and {alone:.1f}",
        "15 times",
        crowd / alone >= 15,
    )


def cost(store: str, milliseconds: int | None, target: int | None) -> Row:
    with Home() as home:
        floor = partial(sqlite_commits, home)
        if milliseconds is not None:
            floor = partial(plain_commits, home, use_postgres(home, milliseconds), 8, SECONDS)
        server = Server(home)
        rounds = [(floor(), server.cycles(8)) for _ in range(ROUNDS)]
    commits, cycles = (median(rates) for rates in zip(*rounds, strict=True))
    return Row(
        f"Plain commits that one cycle costs, {store}, 8 clients",
        f"{commits / cycles:.1f}: {cycles:,.0f} cycles and {commits:,.0f} commits a second",
        str(target or ""),
        target is None or commits / cycles <= target,
    )


def sqlite_commits(home: Home) -> float:
    return float(home.floor("count").read())
