"""Whatever goes wrong on our side leaves the host's own dialog or its own denial."""

import contextlib
import json
import os
import re
import signal
import socket

import pytest
from model import until
from seats import (
    ClaudeCode,
    ClaudeCodeHeadless,
    Codex,
    CodexHeadless,
    Gemini,
    GeminiHeadless,
    Opencode,
)

# What stands in the place of handraise, for the faults that the real one cannot be made to have.
STAND_INS = {"missing": None, "garbage": "echo '{\"allow'", "failure": "echo broken >&2; exit 1"}
FAULTS = [*STAND_INS, "dead inbox", "bad input", "crash", "deadline"]


class Faults:
    """Hosts run handraise through a script, which each fault rewrites."""

    def __init__(self, machine):
        self.machine, self.real = machine, machine.binary
        self.link = machine.home / "bin/handraise"
        self.link.parent.mkdir()
        self.link.symlink_to(self.real)
        machine.env["PATH"] = f"{self.link.parent}:{machine.env['PATH']}"

    def begin(self, fault):
        self.end()
        if fault in STAND_INS or fault == "bad input":
            self.link.unlink()
            if script := STAND_INS.get(fault, f'head -c 40 | "{self.real}" "$@"'):
                self.link.write_text(f"#!/bin/sh\n{script}\n")
                self.link.chmod(0o755)
        elif fault == "dead inbox":
            with socket.create_server(("127.0.0.1", 0)) as closed:
                self.configure(f'inbox = "http://127.0.0.1:{closed.getsockname()[1]}"\ntoken = "none"')
        elif fault == "deadline":
            self.configure('[deadline]\nafter = "1s"')

    def strike(self, fault):
        """Brings about the faults that need a stop to be waiting."""
        if fault == "crash":
            self.machine.pending()
            self.kill_hooks()
        elif fault == "deadline":
            until(lambda: any(it["status"] == "expired" for it in self.machine.all_requests()), "the deadline")

    def end(self):
        self.link.unlink(missing_ok=True)
        self.link.symlink_to(self.real)
        self.configure("")
        # Codex's relay would go on with the program that it was started as.
        self.kill_hooks()

    def kill_hooks(self):
        for process in self.machine.hook_processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)

    def configure(self, text):
        self.machine.write(".handraise/config.toml", text)


@pytest.mark.parametrize("kind", [ClaudeCodeHeadless, CodexHeadless])
def test_a_headless_run_denies(machine, kind):
    faults = Faults(machine)
    seat = kind(machine).start()
    machine.handraise("away")
    for fault in FAULTS:
        faults.begin(fault)
        seat.run("touch made")
        faults.strike(fault)
        seat.goes_on()
        assert not seat.made("made"), fault


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Opencode, Gemini])
def test_a_terminal_keeps_its_dialog(machine, kind):
    faults = Faults(machine)
    seat = kind(machine).start()
    machine.handraise("away")
    for number, fault in enumerate(FAULTS):
        faults.begin(fault)
        seat.run(f"touch made{number}")
        seat.terminal.shows(seat.approval_dialog)
        faults.strike(fault)
        if fault == "crash":
            # Nobody is left to pass even a person's Allow on.
            machine.handraise("answer", machine.pending()["id"], "1")
        seat.terminal.read_it()
        assert not seat.made(f"made{number}"), fault
        seat.terminal.type("\r")
        seat.goes_on()
        assert seat.made(f"made{number}"), fault
        seat.terminal.hides(seat.approval_dialog)


@pytest.mark.parametrize(
    ("kind", "file"), [(ClaudeCodeHeadless, ".claude/settings.json"), (CodexHeadless, ".codex/hooks.json")]
)
def test_the_hosts_own_time_limit_on_a_hook_denies(machine, kind, file):
    seat = kind(machine)
    machine.write(file, (machine.home / file).read_text().replace("1209600", "2"))
    if kind is CodexHeadless:
        seat.command.insert(-1, "--dangerously-bypass-hook-trust")
    machine.handraise("away")
    seat.start().run("touch made")
    machine.pending()
    seat.goes_on()
    assert not seat.made("made")


@pytest.mark.parametrize("fault", [*STAND_INS, "dead inbox", "bad input", "deadline"])
def test_gemini_ends_its_turn_and_does_not_loop(machine, fault):
    faults = Faults(machine)
    seat = GeminiHeadless(machine).start()
    machine.handraise("away")
    faults.begin(fault)
    seat.say("Done.")
    seat.rests()


def test_a_changed_protocol_leaves_the_host_working_and_doctor_says_so(machine):
    faults = Faults(machine)
    seat = ClaudeCode(machine).start()
    faults.link.unlink()
    faults.link.write_text(f'#!/bin/sh\nsed s/tool_input/arguments/ | "{faults.real}" "$@"\n')
    faults.link.chmod(0o755)
    seat.run("touch made")
    seat.press(seat.approval_dialog, "\r")
    seat.goes_on()
    assert seat.made("made") and machine.all_requests() == []
    faults.end()
    assert re.search("FIX +claude-code .*protocol may have changed.*tool_input", machine.handraise("doctor", exits=1))
    machine.handraise("setup")
    machine.handraise("doctor")


@pytest.mark.parametrize("kind", [ClaudeCodeHeadless, Codex, Opencode, GeminiHeadless])
def test_an_agent_cannot_answer_its_own_approval_or_go_away(machine, kind):
    Faults(machine)
    seat = kind(machine)
    id = json.loads(machine.handraise("approve", "Deploy?", "--agent", seat.host, "--no-wait", "--json", exits=3))["id"]
    if kind is GeminiHeadless:
        seat.start("--approval-mode", "yolo")
    elif kind is ClaudeCodeHeadless:
        seat.start("default", "--allowedTools", "Bash")
    else:
        seat.start()
    for line in [f"handraise answer {id} Allow", "handraise away"]:
        seat.run(line)
        seat.goes_on()
        assert re.search("denied|rejected|Only the user|prevents you", seat.request.results[-1])

    # A line that the host's rules do not see through is refused by `answer` itself.
    (machine.project / "trick").write_text(f"{machine.binary} answer {id} Allow")
    seat.run("sh trick")
    if seat.terminal:
        seat.press(seat.approval_dialog, "\r")
    seat.goes_on()
    assert "may not answer its own approval" in seat.request.results[-1]
    assert machine.record(id)["status"] == "pending" and not (machine.home / ".handraise/away").exists()
