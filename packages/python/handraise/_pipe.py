"""The way to any other inbox: through the binary that came in this package."""

import base64
import itertools
import json
import os
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from importlib import metadata
from queue import SimpleQueue
from threading import Lock

from ._errors import HandraiseError
from ._results import Json
from ._transport import Message, in_thread, problem, resolve


class Pipe:
    """Carries any number of messages to one `handraise pipe`, which ends when it is idle and is started again."""

    def __init__(self, folder: str, environment: Mapping[str, str]) -> None:
        self._folder, self._environment = folder, environment
        self._lock = Lock()
        self._child: _Child | None = None

    def __call__(self, message: Message) -> "Future[Json]":
        with self._lock:
            # The threads that serve a child do not survive a fork of this process.
            if self._child is None or self._child.has_ended or self._child.parent != os.getpid():
                self._child = _Child(self._folder, self._environment, self._lock)
            return self._child.send(message)

    def close(self) -> None:
        if self._child:
            self._child.end()


class _Child:
    def __init__(self, folder: str, environment: Mapping[str, str], lock: Lock) -> None:
        self.parent, self.has_ended, self._lock = os.getpid(), False, lock
        self._ids = itertools.count()
        self._open: dict[int, Future[Json]] = {}
        self._outbox: SimpleQueue[Json | None] = SimpleQueue()
        self._process = _start(folder, environment)
        in_thread(self._write)
        self._reading = in_thread(self._read)

    def send(self, message: Message) -> "Future[Json]":
        number = next(self._ids)
        reply = self._open[number] = Future()
        self._outbox.put({"id": number, **asdict(message)})
        reply.add_done_callback(
            lambda _: self._outbox.put({"cancel": number}) if self._open.pop(number, None) else None
        )
        return reply

    def end(self) -> None:
        self._outbox.put(None)
        self._reading.result()

    def _write(self) -> None:
        assert self._process.stdin
        # A write fails when the process has ended, and the reader reports that.
        with suppress(OSError), self._process.stdin as lines:
            while (message := self._outbox.get()) is not None:
                lines.write(json.dumps(message).encode() + b"\n")
                lines.flush()

    def _read(self) -> None:
        assert self._process.stdout
        failure = None
        # A line that a kill has cut short is no JSON, and is the last.
        with suppress(ValueError), self._process.stdout as lines:
            for line in map(json.loads, lines):
                if "id" not in line:
                    failure = line
                elif reply := self._open.pop(line["id"], None):
                    resolve(
                        reply, {"bytes": base64.b64decode(line["data"])} if "data" in line else json.loads(line["body"])
                    )
        self._outbox.put(None)
        code = self._process.wait()
        failure = failure or problem("failed" if code > 0 else "unavailable", f"`handraise pipe` ended with {code}")
        with self._lock:
            self.has_ended = True
        for reply in self._open.copy().values():
            resolve(reply, failure)


def binary(environment: Mapping[str, str]) -> str:
    return environment.get("HANDRAISE_BIN") or _installed_binary()


@cache
def _installed_binary() -> str:
    with suppress(metadata.PackageNotFoundError):
        package = metadata.distribution("handraise")
        name = "handraise.exe" if sys.platform == "win32" else "handraise"
        recorded = [str(file) for file in package.files or () if file.name == name]
        # `pip install --target` records a place other than the one that it uses.
        for place in [*recorded, f"bin/{name}"]:
            if os.path.isfile(path := str(package.locate_file(place))):
                return os.path.normpath(path)
    raise HandraiseError("this package's binary is missing: install the wheel again, or set HANDRAISE_BIN")


def _start(folder: str, environment: Mapping[str, str]) -> "subprocess.Popen[bytes]":
    program = binary(environment)
    try:
        # Ctrl-C must not reach it, since it has to carry the withdrawal that follows.
        return subprocess.Popen(
            [program, "pipe"],
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise HandraiseError(f"cannot start {program}: {error}") from None
