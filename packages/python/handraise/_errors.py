"""What can go wrong."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._results import Result


class HandraiseError(Exception):
    """The base of all errors of this library."""

    code: str = "failed"
    """A stable name for the cause. Those that an inbox gives are the codes of its HTTP API."""


class BadCall(HandraiseError, ValueError):
    """The call was refused, and nobody was asked."""

    code = "bad_call"
    field: str | None = None
    """The field at fault, where it is known."""


class Unauthorized(HandraiseError):
    """The token is missing, wrong or revoked."""

    code = "unauthorized"


class NotFound(HandraiseError, LookupError):
    """The inbox has no such request that this asker may see."""

    code = "not_found"


class KeyReused(HandraiseError):
    """The key belongs to another call."""

    code = "key_reused"
    id: str
    """The request that has the key."""


class Unavailable(HandraiseError):
    """The inbox could not be reached, though that was tried again."""

    code = "unavailable"


class NoAnswer(HandraiseError):
    """A value was wanted of a request to which no person has given one."""

    code = "no_answer"

    def __init__(self, result: "Result") -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        reason = f" ({self.result.note})" if self.result.note else ""
        return f"request {self.result.id} is {self.result.status}{reason}, so it has no person's answer"


class NoSecret(HandraiseError):
    """The person gave a secret, but this result does not hold it."""

    code = "no_secret"


class Paused(HandraiseError):
    """An adapter's `pause_after` has passed. The requests stay, and the same call takes the run up again."""

    code = "paused"

    def __init__(self, ids: list[str]) -> None:
        super().__init__(ids)
        self.ids = ids

    def __str__(self) -> str:
        return f"the run is paused until a person answers {', '.join(self.ids)}"


class NotPaused(HandraiseError):
    """An adapter was told to take up a run that has ended, or that never began."""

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
