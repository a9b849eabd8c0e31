"""A run that the adapter keeps while it waits, here with Pydantic AI."""

import asyncio

import pytest
from handraise import HandraiseError, NotPaused, Paused
from handraise.pydantic_ai import run
from handraise.testing import FakeInbox, allow, deny
from pydantic_ai import Agent, ApprovalRequired, Conversation, DeferredToolRequests, RunContext, messages
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.test import TestModel as Model


class Row:
    text = None

    async def load(self):
        return self.text

    async def save(self, text):
        self.text = text


def go(tool, prompt="Refund", **options):
    agent = Agent(Model())
    agent.tool_plain(name="refund", requires_approval=True)(tool)
    return asyncio.run(run(agent, prompt, **options)).output


def test_a_serverless_run_pauses_and_is_woken():
    row, history = Row(), Agent(Model()).run_sync("Another order").all_messages()
    with FakeInbox([None]) as inbox:
        with pytest.raises(Paused) as pause:
            go(lambda: "refunded", state=row, name="order-1", pause_after=0)
        with pytest.raises(HandraiseError, match="another input"):
            go(lambda: "refunded", "Refund more", state=row)
        with pytest.raises(HandraiseError, match="another input"):
            go(lambda: "refunded", state=row, message_history=history)
        inbox.answer(*pause.value.ids, allow())
        assert "refunded" in go(lambda: "refunded", None, state=row, name="order-1", pause_after=0)
        with pytest.raises(NotPaused):
            go(lambda: "refunded", None, state=row, message_history=history)
    assert inbox.requests[0]["asker"]["conversation"] == "order-1"


@pytest.mark.parametrize(
    "option, holder", [("message_history", list), ("conversation", lambda it: Conversation(messages=it))]
)
def test_a_history_that_is_made_anew_is_the_same_input(option, holder):
    def start(text):
        call = messages.ToolCallPart("look", {})
        history = [
            messages.ModelRequest([messages.UserPromptPart(text)]),
            messages.ModelResponse([call]),
            messages.ModelRequest([messages.ToolReturnPart("look", "seen", call.tool_call_id)]),
        ]
        agent = Agent(FunctionModel(lambda *_: messages.ModelResponse([messages.ToolCallPart("refund", {})])))
        agent.tool_plain(name="refund", requires_approval=True)(lambda: "refunded")
        asyncio.run(run(agent, "Refund", state=row, pause_after=0, **{option: holder(history)}))

    row = Row()
    with FakeInbox([None]):
        for _ in range(2):
            with pytest.raises(Paused):
                start("Hello")
        with pytest.raises(HandraiseError, match="another input"):
            start("Goodbye")


def test_one_yes_is_not_spent_twice(tmp_path):
    state = tmp_path / "runs" / "run.json"
    with FakeInbox([allow(), deny("done already")]) as inbox:
        with pytest.raises(ZeroDivisionError):
            go(lambda: 1 / 0, state=state)
        assert "done already" in go(lambda: 1 / 0, state=state)
    assert "may have been done" in inbox.requests[1]["request"]["context"]


def test_a_denial_outlasts_a_failure():
    agent, failures, row = Agent(Model(), output_type=[str, DeferredToolRequests]), [1, 0], Row()
    agent.tool_plain(name="refund", requires_approval=True)(lambda: "refunded")
    agent.output_validator(lambda output: output * (1 // failures.pop()))
    with FakeInbox([deny("too much")]):
        with pytest.raises(ZeroDivisionError):
            asyncio.run(run(agent, "Refund", state=row))
        assert "too much" in asyncio.run(run(agent, "Refund", state=row)).output


def test_the_person_sees_why_a_tool_wants_them():
    agent = Agent(Model())

    @agent.tool
    def refund(context: RunContext):
        if not context.tool_call_approved:
            raise ApprovalRequired(metadata={"reason": "it looks like fraud"})

    with FakeInbox([allow()]) as inbox:
        asyncio.run(run(agent, "Refund"))
    assert "it looks like fraud" in inbox.requests[0]["request"]["context"]


@pytest.mark.parametrize("state", [None, Row()])
def test_each_run_asks_for_itself(state):
    with FakeInbox([allow(), deny()]):
        assert ["refunded" in go(lambda: "refunded", state=state) for _ in range(2)] == [True, False]


@pytest.mark.parametrize("content", [b"notes", b'{"name": "shop"}', b"[]", b"\xff\xfe"])
def test_another_file_is_refused_and_left_alone(tmp_path, content):
    (state := tmp_path / "package.json").write_bytes(content)
    with pytest.raises(HandraiseError, match="package.json holds no run"):
        go(lambda: "refunded", state=state)
    assert state.read_bytes() == content
