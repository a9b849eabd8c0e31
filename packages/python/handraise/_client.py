"""The two clients, which differ only in whether they block."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, overload

from . import _calls
from ._asker import Asker, Waiter, awaiting, blocking, finish
from ._calls import Approval, Duration, Question
from ._link import Link, Path
from ._results import Attachment, Decision, Result, decision_of, result_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Client:
    def __init__(
        self,
        inbox: str | None = None,
        *,
        token: str | None = None,
        home: Path | None = None,
        agent: str = "python",
        project: str | None = None,
    ) -> None:
        """With no arguments it finds the inbox that the `handraise` command would. There is nothing to close.

        Args:
            inbox: A server's URL or a PostgreSQL URL, in place of `HANDRAISE_INBOX`.
            token: A server's token, in place of `HANDRAISE_TOKEN`.
            home: The folder of the config and the local inbox, in place of `HANDRAISE_HOME`.
            agent: The name that people see. A server shows the token's name instead.
            project: Keys and remembered answers hold within one project.
        """
        self._link = Link(inbox, token, home, agent, project)


class Handraise(Client):
    """Asks a person, and blocks until they have answered."""

    def ask(
        self, question: str | Mapping[str, Any], *, timeout: Duration | None = None, **details: Unpack[Question]
    ) -> Result:
        """Asks a question, or a whole call as a model sent it, and waits until it is settled.

        After `timeout` seconds the result is `pending`, and the request stays. Ctrl-C withdraws a
        request that has no key.
        """
        return finish(_ask(self, blocking, question, timeout, details))

    def approve(
        self, question: str | None = None, *, timeout: Duration | None = None, **details: Unpack[Approval]
    ) -> Decision:
        """Asks for permission, and waits as `ask` does. The decision is true only if a person granted it."""
        return decision_of(finish(self._asker.ask([_calls.approval(question, **details)], timeout))[0])

    def submit(self, question: str | Mapping[str, Any], **details: Unpack[Question]) -> Result:
        """Asks, and returns at once."""
        return result_of(finish(self._asker.submit(_calls.question(question, **details).without_waiting())))

    def submit_approval(self, question: str | None = None, **details: Unpack[Approval]) -> Decision:
        """Asks for permission, and returns at once."""
        return decision_of(finish(self._asker.submit(_calls.approval(question, **details).without_waiting())))

    @overload
    def wait(self, request: Decision, *, timeout: Duration | None = None, dialect: str | None = None) -> Decision: ...
    @overload
    def wait(self, request: Result | str, *, timeout: Duration | None = None, dialect: str | None = None) -> Result: ...
    def wait(self, request: Result | str, *, timeout: Duration | None = None, dialect: str | None = None) -> Result:
        """Waits for a request, given by its result or its id. That of an approval is a `Decision`."""
        return result_of(finish(self._asker.wait(_id(request), dialect, timeout)))

    def withdraw(self, request: Result | str) -> Result:
        """Takes a request back. If it was settled before, this gives that result."""
        return result_of(finish(self._asker.withdraw(_id(request))))

    def read(self, attachment: Attachment) -> bytes:
        """Fetches the bytes of a file that the person attached."""
        return finish(self._asker.read(attachment))

    @property
    def _asker(self) -> Asker:
        return Asker(self._link, blocking)


class AsyncHandraise(Client):
    """`Handraise` for asyncio. Cancelling a task withdraws its request, unless that has a key."""

    async def ask(
        self, question: str | Mapping[str, Any], *, timeout: Duration | None = None, **details: Unpack[Question]
    ) -> Result:
        """Asks a question, or a whole call as a model sent it, and waits until it is settled.

        After `timeout` seconds the result is `pending`, and the request stays.
        """
        return await _ask(self, awaiting, question, timeout, details)

    async def approve(
        self, question: str | None = None, *, timeout: Duration | None = None, **details: Unpack[Approval]
    ) -> Decision:
        """Asks for permission, and waits as `ask` does. The decision is true only if a person granted it."""
        return decision_of((await self._asker.ask([_calls.approval(question, **details)], timeout))[0])

    async def submit(self, question: str | Mapping[str, Any], **details: Unpack[Question]) -> Result:
        """Asks, and returns at once."""
        return result_of(await self._asker.submit(_calls.question(question, **details).without_waiting()))

    async def submit_approval(self, question: str | None = None, **details: Unpack[Approval]) -> Decision:
        """Asks for permission, and returns at once."""
        return decision_of(await self._asker.submit(_calls.approval(question, **details).without_waiting()))

    @overload
    async def wait(
        self, request: Decision, *, timeout: Duration | None = None, dialect: str | None = None
    ) -> Decision: ...
    @overload
    async def wait(
        self, request: Result | str, *, timeout: Duration | None = None, dialect: str | None = None
    ) -> Result: ...
    async def wait(
        self, request: Result | str, *, timeout: Duration | None = None, dialect: str | None = None
    ) -> Result:
        """Waits for a request, given by its result or its id. That of an approval is a `Decision`."""
        return result_of(await self._asker.wait(_id(request), dialect, timeout))

    async def withdraw(self, request: Result | str) -> Result:
        """Takes a request back. If it was settled before, this gives that result."""
        return result_of(await self._asker.withdraw(_id(request)))

    async def read(self, attachment: Attachment) -> bytes:
        """Fetches the bytes of a file that the person attached."""
        return await self._asker.read(attachment)

    @property
    def _asker(self) -> Asker:
        return Asker(self._link, awaiting)


def asker_of(client: Client | None, agent: str, waiter: Waiter) -> Asker:
    """Lets an adapter use either kind of client, or a new one under the name of its framework."""
    return Asker((client or Client(agent=agent))._link, waiter)


async def _ask(
    client: Client, waiter: Waiter, question: str | Mapping[str, Any], timeout: Duration | None, details: Question
) -> Result:
    asker, call = Asker(client._link, waiter), _calls.question(question, **details)
    goes_ahead = details.get("assume") is not None or (isinstance(question, Mapping) and question.get("wait") is False)
    return result_of((await asker.ask([call], 0 if goes_ahead else timeout))[0])


def _id(request: Result | str) -> str:
    return request.id if isinstance(request, Result) else request
