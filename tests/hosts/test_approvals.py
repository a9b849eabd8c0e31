"""Commands, edits, fetches, MCP calls and plans: allowed, denied with a reason, and won by the dialog."""

import pytest
from machine import Terminal
from model import until
from seats import (
    ClaudeCode,
    ClaudeCodeHeadless,
    Codex,
    CodexHeadless,
    CodexWithoutServer,
    Gemini,
    Opencode,
    OpencodeHeadless,
)

BESIDE = [ClaudeCode, Codex, Opencode, OpencodeHeadless]
HELD = [ClaudeCodeHeadless, CodexHeadless, CodexWithoutServer]
PLAN = "# Plan\n1. Paint the zebra"
SHIFT_TAB = "\x1b[Z"


def each_action(seat):
    """How to try each kind of action, what its request must show, and how to tell that it ran."""
    yield lambda: seat.run("touch made"), "$ touch made", lambda _: seat.made("made")
    yield lambda: seat.write("written"), "+one", lambda _: seat.made("written")
    yield seat.call_mcp, '"to": "prod"', lambda news: "It is deployed." in news


def seated(machine, kind):
    seat = kind(machine)
    if not seat.is_beside:
        machine.handraise("away")
    return seat


@pytest.mark.parametrize("kind", BESIDE + HELD)
def test_each_action_is_denied_with_a_reason_and_then_allowed(machine, kind):
    seat = seated(machine, kind).start()
    for number, (attempt, shown, has_run) in enumerate(each_action(seat)):
        attempt()
        record = machine.pending()
        assert (record["request"]["kind"], record["asker"]["agent"]) == ("approval", seat.host)
        assert record["asker"]["folder"] == str(machine.project)
        assert shown in machine.handraise("show", record["id"])
        machine.handraise("answer", record["id"], "Deny", "--note", f"reason {number} of the person")
        news = seat.goes_on()
        assert f"reason {number} of the person" in news and not has_run(news)

        attempt()
        id = machine.pending()["id"]
        machine.handraise("answer", id, "Allow", "--note", f"note {number} of the person")
        news = seat.goes_on()
        assert f"note {number} of the person" in news and has_run(news)
        assert machine.settled(id)["approved"] and "supersededBy" not in machine.record(id)
        if seat.terminal:
            seat.terminal.hides(seat.approval_dialog)
    assert len(machine.all_requests()) == 6, "no stop is filed twice"
    assert f"ok    {seat.host}" in machine.handraise("doctor")


@pytest.mark.parametrize("kind", [ClaudeCode, ClaudeCodeHeadless, Opencode, OpencodeHeadless])
def test_a_fetch_is_denied_with_a_reason_and_then_allowed(machine, kind):
    seat = seated(machine, kind).start()
    for reply in ["Deny", "Allow"]:
        seat.fetch()
        record = machine.pending()
        assert record["request"]["action"]["input"]["url"] == "http://localhost:9/page"
        machine.handraise("answer", record["id"], reply, *["--note", "not that site"] * (reply == "Deny"))
        assert ("not that site" in seat.goes_on()) == (reply == "Deny")
    if seat.is_beside:
        seat.fetch()
        id = machine.pending()["id"]
        seat.press(seat.approval_dialog, "\r")
        seat.goes_on()
        assert machine.settled(id)["status"] == "withdrawn"


@pytest.mark.parametrize("kind", BESIDE)
def test_the_dialog_wins_and_the_request_clears(machine, kind):
    seat = kind(machine).start()
    # The command lasts until the request has cleared, so its end cannot be what clears that.
    seat.run("touch made; until [ -e cleared ]; do sleep 0.2; done")
    id = machine.pending()["id"]
    seat.press(seat.approval_dialog, "\r")
    assert machine.settled(id)["status"] == "withdrawn"
    until(lambda: seat.made("made"), "the command")
    (machine.project / "cleared").touch()
    seat.goes_on()

    for attempt, _, has_run in list(each_action(seat))[1:]:
        attempt()
        id = machine.pending()["id"]
        seat.press("tiny" if attempt == seat.call_mcp else seat.approval_dialog, "\r")
        assert has_run(seat.goes_on())
        assert machine.settled(id)["status"] == "withdrawn"

    if seat.terminal:
        seat.run("touch refused")
        id = machine.pending()["id"]
        seat.press(seat.approval_dialog, "\x1b")
        assert machine.settled(id)["status"] == "withdrawn"
        assert not seat.made("refused")


