"""What each kind of interrupt asks, and when a thread is taken up."""

import contextlib
import operator
from typing import Annotated, Literal

import pytest
from handraise import Handraise, NoAnswer, NotPaused, Paused
from handraise.langgraph import approve, ask, invoke
from handraise.testing import FakeInbox, allow, decline, deny
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.messages.content import create_text_block
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel, RootModel

THREAD = {"configurable": {"thread_id": "t"}}


class Trip(BaseModel):
    days: int


class Days(RootModel[list[int]]):
    def __iter__(self):
        return iter(self.root)


def graph_of(*nodes, saver=InMemorySaver):
    """Runs the nodes side by side, and adds what each gives to a list."""
    builder = StateGraph(Annotated[list, operator.add])
    for number, node in enumerate(nodes):
        builder.add_node(f"node{number}", lambda _, node=node: [node()]).add_edge(START, f"node{number}")
    return builder.compile(saver())


@pytest.mark.parametrize(
    "node, script, value",
    [
        (lambda: interrupt("Your name?"), ["Ada"], "Ada"),
        (lambda: interrupt({"question": "Which?", "options": ["A", "B"]}), ["2"], "B"),
        (lambda: interrupt(Trip(days=3)), ["Longer"], "Longer"),
        (lambda: interrupt("Go?", response_schema=bool), [allow()], True),
        (lambda: interrupt("Go?", response_schema=bool), ["yes, but later"], False),
        (lambda: interrupt("Go?", response_schema=bool), [decline()], False),
        (lambda: interrupt("Which?", response_schema=Literal["a", 7]), ["7"], 7),
        (lambda: interrupt("How many?", response_schema=int), ["many", "1.5", "12"], 12),
        (lambda: interrupt("Plan?", response_schema=Trip), ["{}", '{"days": 3}'], Trip(days=3)),
        (lambda: [interrupt("Again?"), interrupt("Again?")], ["One", "Two"], ["One", "Two"]),
        (lambda: ask("Which?", options=["A", "B"]).status, [decline()], "declined"),
    ],
)
def test_a_node_goes_on_with_the_answer(node, script, value):
    with FakeInbox(script) as inbox:
        assert invoke(graph_of(node), [], THREAD) == [value]
    assert len(inbox.requests) == len(script)


def test_the_person_sees_the_whole_value():
    with FakeInbox(["Fine"]) as inbox:
        invoke(graph_of(lambda: interrupt({"question": "Send this?", "draft": "``` Dear *all*"})), [], THREAD)
    assert '"draft": "``` Dear *all*"' in inbox.requests[0]["request"]["context"]


def test_one_node_asks_on_after_another_has_ended():
    graph = graph_of(lambda: interrupt("First?"), lambda: interrupt("Second?") + interrupt("Third?"))
    with FakeInbox(lambda record: record["request"]["questions"][0]["question"]) as inbox:
        assert invoke(graph, [], THREAD) == ["First?", "Second?Third?"]
    assert len(inbox.requests) == 3


def test_a_subgraph_asks_too():
    inner = graph_of(lambda: interrupt("Inner?"), saver=lambda: None)
    with FakeInbox(["Deep"]):
        assert invoke(graph_of(lambda: inner.invoke([])), [], THREAD) == [["Deep"]]


def test_a_decline_of_a_bare_question_holds_up_only_its_node_until_the_caller_resumes_it():
    done = []
    graph = graph_of(lambda: interrupt("Your name?"), lambda: approve("Go?") and done.append("gone"))
    with FakeInbox([decline("private"), allow()]):
        with pytest.raises(NoAnswer, match="private"):
            invoke(graph, [], THREAD)
        assert done == ["gone"]
        assert invoke(graph, Command(resume="Nobody"), THREAD) == ["Nobody", None]


def test_a_yes_goes_to_no_other_action_when_its_node_runs_again():
    tables, dropped = ["tmp", "prod"], []

    def drop():
        for table in tables.copy():
            if approve(f"Drop {table}?"):
                tables.remove(table)
                dropped.append(table)

    with FakeInbox([allow(), deny()]):
        invoke(graph_of(drop), [], THREAD)
    assert dropped == ["tmp"]


def test_a_nodes_own_key_holds_across_threads():
    graph = graph_of(lambda: ask("Which?", key="db").value)
    with FakeInbox(["SQLite"]):
        assert [invoke(graph, [], {"configurable": {"thread_id": id}}) for id in "ab"] == [["SQLite"]] * 2


