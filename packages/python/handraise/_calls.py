"""Turns a method's arguments into a call. The inbox alone judges it."""

import hashlib
import json
import logging
import os
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, Literal, TypedDict

from ._errors import BadCall
from ._files import File, Packer

Duration = float | timedelta
Attachments = Sequence[File | str | os.PathLike[str]]
InputType = Literal["text", "number", "integer", "date"]
Entry = str | float | date

log = logging.getLogger("handraise")

# A server that is too old for these fields would ignore them, and show a secret in clear.
_RICHER = re.compile(r'"required": true|"(input|attachments)": [\[{]')
# The inbox knows a secret by any of these marks, however it is spelt, and also in JSON inside a string.
_SECRET_FLAG = r"((is)?(secret|sensitive|password)|masked|writeonly):(true|yes|1)"
_SECRET_TYPE = r"([a-z]*type|kind|format|input):\[?(null,)?(password|secret)"
_SECRET = re.compile(rf"[{{,]({_SECRET_FLAG}|{_SECRET_TYPE})[,}}\]]", re.IGNORECASE)
_FILES_AND_SPELLING = re.compile(r"""\\+[nrt]|"data": "[^"]*"|[\s\\"'_/-]""")


class _Labelled(TypedDict):
    label: str


class Option(_Labelled, total=False):
    """An option that has more than a label."""

    description: str
    preview: str
    """Markdown, shown while the option is in focus."""
    attachments: Sequence[File]
    """Pictures are shown side by side with those of the other options."""


class Filing(TypedDict, total=False):
    context: str | None
    """Markdown, shown with the question."""
    attachments: Attachments | None
    """Pictures and other files to show with the question. A path is read by this process."""
    key: str | None
    """The same key gives the same request, and so the same answer, across restarts and at any age."""
    expire_after: Duration | None
    """Ends the request as `expired` if nobody has answered by then."""
    conversation: str | None
    """Names the run that asks, in the inbox and in webhooks."""
    rule: str | None
    """Refuses the call unless the inbox puts it under the rule of this name."""
    requested_by: str | None
    """The person who wants this. Under a rule they have no vote on it."""


class Question(Filing, total=False):
    options: Iterable[str | Option] | None
    multi_select: bool | None
    recommended: str | int | None
    """A label or an index. It is only shown."""
    header: str | None
    """A word or two that name the question."""
    allow_text: bool | None
    """False limits the answer to the options."""
    secret: bool | None
    """Masks what the person types. Only this asker gets it, and only once."""
    type: InputType | None
    """Checks the answer, and gives it in one form, as in `1500.5` or `2027-03-01`."""
    min: Entry | None
    """The least number, the earliest date or the fewest characters, by `type`."""
    max: Entry | None
    initial: Entry | None
    """Text for the person to edit."""
    required: bool | None
    """Keeps the question from being skipped."""
    assume: str | None
    """What the asker goes on with meanwhile. It is for `submit`."""
    dialect: str | None
    """Gives the result also as the text that this harness takes. That is for a model, so a secret goes to a file."""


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
    may_ask_secret: bool = False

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
    secret: bool | None = None,
    type: InputType | None = None,
    min: Entry | None = None,
    max: Entry | None = None,
    initial: Entry | None = None,
    required: bool | None = None,
    assume: str | None = None,
    context: str | None = None,
    attachments: Attachments | None = None,
    dialect: str | None = None,
    key: str | None = None,
    expire_after: Duration | None = None,
    conversation: str | None = None,
    rule: str | None = None,
    requested_by: str | None = None,
) -> Call:
    if isinstance(options, str):
        raise BadCall(f"`options` is one text: give a list of labels, as in options=[{options!r}, …]")
    fields = _present(
        options=options and [option if isinstance(option, Mapping) else {"label": option} for option in options],
        multiSelect=multi_select,
        recommended=recommended,
        header=header,
        allowText=allow_text,
        secret=secret,
        input=_input(type, min, max, initial),
        required=required,
        assume=assume,
        context=context,
        attachments=_files(attachments),
        wait=None if assume is None else False,
        **_demands(rule, requested_by),
    )
    if isinstance(asked, Mapping):
        # A model may have written the call, so these are neither obeyed nor refused there.
        for name in filter(asked.__contains__, ("key", "timeout", "expire_after", "conversation")):
            log.warning("handraise: `%s` has no effect inside the call: give it as a keyword argument", name)
    call = {**asked, **fields} if isinstance(asked, Mapping) else {"question": asked, **fields}
    body = _encode(call)
    may_ask_secret = bool(_SECRET.search(_FILES_AND_SPELLING.sub("", body)))
    needs = _needs_rules(call) or ("richer" if may_ask_secret or _RICHER.search(body) else None)
    parameters = _present(dialect=dialect, needs=needs, expireAfter=seconds(expire_after), conversation=conversation)
    # A program means its labels as they stand, where a model's "1. " is numbering.
    return Call(
        body, _header(key), parameters, "always" if isinstance(asked, Mapping) else "if_refused", may_ask_secret
    )


def approval(
    asked: str | None = None,
    *,
    tool: str | None = None,
    input: Mapping[str, Any] | None = None,
    editable: bool = False,
    context: str | None = None,
    attachments: Attachments | None = None,
    key: str | None = None,
    expire_after: Duration | None = None,
    conversation: str | None = None,
    rule: str | None = None,
    requested_by: str | None = None,
) -> Call:
    if tool is None and (input is not None or editable):
        raise BadCall("`input` and `editable` need a `tool`: name what would be run")
    if tool is None and asked is None:
        raise BadCall("say what is to be approved: give a question, a `tool` or both")
    action = None if tool is None else {"tool": tool, "input": {} if input is None else input, "editable": editable}
    body = _present(kind="approval", question=asked, context=context, action=action, attachments=_files(attachments))
    body |= _demands(rule, requested_by)
    needs = _needs_rules(body) or ("richer" if attachments else "approvals")
    parameters = _present(needs=needs, expireAfter=seconds(expire_after), conversation=conversation)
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


def _demands(rule: str | None, requested_by: str | None) -> dict[str, str]:
    """The inbox reads a blank as absent, but here it is most likely a variable that was not set."""
    for name, value in (("rule", rule), ("requested_by", requested_by)):
        if value is not None and not str(value).strip():
            raise BadCall(f"`{name}` is blank: give a name, or leave it out")
    return _present(rule=rule, requestedBy=requested_by)


def _needs_rules(call: Mapping[str, Any]) -> str | None:
    return "rules" if call.get("rule") or call.get("requestedBy") else None


def _input(type: InputType | None, min: Entry | None, max: Entry | None, initial: Entry | None) -> object:
    given = _present(type=type, min=min, max=max, initial=initial)
    return {name: str(it) if name == "initial" or isinstance(it, date) else it for name, it in given.items()} or None


def _files(attachments: Attachments | None) -> list[object] | None:
    if isinstance(attachments, (str, bytes, os.PathLike, File)):
        raise BadCall('`attachments` is one thing: give a list, as in attachments=["a.png", File("b.png", data)]')
    return [File(it) if isinstance(it, (str, os.PathLike)) else it for it in attachments or ()] or None


def _present(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _encode(call: Mapping[str, Any]) -> str:
    packer = Packer()

    def as_dict(value: object) -> dict[str, Any]:
        if isinstance(value, File):
            return packer.pack(value)
        if not isinstance(value, Mapping):
            raise TypeError(f"it holds a {type(value).__name__}")
        return dict(value)

    try:
        return json.dumps(call, allow_nan=False, ensure_ascii=False, default=as_dict).encode().decode()
    except BadCall:
        raise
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