@pytest.mark.parametrize("kind", [*BESIDE, ClaudeCodeHeadless])
def test_always_spells_out_its_scope_and_is_not_asked_again(machine, kind):
    seat = seated(machine, kind).start()
    for attempt, scope in [(lambda: seat.run("git init -q"), "git init"), (seat.call_mcp, "deploy")]:
        attempt()
        record = machine.pending()
        [allow, deny, always, *_] = record["request"]["questions"][0]["options"]
        assert (allow["label"], deny["label"], always["grants"]) == ("Allow", "Deny", True)
        assert scope in always["description"]
        machine.handraise("answer", record["id"], always["label"])
        seat.goes_on()
        attempt()
        seat.goes_on()
    assert seat.made(".git") and "It is deployed." in seat.request.results[-1]
    assert len(machine.all_requests()) == 2


@pytest.mark.parametrize("kind", [ClaudeCode, ClaudeCodeHeadless, Codex])
def test_a_plan_is_sent_back_and_then_approved(machine, kind):
    seat = seated(machine, kind).start_planning()
    seat.propose(PLAN)
    request = (record := machine.pending())["request"]
    assert (request["kind"], request["context"].strip(), "action" in request) == ("approval", PLAN, False)
    machine.handraise("answer", record["id"], "Add stripes")
    assert "Add stripes" in seat.goes_on()

    seat.propose(PLAN)
    id = machine.pending()["id"]
    machine.handraise("answer", id, "Allow")
    news = seat.goes_on()
    assert "User has approved your plan" in news or "Collaboration Mode: Default" in news
    assert "supersededBy" not in machine.settled(id)


@pytest.mark.parametrize("reply", ["Allow", "Allow, with its edits"])
def test_a_plan_brings_its_edits_only_if_the_person_chose_that(machine, reply):
    seat = ClaudeCode(machine).start()
    seat.say("Hello there.")
    seat.terminal.shows("Hello there.")
    # The keys reach plan mode by way of the mode that accepts edits.
    for mode in ["accept edits on", "plan mode on"]:
        seat.terminal.type(SHIFT_TAB)
        seat.terminal.shows(mode)
    seat.terminal.enter("make a plan")
    seat.goes_on()
    seat.propose(PLAN)
    machine.handraise("answer", machine.pending()["id"], reply)
    assert "User has approved your plan" in seat.goes_on()

    seat.run("touch made")
    if reply == "Allow":
        machine.handraise("answer", machine.pending()["id"], "Deny")
    seat.goes_on()
    assert seat.made("made") == (reply != "Allow")


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_a_plan_is_approved_in_the_dialog(machine, kind):
    seat = kind(machine).start_planning()
    seat.propose(PLAN)
    id = machine.pending()["id"]
    seat.press(seat.plan_dialog, "2" if kind is ClaudeCode else "\r")
    seat.goes_on()
    assert machine.settled(id)["status"] == "withdrawn"


def test_a_plan_that_codex_carries_out_in_a_new_conversation_is_not_left_to_allow(machine):
    seat = Codex(machine).start_planning()
    seat.propose(PLAN)
    id = machine.pending()["id"]
    seat.press("clear context", "2")
    seat.goes_on()
    # The old conversation would take its request with it only after a minute.
    until(lambda: machine.record(id)["status"] == "withdrawn", "the withdrawal", seconds=30)


@pytest.mark.slow
def test_a_plan_that_was_denied_is_not_filed_again_when_codex_resumes(machine):
    seat = Codex(machine).start_planning()
    seat.propose(PLAN)
    machine.handraise("answer", machine.pending()["id"], "Deny")
    seat.terminal.child.close(force=True)
    until(lambda: not list(machine.hook_processes()), "the relay to end", seconds=180)
    resumed = Terminal([*seat.command[:2], "resume", "--last"], machine.env, machine.project)
    machine.children.append(resumed.child)
    resumed.shows("Paint the zebra")
    # Another terminal starts the relay, which then finds the resumed conversation.
    seat.start().run("touch made")
    assert machine.pending()["request"]["action"] and len(machine.all_requests()) == 2


