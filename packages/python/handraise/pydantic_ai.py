"""Puts Pydantic AI's calls of tools with `requires_approval` to a person.

It is tested with Pydantic AI 2.85.0, which you install yourself. Older versions may lack what it imports.
`docs/guides/pydantic-ai.md` has a whole program.
"""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from pydantic import TypeAdapter
from pydantic_ai import (
    AgentRunResult,
    Conversation,
    DeferredToolRequests,
    DeferredToolResults,
    ToolApproved,
    ToolDenied,
    UserContent,
)
from pydantic_ai.agent import AbstractAgent
from pydantic_core import to_jsonable_python

from ._asker import awaiting
from ._calls import Duration, as_markdown
from ._client import Client, asker_of
from ._inputs import lasting
from ._results import Decision
from ._runs import Action, Run, State

__all__ = ["run"]

Output = TypeVar("Output")

_CONVERSATION = TypeAdapter(Conversation)
# A paused conversation has its own history, usage and id.
_FOR_THE_START = ("conversation", "conversation_id", "message_history", "usage", "run_id", "deferred_tool_results")


async def run(
    agent: AbstractAgent[Any, Output],
    prompt: str | Sequence[UserContent] | None,
    *,
    state: State | None = None,
    name: str | None = None,
    pause_after: Duration | None = None,
    client: Client | None = None,
    **options: Any,
) -> AgentRunResult[Output]:
    """Calls `agent.run`, and goes on through every approval until the run ends.

    Calls that the model makes together are asked together, and the person may change their arguments. After a denial, a
    decline or a deadline, the tool does not run, and the model is told why, with the names of any attached files. A
    note beside Allow does not reach the model, and files there only bring a warning.

    An agent with output validators must list `DeferredToolRequests` in its own `output_type`. A result that holds calls
    for you to execute (`CallDeferred`) is returned as it is. Keep the history with `all_messages()`, since
    `new_messages()` starts at the last approval.

    It does not stream. A tool call of over 1 MiB raises `BadCall`.

    Args:
        prompt: The run's input. None goes on with whatever run is in `state`.
        state: The `State` that holds the run while it waits. Without it, a restart asks the person again.
        name: Names the run in the inbox, and is the `asker.conversation` of its webhooks. The default is the path of
            `state`.
        pause_after: Raises `Paused` when nobody has answered for this long, which may be 0. It needs a `state`.
        client: The client whose inbox and project to use. The default is `Handraise(agent="pydantic-ai")`.
        options: These go to `agent.run`.
    """
    kept = Run(asker_of(client, "pydantic-ai", awaiting), state, name, pause_after)
    output = options.get("output_type") or agent.output_type
    if DeferredToolRequests not in (output if isinstance(output, Sequence) else [output]):
        options["output_type"] = [output, DeferredToolRequests]
    start = {option: options.pop(option) for option in _FOR_THE_START if option in options}

    history = start["conversation"].messages if start.get("conversation") else start.get("message_history")
    saved = await kept.load(None if prompt is None else lasting([prompt, history], _is_generated))
    paused = _CONVERSATION.validate_json(saved) if saved else None
    result: AgentRunResult[Any]
    while True:
        if paused and paused.deferred_tool_requests:
            results = await _decide(kept, paused.deferred_tool_requests)
            result = await agent.run(conversation=paused, deferred_tool_results=results, **options)
        else:
            result = await agent.run(prompt, **start, **options)
        if not isinstance(result.output, DeferredToolRequests) or result.output.calls:
            await kept.end()
            return result
        paused = result.conversation
        await kept.pause(partial(_to_text, paused))


def _is_generated(name: str, value: object) -> bool:
    """Pydantic AI gives the time to each part that is made without one, and a random id to each call."""
    if name == "tool_call_id":
        return str(value).startswith("pyd_ai_")
    return name == "timestamp" and isinstance(value, datetime)


def _to_text(conversation: Conversation) -> str:
    return _CONVERSATION.dump_json(conversation).decode()


async def _decide(kept: Run, requests: DeferredToolRequests) -> DeferredToolResults:
    ids = [call.tool_call_id for call in requests.approvals]
    actions = [
        Action(call.tool_name, call.args_as_dict(), as_markdown(_metadata(requests, call.tool_call_id)))
        for call in requests.approvals
    ]
    decisions = await kept.decide(actions, editable=True)
    return requests.build_results(approvals=dict(zip(ids, map(_verdict, decisions), strict=True)))


def _metadata(requests: DeferredToolRequests, id: str) -> object:
    """What the tool gave to `ApprovalRequired`, such as why it wants a person."""
    return to_jsonable_python(requests.metadata.get(id), fallback=repr)


def _verdict(decision: Decision) -> ToolApproved | ToolDenied:
    if not decision:
        return ToolDenied(decision.next)
    return ToolApproved(override_args=decision.input if decision.edited else None)
