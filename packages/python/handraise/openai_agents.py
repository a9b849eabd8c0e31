"""Puts the OpenAI Agents SDK's calls of tools with `needs_approval` to a person.

It is tested with `openai-agents` 0.30.0, which you install yourself. Older versions may lack what it imports.
`docs/guides/openai-agents.md` has a whole program.

Prefer this to `handraise mcp`. As an MCP client, this SDK gives up after five seconds, and does not pass
`HANDRAISE_INBOX` on.
"""

from functools import partial
from typing import Any, TypeVar

from agents import Agent, RunContextWrapper, Runner, RunResult, RunState, ToolApprovalItem, TResponseInputItem
from pydantic_core import to_jsonable_python

from ._asker import awaiting
from ._calls import Duration
from ._client import Client, asker_of
from ._runs import Action, Run, State, input_of

__all__ = ["run"]

Context = TypeVar("Context")


async def run(
    agent: Agent[Context],
    input: str | list[TResponseInputItem] | None,
    *,
    context: Context | None = None,
    state: State | None = None,
    name: str | None = None,
    pause_after: Duration | None = None,
    client: Client | None = None,
    **options: Any,
) -> RunResult:
    """Calls `Runner.run`, and goes on through every approval until the run ends.

    Calls that the model makes together are asked together, and the person cannot edit them. After a denial, a decline
    or a deadline, the tool does not run, and the model is told why, with the names of any attached files. A note beside
    Allow does not reach the model, and files there only bring a warning.

    It does not stream. A tool call of over 1 MiB raises `BadCall`.

    Args:
        input: The run's input. None goes on with whatever run is in `state`.
        context: The SDK's context. It is not saved, so give it again after a restart.
        state: The `State` that holds the run while it waits. Without it, a restart asks the person again.
        name: Names the run in the inbox, and is the `asker.conversation` of its webhooks. The default is the path of
            `state`.
        pause_after: Raises `Paused` when nobody has answered for this long, which may be 0. It needs a `state`.
        client: The client whose inbox and project to use. The default is `Handraise(agent="openai-agents")`.
        options: These go to `Runner.run`.
    """
    kept = Run(asker_of(client, "openai-agents", awaiting), state, name, pause_after)
    paused: RunState[Any, Any] | None = None
    if saved := await kept.load(input):
        paused = await RunState.from_string(agent, saved, context_override=RunContextWrapper(context))
    while True:
        if paused is None:
            result = await Runner.run(agent, input or [], context=context, **options)
        else:
            await _decide(kept, paused)
            result = await Runner.run(agent, paused, **options)
        if not result.interruptions:
            await kept.end()
            return result
        paused = result.to_state()
        # The caller gives the context again after a restart, and it may hold secrets.
        await kept.pause(partial(paused.to_string, context_serializer=lambda _: {}))


async def _decide(kept: Run, paused: RunState[Any, Any]) -> None:
    items = paused.get_interruptions()
    decisions = await kept.decide([_action(item) for item in items], editable=False)
    for item, decision in zip(items, decisions, strict=True):
        if decision:
            paused.approve(item)
        else:
            paused.reject(item, rejection_message=decision.next)


def _action(item: ToolApprovalItem) -> Action:
    # A hosted tool, such as a shell or a patch, has its own fields in place of arguments.
    arguments = to_jsonable_python(item.raw_item) if item.arguments is None else item.arguments or "{}"
    return Action(item.qualified_name or item.type, input_of(arguments))
