"""Each adapter in a program of its own, whose model asks for two refunds at once."""

import re
from pathlib import Path

import pytest
from conftest import output_of, until

AGENTS = Path(__file__).with_name("agents")
EDITABLE = ["with_langgraph.py", "with_langchain.py batched", "with_langchain.py per_call", "with_pydantic_ai.py"]
INLINE = "with_ai_sdk.js inline"
RESUMABLE = [*EDITABLE, "with_openai_agents.py", "with_ai_sdk.js durable"]


def start(inbox, program):
    name, *arguments = program.split()
    return inbox.run(AGENTS / name, *arguments)


def refund_of(inbox, process, cents):
    def found():
        records = inbox.waiting(process=process)
        return next((it for it in records if it["request"]["action"]["input"] == {"cents": cents}), None)

    return until(found, f"the refund of {cents} waits")["id"]


def refunds_in(output):
    return sorted(map(int, re.findall(r"^refunded (\d+)$", output, re.MULTILINE)))


@pytest.mark.parametrize("program", [*RESUMABLE, INLINE])
def test_one_is_allowed_and_one_denied_with_a_reason(inbox, program):
    process = start(inbox, program)
    inbox.waiting(1 if program == INLINE else 2, process)
    inbox("answer", refund_of(inbox, process, 500), "y")
    inbox("answer", refund_of(inbox, process, 700), "n", "--note", "over the limit")
    output = output_of(process)
    assert refunds_in(output) == [500]
    assert re.search("The model saw: .*over the limit", output)


@pytest.mark.parametrize("program", RESUMABLE)
def test_it_is_killed_while_it_waits_and_asks_once(inbox, program):
    process = start(inbox, program)
    first = refund_of(inbox, process, 500)
    process.kill()
    assert process.stdout.read() == ""
    inbox("answer", first, "y")
    process = start(inbox, program)
    inbox("answer", refund_of(inbox, process, 700), "y")
    assert refunds_in(output_of(process)) == [500, 700]
    records = inbox.records()
    assert len(records) == 2 and {it["asker"]["conversation"] for it in records} <= {"order-1", "run.json"}
    assert not (inbox.folder / "run.json").exists()


@pytest.mark.parametrize("program", EDITABLE)
def test_the_tool_gets_the_edit_and_a_decline_runs_nothing(inbox, program):
    process = start(inbox, program)
    inbox("answer", refund_of(inbox, process, 500), "y", "--set", "cents=250")
    inbox("decline", refund_of(inbox, process, 700))
    assert refunds_in(output_of(process)) == [250]


def test_an_edit_that_the_tool_refuses_is_asked_again_across_a_restart(inbox):
    process = start(inbox, "with_langchain.py per_call")
    inbox("answer", refund_of(inbox, process, 700), "y")
    for _ in range(2):
        inbox("answer", refund_of(inbox, process, 500), "y", "--set", "cents=-1")
    assert "greater than 0" in inbox.waiting(process=process)[0]["request"]["context"]
    process.kill()
    process = start(inbox, "with_langchain.py per_call")
    inbox("answer", refund_of(inbox, process, 500), "y", "--set", "cents=1")
    assert refunds_in(output_of(process)) == [1, 700] and len(inbox.records()) == 4
