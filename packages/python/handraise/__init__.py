"""Ask a person, and really pause until they answer.

from handraise import Handraise

database = Handraise().ask("Which database?", options=["Postgres", "SQLite"]).value
"""

from ._calls import Option
from ._client import AsyncHandraise, Handraise
from ._errors import (
    BadCall,
    HandraiseError,
    KeyReused,
    NoAnswer,
    NotFound,
    NotPaused,
    Paused,
    Unauthorized,
    Unavailable,
)
from ._results import Answer, By, Decision, Result, Status
from ._runs import Store

__all__ = [
    "Answer",
    "AsyncHandraise",
    "BadCall",
    "By",
    "Decision",
    "Handraise",
    "HandraiseError",
    "KeyReused",
    "NoAnswer",
    "NotFound",
    "NotPaused",
    "Option",
    "Paused",
    "Result",
    "Status",
    "Store",
    "Unauthorized",
    "Unavailable",
]
