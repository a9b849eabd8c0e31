import asyncio
import json
import os
import subprocess

import pytest
from mcp import Client, StdioServerParameters, types

BINARY = os.environ["HANDRAISE_BIN"]
QUESTION = {
    "questions": [
        {"id": "db", "question": "Which database?", "options": ["Postgres", "SQLite"]},
        {"id": "checks", "question": "Which checks?", "multiSelect": True, "options": ["Lint", "Test"]},
    ]
}


class Desk:
    def __init__(self, home, mode, revision):
        self.home, self.mode, self.revision = home, mode, revision

    def run(self, scenario, *arguments, **options):
        async def connected():
            server = StdioServerParameters(
                command=BINARY, args=["mcp", *arguments], env={"HOME": str(self.home)}, cwd=self.home
            )
            async with Client(server, mode=self.mode, **options) as client:
                assert client.protocol_version == self.revision
                return await scenario(client)

        return asyncio.run(asyncio.wait_for(connected(), 120))

    def handraise(self, *arguments):
        return subprocess.check_output([BINARY, *arguments], env={"HOME": str(self.home)})

    def records(self):
        return json.loads(self.handraise("list", "--all", "--json"))


@pytest.fixture(params=[("legacy", "2025-11-25"), ("auto", "2026-07-28")], ids=lambda pair: pair[1])
def desk(request, tmp_path):
    return Desk(tmp_path, *request.param)


async def ask(client):
    return (await client.call_tool("ask", QUESTION)).structured_content


def test_pending_then_answered(desk):
    async def scenario(client):
        assert [tool.name for tool in (await client.list_tools()).tools] == ["ask", "wait", "withdraw"]
        assert (await client.call_tool("ask", {"questions": []})).is_error
        by_id = {"id": (await ask(client))["id"]}
        for _ in range(3):
            assert (await client.call_tool("wait", by_id)).structured_content["status"] == "pending"
        desk.handraise("answer", by_id["id"], "SQLite", "-")
        return await client.call_tool("wait", by_id)

    result = desk.run(scenario, "--timeout", "100ms")
    assert result.structured_content["answers"][0]["selected"] == ["SQLite"]
    assert json.loads(result.content[0].text) == result.structured_content
    assert [record["collected"] for record in desk.records()] == [True]


def test_a_person_answers_in_the_dialog(desk):
    async def dialog(_, params):
        assert list(params.requested_schema["properties"]) == ["q1", "q1_text", "q2", "q2_text", "your_note"]
        await asyncio.sleep(1.2)
        return types.ElicitResult(action="accept", content={"q1_text": "DuckDB", "q2": ["Test", "Lint"]})

    result = desk.run(ask, elicitation_callback=dialog)
    assert result["by"]["via"] == "host"
    assert [result["answers"][0]["text"], result["answers"][1]["selected"]] == ["DuckDB", ["Lint", "Test"]]


def test_a_cancelled_dialog_leaves_the_call_waiting(desk):
    shown = asyncio.Event()

    async def dialog(*_):
        shown.set()
        return types.ElicitResult(action="cancel")

    async def scenario(client):
        asking = asyncio.create_task(ask(client))
        await shown.wait()
        desk.handraise("answer", desk.records()[0]["id"], "SQLite", "-")
        return await asking

    assert desk.run(scenario, elicitation_callback=dialog)["by"]["via"] == "cli"
