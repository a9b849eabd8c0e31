"""An inbox with a scripted person, for your own tests.

```python
from handraise import Handraise
from handraise.testing import FakeInbox, allow

with FakeInbox([allow(edits={"cents": 250})]) as inbox:
    decision = Handraise().approve(tool="refund", input={"cents": 500}, editable=True)
assert decision.input == {"cents": 250}
assert inbox.requests[0]["request"]["action"]["tool"] == "refund"
```
"""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, final

from ._link import Link
from ._pipe import Pipe, binary
from ._results import Json
from ._transport import Message

__all__ = ["FakeInbox", "Reply", "allow", "attach", "decline", "deny"]


@dataclass(frozen=True)
class Act:
    """What the person does, as the arguments of a `handraise` command."""

    command: str
    flags: tuple[str, ...] = ()
    words: tuple[str, ...] = ()


Reply = str | list[str] | Act | None
"""What the scripted person does with one request.

- A text is typed as the answer, as with `handraise answer`. A list has one text for each question.
- An `Act` is what `allow`, `deny`, `decline` or `attach` returns.
- None leaves the request pending, until you call the inbox's `answer`.
"""


def allow(note: str | None = None, *, edits: Mapping[str, Any] | None = None) -> Act:
    """Grants an approval. If it is editable, `edits` gives new values for its input."""
    changes = (f"--set={key}={new if isinstance(new, str) else json.dumps(new)}" for key, new in (edits or {}).items())
    return Act("answer", (*_flag("note", note), *changes), ("yes",))


def deny(reason: str | None = None) -> Act:
    """Denies an approval."""
    return Act("answer", _flag("note", reason), ("no",))


def decline(reason: str | None = None) -> Act:
    """Chooses not to answer, which ends the request as `declined`."""
    return Act("decline", _flag("reason", reason))


def attach(*paths: str | os.PathLike[str], reply: Reply = None) -> Act:
    """Attaches files to `reply`. Without a reply, it answers with the files alone."""
    act = _act(reply or [])
    return replace(act, flags=(*act.flags, *(f"--attach={os.fspath(path)}" for path in paths)))


@final
class FakeInbox:
    """Inside its `with` block, every client and adapter in this process asks it, and no real person.

    So tests that share a process must not run at the same time. It is a real inbox in a temporary folder, and refuses
    the calls and the answers that any inbox would. A refused reply, or a request beyond the end of the script, raises
    `AssertionError` in the code that asked.
    """

    requests: list[Json]
    """Each request in the order of asking, as `handraise show --json` gave it before its reply."""

    def __init__(self, script: Iterable[Reply] | Callable[[Json], Reply] = ()) -> None:
        """`script` lists a reply for each new request in turn, or is a function from a request to its reply."""
        self.requests = []
        self._reply_to = script if callable(script) else _in_turn(script)

    def __enter__(self) -> FakeInbox:
        self._home = tempfile.TemporaryDirectory(prefix="handraise-", ignore_cleanup_errors=True)
        Path(self._home.name, "config.toml").write_text("[notify]\ndesktop = false\nopen_page = false\n")
        inherited = {
            name: value for name, value in os.environ.items() if name not in ("HANDRAISE_INBOX", "HANDRAISE_TOKEN")
        }
        self._environment = inherited | {"HANDRAISE_HOME": self._home.name}
        self._pipe = Pipe(os.getcwd(), self._environment)
        # One person answers one request at a time, in the order of asking.
        self._person = ThreadPoolExecutor(1)
        self._outer, Link.fake = Link.fake, self._send
        return self

    def __exit__(self, *_: object) -> None:
        Link.fake = self._outer
        self._person.shutdown()
        self._pipe.close()
        self._home.cleanup()

    def answer(self, id: str, reply: Reply) -> None:
        """Replies to a request that the script left pending."""
        if reply is not None:
            act = _act(reply)
            self._command(act.command, *act.flags, "--", id, *act.words)

    def _send(self, message: Message) -> Future[Json]:
        return self._pipe(message) if message.body is None else self._person.submit(self._ask, message)

    def _ask(self, message: Message) -> Json:
        result = self._pipe(message).result()
        if "code" not in result and all(record["id"] != result["id"] for record in self.requests):
            self.requests.append(record := json.loads(self._command("show", "--json", result["id"])))
            self.answer(record["id"], self._reply_to(record))
        return result

    def _command(self, *arguments: str) -> str:
        command = [binary(self._environment), *arguments]
        done = subprocess.run(
            command, env=self._environment, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False
        )
        if done.returncode != 0:
            raise AssertionError(f"the fake inbox refused its script's reply: {done.stderr.strip()}")
        return done.stdout


def _act(reply: str | list[str] | Act) -> Act:
    if isinstance(reply, Act):
        return reply
    return Act("answer", words=(reply,) if isinstance(reply, str) else tuple(reply))


def _in_turn(script: Iterable[Reply]) -> Callable[[Json], Reply]:
    replies = iter([script] if isinstance(script, str) else script)

    def reply_to(record: Json) -> Reply:
        for reply in replies:
            return reply
        raise AssertionError(f"the fake inbox has no reply left for {json.dumps(record['request'])}")

    return reply_to


def _flag(name: str, value: str | None) -> tuple[str, ...]:
    return () if value is None else (f"--{name}={value}",)
