"""Ask a person, and really pause until they answer. The library has no dependencies, and needs Python 3.10 or later.

```python
from handraise import Handraise

result = Handraise().ask("Which database?", options=["Postgres", "SQLite"], key="db")
print(result.value)
```

The program waits until a person answers, with `handraise` in another terminal or anywhere else. For a first tour, read
`docs/guides/your-own-agent.md`.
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
