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
"""A length of time, in seconds or as a `timedelta`."""
Attachments = Sequence[File | str | os.PathLike[str]]
"""A list of files to attach, each of which is a path or a `File`."""
InputType = Literal["text", "number", "integer", "date"]
"""The kinds of text that a question can ask for."""
Entry = str | float | date
"""A value for `min`, `max` or `initial`."""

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
    """The text that the person chooses, and that the answer holds."""


class Option(_Labelled, total=False):
    """An option that has more than a label, such as `{"label": "SQLite", "description": "One file"}`."""

    description: str
    """A line that explains the option."""
    preview: str
    """Markdown that is shown while the option is in focus."""
    attachments: Sequence[File]
    """The option's files. Its pictures are shown side by side with those of the other options."""


class Filing(TypedDict, total=False):
    """The keyword arguments that both questions and approvals take. All are optional."""

    context: str | None
    """Markdown that is shown with the question."""
    attachments: Attachments | None
    """Pictures and other files to show with the question. Your process reads a path, wherever it is."""
    key: str | None
    """A name for this one decision, such as a job's id. The same agent and project with the same key get the same
    request, and so the same answer, across restarts and at any age. A different call under that key raises `KeyReused`.
    """
    expire_after: Duration | None
    """Ends the request as `expired` if nobody has answered after this long."""
    conversation: str | None
    """Names the run that asks, in the inbox and in webhooks."""
    rule: str | None
    """Refuses the call unless the inbox puts it under the rule of this name. See `docs/reference/rules.md`."""
    requested_by: str | None
    """The person who wants this done. Under a rule, they have no vote on it."""


class Question(Filing, total=False):
    """The keyword arguments of `ask` and `submit`, which also take those of `Filing`. All are optional."""

    options: Iterable[str | Option] | None
    """The options to choose from. Without any, the person types an answer."""
    multi_select: bool | None
    """Lets the person choose several options, which you read from the result's `values`."""
    recommended: str | int | None
    """The label or the index of the option to show as your suggestion."""
    header: str | None
    """A word or two that name the question."""
    allow_text: bool | None
    """Set this to False to limit the answer to the options. By default, the person may write their own."""
    secret: bool | None
    """Masks what the person types, and makes `type` and `initial` have no effect. The secret is in the result's `value`
    and its answer's `text`, but in no `repr` or JSON of the result. It is handed over once, so after a second `wait`,
    or a repeat with the same key, `value` raises `NoSecret`.

    Over HTTP a lost reply does not lose the secret, since the client has the server wipe it only after it has arrived.
    If that last step fails, you get the result and a warning, and the server still holds the secret.
    """
    type: InputType | None
    """Checks the answer. It still comes as text, but always in one form, such as `1500.5` or `2027-03-01`."""
    min: Entry | None
    """The least number, the earliest date or the fewest characters, depending on `type`."""
    max: Entry | None
    """The greatest number, the latest date or the most characters, depending on `type`."""
    initial: Entry | None
    """Text for the person to edit."""
    required: bool | None
    """Keeps the question from being skipped, or from being answered with files alone."""
    assume: str | None
    """The label or text that you go on with meanwhile, which the person sees. With it, even `ask` returns at once. The
    later answer's `assumption` says whether the person agreed.
    """
    dialect: str | None
    """Names the format in which a model gets the result, from `docs/reference/dialects.md`. The result's `dialect` then
    holds that text. With `native`, give the model the result's JSON instead.

    With any dialect, a secret goes to a private file, which the answer's `file` names. Over HTTP there is no such file,
    so asking for a secret with a dialect raises `BadCall`, and nobody is asked.
    """


class Approval(Filing, total=False):
    """The keyword arguments of `approve` and `submit_approval`, which also take those of `Filing`."""

    tool: str | None
    """The name of what would be run."""
    input: Mapping[str, Any] | None
    """The input that the tool would get. It needs a `tool`."""
    editable: bool
    """Lets the person change the values of `input`, which by default they cannot."""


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
