"""Asking, waiting and withdrawing, written once for callers that block and callers that await.

The two differ only in how they wait for a future. One that blocks never suspends a coroutine, so
`finish` can run it to its end with no event loop.
"""

import asyncio
import concurrent.futures
import math
import sys
import time
import uuid
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar, cast
from urllib.parse import quote

from ._calls import Call, Duration, log, seconds
from ._errors import BadCall, HandraiseError, Unavailable, error_of
from ._link import Link
from ._results import Attachment, Json
from ._transport import LONGEST_POLL, LONGEST_REPLY, Message, in_thread, problem

T = TypeVar("T")
Waiter = Callable[["Future[Any]", float], Awaitable[object]]

PATIENCE = 30.0
"""For how many seconds an inbox may be away when nobody is waiting for an answer yet."""
GRACE = 5.0
"""The seconds that an inbox has for a reply, however short a timeout is."""


async def blocking(future: "Future[Any]", timeout: float) -> None:
    concurrent.futures.wait([future], timeout)


async def awaiting(future: "Future[Any]", timeout: float) -> None:
    done, _ = await asyncio.wait([asyncio.wrap_future(future)], timeout=timeout)
    await asyncio.gather(*done)


def finish(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as end:
        return cast(T, end.value)
    raise AssertionError("a coroutine that only blocks has suspended")


class Deadline:
    def __init__(self, timeout: Duration | None) -> None:
        length = seconds(timeout)
        self._end = time.monotonic() + (math.inf if length is None else length)

    def left(self, at_most: float = math.inf) -> float:
        return max(0.0, min(at_most, self._end - time.monotonic()))


@dataclass(frozen=True)
class Fetch:
    """How a result is asked for."""

    dialect: str | None
    collects_later: bool
    """Collecting wipes a secret, so it must wait until the result is in hand if a reply can be lost."""

    @property
    def query(self) -> Json:
        return {"dialect": self.dialect, "collect": "false" if self.collects_later else None}


class Asker:
    def __init__(self, link: Link, waiter: Waiter) -> None:
        self._link, self._wait_for = link, waiter

    async def ask(self, calls: Sequence[Call], timeout: Duration | None) -> list[Json]:
        """Files all calls in order, and then waits for all, so that a person sees them together."""
        deadline = Deadline(timeout)
        results, keyless = [], []
        try:
            for call in calls:
                if call.key is None:
                    keyless.append(call := _with_key(call))
                results.append(await self.submit(call, deadline.left(PATIENCE)))
            return await self._wait_for_all(results, [self._fetch_of(call) for call in calls], deadline)
        except (KeyboardInterrupt, SystemExit, asyncio.CancelledError):
            # A shutdown looks like a cancellation, so a request that a key can take up again stays.
            # The thread goes on even if this task is cancelled a second time.
            taking_back = in_thread(lambda: finish(Asker(self._link, blocking)._take_back(keyless)))
            await self._wait_for(taking_back, GRACE)
            raise

    async def submit(self, call: Call, patience: float = PATIENCE) -> Json:
        call = _with_key(call)
        strict = "false" if call.repairs == "always" else "true"
        fetch, deadline = self._fetch_of(call), Deadline(patience)
        query = {"project": self._link.project, "strict": strict, **call.parameters, **fetch.query}
        message = self._link.message("POST", "", call.key, call.body, **query)
        try:
            return await self._collect((await self._exchange(lambda: [message], deadline))[0], fetch, deadline)
        except BadCall:
            if call.repairs != "if_refused":
                raise
        return await self.submit(replace(call, repairs="always"), patience)

    async def wait(self, id: str, dialect: str | None, timeout: Duration | None) -> Json:
        fetch, deadline = Fetch(dialect, self._link.can_lose_replies), Deadline(timeout)
        try:
            (first,) = await self._exchange(lambda: [self._poll(id, fetch, 0)], deadline)
        except BadCall as error:
            # A server of release 0.1.0 refuses this parameter, and has no secrets to lose.
            if "`collect`" not in str(error):
                raise
            fetch = Fetch(dialect, collects_later=False)
            (first,) = await self._exchange(lambda: [self._poll(id, fetch, 0)], deadline)
        return (await self._wait_for_all([await self._collect(first, fetch, deadline)], [fetch], deadline))[0]

    async def withdraw(self, id: str, patience: float = PATIENCE) -> Json:
        message = self._link.message("POST", f"/{_segment(id)}/withdraw")
        result = (await self._exchange(lambda: [message], Deadline(patience)))[0]
        # An answer came first, and only the result's own route gives its secrets and the paths of its files.
        if "attachments" in result or any(answer.get("secret") for answer in result["answers"]):
            return await self.wait(result["id"], None, patience)
        return result

    async def read(self, file: Attachment) -> bytes:
        route = f"/{_segment(file.request)}/attachments/{_segment(file.id)}"
        message = replace(self._link.message("GET", route), download=file.size)
        data: bytes = (await self._exchange(lambda: [message], Deadline(PATIENCE)))[0]["bytes"]
        if len(data) != file.size:
            raise HandraiseError(f"{file.name} has {file.size} bytes, but {len(data)} came: check the address")
        return data

    async def _take_back(self, calls: Sequence[Call]) -> None:
        for call in calls:
            try:
                # The reply with the id may not have come yet. The same key gives it again.
                request = await self.submit(call, 0)
                await self.withdraw(request["id"], 0)
            except HandraiseError as error:
                log.warning("handraise: a cancelled request was not withdrawn: %s", error)

    async def _wait_for_all(self, results: list[Json], fetches: list[Fetch], deadline: Deadline) -> list[Json]:
        def pending() -> list[int]:
            return [n for n, result in enumerate(results) if result["status"] == "pending"]

        def polls() -> list[Message]:
            return [self._poll(results[n]["id"], fetches[n], deadline.left(LONGEST_POLL)) for n in pending()]

        # An inbox that is still away at the deadline leaves the requests as they were last seen.
        with suppress(Unavailable):
            while pending() and deadline.left():
                _say_where_to_answer()
                for n, result in zip(pending(), await self._exchange(polls, deadline), strict=True):
                    results[n] = await self._collect(result, fetches[n], deadline)
        return results

    def _fetch_of(self, call: Call) -> Fetch:
        return Fetch(call.parameters.get("dialect"), call.may_ask_secret and self._link.can_lose_replies)

    async def _collect(self, result: Json, fetch: Fetch, deadline: Deadline) -> Json:
        if fetch.collects_later and result["status"] != "pending":
            message = self._link.message("POST", f"/{_segment(result['id'])}/collect")
            try:
                await self._exchange(lambda: [message], Deadline(deadline.left(PATIENCE)))
            except HandraiseError as error:
                log.warning("handraise: request %s was not marked as collected: %s", result["id"], error)
        return result

    def _poll(self, id: str, fetch: Fetch, wait: float) -> Message:
        return self._link.message("GET", f"/{_segment(id)}/result", wait=f"{wait:.3f}", **fetch.query)

    async def _exchange(self, messages: Callable[[], list[Message]], deadline: Deadline) -> list[Json]:
        """Sends the messages together, and again for as long as the inbox is away. A repeat does no harm."""
        failures = 0
        while True:
            replies = await self._send_all(messages(), deadline.left(LONGEST_REPLY - GRACE) + GRACE)
            # A request that was settled before it could be withdrawn has a result all the same.
            results = [reply.get("record", reply) for reply in replies]
            error = next((error_of(result) for result in results if "code" in result), None)
            if error is None:
                return results
            # The first failure may be only that of a connection or a process that had been idle.
            if not isinstance(error, Unavailable) or (failures and not deadline.left()):
                raise error
            if failures == 1:
                log.warning("handraise: %s; trying again", error)
            await self._wait_for(Future(), deadline.left(min(failures * 0.25, 2)))
            failures += 1

    async def _send_all(self, messages: list[Message], limit: float) -> list[Json]:
        deadline = Deadline(limit + sum(message.travel_time for message in messages))
        replies = [self._link.send(message) for message in messages]
        try:
            for reply in replies:
                await self._wait_for(reply, deadline.left())
            late = problem("unavailable", "the inbox does not reply")
            return [reply.result() if reply.done() else late for reply in replies]
        finally:
            for reply in replies:
                reply.cancel()


def _with_key(call: Call) -> Call:
    """With a key, a call that is sent again after a lost reply is still one request."""
    return call if call.key else replace(call, key=str(uuid.uuid4()))


def _segment(id: str) -> str:
    if not id.strip():
        raise BadCall("the request's id is blank")
    return quote(id.strip(), safe="")


@cache
def _say_where_to_answer() -> None:
    """Tells a newcomer once why the program stands still."""
    if sys.stderr and sys.stderr.isatty() and not Link.fake:
        print("handraise: waiting for an answer. Run `handraise` in another terminal to give it.", file=sys.stderr)
