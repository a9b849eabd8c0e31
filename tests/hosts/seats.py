"""Each way to run a host, behind one interface, so that a test of a stop is written once."""

import json
import re
import sys
import urllib.request
from pathlib import Path

from model import PATIENCE, until

ESCAPE = "\x1b"
TINY_SERVER = [sys.executable, str(Path(__file__).with_name("tiny_server.py"))]
OPTIONS = [{"label": "Postgres", "description": "A server"}, {"label": "SQLite", "description": "One file"}]
QUESTION = {"question": "Which database?", "header": "Database", "options": OPTIONS}


class Seat:
    """A host that is set up. `request` is the model's request that waits for a reply."""

    # What its terminal shows at each kind of dialog.
    approval_dialog = question_dialog = plan_dialog = None
    # Whether its stops show beside its dialog, and so are filed while the person is at the desk.
    is_beside = False

    def __init__(self, machine):
        self.machine, self.model = machine, machine.model
        self.terminal = self.child = self.request = None
        self.command = machine.set_up(self.host, self.configure)

    def configure(self):
        """Adds the settings that a user has before `handraise setup`."""

    def start(self, *flags):
        self.launch(*flags)
        self.request = self.model.next()
        return self

    def call(self, name, arguments):
        self.request.call(name, arguments)

    def goes_on(self):
        """Waits for the model's next request, and gives all that is new in it."""
        before, self.request = self.request.everything, self.model.next()
        return self.request.added_to(before)

    def made(self, name):
        return (self.machine.project / name).exists()

    def call_mcp(self):
        self.call(self.request.named("deploy"), {"to": "prod"})

    def say(self, text):
        self.request.say(text)

    def rests(self):
        """Checks that the host has ended its turn, and that nothing holds it."""
        if self.child:
            assert self.child.wait(PATIENCE) == 0
        elif self.terminal:
            self.terminal.enter("are you there")
            assert "are you there" in self.goes_on()

    def press(self, dialog, *keys):
        self.terminal.shows(dialog)
        self.terminal.read_it()
        self.terminal.type(*keys)


class ClaudeCode(Seat):
    host, is_beside = "claude-code", True
    approval_dialog, question_dialog, plan_dialog = "Do you want to", "enter to select", "Would you like to proceed"

    def configure(self):
        self.machine.merge(".claude.json", {"mcpServers": {"tiny": stdio_entry()}})
        # Without this, the tools of other servers are hidden behind a search.
        self.machine.env["ENABLE_TOOL_SEARCH"] = "false"

    def launch(self, mode="default"):
        self.terminal = self.machine.open_terminal([self.command[0], "--permission-mode", mode])

    def run(self, line):
        self.call("Bash", {"command": line, "description": "Make a file"})

    def write(self, name):
        self.call("Write", {"file_path": str(self.machine.project / name), "content": "one\n"})

    def fetch(self):
        self.call("WebFetch", {"url": "http://localhost:9/page", "prompt": "Read it"})

    def ask(self):
        self.call("AskUserQuestion", {"questions": [{**QUESTION, "multiSelect": False}]})

    def start_planning(self):
        return self.start("plan")

    def propose(self, plan):
        """The plan is a file that the host names in its prompt."""
        file = re.search(r"/[^`\"\\]*/plans/[^ ]*?\.md", self.request.everything)[0]
        if not Path(file).exists():
            self.call("Write", {"file_path": file, "content": plan})
            self.goes_on()
        self.call("ExitPlanMode", {})


class ClaudeCodeHeadless(ClaudeCode):
    is_beside = False

    def launch(self, mode="default", *flags):
        self.child = self.machine.start([*self.command, "--permission-mode", mode, *flags])

    def start_with_prompts(self, mode):
        """It offers plans and questions only with a tool for prompts. This one never replies."""
        return self.start(mode, "--permission-prompt-tool", "mcp__tiny__never")

    def start_planning(self):
        return self.start_with_prompts("plan")


