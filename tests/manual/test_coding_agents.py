"""The guides under "Work with coding agents"."""

import json
import shutil

import pytest
from blocks import ROOT, Page
from reader import ENTER, OUTSIDE, Browser, ClaudeCode
from user import PATIENCE, finish

CONNECT = Page("coding-agents.md")
LEAVE = Page("leave-the-desk.md")
CHAT = Page("chat.md")
FEWER = Page("fewer-interruptions.md")
GUESSING = Page("ask-before-guessing.md")


@pytest.fixture
def claude(reader):
    reader.run(CONNECT["Set them up"][0])
    return ClaudeCode(reader)


def test_connect_and_answer_a_question(reader, claude):
    reader.sees(CONNECT["Set them up"][1].filled("/home/ada", reader.home))
    inbox = reader.terminal(*CONNECT["Answer a question"])
    result = claude.asks("Which database?", "Postgres", "SQLite")
    inbox.press("Which database?", "2", ENTER)
    assert "SQLite" in result()


def test_deny_a_command(reader, claude):
    (deny,) = CONNECT["Allow or deny a command"]
    hook = claude.wants_to_run("git push")
    reader.run(deny.about(reader.waiting(hook)))
    decision = json.loads(finish(hook, 0).stdout)["hookSpecificOutput"]["decision"]
    assert decision["behavior"] == "deny"
    assert "Push to a branch instead" in decision["message"]


def test_keep_permission_prompts_out(reader, claude):
    reader.configure(*CONNECT["Keep permission prompts out"])
    assert finish(claude.wants_to_run("git push"), 0).stdout == ""
    assert reader.requests() == []


def answer_the_test_question(terminal):
    Browser(terminal.find(r"http\S+#sign-in=\S+")).press("Tea")
    assert "It works" in terminal.finish()


def test_pair_a_phone_from_the_menu(reader):
    terminal = reader.terminal(*LEAVE["Pair your phone"])
    for prompt, reply in [("2  The page", "2"), ("tailscale serve", "1"), ("Address>", OUTSIDE)]:
        terminal.shows(prompt)
        terminal.type(reply + ENTER)
    answer_the_test_question(terminal)


def test_pair_a_phone_at_an_address(reader):
    _, pair = LEAVE["With the page"][0].lines()
    answer_the_test_question(reader.terminal(pair.filled("https://laptop.your-tailnet.ts.net", OUTSIDE)))


def set_up_slack(reader, slack):
    app = slack("settings")
    reader.configure(CHAT["Set up Slack"][0].filled("U012AB3CD", "U0ANA"), f"api_url = {app['url']!r}")
    reader.run(f"echo {app['app_token']} >{CHAT.quotes('~/.handraise/slack-app.token')}")
    reader.run(f"echo {app['bot_token']} >{CHAT.quotes('~/.handraise/slack-bot.token')}")


def test_go_away_and_come_back(reader, claude, slack):
    set_up_slack(reader, slack)
    reader.sees(*LEAVE["Go away"])
    turn = claude.sends("Stop", last_assistant_message="The parser is done.")
    slack("showing", "The parser is done.")
    assert "Now add tests" in reader.answer(turn, "'Now add tests'")

    reader.sees(*LEAVE["Come back"])
    assert finish(claude.sends("Stop", last_assistant_message="The tests pass."), 0).stdout == ""
    assert "Now add tests" in reader.output(LEAVE.quotes("handraise log --all"))


def test_answer_in_slack(reader, slack):
    set_up_slack(reader, slack)
    reader.sees(*CHAT["Try it"])

    asker = reader.launch("handraise ask 'Which database?' -o Postgres -o SQLite")
    slack("await_connections", 1)
    slack("press", "U0ANA", "Which database?", "SQLite")
    slack("press", "U0ANA", "Which database?", "Send")
    assert finish(asker, 0).stdout == "SQLite\n"


def test_answer_once_and_give_the_decisions_on(reader):
    reader.sees(*FEWER["Answer once for a project"])
    assert "Which test runner?" in reader.output(FEWER.quotes("handraise remembered"))
    reader.run(*FEWER["Give your decisions to the next agent"])
    assert "pytest" in (reader.project / "DECISIONS.md").read_text()


def test_remember_an_answer_in_the_terminal(reader):
    ask = "handraise ask 'Which test runner?' -o pytest -o unittest"
    reader.terminal(ask).press("Which test runner?", "1", FEWER.quotes("R"), ENTER).finish()
    assert json.loads(reader.output(f"{ask} --json"))["status"] == "remembered"


def test_set_a_deadline(reader):
    reader.configure(FEWER["Set a deadline"][0].filled("2h", "1s").filled("10m", "1s"))
    ask = "handraise ask 'Which port?' -o 3000 -o 8080 --recommend 8080"
    assert json.loads(reader.run(f"{ask} --json", code=5).stdout)["status"] == "expired"
    assert reader.run(f"{ask} --agent nightly", code=6).stdout == "8080\n"


def test_work_ahead(reader):
    reader.sees(*FEWER["Let an agent work ahead"])


def test_be_told_later(reader, receiver):
    url, posts = receiver
    (table,) = FEWER["Be told later, or not at all"]
    reader.configure(table.filled("https://ntfy.sh", url).filled("2m", "1s"))
    reader.run("handraise ask 'Which database?' --agent nightly --no-wait")
    notice = str(posts.get(timeout=PATIENCE))
    assert "nightly" in notice
    assert "database" not in notice


@pytest.fixture
def judge(model):
    """A model that finds a task open if it starts with "Add", unless it names a line."""

    def verdict(sent):
        task = sent["messages"][-1]["text"]
        is_open = task.startswith("Task: Add") and "at line" not in task
        return "feature: which store to use" if is_open else "exact"

    model.aside = verdict
    return model


def test_check_a_task(reader, judge):
    reader.sees(*GUESSING["Check a task"])


def test_check_each_prompt(reader, claude, judge):
    reader.configure(*GUESSING["Check each prompt to your coding agents"])
    assert "which store to use" in finish(claude.sends("UserPromptSubmit", prompt="Add caching"), 0).stdout
    assert "ollama/qwen3" in reader.output(GUESSING.quotes("handraise doctor"))


def test_the_built_in_agent_asks_first_and_is_resumed(reader, judge):
    run, resume = GUESSING["Use the built-in agent"]
    built = reader.project / "auth.ts"
    agent = reader.launch(f"exec {run.follow()}")
    judge.next().call("write", {"path": built.name, "content": "a guess"})
    judge.next().call("askUser", {"question": "Which approach?", "options": ["Sessions", "OAuth"]})
    request = reader.waiting(agent)
    agent.kill()
    # The run is locked until its process has ended, which takes a moment after the signal.
    agent.wait()
    assert not built.exists()

    reader.run(f"handraise answer {request} OAuth")
    agent = reader.launch(resume)
    turn = judge.next()
    assert "OAuth" in turn.results[-1]
    turn.call("write", {"path": built.name, "content": "OAuth"})
    judge.next().say("Done.")
    finish(agent, 0)
    assert built.read_text() == "OAuth"
    assert len(reader.requests()) == 1


def test_score_a_model(reader, judge):
    shutil.copytree(ROOT / "evals", reader.project / "evals")
    report = reader.output(*GUESSING["Score your own model"])
    for words in ["missed", "needless", "make it production ready"]:
        assert words in report.lower()
