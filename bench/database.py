"""The throwaway PostgreSQL of `scripts/with-postgres`, near or far."""

import os
import re
import secrets
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from rig import FLOOR, Home


def psql(url: str, statement: str) -> None:
    subprocess.run(["psql", url, "-Xqc", statement], check=True)


def use_postgres(home: Home, milliseconds: int = 0) -> str:
    """Makes a new database the home's inbox, with this much added to each round trip, and gives its URL."""
    cluster, name = os.environ["TEST_POSTGRES_URL"], f"bench_{secrets.token_hex(4)}"
    psql(f"{cluster}/postgres", f"CREATE DATABASE {name}")
    url = f"{cluster}/{name}"
    if milliseconds:
        port = urlsplit(cluster).port
        link = home.start(str(Path(FLOOR).with_name("bench-link")), str(port), str(milliseconds))
        url = url.replace(f":{port}/", f":{int(link.read())}/")
    home.environment["HANDRAISE_INBOX"] = url
    return url


def plain_commits(home: Home, url: str, clients: int, seconds: int) -> float:
    """How many single rows a second `pgbench` inserts."""
    psql(url, "SET client_min_messages = warning; CREATE TABLE IF NOT EXISTS floor (line text)")
    script = home.path / "insert.sql"
    script.write_text("INSERT INTO floor VALUES ('line');")
    options = ["--no-vacuum", f"--client={clients}", "--jobs=2", f"--time={seconds}", f"--file={script}"]
    report = subprocess.run(["pgbench", *options, url], check=True, capture_output=True, text=True).stdout
    [rate] = re.findall(r"^tps = ([\d.]+)", report, re.MULTILINE)
    return float(rate)
