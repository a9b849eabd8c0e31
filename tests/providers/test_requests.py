"""Each kind of request that `handraise run` makes fits the types that the provider publishes."""

import base64
import collections.abc
import json
import os
import subprocess
import types
import typing

import pytest
import typing_extensions
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from google.genai import types as gemini
from openai.types.chat import completion_create_params as chat

JUDGEMENT = {"text": "feature: which store to use"}
QUESTION = {"text": json.dumps({"question": "Which store?", "option1": "Redis", "option2": "Memory"})}
PICTURE = base64.b64encode(b"\x89PNG\r\n\x1a\n and the rest of a picture").decode()
ANSWER = {"answers": [{"id": "q1", "selected": ["Redis"]}], "attachments": [{"name": "shot.png", "data": PICTURE}]}
SCRIPT = [
    JUDGEMENT,
    {
        "reasoning": "Look first.",
        "text": "Looking.",
        "calls": [
            {"name": "grep", "arguments": {"pattern": "shop"}},
            {"name": "read", "arguments": {"path": "missing.txt"}},
        ],
    },
    {"calls": [{"name": "write", "arguments": '{"path": "cut o'}]},
    {"text": "I would use a cache."},
    QUESTION,
    {"calls": [{"name": "write", "arguments": {"path": "cache.txt", "content": "Redis"}}]},
    {"text": "Done."},
]


def record_run(home, model, version):
    """The bodies of a run that is judged, searches, is made to ask, is sent a picture, and then writes."""
    project = home / "project"
    project.mkdir()
    (project / "README.md").write_text("A shop.\n")
    (home / "answer").write_text(json.dumps(ANSWER))
    (home / "script").write_text("".join(json.dumps(turn) + "\n" for turn in SCRIPT))
    keys = {f"{name}_API_KEY": "dummy" for name in ["OPENAI", "ANTHROPIC", "GEMINI"]}
    binary = os.environ["HANDRAISE_BIN"]
    options = {"env": {"HOME": str(home), **keys}, "text": True, "stdin": subprocess.DEVNULL}
    with open(home / "script") as script:
        server = subprocess.Popen(
            [os.environ["SCRIPTED_MODEL_BIN"]], stdin=script, stdout=subprocess.PIPE, text=True
        )
    url = server.stdout.readline().split()[-1] + version
    command = [binary, "run", project, "Add caching", "--model", model, "--base-url", url]
    run = subprocess.Popen(command, stderr=subprocess.PIPE, **options)
    try:
        bodies = []
        for turn in SCRIPT:
            bodies.append(json.loads(server.stdout.readline())["body"])
            if turn is QUESTION:
                waiting = next(line for line in run.stderr if "handraise answer" in line)
                answer = [binary, "answer", waiting.split()[-1], "--file", home / "answer"]
                subprocess.run(answer, check=True, **options)
        assert run.wait(timeout=120) == 0
    finally:
        run.kill()
        server.kill()
    assert (project / "cache.txt").read_text() == "Redis"
    assert PICTURE in json.dumps(bodies[-1])
    return bodies


def misfits(value, kind, path="body"):
    """Where `value` departs from a typed dictionary of an SDK. Unknown keys count."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if isinstance(kind, typing_extensions.TypeAliasType):
        return misfits(value, kind.__value__, path)
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return misfits(value, arguments[0], path)
    if origin in (typing.Union, types.UnionType):
        return min((misfits(value, choice, path) for choice in arguments), key=len)
    if typing_extensions.is_typeddict(kind) and isinstance(value, dict):
        fields = typing.get_type_hints(kind, include_extras=True)
        required = {name for name, field in fields.items() if typing.get_origin(field) is typing.Required}
        found = [f"{path}.{name} is missing" for name in required - value.keys()]
        found += [f"{path}.{name} is unknown" for name in value.keys() - fields.keys()]
        for name in value.keys() & fields.keys():
            found += misfits(value[name], fields[name], f"{path}.{name}")
        return found
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence) and isinstance(value, list):
        return [fault for at, item in enumerate(value) for fault in misfits(item, arguments[0], f"{path}[{at}]")]
    if origin is typing.Literal:
        fits = value in arguments
    elif kind is float:
        fits = isinstance(value, (int, float))
    else:
        fits = (origin or kind) in (dict, str, int, bool, object, types.NoneType) and isinstance(value, origin or kind)
    return [] if fits else [f"{path} is no {kind}"]


def test_openai(tmp_path):
    for body in record_run(tmp_path, "openai/gpt-4.1", "/v1"):
        streams = body.get("stream")
        kind = chat.CompletionCreateParamsStreaming if streams else chat.CompletionCreateParamsNonStreaming
        for message in body["messages"]:
            # Only compatible servers send reasoning, and so only they get it back.
            message.pop("reasoning_content", None)
        assert misfits(body, kind) == []


def test_anthropic(tmp_path):
    for body in record_run(tmp_path, "anthropic/claude-sonnet-4-6", "/v1"):
        assert misfits(body, MessageCreateParamsStreaming) == []


def test_gemini(tmp_path):
    for body in record_run(tmp_path, "gemini/gemini-2.5-pro", "/v1beta"):
        # These models refuse unknown keys.
        for content in [body.pop("systemInstruction"), *body.pop("contents")]:
            gemini.Content.model_validate_json(json.dumps(content))
        for tool in body.pop("tools", []):
            gemini.Tool.model_validate(tool)
        gemini.GenerationConfig.model_validate(body.pop("generationConfig", {}))
        assert body == {}


@pytest.mark.parametrize(
    "change",
    [{"max_token": 1}, {"max_tokens": "1"}, {"messages": [{"role": "user"}]}, {"messages": [{"role": "x", "content": ""}]}],
)
def test_a_wrong_request_is_noticed(change):
    body = {"model": "m", "max_tokens": 1, "stream": True, "messages": [{"role": "user", "content": "Hi"}]}
    assert misfits(body, MessageCreateParamsStreaming) == []
    assert misfits(body | change, MessageCreateParamsStreaming) != []
