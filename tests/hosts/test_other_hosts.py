"""The hosts that get only the MCP server: after `handraise setup`, each asks and gets its answer."""

import time

import pytest
from machine import KEY
from model import PATIENCE, QUESTION, until


def cline(machine):
    [binary] = machine.modules.glob("@cline/cli-linux-*[0-9]/bin/cline")
    sign_in = ["auth", "openai-compatible", "-k", KEY, "-m", "scripted", "-b", machine.model.url + "/v1"]
    assert machine.start([binary, *sign_in]).wait(PATIENCE) == 0
    # It takes a single word for the name of a command.
    return [binary, "go on"]


def copilot(machine):
    machine.write(".copilot/config.json", {"trustedFolders": [str(machine.project)]})
    machine.env |= {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": machine.model.url + "/v1",
        "COPILOT_MODEL": "scripted",
    }
    [binary] = machine.modules.glob("@github/copilot-linux-*[0-9]/copilot")
    return [binary, "-p", "go"]


def qwen(machine):
    machine.write(".qwen/settings.json", {"security": {"auth": {"selectedType": "openai"}}})
    machine.env |= {"OPENAI_BASE_URL": machine.model.url + "/v1", "OPENAI_API_KEY": KEY, "OPENAI_MODEL": "scripted"}
    # It needs Node 22, which the suite installs.
    [node] = machine.modules.glob("node-linux-*/bin/node")
    return [node, machine.modules / "@qwen-code/qwen-code/cli-entry.js", "-p", "go"]


# Each host's sign-in, and what it puts before the names of handraise's tools.
HOSTS = {"cline": (cline, "handraise__"), "copilot": (copilot, "handraise-"), "qwen": (qwen, "mcp__handraise__")}
# No host's own limit on a call is longer than ten minutes.
PAST_EVERY_LIMIT = pytest.param(630, marks=pytest.mark.slow)


@pytest.mark.parametrize("delay", [0, PAST_EVERY_LIMIT])
@pytest.mark.parametrize("host", HOSTS)
def test_the_answer_reaches_the_model_of_another_host(machine, model, host, delay):
    sign_in, prefix = HOSTS[host]
    command = sign_in(machine)
    assert f"{host}: " in machine.handraise("setup")
    machine.start(command)
    request = model.next()
    assert prefix + "ask" in request.tools
    assert ("# Handling Ambiguity" in request.everything) == (host == "qwen")
    request.call(prefix + "ask", QUESTION)

    record = machine.pending()
    assert record["asker"]["agent"] == host
    assert record["asker"]["folder"] == str(machine.project)
    assert bool(record["asker"]["conversation"]) == (host != "cline")
    time.sleep(delay)
    machine.handraise("answer", record["id"], "SQLite", "--note", "keep it small")

    request = model.next()
    assert '"selected":["SQLite"]' in request.results[-1] and "keep it small" in request.results[-1]
    until(lambda: machine.record(record["id"])["collected"], "collection")
    request.call(prefix + "wait", {"id": record["id"]})
    assert '"selected":["SQLite"]' in model.next().results[-1]
    assert f"ok    {host}" in machine.handraise("doctor")
