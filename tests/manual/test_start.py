"""The guides under "Start"."""

import pytest
from blocks import Page
from reader import ENTER

INSTALL = Page("install.md")
FIRST = Page("first-five-minutes.md")
TROUBLE = Page("troubleshooting.md")
INSTALLERS, VERSION = INSTALL["Install the command"]


@pytest.mark.parametrize("installer", INSTALLERS.lines(), ids=lambda line: line.text.split()[0])
def test_install(newcomer, installer):
    newcomer.run(installer)
    newcomer.sees(VERSION)


def test_remove(newcomer):
    newcomer.run(INSTALLERS.lines()[0])
    newcomer.run("handraise setup && handraise ask 'Still here?' --no-wait")
    newcomer.run(*INSTALL["Remove it"])
    newcomer.run("command -v handraise", code=127)
    newcomer.run("grep -rs handraise ~/.claude ~/.claude.json | grep .", code=1)
    assert (newcomer.home / ".handraise/inbox.db").exists()


def test_first_five_minutes(reader):
    (ask,) = FIRST["Ask a question"]
    assert reader.terminal(ask).press("Which database", "2", ENTER).finish().endswith("\nSQLite")

    answer, inboxes = FIRST["Answer from somewhere else"]
    first_terminal = reader.terminal(ask)
    reader.sees(answer.about(reader.pending()))
    assert first_terminal.finish().endswith("\nSQLite")

    in_the_terminal, in_the_browser = inboxes.lines()
    reader.terminal(in_the_terminal).press("q quit", "q").finish()
    assert "#sign-in=" in reader.output(in_the_browser)

    reader.sees(*FIRST["Answer tomorrow"])

    (approve,) = FIRST["Ask for permission"]
    assert "deleting" in reader.terminal(approve).press("Delete the old logs?", "y", ENTER).finish()
    assert "deleting" not in reader.terminal(approve).press("Delete the old logs?", "n", ENTER).finish(7)

    log = reader.output(*FIRST["See what you decided"])
    for words in ["Which database should I use?", "SQLite", "Atlas", "Delete the old logs?", "owner"]:
        assert words in log


def test_the_options_never_limit_you(reader):
    form = reader.terminal(*FIRST["Ask a question"])
    form.press("Which database", FIRST.quotes("e"), "DuckDB", ENTER, FIRST.quotes("n"), "For now", ENTER, ENTER)
    assert form.finish().endswith("\nDuckDB")
    assert "For now" in reader.output("handraise log")


def test_the_doctor_says_what_to_mend(reader):
    (doctor,) = TROUBLE["When something does not work"]
    assert "handraise setup" in reader.run(doctor, code=1).stdout
    reader.run("handraise setup")
    reader.run(doctor)


def test_an_answer_is_fetched_after_the_agent_stopped_waiting(reader):
    request = reader.output("handraise ask 'Which database?' --no-wait")
    reader.run(f"handraise answer {request} SQLite")
    (wait,) = TROUBLE["I answered, and the agent did not go on"]
    assert reader.output(wait.about(request)) == "SQLite"


def test_a_sample_notice_arrives(reader, receiver):
    url, posts = receiver
    reader.run(f"""mkdir ~/.handraise && echo 'notify.ntfy.url = "{url}/topic"' >~/.handraise/config.toml""")
    assert "sent" in reader.output(*TROUBLE["No notice arrives"])
    assert posts.qsize() == 1
