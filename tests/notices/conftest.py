"""A user with a home of their own, and a PostgreSQL server."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
import time

import pytest

LIMIT = 120


class User:
    def __init__(self, home):
        self.home = home
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"]}
        self.started = []

    def configure(self, toml):
        (self.home / ".handraise").mkdir(exist_ok=True)
        (self.home / ".handraise/config.toml").write_text(toml)

    def run(self, *command, code=0, **env):
        done = subprocess.run(
            command, env=self.env | env, cwd=self.home, check=False, capture_output=True, text=True, timeout=LIMIT
        )
        assert done.returncode == code, done
        return done.stdout.strip()

    def start(self, *command, **options):
        self.started.append(subprocess.Popen(command, env=self.env, cwd=self.home, **options))
        return self.started[-1]

    def certificate(self):
        """Makes a certificate for 127.0.0.1, and gives its file and its key's."""
        self.run(
            *["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key.pem", "-out", "cert.pem"],
            *["-subj", "/CN=loopback", "-addext", "subjectAltName=IP:127.0.0.1"],
            *["-addext", "basicConstraints=critical,CA:FALSE"],
        )
        return self.home / "cert.pem", self.home / "key.pem"

    def handraise(self, *arguments, code=0):
        return self.run(os.environ["HANDRAISE_BIN"], *arguments, code=code)


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    yield user
    for process in user.started:
        process.kill()
        process.wait()


def eventually(probe):
    end = time.monotonic() + LIMIT
    while time.monotonic() < end:
        try:
            if found := probe():
                return found
        except ConnectionError:
            pass
        time.sleep(0.05)
    pytest.fail("gave up waiting")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def postgres():
    programs = os.path.dirname(max(glob.glob("/usr/lib/postgresql/*/bin/initdb")))
    # PostgreSQL refuses to run as root.
    owner = "nobody" if os.getuid() == 0 else None
    with tempfile.TemporaryDirectory() as data:
        if owner:
            shutil.chown(data, owner)

        def run(program, *arguments):
            command = [f"{programs}/{program}", "-D", data, *arguments]
            subprocess.run(command, user=owner, cwd=data, check=True, stdout=subprocess.DEVNULL)

        port = free_port()
        run("initdb", "--no-sync", "--auth=trust", "--username=owner", "--encoding=UTF8")
        run("pg_ctl", "start", "-o", f"-h 127.0.0.1 -p {port} -k {data}")
        yield f"postgres://owner@127.0.0.1:{port}/postgres"
        run("pg_ctl", "stop", "-m", "immediate")
