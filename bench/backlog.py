"""Measures a server with 100,000 requests pending, beside one with 100, on SQLite and on PostgreSQL.

It times an answer over HTTP, and the three reads that the page makes before it draws its list. The requests are from 50
agents. The two servers take turns, and the figures are medians of 101.

The counts in the page's filter are not among those reads. They read every pending request, beside the list and again
after each change, so their time grows with the backlog.
"""

import json
import os
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from database import use_postgres
from rig import ANSWER, Home, Http, Row, milliseconds_since, question
from variations import import_variations, slowdowns

FEW, MANY = 100, 100_000
ROUNDS = 101
# What the page reads before its list is drawn. Its own files are the same whatever the inbox holds.
FIRST_LOAD = [
    "/v1/me",
    "/v1/summaries?status=pending&order=oldest&limit=100",
    "/v1/summaries?status=pending&order=newest&limit=5",
]


class Server:
    def __init__(self, home: Home, pending: int) -> None:
        fill(home, pending)
        agent, person = home.token("agent"), home.token("person")
        _, url = home.serve()
        self.agent, self.person, self.pending = Http(url, agent), Http(url, person), pending

    def one_round(self) -> dict[str, float]:
        self.agent.send("/v1/requests", question())
        id = json.loads(self.agent.receive())["id"]
        start = time.perf_counter()
        self.person.send(f"/v1/requests/{id}/answer", ANSWER)
        self.person.receive()
        answer = milliseconds_since(start)

        start = time.perf_counter()
        for route in FIRST_LOAD:
            self.person.send(route)
            body = self.person.receive()
        load = milliseconds_since(start)
        assert json.loads(body)["pending"] == self.pending
        return {"One answer": answer, "The page's first load": load}


def measure() -> Iterator[Row]:
    for store in ("SQLite", "PostgreSQL"):
        with Home() as few, Home() as many:
            if store == "PostgreSQL":
                use_postgres(few)
                use_postgres(many)
            servers = Server(few, FEW), Server(many, MANY)
            os.sync()
            rounds = [[server.one_round() for server in servers] for _ in range(ROUNDS + 1)][1:]
        yield from slowdowns(rounds, f"{MANY:,} requests pending, {store}", f"the same with {FEW}")


def fill(home: Home, pending: int) -> None:
    """Imports variations on one real request, from 50 agents."""
    with Home() as source:
        source.handraise("ask", "--no-wait", "Which database?", "-o", "Postgres", "-o", "SQLite")
        header, entry, _ = source.handraise("export").splitlines()
    record = json.loads(entry)["request"]["record"]
    began = datetime.now(UTC) - timedelta(days=7)

    def changes(number: int) -> list[tuple[str, str]]:
        return [
            (record["askedAt"], (began + timedelta(seconds=number)).isoformat()),
            ("Which database?", f"Which database for service {number}?"),
            ('"agent":"cli"', f'"agent":"agent-{number % 50}"'),
        ]

    import_variations(home, header, entry, pending, changes)