@pytest.mark.parametrize("breakpoints", [None, ["finish"]])
def test_a_run_that_was_cut_off_goes_on_but_passes_no_breakpoint(breakpoints):
    divisors = [1, 0]
    builder = StateGraph(Annotated[list, operator.add]).add_edge(START, "refund")
    builder.add_sequence([("refund", lambda _: [approve("Go?").approved]), ("finish", lambda _: [1 // divisors.pop()])])
    graph = builder.compile(InMemorySaver(), interrupt_before=breakpoints)
    with FakeInbox(lambda _: allow()) as inbox:
        with contextlib.suppress(ZeroDivisionError):
            invoke(graph, [{"a": 1, "b": 2}], THREAD)
        invoke(graph, [{"b": 2, "a": 1}], THREAD)
    assert (divisors, len(inbox.requests)) == (([1, 0], 2) if breakpoints else ([], 1))


@pytest.mark.parametrize("again", [["first"], None])
def test_a_paused_thread_is_taken_up_and_its_next_turn_asks_anew(again):
    graph = graph_of(lambda: interrupt("Go?", response_schema=bool))
    with FakeInbox([None, deny()]) as inbox:
        for input in (["first"], again):
            with pytest.raises(Paused) as pause:
                invoke(graph, input, THREAD, pause_after=0)
        inbox.answer(*pause.value.ids, allow())
        assert invoke(graph, again, THREAD, pause_after=0) == ["first", True]
        assert invoke(graph, ["first"], THREAD) == ["first", True, "first", False]


@pytest.mark.parametrize(
    "first, again, is_same",
    [
        (HumanMessage("Go"), HumanMessage("Go"), True),
        (HumanMessage([create_text_block("Go")]), HumanMessage([create_text_block("Go")]), True),
        ({0, 8}, {8, 0}, True),
        (Days([1]), Days([2]), False),
        (HumanMessage("Go"), HumanMessage("Stop"), False),
        (HumanMessage("Go"), AIMessage("Go"), False),
        (HumanMessage("Go", id="1"), HumanMessage("Go", id="2"), False),
    ],
)
def test_an_input_that_is_made_anew_is_known_by_what_its_caller_gave(first, again, is_same, caplog):
    graph = graph_of(lambda: interrupt("Go?"))
    with FakeInbox(lambda _: None) as inbox:
        for input in (first, again):
            with pytest.raises(Paused):
                invoke(graph, [input], THREAD, pause_after=0)
    assert (len(inbox.requests), "a new turn" in caplog.text) == ((1, False) if is_same else (2, True))


def test_with_a_project_a_thread_is_taken_up_from_another_folder(inbox, monkeypatch):
    graph = graph_of(lambda: interrupt("Go?"))
    with pytest.raises(Paused) as pause:
        invoke(graph, [], THREAD, pause_after=0, client=Handraise(project="shop"))
    inbox("answer", *pause.value.ids, "Later")
    monkeypatch.chdir(inbox.home)
    assert invoke(graph, [], THREAD, pause_after=0, client=Handraise(project="shop")) == ["Later"]


def test_a_thread_that_never_began_or_has_ended_is_not_taken_up():
    graph = graph_of(list)
    for _ in range(2):
        with pytest.raises(NotPaused):
            invoke(graph, None, THREAD)
        invoke(graph, [], THREAD)


def test_another_input_does_not_get_the_answer_to_the_last():
    graph = graph_of(lambda: interrupt("Go?", response_schema=bool))
    with FakeInbox([None, deny()]) as inbox:
        with pytest.raises(Paused) as pause:
            invoke(graph, ["first"], THREAD, pause_after=0)
        inbox.answer(*pause.value.ids, allow())
        assert invoke(graph, ["second"], THREAD) == ["first", "second", False]


def test_a_replay_from_an_old_checkpoint_asks_anew():
    graph = graph_of(lambda: interrupt("Go?", response_schema=bool))
    with FakeInbox([allow(), deny()]):
        assert invoke(graph, [], THREAD) == [True]
        before = next(state for state in graph.get_state_history(THREAD) if state.next == ("node0",))
        assert invoke(graph, None, before.config) == [False]


def test_a_missing_thread_or_checkpointer_is_named():
    with pytest.raises(ValueError, match="thread_id"):
        invoke(graph_of(list), [], {})
    with pytest.raises(ValueError, match="checkpointer"):
        invoke(graph_of(list, saver=lambda: None), [], THREAD)


@pytest.mark.parametrize("mode", ["batched", "per_call"])
@pytest.mark.parametrize(
    "allowed, reply, editable, seen",
    [
        (["approve", "reject"], allow(), False, "sent Hello"),
        (["edit", "reject"], allow(), True, "sent Hello"),
        (["approve", "respond"], deny("rude"), False, "rude"),
        (["respond"], "I sent it myself", None, "I sent it myself"),
    ],
)
def test_the_middleware_gets_only_decisions_that_it_allows(mode, allowed, reply, editable, seen):
    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    def send(text: str):
        """Sends."""
        return f"sent {text}"

    model = Model(
        messages=iter([AIMessage("", tool_calls=[{"name": "send", "args": {"text": "Hello"}, "id": "1"}]), "Done"])
    )
    middleware = HumanInTheLoopMiddleware({"send": {"allowed_decisions": allowed}}, interrupt_mode=mode)
    agent = create_agent(model, [send], middleware=[middleware], checkpointer=InMemorySaver())
    with FakeInbox([reply]) as inbox:
        assert seen in invoke(agent, {"messages": ["Go"]}, THREAD)["messages"][-2].text
    assert (inbox.requests[0]["request"].get("action") or {}).get("editable") == editable
