"""The fake inbox for users' tests."""

import asyncio

import pytest
from handraise import AsyncHandraise, Handraise
from handraise.testing import FakeInbox, allow, decline, deny

REFUND = {"tool": "refund", "input": {"order": "A1", "cents": 500}, "editable": True}


def test_it_plays_its_script_in_place_of_any_inbox(inbox):
    client = Handraise()
    script = [
        "sqlite",
        ["1", "--why not"],
        allow("half", edits={"order": "A2", "cents": 250}),
        deny("no"),
        decline("later"),
    ]
    with FakeInbox(script) as fake:
        assert client.ask("Which?", options=["Postgres", "SQLite"], key="db").value == "SQLite"
        assert client.ask("Which?", options=["Postgres", "SQLite"], key="db").value == "SQLite"
        both = client.ask({"questions": [{"question": "Which?", "options": ["A", "B"]}, {"question": "Why?"}]})
        assert [answer.value for answer in both.answers] == ["A", "--why not"]
        decisions = [client.approve(**REFUND) for _ in range(3)]
    assert [(it.status, it.input, it.reason) for it in decisions] == [
        ("answered", {"order": "A2", "cents": 250}, "half"),
        ("answered", None, "no"),
        ("declined", None, "later"),
    ]
    assert len(fake.requests) == 5 and fake.requests[2]["request"]["action"]["tool"] == "refund"
    assert inbox.records() == []
    assert [client.submit("Real?").id] == [record["id"] for record in inbox.records()]


def test_a_function_answers_concurrent_asks(inbox):
    async def main():
        return await asyncio.gather(*(AsyncHandraise().ask(f"Number {n}?") for n in range(5)))

    with FakeInbox(lambda record: record["request"]["questions"][0]["question"]):
        assert [result.value for result in asyncio.run(main())] == [f"Number {n}?" for n in range(5)]


def test_silence_leaves_a_request_for_later(inbox):
    with FakeInbox([None]) as fake:
        decision = Handraise().approve("Deploy?", timeout=0.1)
        assert decision.status == "pending"
        fake.answer(decision.id, allow())
        assert Handraise().wait(decision)


def test_a_script_that_does_not_fit_fails_the_test(inbox):
    with FakeInbox(["Oracle"]):
        with pytest.raises(AssertionError, match="refused"):
            Handraise().ask("Which?", options=["Postgres", "SQLite"], allow_text=False)
        with pytest.raises(AssertionError, match="no reply left.*And now"):
            asyncio.run(AsyncHandraise().ask("And now?"))
