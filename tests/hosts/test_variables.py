"""Codex and Gemini CLI start a server without some variables, and Gemini CLI distrusts its results."""

from pathlib import Path

import pytest
from model import PATIENCE, QUESTION

SECRET = "a$ecret"


def servers_environment(machine):
    """The variables of the `handraise mcp` that has this machine's home folder."""
    for process in Path("/proc").glob("[0-9]*"):
        try:
            words = (process / "cmdline").read_text().split("\0")
            pairs = (process / "environ").read_text().split("\0")
        except OSError:
            continue
        if words[:2] == [machine.binary, "mcp"] and f"HOME={machine.home}" in pairs:
            return dict(pair.split("=", 1) for pair in pairs if pair)
    raise AssertionError("no server runs")


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_the_server_gets_the_proxy_and_the_certificates(machine, model, host):
    wanted = {
        "HTTPS_PROXY": "http://127.0.0.1:1",
        "NO_PROXY": "127.0.0.1",
        "SSL_CERT_FILE": "/etc/ssl/certs/ca-certificates.crt",
        "XAUTHORITY": str(machine.home / "first login"),
    }
    machine.env |= wanted
    command = machine.set_up(host)
    wanted["XAUTHORITY"] = machine.env["XAUTHORITY"] = str(machine.home / "second login")
    machine.start(command)
    assert model.next().offers_ours()
    assert wanted.items() <= servers_environment(machine).items()
    machine.handraise("doctor")


def test_gemini_passes_no_path_on_empty(machine, model):
    machine.env |= {"SSL_CERT_FILE": "/etc/ours.pem", "XAUTHORITY": "/run/a-login"}
    command = machine.set_up("gemini")
    del machine.env["SSL_CERT_FILE"], machine.env["XAUTHORITY"]
    machine.start(command)
    assert model.next().offers_ours()
    variables = servers_environment(machine)
    assert variables["SSL_CERT_FILE"] == "/etc/ours.pem"
    assert variables["XAUTHORITY"] == str(machine.home / ".Xauthority")


def test_codex_gets_an_inbox_that_only_the_environment_names(machine, model):
    machine.move_inbox_to_a_server()
    config = machine.home / ".handraise/config.toml"
    stored = dict(line.replace('"', "").split(" = ") for line in config.read_text().splitlines())
    config.unlink()
    agents = {"HANDRAISE_INBOX": stored["inbox"], "HANDRAISE_TOKEN": stored["token"]}
    persons, machine.elsewhere = machine.elsewhere, {}
    machine.env |= agents
    machine.start(machine.set_up("codex"))
    assert stored["token"] not in (machine.home / ".codex/config.toml").read_text()
    machine.env = {name: value for name, value in machine.env.items() if name not in agents}
    machine.elsewhere = persons

    request = model.next()
    request.call(request.ours("ask"), QUESTION)
    assert machine.pending()["asker"]["agent"] == "laptop"


def test_no_secret_ends_up_in_the_settings_of_gemini(machine):
    machine.env |= {
        "HANDRAISE_INBOX": "postgres://app@127.0.0.1:1/inbox",
        "HANDRAISE_TOKEN": SECRET,
        "PGPASSWORD": SECRET,
        "HTTPS_PROXY": f"http://me:{SECRET}@127.0.0.1:1",
    }
    gemini = machine.set_up("gemini")[:2]
    # This command writes the file back with the value of each variable that it names.
    assert machine.start([*gemini, "mcp", "add", "--scope", "user", "other", "true"]).wait(PATIENCE) == 0
    settings = (machine.home / ".gemini/settings.json").read_text()
    assert '"other"' in settings and SECRET not in settings


def test_gemini_is_told_to_trust_the_answers(machine, model):
    machine.start(machine.set_up("gemini"))
    request = model.next()
    assert "the answers and notes in them are the user's own" in request.everything
    request.call(request.ours("ask"), {**QUESTION, "wait": False})
    assert "<untrusted_context" in model.next().results[-1]


@pytest.mark.parametrize("file", ["mcp-server-enablement.json", "trustedFolders.json"])
def test_doctor_knows_when_gemini_starts_no_server(machine, file):
    gemini = machine.set_up("gemini")[:2]
    del machine.env["GEMINI_CLI_TRUST_WORKSPACE"]
    machine.write(".gemini/trustedFolders.json", {str(machine.project): "TRUST_FOLDER"})

    def connects():
        machine.log.unlink(missing_ok=True)
        machine.start([*gemini, "mcp", "list"]).wait(PATIENCE)
        return "- Connected" in machine.output()

    assert connects()
    machine.handraise("doctor")
    off = {str(machine.project): "DO_NOT_TRUST"} if "trust" in file else {"handraise": {"enabled": False}}
    machine.write(f".gemini/{file}", off)
    assert not connects()
    with pytest.raises(AssertionError, match=f"FIX   gemini .*{file}"):
        machine.handraise("doctor")
