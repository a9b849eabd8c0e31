"""The reference pages of the Python and TypeScript libraries say what their source says."""

import json
import os

import pytest
from library_pages import ROOT, python, typescript

each_library = pytest.mark.parametrize("read", [python, typescript])


@each_library
def test_the_page_is_up_to_date(read):
    library = read()
    path = ROOT / f"docs/reference/{library.title.lower()}.md"
    if os.environ.get("UPDATE_DOCS"):
        path.write_text(library.page(), "utf-8")
    assert path.read_text("utf-8") == library.page(), "run `UPDATE_DOCS=1 scripts/test-full manual`"


@each_library
def test_the_page_shows_every_export_with_a_comment(read):
    library = read()
    shown = {(module, name) for _, module, names in library.outline for name in names.split()}
    assert {module for module, _ in library.exports} == {module for module, _ in shown}
    assert library.exports - shown == set(), "add these to the outline in library_pages.py"
    assert [name for module, name in shown if not library.find(module, name).doc] == []


def test_each_adapter_names_the_version_that_it_is_tested_with():
    suite = ROOT / "tests/libraries"
    pins = dict(line.split("==") for line in (suite / "requirements.txt").read_text().split())
    pins |= json.loads((suite / "package.json").read_text())["dependencies"]
    modules = python().modules | typescript().modules
    for module, framework in [
        ("handraise.langgraph", "langgraph"),
        ("handraise.langgraph", "langchain"),
        ("handraise.openai_agents", "openai-agents"),
        ("handraise.pydantic_ai", "pydantic-ai-slim"),
        ("handraise.claude_agent_sdk", "claude-agent-sdk"),
        ("handraise/ai", "ai"),
        ("handraise/claude-agent-sdk", "@anthropic-ai/claude-agent-sdk"),
    ]:
        assert pins[framework] in modules[module].doc
