"""Puts each `interrupt()` of LangGraph to a person, including those of LangChain's human-in-the-loop middleware.

It is tested with LangGraph 1.3.6 and LangChain 1.7.1, which you install yourself. Older versions may lack what it
imports. `docs/guides/langgraph.md` has whole programs.
"""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from langchain_core.runnables import RunnableConfig
from langgraph.errors import is_invalid_resume
from langgraph.pregel import Pregel
from langgraph.types import Command, Interrupt, StateSnapshot, interrupt
from typing_extensions import Unpack

from . import _calls
from ._asker import Asker, awaiting, blocking, finish
from ._calls import Approval, Call, Duration, Question, digest, log
from ._client import Client, asker_of
from ._errors import NoAnswer, NotPaused
from ._inputs import lasting
from ._interrupts import Prompt, UnfitAnswer, prompt_of
from ._results import Decision, Result, decision_of, result_of
from ._runs import settle, warn_of_files

__all__ = ["ainvoke", "approve", "ask", "invoke"]

Graph = Pregel[Any, Any, Any, Any]

_INPUT = "handraise_input"


class _Answered(NamedTuple):
    id: str
    prompt: Prompt
    results: list[Result]


def invoke(
    graph: Graph,
    input: Any,
    config: RunnableConfig,
    *,
    pause_after: Duration | None = None,
    client: Client | None = None,
    **options: Any,
) -> Any:
    """Calls `graph.invoke`, and goes on through every interrupt until the run ends or reaches a static breakpoint.

    Interrupts that come together are asked together. Each kind reaches the person in its own way:

    - A tool call that the middleware stops, alone or in a batch, becomes an approval, which is editable if `edit` is
      allowed. The graph gets `approve`, `edit` or `reject`, and a rejection tells the model why. Where only `respond`
      is allowed, the call becomes a question, and the graph gets `respond`.
    - `interrupt("Your name?")`, or a dict with `question` and `options`, becomes that question, and any other data is
      shown with it. The graph gets the answer as text.
    - `interrupt("Go on?", response_schema=bool)` becomes an approval. The graph gets True only if it was granted.
    - With a `Literal` or an enum as the schema, its values become the options. The graph gets the chosen value.
    - With any other schema, the person answers in JSON. The graph gets that value.
    - This module's `ask` and `approve` become that request. The node gets a `Result` or a `Decision`.

    If the schema refuses an answer or an edit, the person is asked again and sees why. If they decline the question of
    a bare `interrupt`, this raises `NoAnswer`, and so does each later try until you give `Command(resume=value)` as the
    input.

    To outlive a restart, the graph needs a checkpointer that is not in memory. Call this again with the same input or
    with None, and the run goes on where it was. A different input starts a new turn of the thread, with a warning, and
    leaves the old request in the inbox. A time or a random id that you put in the input makes it different, but the ids
    that LangChain gives to messages do not.

    It does not stream, and `stream_mode="updates"` gives only what came after the last interrupt. A tool call of over 1
    MiB raises `BadCall`. A note beside Allow does not reach the model. Files on a denial or a `respond` are named to
    the model, but those on a granted tool call or a bare `interrupt` only bring a warning.

    Args:
        config: It must name a `thread_id`, which is also the `asker.conversation` of the run's webhooks.
        pause_after: Raises `Paused` when nobody has answered for this long. With 0, it does not wait at all.
        client: The client whose inbox and project to use. The default is `Handraise(agent="langgraph")`.
        options: These go to `graph.invoke`.
    """

    async def step(input: Any, config: RunnableConfig) -> Any:
        return graph.invoke(input, config, **options)

    async def look(config: RunnableConfig) -> StateSnapshot:
        return graph.get_state(config)

    thread = _Thread(step, look, asker_of(client, "langgraph", blocking), pause_after, _has_breakpoints(graph, options))
    return finish(thread.run(input, config))


async def ainvoke(
    graph: Graph,
    input: Any,
    config: RunnableConfig,
    *,
    pause_after: Duration | None = None,
    client: Client | None = None,
    **options: Any,
) -> Any:
    """Does what `invoke` does, in asyncio, with `graph.ainvoke`."""

    async def step(input: Any, config: RunnableConfig) -> Any:
        return await graph.ainvoke(input, config, **options)

    asker = asker_of(client, "langgraph", awaiting)
    return await _Thread(step, graph.aget_state, asker, pause_after, _has_breakpoints(graph, options)).run(
        input, config
    )


def ask(question: str | Mapping[str, Any], **details: Unpack[Question]) -> Result:
    """Asks a question from a node, with the arguments of `Handraise.ask` except for `timeout`.

    Unlike a bare `interrupt`, it lets the node go on after a decline, and its result has the person's files.

    A secret comes as `answers[0].file`, since the checkpointer saves whatever a node is resumed with. Over HTTP it is
    refused. Ask for a secret where no other node waits too, because a run that is resumed cannot fetch it a second
    time.
    """
    if details.get("dialect") is None:
        details["dialect"] = "native"
    return result_of(_interrupt_with(_calls.question(question, **details)))


