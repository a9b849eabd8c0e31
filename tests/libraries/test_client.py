"""The Python clients, on each kind of inbox."""

import asyncio
import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from conftest import on, on_every_inbox, output_of, streams_of, until
from handraise import AsyncHandraise, BadCall, Decision, Handraise, KeyReused, NoAnswer, NotFound

DATABASES = ["Postgres", "SQLite"]
ODD_TEXT = 'The "old"\ntown \\ 橋 \u2028 🙂'


def answered(inbox, ask, *reply, verb="answer"):
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(ask)
        inbox(verb, inbox.waiting()[0]["id"], *reply)
        return asking.result()


@on_every_inbox
def test_a_question_waits_for_its_answer(inbox):
    result = answered(inbox, lambda: Handraise().ask("Which database?", options=DATABASES), "2", "--note", ODD_TEXT)
    assert (result.status, result.value, result.by.kind, result.by.via) == ("answered", "SQLite", "person", "cli")
    assert result and ODD_TEXT in (result.note, result.answers[0].note)
    assert inbox.records()[0]["collected"]


@on_every_inbox
def test_an_approval_gives_the_input_as_edited(inbox):
    def ask():
        return asyncio.run(AsyncHandraise().approve(tool="refund", input={"cents": 2**62}, editable=True))

    decision = answered(inbox, ask, "y", "--set", f"cents={2**62 + 1}")
    assert decision and (decision.input, decision.edited) == ({"cents": 2**62 + 1}, True)


@pytest.mark.parametrize("verb, reply", [("answer", ["too much"]), ("decline", ["--reason", "too much"])])
def test_nothing_but_a_grant_is_true(inbox, verb, reply):
    decision = answered(inbox, lambda: Handraise().approve(tool="refund", input={"cents": 5}), *reply, verb=verb)
    assert not decision and (decision.approved, decision.input, decision.reason) == (False, None, "too much")
    again = Handraise().wait(decision.id)
    assert isinstance(again, Decision) and not again


def test_a_deadline_gives_no_value(inbox):
    result = Handraise().ask("Which?", options=DATABASES, recommended=0, expire_after=timedelta(milliseconds=200))
    assert result.status == "expired" and not result
    with pytest.raises(NoAnswer, match="expired"):
        _ = result.value


def test_a_default_is_no_value_and_a_remembered_answer_is_one(inbox):
    answered(inbox, lambda: Handraise().ask("Which?", options=DATABASES), "1", "--remember")
    result = Handraise().ask("Which?", options=DATABASES)
    assert (result.status, result.value) == ("remembered", "Postgres")
    with (inbox.home / "config.toml").open("a") as config:
        config.write('[deadline]\nafter = "1s"\nthen = "recommended"\n')
    result = Handraise(home=f"{inbox.home}/").ask("And now?", options=DATABASES, recommended="SQLite")
    assert (result.status, result.answers[0].value, bool(result)) == ("defaulted", "SQLite", False)
    with pytest.raises(NoAnswer):
        _ = result.value


@on_every_inbox
def test_a_timeout_leaves_the_request_and_its_key_takes_it_up(inbox):
    first = Handraise().ask("Which?", options=DATABASES, key="db", timeout=0.2)
    assert first.status == "pending"
    inbox("answer", first.id, "1")
    assert Handraise().ask("Which?", options=DATABASES, key="db").value == "Postgres"
    with pytest.raises(KeyReused) as refusal:
        Handraise().ask("Another?", key="db")
    assert refusal.value.id == first.id and len(inbox.records()) == 1


@on_every_inbox
def test_submit_wait_and_withdraw(inbox):
    client = Handraise()
    one, other = client.submit("Which?", options=DATABASES), client.submit_approval("Deploy?")
    assert client.wait(one, timeout=0).status == other.status == "pending"
    assert client.withdraw(other).status == client.wait(other).status == "withdrawn"
    inbox("answer", one.id, "1")
    assert client.withdraw(one.id).value == client.wait(one.id, dialect="vercel").dialect == "Postgres"
    for id in ("nothing", "../me", "a b"):
        with pytest.raises(NotFound):
            client.wait(id)


@on("local", "server")
@pytest.mark.parametrize("key", ["é 橋", " spaced ", "two\nlines", "k" * 500, 7])
def test_any_key_names_one_request(inbox, key):
    ids = {Handraise().submit("Which?", key=each).id for each in (key, key, f"{key}x".strip())}
    assert len(ids) == 2


def test_a_key_is_that_of_the_command(inbox):
    request = Handraise(agent="ci").submit("Which?", key="é")
    assert inbox("ask", "Which?", "--no-wait", "--key", "é", "--agent", "ci") == request.id
    assert Handraise(agent="ci", project="another").submit("Which?", key="é").id != request.id


def test_a_setting_inside_a_whole_call_is_not_obeyed_and_that_is_said(inbox, caplog):
    assert len({Handraise().submit({"question": "Which?", "key": "db"}).id for _ in range(2)}) == 2
    assert "`key` has no effect inside the call" in caplog.text


def test_a_tilde_stands_for_the_home_folder(inbox):
    assert [Handraise(home="~/home").submit("Which?").id] == [record["id"] for record in inbox.records()]


