"""What the real `handraise` sends to Slack passes the SDK's validators."""

import json
import os
import subprocess

import pytest
from slack_sdk.models.blocks import Block, RichTextElementParts, RichTextPreformattedElement, RichTextSectionElement
from workspace import ANA, LIMIT, validate

LOUD = "<!channel> <@U0BEN> @here *bold* & https://example.com 🙂 "
RULE = """
[people.ana]
slack = "U0ANA"

[[rule]]
name = "production"
kind = "approval"
people = ["ana", "ben"]
quorum = 2
"""


def options(count, padding=""):
    return [{"label": f"Choice {number} {padding}", "description": padding} for number in range(count)]


CALLS = {
    "own words": {"question": "What name?"},
    "several questions": {
        "context": "A plan:\n\n```diff\n-old\n+new\n```",
        "questions": [
            {"question": "One?", "options": options(2), "recommended": 1},
            {"question": "Some?", "options": options(10), "multiSelect": True},
            {"question": "Edit?", "input": {"type": "text", "initial": "as it is"}},
        ],
    },
    "menus": {
        "questions": [
            {"question": "One?", "options": options(11)},
            {"question": "Some?", "options": options(120), "multiSelect": True},
        ]
    },
    "long and loud": {"context": LOUD * 200, "question": LOUD * 20, "options": options(4, LOUD * 3)},
    "a file": {"question": "Is it right?", "attachments": [{"name": "a.txt", "data": "aGVsbG8="}]},
    "an approval under a rule": {"action": {"tool": "deploy", "input": {"version": "4.2.0", "note": LOUD}}},
}


@pytest.fixture
def handraise(fake, tmp_path):
    """Runs a command on an inbox whose server is connected to the fake."""
    (tmp_path / "config.toml").write_text(fake.table + RULE)
    binary, env = os.environ["HANDRAISE_BIN"], {"HOME": str(tmp_path), "HANDRAISE_HOME": str(tmp_path)}

    def run(*arguments, **options):
        return subprocess.check_output([binary, *arguments], env=env, encoding="utf-8", timeout=LIMIT, **options)

    with subprocess.Popen([binary, "serve", "--no-link", "--listen", "127.0.0.1:0"], env=env) as server:
        try:
            fake.await_connections(1)
            yield run
        finally:
            server.kill()


def validate_rich_text(block):
    """The SDK does not look into rich text that it parses, but it can build the same from its parts."""
    paragraphs = {"rich_text_section": RichTextSectionElement, "rich_text_preformatted": RichTextPreformattedElement}
    spans = {"text": RichTextElementParts.Text, "link": RichTextElementParts.Link, "user": RichTextElementParts.User}
    built = [
        paragraphs[paragraph["type"]](elements=[spans[span["type"]](**span) for span in paragraph["elements"]])
        for paragraph in block["elements"]
    ]
    assert Block.parse(block | {"elements": built}).to_dict() == block


@pytest.mark.parametrize("name", CALLS)
def test_the_message_the_modal_and_the_receipt(fake, handraise, name):
    request = handraise("ask", "--no-wait", "--file", "-", input=json.dumps(CALLS[name])).strip()
    fake.open(ANA, "Open form", "Open form")
    handraise("withdraw", request)
    fake.showing("ithdrawn")

    checked = set()
    for method, arguments in fake.calls():
        for field in {"blocks", "view"}.intersection(arguments or {}):
            payload = json.loads(arguments[field])
            validate(payload)
            for block in payload["blocks"] if field == "view" else payload:
                if block["type"] == "rich_text":
                    validate_rich_text(block)
            checked.add(method)
    assert checked >= {"chat.postMessage", "chat.update", "views.open"}
    assert ("files.completeUploadExternal" in checked) == ("attachments" in CALLS[name])