@pytest.mark.parametrize("kind", [ClaudeCode, Opencode])
def test_closing_the_terminal_withdraws_its_approval(machine, kind):
    seat = kind(machine).start()
    seat.run("touch made")
    id = machine.pending()["id"]
    seat.terminal.shows(seat.approval_dialog)
    seat.terminal.child.close(force=True)
    assert machine.settled(id)["status"] == "withdrawn"


@pytest.mark.parametrize("kind", HELD)
def test_only_a_person_who_is_away_is_waited_for(machine, kind):
    def the_host_decides():
        if seat.terminal:
            seat.press(seat.approval_dialog, "\r")
        seat.goes_on()

    seat = kind(machine).start()
    seat.run("touch first")
    the_host_decides()
    assert machine.all_requests() == []

    machine.handraise("away")
    seat.run("touch second")
    id = machine.pending()["id"]
    machine.handraise("back")
    the_host_decides()
    assert machine.settled(id)["status"] == "withdrawn"
    assert seat.made("first") == seat.made("second") == bool(seat.terminal)


def test_codex_files_each_stop_once_while_its_hooks_and_its_server_both_see_it(machine):
    seat = Codex(machine).start()
    machine.handraise("away")
    seat.run("touch made")
    seat.terminal.shows(seat.approval_dialog)
    machine.handraise("answer", machine.pending()["id"], "Allow")
    seat.goes_on()
    seat.ask()
    machine.handraise("answer", machine.pending()["id"], "SQLite")
    seat.goes_on()
    seat.say("Done.")
    machine.handraise("decline", machine.pending()["id"])
    seat.rests()
    assert sorted(record["request"]["kind"] for record in machine.all_requests()) == ["approval", "question", "turn"]


def test_a_background_subagent_of_claude_code_is_waited_for_past_the_turn(machine, model):
    seat = ClaudeCode(machine).start()
    machine.handraise("away")
    seat.call("Agent", {"description": "Help", "prompt": "A task for a helper", "subagent_type": "general-purpose"})
    for _ in range(2):
        seat.goes_on()
        if seat.request.results:
            seat.say("I wait for my helper.")
        else:
            seat.run("touch made")
    seat.terminal.shows("I wait for my helper.")
    seat.terminal.read_it()
    record = machine.pending()
    assert record["request"]["kind"] == "approval"
    machine.handraise("answer", record["id"], "Allow")
    until(lambda: seat.made("made"), "the command")


def test_gemini_only_tells_that_it_waits_in_its_terminal(machine):
    seat = Gemini(machine).start()
    seat.run("touch made")
    record = machine.pending()
    [question] = record["request"]["questions"]
    assert record["request"]["kind"] == "question"
    assert "its terminal" in question["question"] and "touch made" in question["question"]
    until(lambda: machine.record(record["id"])["presence"] == "waiting", "an asker")
    seat.press(seat.approval_dialog, "\r")
    seat.goes_on()
    assert seat.made("made") and machine.settled(record["id"])["status"] == "withdrawn"

    seat.run("touch other")
    machine.handraise("answer", machine.pending()["id"], "Seen")
    seat.press(seat.approval_dialog, "\x1b")
    seat.terminal.hides(seat.approval_dialog)
    assert not seat.made("other")


@pytest.mark.parametrize("variable", ["HOME", "CODEX_HOME"])
def test_codex_trusts_the_hooks_in_a_folder_behind_a_link(machine, variable):
    link = machine.project.with_name("link")
    link.symlink_to(machine.home if variable == "HOME" else machine.home / ".codex")
    machine.env[variable] = str(link)
    seat = seated(machine, CodexHeadless).start()
    seat.run("touch made")
    machine.handraise("answer", machine.pending()["id"], "Allow")
    seat.goes_on()
    assert seat.made("made")