def test_a_models_call_is_repaired_and_a_programs_labels_stand(inbox):
    call = {"questions": [{"id": "db", "question": "Which?", "choices": DATABASES}, {"question": "Why?"}]}
    result = answered(inbox, lambda: Handraise().ask(call), "2", "It is small")
    assert (result["db"].value, result["q2"].text) == ("SQLite", "It is small")
    with pytest.raises(ValueError, match="several questions"):
        _ = result.value
    steps = ["1. Plan", "2. Build"]
    result = answered(inbox, lambda: Handraise().ask("Which?", options=steps, multi_select=True), "a,b")
    assert result.values == steps
    assert Handraise().submit("Which?", options=["A", "A", "B"]).json["repairs"]
    assert Handraise().ask("Which?", options=DATABASES, assume="SQLite").status == "pending"


@pytest.mark.parametrize(
    "ask, cause",
    [
        (lambda client: client.ask(" "), "question"),
        (lambda client: client.ask("Which?", options="Postgres"), "list of labels"),
        (lambda client: client.ask("Which?", key=" "), "key is blank"),
        (lambda client: client.ask("Which?", key="k" * 900), "512 bytes"),
        (lambda client: client.ask("Which?", dialect="klingon"), "klingon"),
        (lambda client: client.ask("x" * 2**21), "MiB"),
        (lambda client: client.ask("\ud800"), "JSON"),
        (lambda client: client.approve(), "question"),
        (lambda client: client.approve(input={"cents": 5}), "need a `tool`"),
        (lambda client: client.approve(tool="refund", input={"cents": float("nan")}), "JSON"),
        (lambda client: client.approve(tool="refund", input={"when": timedelta()}), "timedelta"),
        (lambda client: client.approve(tool="refund", input={"cents": 2**70}), "cents"),
        (lambda client: client.wait(""), "blank"),
    ],
)
def test_a_bad_call_names_its_cause_and_asks_nobody(inbox, ask, cause):
    with pytest.raises(BadCall, match=cause):
        ask(Handraise())
    assert inbox.records() == []


@on_every_inbox
def test_a_cancelled_task_withdraws_unless_it_has_a_key(inbox):
    async def main():
        tasks = [asyncio.create_task(AsyncHandraise().ask(f"{key}?", key=key)) for key in (None, "db")]
        await asyncio.to_thread(inbox.waiting, 2)
        for task in tasks:
            task.cancel()
        assert all(
            isinstance(end, asyncio.CancelledError) for end in await asyncio.gather(*tasks, return_exceptions=True)
        )

    asyncio.run(main())
    statuses = {record["request"]["questions"][0]["question"]: record["status"] for record in inbox.records()}
    assert statuses == {"None?": "withdrawn", "db?": "pending"}


def test_a_cancellation_before_the_id_is_known_withdraws_too(inbox):
    async def main():
        task = asyncio.create_task(AsyncHandraise().ask("Which?"))
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(main())
    assert [record["status"] for record in inbox.records()] == ["withdrawn"]


@on("local", "server")
def test_ctrl_c_withdraws(inbox):
    process = inbox.start(sys.executable, "-c", "import handraise; handraise.Handraise().ask('Which?')")
    inbox.waiting(process=process)
    process.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in streams_of(process)[1]
    assert inbox.records()[0]["status"] == "withdrawn"


def test_a_program_ends_cleanly_and_its_helper_with_it(inbox):
    code = "import handraise; print(handraise.Handraise().ask('Which?').value)"
    process = inbox.start(sys.executable, "-X", "dev", "-W", "error", "-c", code)
    inbox("answer", inbox.waiting(process=process)[0]["id"], "This")
    # The helper shares the program's standard error, which ends only when both have.
    assert streams_of(process) == ("This\n", "")


def test_a_forked_child_asks_too(inbox):
    code = """import os, handraise
client = handraise.Handraise()
client.submit("Parent?")
if os.fork():
    os.wait()
else:
    print(client.submit("Child?").status)
"""
    assert output_of(inbox.start(sys.executable, "-c", code)) == "pending\n"


def test_many_asks_share_one_helper_and_get_their_own_answers(inbox):
    code = """import asyncio, json, handraise
async def main():
    results = await asyncio.gather(*(handraise.AsyncHandraise().ask(f"Number {n}?") for n in range(40)))
    print(json.dumps([result.value for result in results]))
asyncio.run(main())
"""
    process = inbox.start(sys.executable, "-c", code)
    records = inbox.waiting(40, process)
    assert len(subprocess.check_output(["pgrep", "-P", str(process.pid)]).split()) == 1
    for record in reversed(records):
        inbox("answer", record["id"], record["request"]["questions"][0]["question"])
    assert json.loads(output_of(process)) == [f"Number {n}?" for n in range(40)]


def test_a_request_reaches_the_channels(inbox):
    notice = inbox.folder / "notice"
    with (inbox.home / "config.toml").open("a") as config:
        config.write(f'[[notify.command]]\nrun = ["sh", "-c", "cat > {notice}"]\n')
    Handraise().ask("Which database?", timeout=0)
    until(lambda: notice.exists() and "Which database?" in notice.read_text(), "the notice is sent")
