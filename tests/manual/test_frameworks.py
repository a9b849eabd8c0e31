"""The guide to each framework, with the real framework and the scripted model."""

import pytest
from blocks import Page
from user import finish

# The first program of each asks before it refunds 500 cents.
GUIDES = ["langgraph.md", "openai-agents.md", "pydantic-ai.md", "vercel-ai.md"]


def start_a_refund(reader, model, guide):
    agent = reader.launch(Page(guide).blocks[0])
    model.next().call("refund", {"cents": 500})
    return agent, reader.waiting(agent)


def ending(agent, model):
    """Gives what the model was told of its call, and what the program has printed."""
    turn = model.next()
    turn.say("Done.")
    return turn.results[-1], finish(agent, 0).stdout


@pytest.mark.parametrize("guide", GUIDES)
def test_a_refund_is_allowed_after_a_kill_and_not_asked_twice(reader, model, guide):
    killed, request = start_a_refund(reader, model, guide)
    killed.kill()
    assert killed.stdout.read() == ""

    agent = reader.launch(Page(guide).blocks[0])
    reader.run(f"handraise answer {request} Allow")
    assert ending(agent, model) == ("done", Page(guide).quotes("Refunded 500") + "\n")
    assert len(reader.requests()) == 1


@pytest.mark.parametrize("guide", GUIDES)
def test_the_model_reads_why_a_refund_is_denied(reader, model, guide):
    agent, request = start_a_refund(reader, model, guide)
    reader.run(f"handraise answer {request} 'too much'")
    told, printed = ending(agent, model)
    assert "too much" in told
    assert printed == ""


def test_a_langgraph_node_asks(reader):
    graph = reader.launch(*Page("langgraph.md")["Ask from a node"])
    assert reader.answer(graph, "Allow --set cents=250") == "Refunded 250\n"


@pytest.mark.parametrize("program", Page("claude-agent-sdk.md").blocks, ids=lambda block: block.language)
def test_claude_makes_a_file_only_once_that_is_allowed(reader, model, program):
    file = reader.project / "hello.txt"
    agent = reader.launch(program)
    model.next().call("Write", {"file_path": str(file), "content": "Hello"})
    request = reader.waiting(agent)
    assert not file.exists()
    reader.run(f"handraise answer {request} Allow")
    assert "Done." in ending(agent, model)[1]
    assert file.read_text() == "Hello"
