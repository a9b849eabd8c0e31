"""Each installer gives a command that works, and `setup` registers only a copy that will last."""

import json

import pytest
from user import finish

# Each has the line that installs the packages in $OLD, and the line that upgrades to those in $NEW.
INSTALLERS = {
    "uv-tool": ("uv tool install $OLD/*.whl", "uv tool install $NEW/*.whl"),
    "pipx": ("pipx install $OLD/*.whl", "pipx install --force $NEW/*.whl"),
    "pip": ("python3 -m venv ~/venv && pip install $OLD/*.whl", "pip install $NEW/*.whl"),
    "npm-global": ("npm install --global $OLD/*.tgz", "npm install --global $NEW/*.tgz"),
    "npm-local": ("npm install $OLD/*.tgz", "npm install $NEW/*.tgz"),
    "npm-from-a-registry": (
        "npm install --global --registry $REGISTRY 'handraise@<99'",
        "npm install --global --registry $REGISTRY handraise@99",
    ),
    "pnpm-from-a-registry": (
        "pnpm add --global --registry $REGISTRY 'handraise@<99'",
        "pnpm add --global --registry $REGISTRY handraise@99",
    ),
}

# Each runs a temporary copy, and the refusal names an installer for the same package.
RUNNERS = {
    "uvx": ("uvx --from $OLD/*.whl handraise", "uv tool install"),
    "uv-run": ("uv run --with $OLD/*.whl handraise", "uv tool install"),
    "pipx-run": ("pipx run --spec $OLD/*.whl handraise", "pipx install"),
    "npx": ("npx --yes --registry $REGISTRY handraise", "npm install --global"),
    "pnpm-dlx": ("NPM_CONFIG_REGISTRY=$REGISTRY pnpm dlx handraise", "npm install --global"),
    "yarn-dlx": (
        "YARN_NPM_REGISTRY_SERVER=$REGISTRY YARN_UNSAFE_HTTP_WHITELIST=127.0.0.1 yarn dlx handraise",
        "npm install --global",
    ),
    "bunx": ("NPM_CONFIG_REGISTRY=$REGISTRY bunx handraise", "npm install --global"),
}


@pytest.mark.parametrize(("install", "upgrade"), INSTALLERS.values(), ids=INSTALLERS)
def test_the_command_asks_and_its_hosts_outlive_an_upgrade(user, install, upgrade):
    user.run(install)
    with user.start("handraise ask 'Which database?' -o Postgres -o SQLite") as asker:
        user.run(f"handraise answer {user.pending()} 2")
        assert finish(asker, 0).stdout == "SQLite\n"

    user.run("handraise setup")
    program = user.registered()
    before = program.stat()
    user.run(upgrade)
    assert program.stat().st_ctime_ns != before.st_ctime_ns
    assert program.read_bytes().startswith(b"\x7fELF")
    user.run("handraise doctor")

    hooks = json.loads((user.home / ".claude/settings.json").read_text())["hooks"]
    line = hooks["Stop"][0]["hooks"][0]["command"]
    assert str(program) in line
    user.run(f"""echo '{{"hook_event_name": "Stop", "session_id": "s"}}' | PATH= {line}""")


@pytest.mark.parametrize(("runner", "remedy"), RUNNERS.values(), ids=RUNNERS)
def test_a_temporary_copy_is_not_registered(user, runner, remedy):
    refusal = user.run(f"{runner} setup", code=1).stderr
    assert "is a temporary copy" in refusal
    assert remedy in refusal
    assert not (user.home / ".claude.json").exists()
