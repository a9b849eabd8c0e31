"""Someone who follows the manual in a new home folder, with their terminal and their browser."""

import json
import os
import re
import signal
import subprocess
import urllib.request
from contextlib import ExitStack, suppress
from pathlib import Path

import machine
from blocks import ROOT, Block
from user import PATIENCE, User, eventually, finish

SERVER = "http://127.0.0.1:4263"
# This stands for an address that a proxy or a tunnel leads to the server.
OUTSIDE = "http://localhost:4263"
ENTER = "\r"
PROGRAMS = {"python": ("python3", "program.py"), "ts": ("node", "program.mjs")}


class Reader(User, ExitStack):
    """Wherever a `User` takes a line of shell, this one also takes a block of the manual."""

    def __init__(self, home, tools):
        ExitStack.__init__(self)
        variables = {"LANG": "C.UTF-8", "TERM": "xterm-256color"}
        User.__init__(self, home, f"{tools}:/usr/bin:/bin", variables)
        self.project = home / "project"
        (self.project / "dist").symlink_to(ROOT / "dist")
        self.callback(self.end_daemons)

    def script(self, block):
        if not isinstance(block, Block):
            return block
        if block.language not in PROGRAMS:
            return block.script()
        interpreter, name = PROGRAMS[block.language]
        (self.project / name).write_text(block.follow())
        return f"exec {interpreter} {name}"

    def start(self, block, **options):
        return super().start(self.script(block), **options)

    def launch(self, block, **options):
        """Starts something, and leaves it running until the end of the test."""
        return self.enter_context(self.start(block, **options))

    def output(self, block):
        return self.run(block).stdout.strip()

    def terminal(self, block):
        terminal = Terminal(self.script(block), self.variables, self.project)
        self.callback(terminal.child.close, force=True)
        return terminal

    def sees(self, block):
        """Types the commands of a `console` block, and checks that the terminal shows what the block does."""
        block.check(self.terminal(block).finish())

    def configure(self, block, more=""):
        (self.home / ".handraise").mkdir(exist_ok=True)
        with (self.home / ".handraise/config.toml").open("a") as config:
            config.write(f"{block.follow()}\n{more}\n")

    def serve(self, line="exec handraise serve"):
        server = self.launch(line)
        assert server.stdout.readline() == f"listening on {SERVER}\n"
        return server

    def token(self, role, name):
        return self.output(f"handraise token create --role {role} --name {name}")

    def requests(self):
        return json.loads(self.output("handraise list --all --json"))

    def waiting(self, asker):
        """Gives the id of the request for which a process waits, and fails as soon as that has ended."""

        def found():
            assert asker.poll() is None, asker.communicate()
            return next((it["id"] for it in self.requests() if it["status"] == "pending" and it["waiting"]), None)

        return eventually(found)

    def answer(self, asker, reply, code=0):
        """Answers the request for which a process waits, and gives what that process prints."""
        self.run(f"handraise answer {self.waiting(asker)} {reply}")
        return finish(asker, code).stdout

    def end_daemons(self):
        """Ends what handraise has detached, such as the server of `open`, which would keep the next test's port."""
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"HOME={self.home}".encode() in (process / "environ").read_bytes().split(b"\0"):
                    os.kill(int(process.name), signal.SIGKILL)
                    eventually(lambda process=process: not (process / "environ").read_bytes())


class Terminal(machine.Terminal):
    def __init__(self, script, variables, folder):
        super().__init__(["/bin/sh", "-c", f'(\n{script}\n)\necho "[exit $?]"'], variables, folder)

    def press(self, prompt, *keys):
        self.shows(prompt)
        self.read_it()
        self.type(*keys)
        return self

    def find(self, pattern):
        return machine.until(lambda: re.search(pattern, self.text()), lambda: f"{pattern} in:\n{self.text()}")[0]

    def finish(self, code=0):
        """Waits for the script to end, and gives what it has left on the screen."""
        assert self.find(r"\[exit \d+\]") == f"[exit {code}]", self.text()
        return self.text().rpartition("[exit")[0].strip()


class Browser:
    """Sends what the page sends. The suite `browser` tests the page itself."""

    def __init__(self, address, token=None):
        """Opens a sign-in link, or opens an address and pastes a token."""
        self.origin, _, secret = address.partition("/#sign-in=")
        self.opener = urllib.request.build_opener(urllib.request.HTTPCookieProcessor(), urllib.request.ProxyHandler({}))
        self.send("/sign-in", {"secret": token or secret.partition("&")[0]})

    def send(self, path, body=None):
        headers = {"Origin": self.origin, "Content-Type": "application/json"}
        request = urllib.request.Request(self.origin + path, body and json.dumps(body).encode(), headers)
        with self.opener.open(request, timeout=PATIENCE) as response:
            return json.loads(response.read() or "null")

    def pending(self):
        (record,) = eventually(lambda: self.send("/v1/requests?status=pending")["requests"])
        return record

    def press(self, label):
        """Chooses an option of the one pending request, and gives that request's status afterwards."""
        answer = {"answers": [{"id": "q1", "selected": [label]}]}
        return self.send(f"/v1/requests/{self.pending()['id']}/answer", answer)["status"]


class ClaudeCode:
    """Talks to the commands that `handraise setup` has registered. The suite `hosts` runs the real one."""

    def __init__(self, reader):
        self.reader = reader

    def asks(self, question, *options):
        """Calls the tool `ask`, and gives a function that waits for its result."""
        entry = json.loads((self.reader.home / ".claude.json").read_text())["mcpServers"]["handraise"]
        server = self.reader.launch(" ".join([entry["command"], *entry["args"]]), stdin=subprocess.PIPE)

        def send(method, **message):
            print(json.dumps({"jsonrpc": "2.0", "method": method, **message}), file=server.stdin, flush=True)

        def result():
            return next(message["result"] for message in map(json.loads, server.stdout) if "id" in message)

        client = {"name": "claude-code", "version": "2"}
        send("initialize", id=1, params={"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        result()
        send("notifications/initialized")
        send("tools/call", id=2, params={"name": "ask", "arguments": {"question": question, "options": options}})
        return lambda: result()["content"][0]["text"]

    def sends(self, event, **fields):
        """Starts the hook for an event."""
        hooks = json.loads((self.reader.home / ".claude/settings.json").read_text())["hooks"]
        body = json.dumps({"hook_event_name": event, "session_id": "session", **fields})
        # With this variable, Claude Code says that it runs in a terminal.
        command = f"CLAUDE_CODE_SESSION_ATTENDED=1 {hooks[event][0]['hooks'][0]['command']}"
        return self.reader.launch(f"{command} <<'END'\n{body}\nEND")

    def wants_to_run(self, command):
        return self.sends("PermissionRequest", tool_name="Bash", tool_input={"command": command})