class Codex(Seat):
    host, is_beside = "codex", True
    approval_dialog, question_dialog, plan_dialog = "Would you like to", "One file", "Implement this plan?"
    flags = ()

    def configure(self):
        config = self.machine.home / ".codex/config.toml"
        server = f"[mcp_servers.tiny]\ncommand = {json.dumps(TINY_SERVER[0])}\nargs = {json.dumps(TINY_SERVER[1:])}\n"
        features = "[features]\ndefault_mode_request_user_input = true\nplugins = false\napps = false\n"
        config.write_text(f'sandbox_mode = "read-only"\n{config.read_text()}\n{features}\n{server}')

    def launch(self):
        self.terminal = self.machine.open_terminal([*self.command[:2], *self.flags])

    def run(self, line):
        asks = {"sandbox_permissions": "require_escalated", "justification": "Make a file"}
        self.call("exec_command", {"cmd": line, "prefix_rule": line.split()[:2], **asks})

    def write(self, name):
        patch = f"*** Begin Patch\n*** Add File: {name}\n+one\n*** End Patch"
        self.call("exec_command", {"cmd": f"apply_patch <<'EOF'\n{patch}\nEOF"})

    def ask(self):
        self.call("request_user_input", {"questions": [{**QUESTION, "id": "database"}]})

    def start_planning(self):
        self.start().say("Hello there.")
        self.terminal.shows("Hello there.")
        self.terminal.enter("/plan make a plan")
        self.goes_on()
        return self

    def propose(self, plan):
        self.say(f"<proposed_plan>\n{plan}\n</proposed_plan>")


class CodexWithoutServer(Codex):
    is_beside, flags = False, ("--no-daemon",)


class CodexHeadless(Codex):
    is_beside = False

    def launch(self):
        self.child = self.machine.start(self.command)


class Opencode(Seat):
    host, is_beside = "opencode", True
    approval_dialog, question_dialog = "Permission required", "One file"

    def configure(self):
        asks = dict.fromkeys(["bash", "edit", "webfetch", "tiny_*"], "ask")
        tiny = {"type": "local", "command": TINY_SERVER}
        self.machine.merge(".config/opencode/opencode.json", {"permission": asks, "mcp": {"tiny": tiny}})

    def launch(self):
        self.terminal = self.machine.open_terminal([self.command[0], "--prompt"])

    def run(self, line):
        self.call("bash", {"command": line, "description": "Make a file"})

    def write(self, name):
        self.call("write", {"filePath": str(self.machine.project / name), "content": "one\n"})

    def fetch(self):
        self.call("webfetch", {"url": "http://localhost:9/page", "format": "text", "timeout": 5})

    def ask(self):
        self.call("question", {"questions": [QUESTION]})


class OpencodeHeadless(Opencode):
    """`opencode run` rejects each approval at once, so its server is the way to run it headless."""

    def launch(self, agent="build"):
        self.machine.start([self.command[0], "serve", "--port", "0"])
        self.url = until(lambda: re.search(r"http://127\.0\.0\.1:\d+", self.machine.output()), "its server")[0]
        self.session = self.http("/session", {})["id"]
        self.prompt("go", agent)

    def prompt(self, text, agent="build"):
        self.http(f"/session/{self.session}/prompt_async", {"agent": agent, "parts": [{"type": "text", "text": text}]})

    def http(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"content-type": "application/json"})
        with urllib.request.urlopen(request, timeout=PATIENCE) as response:
            return json.loads(response.read() or "null")

    def press(self, dialog, *keys):
        """Another client of the server stands for the dialog."""
        kind, body = ("permission", {"reply": "once"})
        if dialog == self.question_dialog:
            kind, body = ("question", {"answers": [["Postgres"]]})
        [asked] = until(lambda: self.http(f"/{kind}"), f"a {kind}")
        self.http(f"/{kind}/{asked['id']}/reply", body)

    def rests(self):
        self.prompt("are you there")
        assert "are you there" in self.goes_on()


class Gemini(Seat):
    host = "gemini"
    approval_dialog, question_dialog = "Allow execution of", "One file"

    def configure(self):
        self.machine.merge(".gemini/settings.json", {"general": {"enableAutoUpdate": False}})

    def launch(self):
        self.terminal = self.machine.open_terminal([*self.command[:4], "-i"])

    def run(self, line):
        self.call("run_shell_command", {"command": line, "description": "Make a file"})

    def ask(self):
        self.call("ask_user", {"questions": [{**QUESTION, "type": "choice"}]})


class GeminiHeadless(Gemini):
    def launch(self, *flags):
        self.child = self.machine.start([*self.command, *flags])


def stdio_entry():
    return {"command": TINY_SERVER[0], "args": TINY_SERVER[1:]}
