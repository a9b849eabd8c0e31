"""Finds the inbox as the command does."""

import os
from concurrent.futures import Future
from functools import lru_cache
from typing import Any, ClassVar
from urllib.parse import urlencode

from ._http import Http
from ._pipe import Pipe
from ._results import Json
from ._transport import Message, Transport

Path = str | os.PathLike[str]


class Link:
    """One agent's way to one inbox."""

    fake: ClassVar[Transport | None] = None
    """Takes the place of every inbox while a `FakeInbox` is open."""

    def __init__(
        self, inbox: str | None, token: str | None, home: Path | None, agent: str, project: str | None
    ) -> None:
        self.agent, self.project = agent, project
        given = {
            "HANDRAISE_INBOX": inbox,
            "HANDRAISE_TOKEN": token,
            "HANDRAISE_HOME": None if home is None else os.path.expanduser(home),
        }
        environment = {**os.environ, **{name: value for name, value in given.items() if value is not None}}
        url, token = (environment.get(name, "").strip() for name in ("HANDRAISE_INBOX", "HANDRAISE_TOKEN"))
        self._transport: Transport
        if token and url.lower().startswith(("http://", "https://")):
            self._transport = Http(url, token)
        else:
            self._transport = _shared_pipe(os.getcwd(), frozenset(environment.items()))

    @property
    def can_lose_replies(self) -> bool:
        return isinstance(Link.fake or self._transport, Http)

    def send(self, message: Message) -> "Future[Json]":
        return (Link.fake or self._transport)(message)

    def message(
        self, method: str, route: str, key: str | None = None, body: str | None = None, **query: Any
    ) -> Message:
        parameters = urlencode({name: value for name, value in query.items() if value is not None})
        return Message(self.agent, method, f"/v1/requests{route}?{parameters}", key, body)


@lru_cache
def _shared_pipe(folder: str, environment: frozenset[tuple[str, str]]) -> Pipe:
    """Clients with the same settings share one process, however many are made."""
    return Pipe(folder, dict(environment))
