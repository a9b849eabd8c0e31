"""Measures one server while thousands of agents wait on it, each on a connection of its own.

11,000 agents each hold `POST /v1/requests?wait=3600` open, and 1,000 of them are answered one after another, in turns
with the floor. The time runs from sending the answer to the last byte of the waiter's response. The memory is the
server's peak resident set.
"""

import json
import random
import re
import resource
import time
from collections.abc import Iterator
from statistics import median

from rig import ANSWER, Floor, Home, Http, Row, milliseconds_since, percentile, question, until

WAITING = 10_000
# These wait too, so that the crowd is whole until the last of them has its answer.
ANSWERED = 1_000
ARRIVING_AT_ONCE = 100


def measure() -> Iterator[Row]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with Home() as home:
        agent_token, person_token = home.token("agent"), home.token("person")
        server, url = home.serve()
        person, floor = Http(url, person_token), Floor(home)
        agents = {}
        for number in range(1, WAITING + ANSWERED + 1):
            text = f"Which database for service {number}?"
            agents[text] = Http(url, agent_token)
            home.callback(agents[text].connection.close)
            agents[text].send("/v1/requests?wait=3600", question(text))
            if number % ARRIVING_AT_ONCE == 0:
                until(lambda: long_polls(person) == len(agents), "all agents wait")
        ids = pending_ids(person)
        time.sleep(2)

        ours, least = [], []
        for text in random.Random(1).sample(list(agents), ANSWERED):
            start = time.perf_counter()
            person.send(f"/v1/requests/{ids[text]}/answer", ANSWER)
            body = agents[text].receive()
            ours.append(milliseconds_since(start))
            person.receive()
            result = json.loads(body)
            assert (result["id"], result["status"]) == (ids[text], "answered"), result
            least.append(floor.milliseconds())
        until(lambda: long_polls(person) == WAITING, "the others still wait")
        peak = server.mebibytes("VmHWM")

    yield Row(f"{WAITING:,} waiting agents: the server's peak memory", f"{peak:.0f} MiB", "300 MiB", peak < 300)
    slow, slow_floor = percentile(ours, 99), percentile(least, 99)
    yield Row(
        "Answer to its waiter among them, 99th percentile",
        f"{slow:.1f} ms: {slow / slow_floor:.1f} times the floor's ({slow_floor:.1f} ms); median {median(ours):.1f} ms",
        "20 ms",
        slow <= 20,
    )


def long_polls(person: Http) -> int:
    person.send("/metrics")
    [count] = re.findall(rb"^handraise_long_polls (\d+)$", person.receive(), re.MULTILINE)
    return int(count)


def pending_ids(person: Http) -> dict[str, str]:
    """By the text of their question."""
    ids: dict[str, str] = {}
    cursor = ""
    while True:
        page = person.get(f"/v1/requests?status=pending&limit=500{cursor}")
        ids |= {record["request"]["questions"][0]["question"]: record["id"] for record in page["requests"]}
        if not page["nextCursor"]:
            return ids
        cursor = f"&cursor={page['nextCursor']}"
