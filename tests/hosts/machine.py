"""A user's machine: a new home folder, a project, handraise, and hosts that know only the scripted model."""

import json
import os
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import pexpect
import pyte
from model import PATIENCE, until

KEY = "dummy-key-for-a-scripted-model"
PROMPTS = 30


class Machine:
    def __init__(self, root, model):
        self.model = model
        self.home = root / "a home"
        self.project = root / "project"
        self.log = root / "host.log"
        self.project.mkdir()
        self.modules = Path(os.environ["HOSTS_NODE_MODULES"])
        self.binary = os.environ["HANDRAISE_BIN"]
        self.node = shutil.which("node")
        self.env = {"HOME": str(self.home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "TERM": "xterm-256color"}
        # Hosts name sockets there by their process ids, which are the same in each run.
        self.env["TMPDIR"] = str(root)
        # Where the person's commands find the inbox, once it is not the hosts' own.
        self.elsewhere = {}
        self.children, self.terminals = [], []
        self.home.mkdir()

    def write(self, path, content):
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))

    def merge(self, path, settings):
        self.write(path, json.loads((self.home / path).read_text()) | settings)

    def handraise(self, *arguments, exits=0, input=None, **variables):
        env = self.env | self.elsewhere | variables
        done = subprocess.run(
            [self.binary, *arguments],
            env=env,
            cwd=self.project,
            input=input,
            capture_output=True,
            check=False,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == exits, done.stdout + done.stderr
        return done.stdout

    def record(self, id):
        return json.loads(self.handraise("show", id, "--json"))

    def pending(self):
        """Waits for the one pending request."""
        [record] = until(lambda: json.loads(self.handraise("list", "--json")), "a pending request")
        return record

    def settled(self, id):
        """Waits until the request is settled, and its asker has dealt with that."""
        return until(lambda: (record := self.record(id))["collected"] and record, f"the end of {id}")

    def all_requests(self):
        return json.loads(self.handraise("list", "--all", "--json"))

    def hook_processes(self):
        """The hooks and relays of this machine, which its hosts have started."""
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                is_ours = f"HOME={self.home}\0".encode() in (folder / "environ").read_bytes()
                if is_ours and b"handraise\0hook\0" in (folder / "cmdline").read_bytes():
                    yield int(folder.name)
            except OSError:
                continue

    def output(self):
        return self.log.read_text() if self.log.exists() else ""

    def set_up(self, host, configure=lambda: None):
        """Gives `host` the settings of a user who has signed in, lets `setup` find it, and returns its command."""
        command = getattr(self, "_" + host.replace("-", "_"))()
        configure()
        self.handraise("setup")
        return command

    def move_inbox_to_a_server(self):
        """From here on the hosts have an agent token, and the person works where the server runs."""
        elsewhere = {"HANDRAISE_HOME": str(self.home.parent / "server")}
        token = self.handraise("token", "create", "--role", "agent", "--name", "laptop", **elsewhere)
        self.handraise("setup", "--inbox", self.serve(**elsewhere), HANDRAISE_TOKEN=token)
        self.elsewhere = elsewhere

    def serve(self, **variables):
        """Starts `handraise serve`, and gives its address."""
        command = [self.binary, "serve", "--listen", "127.0.0.1:0", "--no-link"]
        server = subprocess.Popen(
            command, env=self.env | variables, stdout=subprocess.PIPE, text=True, start_new_session=True
        )
        self.children.append(server)
        return server.stdout.readline().split()[-1]

    def _claude_code(self):
        self.write(
            ".claude.json",
            {
                "hasCompletedOnboarding": True,
                "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
                "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
            },
        )
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        [binary] = self.modules.glob("@anthropic-ai/claude-code-linux-*[0-9]/claude")
        return [str(binary), "-p", "go"]

    def _codex(self):
        self.write(
            ".codex/config.toml",
            f"""model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{self.model.url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[projects."{self.project}"]
trust_level = "trusted"
""",
        )
        self.env["SCRIPTED_KEY"] = KEY
        return [self.node, str(self.modules / "@openai/codex/bin/codex.js"), "exec", "--skip-git-repo-check", "go"]

    def _gemini(self):
        self.write(
            ".gemini/settings.json",
            {"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": False}},
        )
        self.env |= {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": KEY,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        script = self.modules / "@google/gemini-cli/bundle/gemini.js"
        return [self.node, str(script), "-m", "gemini-2.5-flash", "-p", "go"]

    def _opencode(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": self.model.url + "/v1", "apiKey": KEY},
            "models": {"scripted": {"modalities": {"input": ["text", "image"], "output": ["text"]}}},
        }
        self.write(".config/opencode/opencode.json", {"model": "scripted/scripted", "provider": {"scripted": provider}})
        for switch in ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]:
            self.env["OPENCODE_DISABLE_" + switch] = "1"
        # With a plugin, it would first try for a while to install the plugins' package.
        self.env["npm_config_offline"] = "true"
        [binary] = self.modules.glob("opencode-linux-*[0-9]/bin/opencode")
        return [str(binary), "run", "go"]

    def start(self, command):
        with self.log.open("a") as log:
            child = subprocess.Popen(
                command,
                env=self.env,
                cwd=self.project,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.children.append(child)
        return child

    def open_terminal(self, command):
        """Returns once the model's next request offers handraise's tools."""
        terminal = Terminal([*command, "go"], self.env, self.project)
        self.children.append(terminal.child)
        self.terminals.append(terminal)
        # In a terminal, a host may send its first prompt before its MCP servers have connected.
        for attempt in range(PROMPTS):
            if self.model.peek().offers_ours():
                return terminal
            self.model.next().say(f"No tools at try {attempt}.")
            terminal.shows(f"No tools at try {attempt}.")
            terminal.enter(f"go again {attempt}")
        raise AssertionError(f"the host never offered handraise's tools:\n{terminal.text()}")

    def close(self):
        # Codex's background server outlives its terminal.
        servers = [json.loads(file.read_text())["pid"] for file in self.home.glob(".codex/app-server-daemon/*.pid")]
        for leader in servers + [child.pid for child in self.children]:
            try:
                os.killpg(leader, signal.SIGKILL)
            except ProcessLookupError:
                pass


class Screen(pyte.Screen):
    def select_graphic_rendition(self, *attributes, private=False):
        """Gemini CLI sends a private sequence that pyte takes for this one. No test looks at colours."""


class Terminal:
    """A host in a terminal, with a person at the keyboard."""

    def __init__(self, command, env, folder):
        self.child = pexpect.spawn(command[0], command[1:], env=env, cwd=folder, dimensions=(50, 120), timeout=None)
        self.screen = Screen(120, 50)
        self.drawing = threading.Lock()
        threading.Thread(target=self._draw, daemon=True).start()

    def _draw(self):
        stream = pyte.ByteStream(self.screen)
        try:
            while True:
                output = self.child.read_nonblocking(65536, timeout=None)
                with self.drawing:
                    stream.feed(output)
        except (pexpect.EOF, OSError, ValueError):
            pass

    def text(self):
        with self.drawing:
            return "\n".join(line.rstrip() for line in self.screen.display).strip()

    def shows(self, text):
        until(lambda: text in self.text(), lambda: f"{text!r} on this screen:\n{self.text()}")

    def hides(self, text):
        until(lambda: text not in self.text(), lambda: f"{text!r} to leave this screen:\n{self.text()}")

    def read_it(self):
        """Takes as long as a person, since faster replies are ignored."""
        time.sleep(1.5)

    def type(self, *keys):
        # Keys that arrive together count as a paste.
        for key in keys:
            self.child.send(key)
            time.sleep(0.4)

    def enter(self, line):
        self.type(line)
        self.shows(line)
        self.type("\r")
