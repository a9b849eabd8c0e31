"""Turns a method's arguments into a call. The inbox alone judges it."""

import hashlib
import json
import logging
import re
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Literal, TypedDict

from ._errors import BadCall

Duration = float | timedelta

log = logging.getLogger("handraise")


class _Labelled(TypedDict):
    label: str


class Option(_Labelled, total=False):
    """An option that has more than a label."""

    description: str
    preview: str
    """Markdown, shown while the option is in focus."""


class Filing(TypedDict, total=False):
    context: str | None
    """Markdown, shown with the question."""
    key: str | None
    """The same key gives the same request, and so the same answer, across restarts and at any age."""
    expire_after: Duration | None
    """Ends the request as `expired` if nobody has answered by then."""
    conversation: str | None
    """Names the run that asks, in the inbox and in webhooks."""


class Question(Filing, total=False):
    options: Iterable[str | Option] | None
    multi_select: bool | None
    recommended: str | int | None
    """A label or an index. It is only shown."""
    header: str | None
    """A word or two that name the question."""
    allow_text: bool | None
    """False limits the answer to the options."""
    assume: str | None
    """What the asker goes on with meanwhile. It is for `submit`."""
    dialect: str | None
    """Gives the result also as the text that this harness takes."""


class Approval(Filing, total=False):
    tool: str | None
    """The name of what would be run."""
    input: Mapping[str, Any] | None
    """What that tool would get. Run it with the decision's `input`."""
    editable: bool
    """Lets the person change the values of `input`."""


@dataclass(frozen=True)
class Call:
    body: str
    """A call in JSON."""
    key: str | None
    parameters: Mapping[str, Any]
    repairs: Literal["never", "if_refused", "always"]

    def keyed(self, *names: object) -> "Call":
        """Unless it has a key, makes one of `names` and its content, so that no other action can get its answer."""
        return replace(self, key=self.key or digest([*names, self.body]))

    def within(self, conversation: str | None) -> "Call":
        return replace(self, parameters={**self.parameters, "conversation": conversation})

    def without_waiting(self) -> "Call":
        return replace(self, parameters={**self.parameters, "noWait": "true"})


def question(
    asked: str | Mapping[str, Any],
    *,
    options: Iterable[str | Option] | None = None,
    multi_select: bool | None = None,
    recommended: str | int | None = None,
    header: str | None = None,
    allow_text: bool | None = None,
    assume: str | None = None,
    context: str | None = None,
    dialect: str | None = None,
    key: str | None = None,
    expire_after: Duration | None = None,
    conversation: str | None = None,
) -> Call:
    if isinstance(options, str):
        raise BadCall(f"`options` is one text: give a list of labels, as in options=[{options!r}, …]")
    fields = _present(
        options=options and [option if isinstance(option, Mapping) else {"label": option} for option in options],
        multiSelect=multi_select,
        recommended=recommended,
        header=header,
        allowText=allow_text,
        assume=assume,
        context=context,
        wait=None if assume is None else False,
    )
    parameters = _present(dialect=dialect, expireAfter=seconds(expire_after), conversation=conversation)
    if isinstance(asked, Mapping):
        # A model may have written the call, so these are neither obeyed nor refused there.
        for name in filter(asked.__contains__, ("key", "timeout", "expire_after", "conversation")):
            log.warning("handraise: `%s` has no effect inside the call: give it as a keyword argument", name)
        return Call(_encode({**asked, **fields}), _header(key), parameters, "always")
    # A program means its labels as they stand, where a model's "1. " is numbering.
    return Call(_encode({"question": asked, **fields}), _header(key), parameters, "if_refused")


def approval(
    asked: str | None = None,
    *,
    tool: str | None = None,
    input: Mapping[str, Any] | None = None,
    editable: bool = False,
    context: str | None = None,
    key: str | None = None,
    expire_after: Duration | None = None,
    conversation: str | None = None,
) -> Call:
    if tool is None and (input is not None or editable):
        raise BadCall("`input` and `editable` need a `tool`: name what would be run")
    if tool is None and asked is None:
        raise BadCall("say what is to be approved: give a question, a `tool` or both")
    action = None if tool is None else {"tool": tool, "input": {} if input is None else input, "editable": editable}
    body = _present(kind="approval", question=asked, context=context, action=action)
    parameters = _present(needs="approvals", expireAfter=seconds(expire_after), conversation=conversation)
    # A repair would be a guess at what to run.
    return Call(_encode(body), _header(key), parameters, "never")


def as_markdown(data: object) -> str | None:
    """Shows data as it stands, in a context. Nothing in an indented block can end it, as backticks end a fence."""
    text = data if isinstance(data, str) else json.dumps(data, indent=2, ensure_ascii=False)
    return None if data in (None, "", {}) else textwrap.indent(text, "    ")


def seconds(duration: Duration | None) -> float | None:
    return duration.total_seconds() if isinstance(duration, timedelta) else duration


def digest(value: object) -> str:
    # Keys can be sorted only once all of them are text.
    plain = json.loads(json.dumps(value, default=repr, skipkeys=True))
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:32]


def _present(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _encode(call: Mapping[str, Any]) -> str:
    def as_dict(value: object) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise TypeError(f"it holds a {type(value).__name__}")
        return dict(value)

    try:
        return json.dumps(call, allow_nan=False, ensure_ascii=False, default=as_dict).encode().decode()
    except (TypeError, ValueError) as error:
        raise BadCall(f"the call cannot be written as JSON: {error}") from None


def _header(key: str | None) -> str | None:
    """A key travels in an HTTP header, which has no control characters and loses spaces at its ends."""
    if key is None:
        return None
    text = str(key)
    if not text.strip():
        raise BadCall("the key is blank: give one that names this question, or leave it out")
    return hashlib.sha256(text.encode()).hexdigest() if re.search(r"[\x00-\x1f\x7f]|^ | $", text) else text
