"""No example in the README or a guide goes untested without a reason."""

import pytest
from blocks import followed, pages

LANGUAGES = {"sh", "console", "python", "ts", "yaml", "toml"}

# Each row has a page, a heading, how a line under it starts or else a language, and why no test here runs that.
EXCEPTIONS = [
    ("README.md", "handraise", "cargo ", "It is a clone's own build, which .ci/run makes."),
    ("README.md", "handraise", "scripts/package", "The suite runs it with --debug."),
    ("install.md", "Build the packages", "scripts/package", "The suite runs it with --debug."),
    ("leave-the-desk.md", "With the page", "tailscale ", "It needs Tailscale."),
    ("chat.md", "Set up Telegram", "toml", "It needs Telegram. The Rust test in manual/mod.rs loads it."),
    ("team-server.md", "Start the server", "sudo ", "It needs root and systemd."),
    ("gate-a-deploy.md", "Gate a CI job", "yaml", "The Rust test in gates.rs runs it."),
    ("look-after-a-server.md", "Back up", "sh", "A Rust test in faults/manual.rs runs it."),
    ("look-after-a-server.md", "Restore a backup", "sh", "A Rust test in faults/manual.rs runs it."),
    ("look-after-a-server.md", "Rescue a damaged inbox", "sh", "A Rust test in faults/manual.rs runs it."),
    ("look-after-a-server.md", "Clear up after a flood", "sh", "A Rust test in faults/manual.rs runs it."),
]

LINES = [line for page in pages() for block in page.blocks if block.language in LANGUAGES for line in block.lines()]


def covers(exception, line):
    page, heading, start, _ = exception
    is_meant = line.language == start if start in LANGUAGES else line.text.startswith(start)
    return (line.page, line.heading) == (page, heading) and is_meant


def test_every_exception_matches_a_block():
    assert [row for row in EXCEPTIONS if not any(covers(row, line) for line in LINES)] == []


@pytest.mark.skipif("config.option.keyword", reason="-k may have left out the tests that run the blocks")
def test_every_other_block_was_run():
    left = [line for line in LINES if line.place not in followed and not any(covers(row, line) for row in EXCEPTIONS)]
    assert not left, "no test runs these:\n" + "\n".join(f"{line.place}: {line.text}" for line in left)
