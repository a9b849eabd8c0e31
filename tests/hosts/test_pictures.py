"""An agent shows two pictures, the person picks one and pastes a screenshot, and the model gets that."""

import base64
import os
import re
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import pytest
from model import PATIENCE, QUESTION
from seats import ClaudeCodeHeadless

HOSTS = ["claude-code", "codex", "gemini", "opencode"]


def png(width, height, row):
    """A picture each of whose rows of pixels `row` makes, given its length in bytes."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row(3 * width) for _ in range(height)), 1)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def pictures_in(request):
    """The PNG and JPEG pictures in a request to the model, in any provider's form."""
    found = re.findall(r'[",]((?:iVBORw0KGgo|/9j/)[A-Za-z0-9+/=]+)"', request.everything)
    return [base64.b64decode(data) for data in found]


@pytest.mark.parametrize("host", HOSTS)
def test_a_screenshot_that_is_pasted_in_the_browser_reaches_the_model(machine, model, host):
    (machine.project / "dark.png").write_bytes(png(320, 200, lambda size: b"\x20" * size))
    (machine.project / "light.png").write_bytes(png(300, 200, lambda size: b"\xe0" * size))
    command = machine.set_up(host)
    machine.serve()
    machine.start(command)
    request = model.next()
    options = [
        {"label": name.title(), "description": name, "attachments": [f"{name}.png"]} for name in ["dark", "light"]
    ]
    request.call(request.ours("ask"), {"questions": [{"question": "Which mock-up?", "options": options}]})

    id = machine.pending()["id"]
    link = machine.handraise("open", "--print", id).strip()
    person = [machine.node, Path(__file__).with_name("pick_and_paste.js"), link, "Light"]
    browser = {"NODE_PATH": str(machine.modules), "CHROMIUM": shutil.which(os.environ.get("CHROMIUM", "chromium"))}
    seen = subprocess.check_output(person, env=machine.env | browser, text=True, timeout=PATIENCE)
    assert seen.split() == ["320x200", "300x200"]

    request = model.next()
    assert '"selected":["Light"]' in request.results[-1]
    [saved] = machine.home.glob(f".handraise/files/{id}/*.png")
    assert str(saved) in request.results[-1]
    assert pictures_in(request) == [saved.read_bytes()]
    assert struct.unpack(">II", saved.read_bytes()[16:24]) == (400, 250)
    machine.settled(id)


@pytest.mark.parametrize("host", HOSTS)
def test_large_pictures_do_not_break_the_conversation(machine, model, host):
    machine.start(machine.set_up(host))
    request = model.next()
    request.call(request.ours("ask"), QUESTION)
    id, flags = machine.pending()["id"], []
    # The first is just within the limit for a file, and Codex has room only for one of the others.
    sides = {"one.png": 1866, "two.png": 1400, "three.png": 1400}
    for name, side in sides.items():
        (machine.project / name).write_bytes(png(side, side, os.urandom))
        flags += ["--attach", name]
    machine.handraise("answer", id, "SQLite", *flags)

    request = model.next()
    assert all(f"-{name}" in request.results[-1] for name in sides)
    assert len(pictures_in(request)) == (0 if host == "gemini" else 1)
    request.call(request.ours("ask"), {**QUESTION, "wait": False})
    assert '"status":"pending"' in model.next().results[-1]


def test_a_file_that_answers_the_hosts_own_question_is_named(machine):
    seat = ClaudeCodeHeadless(machine).start_with_prompts("default")
    seat.ask()
    id = machine.pending()["id"]
    (machine.project / "shot.png").write_bytes(png(40, 30, os.urandom))
    machine.handraise("answer", id, "SQLite", "--attach", "shot.png")
    seat.goes_on()
    [saved] = machine.home.glob(f".handraise/files/{id}/*-shot.png")
    assert str(saved) in seat.request.results[-1]
    assert "supersededBy" not in machine.settled(id)
