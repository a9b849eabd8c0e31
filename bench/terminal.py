#!/usr/bin/env python3
"""Measures the live inbox in a pseudo-terminal: first screen, key to redraw, and idle CPU.

Usage: bench/terminal.py target/release/handraise

A full inbox (1,000 pending, 100,000 settled) and a small one (10 of each) take turns in one run, so
that both meet the same load. Exits with 1 if a target is missed. Linux only, since it reads the
CPU clock of another process.

The terminal is 160 by 50. The first screen is timed from the start of the process to the end of its
first frame, as a median of 21, and a key to the end of its frame, as a median of 40 or 100.
"""

import argparse
import fcntl
import json
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

FIRST_SCREEN_MS = 50
REDRAW_MS = 16
# What `top` shows as 0.0.
IDLE_PERCENT = 0.05

COLUMNS, ROWS = 160, 50
END_OF_FRAME = b"\x1b[?2026l"
PATIENCE = 60
CALL = {
    "context": "## Orders\nThey are kept in memory, so a restart loses them.\n\n- 40 writes a second\n- one server",
    "question": "Where should batch NUMBER be stored?",
    "options": [
        {"label": "Postgres", "description": "A server", "preview": "```yaml\nimage: postgres\n```"},
        {"label": "SQLite", "description": "One file"},
    ],
}


class Inbox:
    """A throwaway inbox, filled through `handraise import` with copies of two real records."""

    def __init__(self, binary: Path, home: Path, pending: int, settled: int) -> None:
        self.binary, self.pending = binary, pending
        self.environment = {"HOME": str(home), "TERM": "xterm-256color"}
        home.mkdir()
        seed = {"HOME": str(home), "HANDRAISE_HOME": str(home / "seed")}
        ids = [
            self.run(seed, "ask", "--no-wait", "--key", key, "--file", "-", feed=json.dumps(CALL)).strip()
            for key in "ab"
        ]
        self.run(seed, "answer", ids[1], "SQLite")
        header = self.run(seed, "export").splitlines()[0]
        unanswered, answered = (self.run(seed, "show", each, "--json") for each in ids)
        export = home / "export.jsonl"
        with export.open("w") as file:
            print(header, file=file)
            file.writelines(copies(answered, range(pending, pending + settled)))
            file.writelines(copies(unanswered, range(pending)))
            print(json.dumps({"end": {"entries": pending + settled}}), file=file)
        self.run(self.environment, "import", str(export))
        export.unlink()

    def run(self, environment: dict[str, str], *arguments: str, feed: str = "") -> str:
        command = [str(self.binary), *arguments]
        return subprocess.check_output(command, env=environment, input=feed, text=True)


def copies(record: str, numbers: range) -> Iterator[str]:
    start = datetime.now(UTC) - timedelta(days=2)
    for number in numbers:
        copy = json.loads(record.replace("NUMBER", f"n{number}"))
        moment = (start + timedelta(seconds=number)).isoformat()
        copy.update(id=f"{number:08}", askedAt=moment, settledAt=copy["settledAt"] and moment)
        copy["asker"]["agent"] = f"agent-{number % 20}"
        yield json.dumps({"request": {"record": copy}}) + "\n"


class Window:
    """`handraise inbox` on a pseudo-terminal of its own."""

    def __init__(self, inbox: Inbox) -> None:
        self.master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (ROWS, COLUMNS))
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            [str(inbox.binary), "inbox"],
            env=inbox.environment,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, struct.pack("i", 0)),
        )
        os.close(slave)

    def frame_with(self, text: str) -> float:
        """Reads to the end of the first frame that writes `text`, and gives that moment."""
        seen = b""
        while END_OF_FRAME not in seen.partition(text.encode())[2]:
            if not select.select([self.master], [], [], PATIENCE)[0]:
                sys.exit(f"the screen never showed {text!r}: {seen[-2000:]!r}")
            seen += os.read(self.master, 1 << 16)
        return time.perf_counter()

    def drain(self, quiet: float) -> None:
        while select.select([self.master], [], [], quiet)[0]:
            os.read(self.master, 1 << 16)

    def press(self, key: str, shown: str) -> float:
        """Milliseconds from a key to the end of the frame that shows its effect."""
        self.drain(0.02)
        start = time.perf_counter()
        os.write(self.master, key.encode())
        return (self.frame_with(shown) - start) * 1000

    def cpu_seconds(self) -> float:
        """Of all its threads, those that have ended too, by the process's own CPU clock."""
        return time.clock_gettime((~self.process.pid << 3) | 2)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.master)


