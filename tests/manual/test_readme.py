"""The README's four paths, each followed from the README alone by someone who has only the packages."""

import pytest
from blocks import Page
from reader import ENTER, SERVER, Browser, ClaudeCode
from user import finish

README = Page("README.md")
_, INSTALL, DEMO = README["handraise"][1].lines()


@pytest.fixture
def reader(newcomer):
    newcomer.run(INSTALL)
    return newcomer


def test_the_tour(reader):
    tour = reader.terminal(DEMO).press("Enter open", "2", ENTER)
    tour.shows('"SQLite"')
    tour.press("Enter next", "q").finish()


def test_my_coding_agents(reader):
    (commands,) = README["My coding agents"]
    inbox = reader.terminal(commands)
    inbox.shows("q quit")
    result = ClaudeCode(reader).asks("Which database?", "Postgres", "SQLite")
    inbox.press("Which database?", "2", ENTER)
    assert "SQLite" in result()

    hook = ClaudeCode(reader).wants_to_run("git push")
    inbox.press("git push", "1", ENTER)
    assert '"behavior":"allow"' in finish(hook, 0).stdout


def test_my_own_agent(reader):
    (program,) = README["My own agent"]
    reader.run(f"python3 -m venv ~/venv && {README.quotes('pip install ./dist/*.whl')}")
    killed = reader.launch(program)
    reader.waiting(killed)
    killed.kill()

    restarted = reader.launch(program)
    reader.terminal(README.quotes("handraise")).press("Which database?", "2", ENTER)
    assert finish(restarted, 0).stdout == "SQLite\n"
    assert reader.output(program) == "SQLite"
    assert len(reader.requests()) == 1


def start_the_server(reader):
    """Gives the sign-in link that the server prints, and the job with its token."""
    commands, job = README["My CI"]
    server = reader.terminal(commands)
    return server.find(r"http\S+#sign-in=\S+"), job.filled("hr_…", server.find(r"hr_\S+"))


def test_my_ci(reader):
    link, job = start_the_server(reader)
    browser = Browser(link)
    for button, code, printed in [("Allow", 0, "deployed\n"), ("Deny", 7, "")]:
        running = reader.launch(job)
        browser.press(button)
        assert finish(running, code).stdout == printed


def test_my_team(reader):
    _, job = start_the_server(reader)
    tokens, rule = README["My team"]
    ada, bob = reader.output(tokens).split()
    reader.configure(rule)

    running = reader.launch(job)
    assert Browser(SERVER, ada).press("Allow") == "pending"
    assert running.poll() is None
    Browser(SERVER, bob).press("Allow")
    job = finish(running, 0)
    assert job.stdout == "deployed\n"
    assert "warning" not in job.stderr