def approve(question: str | None = None, **details: Unpack[Approval]) -> Decision:
    """Asks for permission from a node, with the arguments of `Handraise.approve` except for `timeout`.

    **LangGraph runs a node again from its start after every answer**, and after a crash. So ask first and act last, act
    only once in a node, and make that action safe to repeat.

    An approval holds only for the very call that the person saw. If the node makes a different call on its second run,
    the person is asked anew. Do not gate an action on a bare `interrupt`, which gets its answer whatever has changed,
    and whose text "no" is true in Python.
    """
    return decision_of(_interrupt_with(_calls.approval(question, **details)))


def _interrupt_with(call: Call) -> Any:
    # LangGraph runs a node again from its start, and hands out the answers by their order alone.
    while (answer := interrupt({"handraise_call": asdict(call)}))["body"] != call.body:
        log.warning("handraise: a node asked something else when it ran again, so the earlier answer does not count")
    return answer["result"]


def _is_generated(name: str, value: object) -> bool:
    """LangChain gives a random id to each message and block that is made without one."""
    return name == "id" and isinstance(value, str) and bool(re.fullmatch(r"lc_[0-9a-f-]{36}", value))


def _has_breakpoints(graph: Graph, options: Mapping[str, Any]) -> bool:
    given = options.get("interrupt_before") or options.get("interrupt_after")
    return bool(given or graph.interrupt_before_nodes or graph.interrupt_after_nodes)


@dataclass
class _Thread:
    step: Callable[[Any, RunnableConfig], Awaitable[Any]]
    look: Callable[[RunnableConfig], Awaitable[StateSnapshot]]
    asker: Asker
    pause_after: Duration | None
    has_breakpoints: bool
    faults: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Why the graph refused earlier answers, by the id of their interrupt."""

    async def run(self, input: Any, config: RunnableConfig) -> Any:
        configurable = config.get("configurable", {})
        if configurable.get("thread_id") is None:
            raise ValueError('the config names no thread: give {"configurable": {"thread_id": …}}')
        state = await self.look(config)
        if input is None and not state.tasks:
            raise NotPaused("the input is None, but the thread has no run to take up: it has ended, or never began")
        earlier_input = (state.metadata or {}).get(_INPUT)
        own_input = earlier_input if input is None else digest(lasting(input, _is_generated))
        # Each checkpoint gets this, so that a restart can tell its own run from a new turn of the thread.
        config = {**config, "metadata": {**config.get("metadata", {}), _INPUT: own_input}}

        is_own_run = own_input == earlier_input and not configurable.get("checkpoint_id")
        if state.interrupts and own_input != earlier_input and not isinstance(input, Command):
            log.warning("handraise: another input starts a new turn of a paused thread. Give None to take it up")
        output = None
        if not (is_own_run and state.interrupts):
            # A static breakpoint looks like a run that was cut off, and only the caller may pass one.
            was_cut_off = is_own_run and state.tasks and not self.has_breakpoints
            output = await self.step(None if was_cut_off else input, config)
        # A run may start from an old checkpoint, but it goes on from the latest.
        config["configurable"] = {name: value for name, value in configurable.items() if name != "checkpoint_id"}
        while interrupts := (await self.look(config)).interrupts:
            output = await self._resume(await self._ask(interrupts, str(configurable["thread_id"])), config)
        return output

    async def _ask(self, interrupts: Sequence[Interrupt[Any]], thread: str) -> list[_Answered]:
        prompts = {stop.id: prompt_of(stop, self.faults[stop.id]) for stop in interrupts}
        calls = [
            call.within(thread).keyed(thread, id, place, len(self.faults[id]))
            for id, prompt in prompts.items()
            for place, call in enumerate(prompt.calls)
        ]
        results = map(result_of, await settle(self.asker, calls, self.pause_after))
        return [_Answered(id, prompt, list(islice(results, len(prompt.calls)))) for id, prompt in prompts.items()]

    async def _resume(self, answered: list[_Answered], config: RunnableConfig) -> Any:
        """Gives back what it can. The other interrupts come up again, and their keys bring the same results."""
        usable = [it for it in answered if not it.prompt.needs_answer or all(it.results)]
        if not usable:
            raise NoAnswer(answered[0].results[0])
        # An answer that the graph may refuse goes back alone, so that it is clear which to ask again.
        doubtful = [it for it in usable if it.prompt.may_be_unfit(it.results)][:1]
        for it in doubtful or usable:
            for result in it.results:
                if not it.prompt.passes_files(result):
                    warn_of_files(result)
        try:
            resume = {it.id: it.prompt.value(it.results) for it in doubtful or usable}
            return await self.step(Command(resume=resume), config)
        except ValueError as error:
            if not (doubtful and (isinstance(error, UnfitAnswer) or is_invalid_resume(error))):
                raise
            self.faults[doubtful[0].id].append(str(error))
