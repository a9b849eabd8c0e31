"""A throwaway user, who has package managers but no Rust, no compiler and no checkout."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

# This limit is for a fault, and a slow machine stays well within it.
PATIENCE = 180


def eventually(check):
    deadline = time.monotonic() + PATIENCE
    while not (found := check()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return found


class User:
    def __init__(self, home, tools, variables):
        self.home = home
        for folder in ("project", "tmp", ".claude"):
            (home / folder).mkdir()
        # npm would otherwise look for a project in the folders above.
        (home / "project/package.json").write_text("{}")
        commands = [".local/bin", "venv/bin", "npm/bin", "pnpm", ".bun/bin", "project/node_modules/.bin"]
        self.variables = {
            "HOME": str(home),
            "TMPDIR": str(home / "tmp"),
            "PATH": os.pathsep.join(str(folder) for folder in [*(home / name for name in commands), tools]),
            "NPM_CONFIG_PREFIX": str(home / "npm"),
            "PNPM_HOME": str(home / "pnpm"),
            **variables,
        }

    @contextmanager
    def start(self, line, stdin=subprocess.DEVNULL):
        """Runs a line of shell in a process group of its own, as a terminal would."""
        process = subprocess.Popen(
            line,
            shell=True,
            cwd=self.home / "project",
            env=self.variables,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        with process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def run(self, line, code=0):
        with self.start(line) as process:
            return finish(process, code)

    def pending(self):
        """Gives the id of the one request that waits, once there is one."""
        (record,) = eventually(lambda: json.loads(self.run("handraise list --json").stdout))
        return record["id"]

    def status(self, request):
        return json.loads(self.run(f"handraise show {request} --json").stdout)["status"]

    def registered(self):
        """Gives the program that `setup` has told Claude Code to start."""
        return Path(json.loads((self.home / ".claude.json").read_text())["mcpServers"]["handraise"]["command"])


def finish(process, code):
    stdout, stderr = process.communicate(timeout=PATIENCE)
    assert process.returncode == code, stdout + stderr
    return subprocess.CompletedProcess(process.args, code, stdout, stderr)
