"""What the adapters share: asking for a run's approvals, and keeping the run while it waits."""

import json
import os
import tempfile
import uuid
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ._asker import Asker
from ._calls import Call, Duration, approval, digest, log
from ._errors import HandraiseError, NotPaused, Paused
from ._results import Decision, Json, Result, decision_of

_MAY_HAVE_RUN = "This was approved before, and the run was cut off after that. **It may have been done already.**"


class Store(Protocol):
    """A place for one paused run, such as a row in your database. Any object with these two methods will do."""

    async def load(self) -> str | None:
        """Gives the text that was last saved, or None if there is none."""

    async def save(self, text: str | None) -> None:
        """Replaces the saved text. None means that the run has ended."""


State = str | os.PathLike[str] | Store
"""Where an adapter keeps one run while it waits: the path of a file, or a `Store`.

The run is saved before anybody is asked, and removed when it ends. After a restart, make the same call, and the person
is not asked twice. While the run is paused, a different input is refused, and None goes on with whatever run is there.
Go on with a run in only one process at a time, since two would both continue it.

Each approval is used only once. If the run fails or is cut off between an approval and its next pause, the person is
asked again, and is told that the action may have been done already. Other answers are kept.
"""


async def settle(asker: Asker, calls: Sequence[Call], pause_after: Duration | None) -> list[Json]:
    results = await asker.ask(calls, pause_after)
    if pending := [result["id"] for result in results if result["status"] == "pending"]:
        raise Paused(pending)
    return results


def warn_of_files(result: Result) -> None:
    """For a result of which the framework takes only a verdict or a bare value."""
    if result.attachments:
        names = ", ".join(repr(file.path or file.name) for file in result.attachments)
        log.warning("handraise: the framework has no place for the files attached to request %s: %s", result.id, names)


class Action(NamedTuple):
    tool: str
    input: Json
    context: str | None = None


@dataclass(frozen=True)
class _Saved:
    input: str
    """A digest of what the run was started with."""
    pause: str
    """A random name, from which the keys of this pause's requests are made."""
    spent: list[int]
    """The place of each action whose grant was used, once for each time."""
    state: str
    version: int = 1


class Run:
    """A run of a framework that leaves it to its caller to keep the state."""

    def __init__(self, asker: Asker, state: State | None, name: str | None, pause_after: Duration | None) -> None:
        if state is None and pause_after is not None:
            raise ValueError("`pause_after` needs a `state`, from which the run can be taken up again")
        self._asker, self._pause_after = asker, pause_after
        self._store: Store | None = _File(Path(state).expanduser()) if isinstance(state, (str, os.PathLike)) else state
        self._name = name or (str(self._store) if isinstance(self._store, _File) else None)
        self._saved: _Saved | None = None

    async def load(self, input: object) -> str | None:
        """The framework's state, if the run is paused. An `input` of None takes up whatever run is there."""
        self._input = digest(input)
        if not self._store or not (text := await self._store.load()):
            if input is None:
                raise NotPaused("the input is None, but no run is paused in `state`: it has ended, or never began")
            return None
        try:
            self._saved = _Saved(**json.loads(text))
        except (TypeError, ValueError):
            raise HandraiseError(f"{self._store} holds no run that this adapter saved: name another `state`") from None
        if input is not None and self._saved.input != self._input:
            raise HandraiseError(
                f"{self._store} holds a paused run that had another input: "
                "give None as the input to take it up, or name another `state`"
            )
        self._input = self._saved.input
        return self._saved.state

    async def pause(self, serialize: Callable[[], str]) -> None:
        """Saves the state. One that has no place to go is not serialized, since not every state can be."""
        if self._store:
            await self._save(_Saved(self._input, uuid.uuid4().hex, [], serialize()))

    async def decide(self, actions: Sequence[Action], editable: bool) -> list[Decision]:
        calls = [self._call(action, place, editable) for place, action in enumerate(actions)]
        decisions = [decision_of(result) for result in await settle(self._asker, calls, self._pause_after)]
        granted = [place for place, decision in enumerate(decisions) if decision]
        for place in granted:
            warn_of_files(decisions[place])
        if self._saved and granted:
            # A run that is cut off from here on must not spend the same yes twice.
            await self._save(replace(self._saved, spent=self._saved.spent + granted))
        return decisions

    def _call(self, action: Action, place: int, editable: bool) -> Call:
        times_spent = self._saved.spent.count(place) if self._saved else 0
        context = _MAY_HAVE_RUN if times_spent else action.context
        call = approval(tool=action.tool, input=action.input, editable=editable, context=context).within(self._name)
        return call.keyed(self._saved.pause, place, times_spent) if self._saved else call

    async def end(self) -> None:
        if self._store and self._saved:
            await self._store.save(None)

    async def _save(self, saved: _Saved) -> None:
        assert self._store
        await self._store.save(json.dumps(asdict(saved)))
        self._saved = saved


@dataclass(frozen=True)
class _File:
    path: Path

    def __str__(self) -> str:
        return str(self.path)

    async def load(self) -> str | None:
        return self.path.read_text("utf-8-sig", "replace") if self.path.exists() else None

    async def save(self, text: str | None) -> None:
        if text is None:
            return self.path.unlink(missing_ok=True)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self.path.parent, prefix=self.path.name, delete=False) as new:
            new.write(text.encode())
            new.flush()
            os.fsync(new.fileno())
        os.replace(new.name, self.path)


def input_of(arguments: Any) -> Json:
    """A tool's arguments as an object. Some tools take bare text, and a model may send broken JSON."""
    try:
        parsed = json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        parsed = None
    return parsed if isinstance(parsed, dict) else {"input": arguments}
