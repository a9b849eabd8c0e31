"""The npm package's launcher stands in for the binary."""

import json
import os
import signal

import pytest
from user import finish


def test_arguments_streams_and_exit_codes_pass_through(npm_user):
    call = json.dumps({"question": "Ça va?", "options": ["a b", "c"]})
    with npm_user.start(f"echo '{call}' | handraise ask --file -") as asker:
        npm_user.run(f"handraise answer {npm_user.pending()} 'a b'")
        assert finish(asker, 0).stdout == "a b\n"
    with npm_user.start("handraise approve Deploy?") as asker:
        npm_user.run(f"handraise answer {npm_user.pending()} Deny")
        finish(asker, 7)
    assert "--nonsense" in npm_user.run("handraise list --nonsense", code=2).stderr


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to-it", "to-its-group"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_withdraws_an_approval(npm_user, send, number):
    with npm_user.start("exec handraise approve Deploy?") as asker:
        request = npm_user.pending()
        send(asker.pid, number)
        finish(asker, 5)
    assert npm_user.status(request) == "withdrawn"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def test_it_dies_of_the_signal_that_ends_the_binary(npm_user, number):
    with npm_user.start(f"exec handraise ask Why? --key {number.name}") as asker:
        request = npm_user.pending()
        asker.send_signal(number)
        finish(asker, -number)
    # This succeeds only for a request that is still pending.
    npm_user.run(f"handraise answer {request} Because")


def test_the_variable_that_points_the_library_elsewhere_does_not_move_the_command(npm_user):
    assert npm_user.run("HANDRAISE_BIN=/gone handraise --version").stdout.startswith("handraise ")


def test_a_missing_binary_is_named(user):
    user.run("npm install --omit=optional --registry $REGISTRY handraise")
    error = user.run("handraise list", code=1).stderr
    assert error.startswith("error: ")
    assert "@handraise/linux-" in error and "HANDRAISE_BIN" not in error
