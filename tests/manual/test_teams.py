"""The guides under "Work in a team"."""

import re

import pytest
from blocks import ROOT, Page
from reader import OUTSIDE, SERVER, Browser
from user import eventually, finish

GATE = Page("gate-a-deploy.md")
TEAM = Page("team-server.md")
LOOK_AFTER = Page("look-after-a-server.md")


@pytest.fixture
def job(new_reader):
    """A machine with a script that deploys."""
    job = new_reader()
    job.run("""echo 'echo deployed "$@"' >deploy.sh && chmod +x deploy.sh""")
    return job


def test_gate_a_script(job):
    plain, editable = GATE["Gate a script"]
    assert job.answer(job.launch(plain), "Allow") == "deployed\n"
    assert job.answer(job.launch(plain), "Deny", code=7) == ""
    assert job.answer(job.launch(editable), "Allow --set replicas=5") == 'deployed {"replicas":5}\n'


def test_two_of_three_people_allow_a_job(new_reader, job):
    server = new_reader()
    server.serve()
    job.variables |= {"HANDRAISE_INBOX": SERVER, "HANDRAISE_TOKEN": server.output(GATE["Gate a CI job"][0])}
    ada, bob = (Browser(SERVER, server.token("person", name)) for name in ("ada", "bob"))
    rule, deploy, _ = GATE["Require two of three people"]
    assert "deployed" not in job.run(deploy, code=2).stdout

    server.configure(rule)
    running = job.launch(deploy)
    assert ada.press("Allow") == "pending"
    bob.press("Allow")
    transcript, deployed, _ = finish(running, 0).stdout.rpartition("deployed\n")
    assert deployed
    deploy.check(transcript)

    log = server.output(*GATE["See who allowed what"])
    assert "ada allowed" in log and "bob allowed" in log


def test_vote_in_a_chat(reader, slack):
    rule, _, accounts = GATE["Require two of three people"]
    reader.configure(rule)
    reader.configure(accounts.filled("U012AB3CD", "U0ANA"), slack("settings")["table"])
    job = reader.launch("handraise approve 'Deploy?' --agent ci")
    slack("await_connections", 1)
    slack("press", "U0ANA", "Deploy?", "Allow")
    slack("press", "U0ANA", "Deploy?", "Send")
    eventually(lambda: "ada allowed via slack" in reader.output(f"handraise show {reader.waiting(job)}"))


def test_run_a_teams_server(new_reader):
    server, laptop = new_reader(), new_reader()
    unit = (ROOT / "examples/deploy/handraise.service").read_text()
    command = re.search("^ExecStart=/usr/local/bin/(.*)", unit, re.MULTILINE)[1]
    server.configure(TEAM["Give it an address"][0].filled("https://ask.example.com", OUTSIDE))
    service = server.serve(f"exec {command}")
    server.run("handraise setup")
    assert OUTSIDE in server.output(TEAM.quotes("handraise doctor"))

    person_token = server.output(*TEAM["Add people"])
    create, connect = TEAM["Connect a laptop"]
    connect = connect.filled("hr_…", server.output(create)).filled("https://ask.example.com", OUTSIDE)
    assert laptop.output(connect).endswith(f"\n{OUTSIDE}/")
    assert laptop.registered().exists()
    browser = Browser(OUTSIDE, person_token)

    asker = laptop.launch(*TEAM["Try it"])
    request = browser.pending()
    assert request["asker"]["agent"] == "ada-laptop"
    assert "cannot answer" in laptop.run(f"handraise answer {request['id']} Yes", code=1).stderr
    service.kill()
    service.wait()
    server.serve(f"exec {command}")
    browser.press("Yes")
    assert finish(asker, 0).stdout == "Yes\n"


def test_watch_the_server(reader):
    (probe,) = LOOK_AFTER["Watch the server"]
    reader.run(probe, code=7)
    reader.serve()
    reader.run(probe)
    metrics = reader.output(f"curl -H 'Authorization: Bearer {reader.token('person', 'ada')}' {SERVER}/metrics")
    assert LOOK_AFTER.quotes("handraise_oldest_pending_seconds") in metrics
