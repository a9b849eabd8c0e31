"""Measures how long the packages in dist/ take to install, and what many asks from one process cost.

It installs them once with pip and once with npm, with no registry. Then a Python and a Node program each make 200
clients and ask with all of them at once, on a local inbox and on a server. The memory is the proportional set size of
the program and its children, once all the asks wait.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from rig import Home, Row, until

DIST = Path(__file__).resolve().parent.parent / "dist"
ASKS = 200

# Each program takes a count, asks so many questions at once, and prints how many answers were right.
PYTHON = """import asyncio, sys, handraise
async def main():
    print(flush=True)
    count = int(sys.stdin.readline())
    results = await asyncio.gather(*(handraise.AsyncHandraise().ask(f"n{n}") for n in range(count)))
    print(sum(result.value == f"n{n}" for n, result in enumerate(results)))
asyncio.run(main())
"""
NODE = """import { once } from "node:events";
import { Handraise } from "handraise";
console.log();
const length = Number(await once(process.stdin, "data"));
const results = await Promise.all(Array.from({ length }, (_, n) => new Handraise().ask(`n${n}`)));
console.log(results.filter((result, n) => result.value === `n${n}`).length);
"""


def measure() -> Iterator[Row]:
    with Home() as home:
        python, node = str(home.path / "venv/bin/python"), shutil.which("node") or sys.exit("cannot find node")
        subprocess.run([sys.executable, "-m", "venv", home.path / "venv"], check=True)
        (home.path / "package.json").write_text("{}")
        yield install("pip", home, [python, "-m", "pip", "install", "--no-index"], "*.whl")
        yield install("npm", home, ["npm", "install", "--offline", "--no-audit", "--no-fund"], "*.tgz")
        programs = {"Python": [python, "-c", PYTHON], "Node": [node, "--input-type=module", "-e", NODE]}
        for language, command in programs.items():
            for on_server in (False, True):
                yield crowd(language, command, home, on_server)


def install(installer: str, home: Home, command: list[str], pattern: str) -> Row:
    files = list(DIST.glob(pattern)) or sys.exit("dist/ has no packages: run scripts/package")
    start = time.perf_counter()
    variables = home.environment | {"PATH": os.environ["PATH"]}
    subprocess.run([*command, *files], cwd=home.path, env=variables, capture_output=True, check=True)
    seconds, size = time.perf_counter() - start, sum(file.stat().st_size for file in files)
    return Row(f"Install with {installer}, {size / 1e6:.0f} MB", f"{seconds:.1f} s", "10 s", seconds < 10)


def crowd(language: str, command: list[str], home: Home, on_server: bool) -> Row:
    with Home() as inbox:
        variables = {"HANDRAISE_HOME": str(inbox.path / ".handraise")}
        if on_server:
            variables |= {"HANDRAISE_TOKEN": inbox.token("agent"), "HANDRAISE_INBOX": inbox.serve()[1]}
        program = home.start(*command, **variables)
        program.read()
        idle = proportional_mebibytes(program.child.pid)
        program.write(str(ASKS))

        def waiting() -> dict[str, str] | None:
            records = [it for it in json.loads(inbox.handraise("list", "--json")) if it["waiting"]]
            questions = {it["id"]: it["request"]["questions"][0]["question"] for it in records}
            return questions if len(questions) == ASKS else None

        questions = until(waiting, "all asks wait")
        busy = proportional_mebibytes(program.child.pid)
        for id, question in questions.items():
            inbox.handraise("answer", id, question)
        assert int(program.read()) == ASKS
        program.end()
    return Row(
        f"{ASKS} asks at once from {language}, {'to a server' if on_server else 'on a local inbox'}",
        f"{busy:.0f} MiB: {busy / idle:.1f} times the idle program's ({idle:.0f} MiB)",
        "300 MiB",
        busy < 300,
    )


def proportional_mebibytes(pid: int) -> float:
    """The proportional set size of a process and all that it has started."""
    own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=False).stdout.split()
    return own + sum(proportional_mebibytes(int(child)) for child in children)
