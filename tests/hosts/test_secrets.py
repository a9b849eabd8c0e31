"""A secret reaches the command that needs it, and is then nowhere else."""

import hashlib
import json
import re
import secrets

import pytest
from model import PATIENCE
from seats import QUESTION, Codex, CodexHeadless

SECRET = "sk-" + secrets.token_hex(16)
# For each host: the flags that let it run a command, and its tool for that, with the name of the argument.
SHELLS = {
    "claude-code": (["--allowedTools", "Bash"], "Bash", "command"),
    "codex": (["--sandbox", "workspace-write"], "exec_command", "cmd"),
    "gemini": (["--approval-mode", "yolo"], "run_shell_command", "command"),
    "opencode": ([], "bash", "command"),
}


def give(machine, question):
    """Answers the pending request, and gives its id."""
    id = machine.pending()["id"]
    answer = json.dumps({"answers": [{"id": question, "text": SECRET}]})
    assert SECRET not in machine.handraise("answer", id, "--file", "-", "--json", input=answer)
    return id


def files_with_it(folder):
    return [file for file in folder.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()]


def assert_no_output_has_it(machine, id):
    commands = [["show", id], ["show", id, "--json"], ["list", "--all"], ["log", "--stops"], ["export"]]
    screens = [terminal.text() for terminal in machine.terminals]
    for output in [machine.output(), *screens, *(machine.handraise(*command) for command in commands)]:
        assert SECRET not in output


@pytest.mark.parametrize("host", SHELLS)
def test_a_model_uses_a_secret_without_seeing_it(machine, model, host, tmp_path):
    flags, shell, argument = SHELLS[host]
    command = machine.set_up(host)
    if host == "opencode":
        # It asks before a command names a file outside the project, and headless it refuses.
        outside = {"external_directory": {"~/.handraise/secrets/*": "allow"}}
        machine.merge(".config/opencode/opencode.json", {"permission": outside})
    child = machine.start([*command, *flags])
    request = model.next()
    request.call(request.ours("ask"), {"questions": [{"id": "key", "question": "Which API key?", "secret": True}]})
    id = give(machine, "key")

    request = model.next()
    # The model runs the very command that the result suggests.
    setting = re.search(r"`(TOKEN=.*?) command`", request.results[-1])[1].replace('\\"', '"')
    request.call(shell, {argument: f"{setting} printenv TOKEN | sha256sum"})
    request = model.next()
    assert hashlib.sha256(f"{SECRET}\n".encode()).hexdigest() in request.results[-1]
    request.call(request.ours("wait"), {"id": id})
    request = model.next()
    assert "cannot be fetched again" in request.results[-1]
    request.say("Done.")
    assert child.wait(PATIENCE) == 0

    [file] = files_with_it(tmp_path)
    assert file == machine.home / f".handraise/secrets/{id}/secret-1"
    assert file.stat().st_mode & 0o777 == 0o600
    assert_no_output_has_it(machine, id)
    assert SECRET not in "".join(model.all_sent)


def ask_for_a_secret(seat):
    seat.call("request_user_input", {"questions": [{**QUESTION, "id": "key", "isSecret": True}]})


def test_codex_gets_the_value_of_its_own_secret_question(machine):
    seat = Codex(machine).start()
    ask_for_a_secret(seat)
    assert machine.pending()["request"]["questions"][0]["secret"]
    id = give(machine, "key")
    seat.goes_on()
    assert f"user_note: {SECRET}" in seat.request.results[-1]
    machine.settled(id)
    assert files_with_it(machine.home / ".handraise") == []
    assert_no_output_has_it(machine, id)


def test_nothing_is_kept_of_a_secret_that_is_typed_into_the_dialog_of_codex(machine):
    seat = Codex(machine).start()
    ask_for_a_secret(seat)
    id = machine.pending()["id"]
    seat.press(seat.question_dialog, "\t", SECRET, "\r")
    seat.goes_on()
    assert f"user_note: {SECRET}" in seat.request.results[-1]
    assert machine.settled(id)["status"] == "withdrawn"
    assert files_with_it(machine.home / ".handraise") == []


def test_without_its_server_codex_gets_a_file_for_its_secret_question(machine, model, tmp_path):
    seat = CodexHeadless(machine)
    machine.handraise("away")
    ask_for_a_secret(seat.start())
    id = give(machine, "key")
    assert f"`wait` tool with the id {id}" in seat.goes_on()
    seat.call(seat.request.ours("wait"), {"id": id})
    seat.goes_on()
    machine.settled(id)
    [file] = files_with_it(tmp_path)
    assert str(file) in seat.request.results[-1]
    assert SECRET not in "".join(model.all_sent)
