"""What can go wrong."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._results import Result


class HandraiseError(Exception):
    """The base class of this library's own errors."""

    code: str = "failed"
    """A stable name for the cause, such as `bad_call` or `no_answer`. An error that comes from the inbox has its code
    from `docs/reference/http-api.md`.
    """


class BadCall(HandraiseError, ValueError):
    """The call was refused, and nobody was asked. The message says how to mend it."""

    code = "bad_call"
    field: str | None = None
    """The field at fault, where it is known."""


class Unauthorized(HandraiseError):
    """The token is missing, wrong or revoked, or it may not do this."""

    code = "unauthorized"


class NotFound(HandraiseError, LookupError):
    """The inbox has no such request that this asker may see."""

    code = "not_found"


class KeyReused(HandraiseError):
    """The key was used before, for a different call."""

    code = "key_reused"
    id: str
    """The id of the request that has the key."""


class Unavailable(HandraiseError):
    """The inbox could not be reached, even after more tries."""

    code = "unavailable"


class NoAnswer(HandraiseError):
    """A value was needed, but no person has given one. The error's `result` says why."""

    code = "no_answer"

    def __init__(self, result: "Result") -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        reason = f" ({self.result.note})" if self.result.note else ""
        return f"request {self.result.id} is {self.result.status}{reason}, so it has no person's answer"


class NoSecret(HandraiseError):
    """The person gave a secret, but it was handed over before, or it went to the answer's `file`."""

    code = "no_secret"


class Paused(HandraiseError):
    """Nobody answered within an adapter's `pause_after`. The error's `ids` lists the requests that still wait.

    A `request.settled` webhook can tell you when to go on, as in `docs/guides/serverless.md`. Then call the adapter
    with None as its input. The first input would do too, but if the run has ended, that starts it anew.

    ```python
    async def advance(name, prompt=None):  # A new task has a prompt, and the webhook gives none.
        with suppress(Paused, NotPaused):
            return await run(agent, prompt, state=store_of(name), name=name, pause_after=0)
    ```

    Each request has its own event, and an event can come twice, so hold a lock on the run while you go on with it.
    """

    code = "paused"

    def __init__(self, ids: list[str]) -> None:
        super().__init__(ids)
        self.ids = ids

    def __str__(self) -> str:
        return f"the run is paused until a person answers {', '.join(self.ids)}"


class NotPaused(HandraiseError):
    """An adapter got None as its input, but it has no paused run to go on with.

    In a webhook's handler you can ignore this, since it means that the run has ended or is another agent's.
    """

    code = "not_paused"


_KINDS: Mapping[str, type[HandraiseError]] = {
    "bad_call": BadCall,
    "invalid": BadCall,
    "too_large": BadCall,
    "unauthorized": Unauthorized,
    "forbidden": Unauthorized,
    "not_found": NotFound,
    "key_reused": KeyReused,
    "unavailable": Unavailable,
    "too_many_connections": Unavailable,
    "slow_body": Unavailable,
}


def error_of(problem: Mapping[str, Any]) -> HandraiseError:
    error = _KINDS.get(problem["code"], HandraiseError)(problem["detail"])
    vars(error).update({name: problem[name] for name in ("code", "field", "id") if name in problem})
    return error