def first_screen(inbox: Inbox) -> float:
    with closing(Window(inbox)) as window:
        return (window.frame_with("batch n0 be stored") - window.started) * 1000


def report(name: str, full: list[float], small: list[float], target: float) -> bool:
    median, base = statistics.median(full), statistics.median(small)
    slow = statistics.quantiles(full, n=20, method="inclusive")[-1]
    is_met = median < target
    verdict = f"under {target} ms: {'met' if is_met else 'MISSED'}"
    print(f"{name:<22}{median:8.1f}{slow:8.1f}{base:8.1f}{median / base:7.1f}x  {verdict}")
    return is_met


def in_turns(times: int, measure: Callable[[int, int], float]) -> tuple[list[float], list[float]]:
    """Calls `measure(side, turn)` for the full inbox, which is side 0, and for the small one."""
    pairs = [(measure(0, turn), measure(1, turn)) for turn in range(times)]
    return [full for full, _ in pairs], [small for _, small in pairs]


def measure_keys(windows: list[Window]) -> list[bool]:
    def move(side: int, turn: int) -> float:
        return windows[side].press("jk"[turn % 2], f"batch n{1 - turn % 2} be stored")

    def switch(side: int, turn: int) -> float:
        return windows[side].press("\t", ["Answered by", "Your own words"][turn % 2])

    def write(side: int, turn: int) -> float:
        return windows[side].press("x", "x" * (turn + 1))

    met = [
        report("move in the list", *in_turns(100, move), REDRAW_MS),
        report("history and back", *in_turns(40, switch), REDRAW_MS),
    ]
    for window in windows:
        window.press("\r", "own words")
        window.press("e", "Your words")
    return [*met, report("type a letter", *in_turns(40, write), REDRAW_MS)]


def measure_idle(windows: list[Window], seconds: int) -> bool:
    before = [window.cpu_seconds() for window in windows]
    time.sleep(seconds)
    full, small = (
        (window.cpu_seconds() - start) / seconds * 100 for window, start in zip(windows, before, strict=True)
    )
    is_met = full < IDLE_PERCENT
    verdict = f"under {IDLE_PERCENT}%: {'met' if is_met else 'MISSED'}"
    print(f"idle for {seconds} s: {full:.3f}% of a core when full, {small:.3f}% when small  {verdict}")
    return is_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--settled", type=int, default=100_000, help="settled requests in the full inbox")
    parser.add_argument("--idle", type=int, default=60, help="seconds to watch the idle inboxes")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        inboxes = [
            Inbox(arguments.binary.resolve(), Path(folder, name), pending, settled)
            for name, pending, settled in [("full", 1000, arguments.settled), ("small", 10, 10)]
        ]
        print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, {COLUMNS}x{ROWS}")
        print(f"{'ms':<22}{'median':>8}{'95th':>8}{'small':>8}{'ratio':>8}")
        starts = in_turns(21, lambda side, _: first_screen(inboxes[side]))
        met = [report("first screen", *starts, FIRST_SCREEN_MS)]
        windows = []
        for inbox in inboxes:
            windows.append(stack.enter_context(closing(Window(inbox))))
            windows[-1].frame_with(f"[Pending {inbox.pending}]")
            windows[-1].drain(2)
        met += [measure_idle(windows, arguments.idle), *measure_keys(windows)]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
