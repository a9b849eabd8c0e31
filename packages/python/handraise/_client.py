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
        """With no arguments, the client finds the same inbox as the `handraise` command. There is nothing to close.

        Given a server's URL and a token, here or in the environment, the client works **over HTTP**. For any other
        inbox it starts the binary that came with it, or the one that `HANDRAISE_BIN` names, which a bundled program
        must set. All clients with the same settings share that process, which ends after ten idle seconds.

        Args:
            inbox: A server's URL or a `postgres://` URL. The default is `HANDRAISE_INBOX`, then the config's `inbox`,
                and then the local inbox.
            token: The token for that server. The default is `HANDRAISE_TOKEN`, and then the config's.
            home: The folder of the config and the local inbox. The default is `HANDRAISE_HOME`, and then
                `~/.handraise`.
            agent: The name that people see. A server shows the token's name instead.
            project: The project within which keys and remembered answers hold. The default is that of the working
                folder, and over HTTP there is none. Name one if your program may restart in another folder, or else the
                person is asked again.
        """
        self._link = Link(inbox, token, home, agent, project)


class Handraise(Client):
    """A client that asks a person, and blocks until they have answered. In asyncio, use `AsyncHandraise`.

    When the inbox cannot be reached, the client logs a warning to the `handraise` logger and tries again. It does so
    for 30 seconds while it sends a new request, and without end while it waits for an answer. A `timeout` shortens
    both. A wrong token fails at once.
    """

    def ask(
        self, question: str | Mapping[str, Any], *, timeout: Duration | None = None, **details: Unpack[Question]
    ) -> Result:
        """Asks a question, and waits until it is answered or ends in another way. `Question` lists the keyword
        arguments.

        ```python
        replicas = int(client.ask("How many replicas?", type="integer", min=1, max=10).value)
        token = client.ask("What is the deploy token?", secret=True).value
        ```

        `question` can also be a whole call as a model sent it, which may hold several questions, as
        `docs/reference/calls.md` shows. Give a key or a timeout beside such a call, as in `ask(call, key="db")`. Inside
        it, where a model could have written them, they have no effect and bring a warning.

        There are several ways to stop waiting:

        - When `timeout` passes, you get a `pending` result, and the request stays for a later `wait`.
        - When `expire_after` passes, the request ends, and you get an `expired` result.
        - Ctrl-C and `SystemExit` withdraw the request, unless it has a key. A withdrawn key stays withdrawn, so a
          request with a key is left for the restarted program.
        - If the process is killed, the request stays.
        """
        return finish(_ask(self, blocking, question, timeout, details))

    def approve(
        self, question: str | None = None, *, timeout: Duration | None = None, **details: Unpack[Approval]
    ) -> Decision:
        """Asks for permission, and waits as `ask` does. Give a question, a `tool` or both. `Approval` lists the keyword
        arguments.

        ```python
        decision = client.approve(tool="refund", input={"cents": 500}, editable=True)
        if decision.approved:
            print("Refunding", decision.input["cents"])
        ```

        Act on `decision.input`, since the person may have changed it. Do not gate an action on `ask`, to which "No" is
        an answer like any other.
        """
        return decision_of(finish(self._asker.ask([_calls.approval(question, **details)], timeout))[0])

    def submit(self, question: str | Mapping[str, Any], **details: Unpack[Question]) -> Result:
        """Asks as `ask` does, but returns at once. Get the answer later with `wait`, in this process or another.

        ```python
        request = client.submit("Which database?", options=["Postgres", "SQLite"])
        result = client.wait(request.id)
        ```

        A webhook can tell your program when to come back, as in `docs/guides/serverless.md`.
        """
        return result_of(finish(self._asker.submit(_calls.question(question, **details).without_waiting())))

    def submit_approval(self, question: str | None = None, **details: Unpack[Approval]) -> Decision:
        """Asks for permission as `approve` does, but returns at once. Get the decision later with `wait`."""
        return decision_of(finish(self._asker.submit(_calls.approval(question, **details).without_waiting())))

    @overload
    def wait(self, request: Decision, *, timeout: Duration | None = None, dialect: str | None = None) -> Decision: ...
    @overload
    def wait(self, request: Result | str, *, timeout: Duration | None = None, dialect: str | None = None) -> Result: ...
    def wait(self, request: Result | str, *, timeout: Duration | None = None, dialect: str | None = None) -> Result:
        """Waits for a request, which you name by its id or by an earlier result. An approval gives a `Decision`.

        When `timeout` passes, you get a `pending` result. Interrupting the wait never withdraws the request. `dialect`
        is as in `Question`.
        """
        return result_of(finish(self._asker.wait(_id(request), dialect, timeout)))

    def withdraw(self, request: Result | str) -> Result:
        """Takes a request back. If it has already ended, as when a person answered first, you get that result."""
        return result_of(finish(self._asker.withdraw(_id(request))))

    def read(self, attachment: Attachment) -> bytes:
        """Fetches the bytes of a file that the person attached.

        ```python
        for attachment in client.ask("What does the screen show?").attachments:
            print(attachment.name, len(client.read(attachment)))
        ```
        """
        return finish(self._asker.read(attachment))

    @property
    def _asker(self) -> Asker:
        return Asker(self._link, blocking)


class AsyncHandraise(Client):
    """The client for asyncio. It has the same settings and methods as `Handraise`, and you await the methods.

    Use it rather than `asyncio.to_thread`, since Ctrl-C reaches only Python's main thread.
    """

    async def ask(
        self, question: str | Mapping[str, Any], *, timeout: Duration | None = None, **details: Unpack[Question]
    ) -> Result:
        """Asks a question and waits until it ends, as `Handraise.ask` does.

        When `timeout` passes, you get a `pending` result, and the request stays. Cancelling the task withdraws the
        request. One with a key stays, because Python cannot tell a cancellation from a shutdown.
        """
        return await _ask(self, awaiting, question, timeout, details)

    async def approve(
        self, question: str | None = None, *, timeout: Duration | None = None, **details: Unpack[Approval]
    ) -> Decision:
        """Asks for permission, and waits as `ask` does. If the decision is `approved`, act on its `input`."""
        return decision_of((await self._asker.ask([_calls.approval(question, **details)], timeout))[0])

    async def submit(self, question: str | Mapping[str, Any], **details: Unpack[Question]) -> Result:
        """Asks as `ask` does, but returns at once. Get the answer later with `wait`."""
        return result_of(await self._asker.submit(_calls.question(question, **details).without_waiting()))

    async def submit_approval(self, question: str | None = None, **details: Unpack[Approval]) -> Decision:
        """Asks for permission as `approve` does, but returns at once. Get the decision later with `wait`."""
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
        """Waits for a request, as `Handraise.wait` does. Cancelling the task never withdraws the request."""
        return result_of(await self._asker.wait(_id(request), dialect, timeout))

    async def withdraw(self, request: Result | str) -> Result:
        """Takes a request back. If it has already ended, as when a person answered first, you get that result."""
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
