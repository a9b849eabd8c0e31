"""What the two ways to an inbox have in common. Both carry its HTTP API."""

from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass
from threading import Thread
from typing import TypeVar

from ._results import Json

T = TypeVar("T")

LONGEST_POLL = 25.0
"""In seconds. Proxies commonly end a request after 30."""
LONGEST_REPLY = LONGEST_POLL + 15
_SLOWEST_LINK = 100_000
"""In bytes a second."""


@dataclass(frozen=True)
class Message:
    agent: str
    method: str
    path: str
    key: str | None = None
    body: str | None = None
    download: int | None = None
    """The size of the file that is asked for, if one is."""

    @property
    def travel_time(self) -> float:
        """The seconds that its files may add to the time of a reply."""
        return (len(self.body or "") + (self.download or 0)) / _SLOWEST_LINK


Transport = Callable[[Message], "Future[Json]"]
"""Gives a result, the `bytes` of a download, an empty receipt or a problem document. Only a problem has a `code`."""


def problem(code: str, detail: str) -> Json:
    return {"code": code, "detail": detail}


def resolve(future: "Future[T]", value: T) -> None:
    # Its asker may have cancelled it in the meantime.
    with suppress(InvalidStateError):
        future.set_result(value)


def in_thread(work: Callable[[], T]) -> "Future[T]":
    """A pool would not do: long polls would fill it, and it holds up the end of the program."""
    future: Future[T] = Future()
    Thread(target=lambda: resolve(future, work()), name="handraise", daemon=True).start()
    return future
