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
    NoSecret,
    NotFound,
    NotPaused,
    Paused,
    Unauthorized,
    Unavailable,
)
from ._files import File
from ._results import Answer, Attachment, By, Decision, Result, Status, Vote
from ._runs import Store

__all__ = [
    "Answer",
    "AsyncHandraise",
    "Attachment",
    "BadCall",
    "By",
    "Decision",
    "File",
    "Handraise",
    "HandraiseError",
    "KeyReused",
    "NoAnswer",
    "NoSecret",
    "NotFound",
    "NotPaused",
    "Option",
    "Paused",
    "Result",
    "Status",
    "Store",
    "Unauthorized",
    "Unavailable",
    "Vote",
]
