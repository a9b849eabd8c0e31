"""Approvals under a rule."""

import pytest
from conftest import BINARY, on, output_of
from handraise import BadCall, Handraise

RULE = '[[rule]]\nname = "production"\nkind = "approval"\npeople = ["ada", "bob", "cy"]\nquorum = 2\n'


@on("server")
def test_a_decision_waits_for_the_quorum_and_lists_the_votes(inbox):
    with (inbox.home / "config.toml").open("a") as config:
        config.write(RULE)
    client = Handraise()
    with pytest.raises(BadCall, match='demands the rule "staging"'):
        client.submit_approval("Deploy?", rule="staging")
    pending = client.submit_approval("Deploy?", rule="production", requested_by="cy")
    assert inbox.records()[0]["rule"]["people"] == ["ada", "bob"]

    def allow(name):
        token = inbox("token", "create", "--role", "person", "--name", name)
        output_of(inbox.start(BINARY, "answer", pending.id, "Allow", HANDRAISE_TOKEN=token))
        return client.wait(pending, timeout=0)

    first = allow("ada")
    assert (bool(first), first.status, [vote.name for vote in first.votes]) == (False, "pending", ["ada"])
    second = allow("bob")
    assert second
    assert [(vote.name, vote.approved) for vote in second.votes] == [("ada", True), ("bob", True)]


@pytest.mark.parametrize("name", ["rule", "requested_by"])
def test_a_blank_name_is_refused_and_not_left_out(inbox, name):
    with pytest.raises(BadCall, match=f"`{name}` is blank"):
        Handraise().submit_approval("Deploy?", **{name: ""})
    assert inbox.records() == []
