//! Channels that are for some requests only.

use handraise_inbox::NewRequest;
use serde_json::{Value, json};

use crate::fakes::Receiver;
use crate::world::{World, new_request, read_settings, which_database};

const RULE: &str = "[[rule]]
    name = 'production'
    kind = 'approval'
    people = ['ada', 'bob', 'cy']
    quorum = 2
    escalate = { after = '15m', people = ['dana'] }";

fn deploy() -> Value {
    json!({"kind": "approval", "question": "Deploy?"})
}

fn asked_by(agent: &str, project: &str, call: &Value) -> NewRequest {
    let mut new = new_request(call);
    (new.asker.agent, new.asker.project) = (agent.to_owned(), project.to_owned());
    new
}

#[test]
fn every_condition_of_a_filter_must_hold() {
    let world = World::with_rules(RULE);
    let ids = [
        asked_by("ci", "acme/shop", &deploy()),
        asked_by("ci", "acme/shop", &which_database()),
        asked_by("codex", "acme/shop", &which_database()),
        asked_by("bob", "other/shop", &deploy()),
    ]
    .map(|new| world.submit(new));
    for (filter, expected) in [
        ("", &[0, 1, 2, 3][..]),
        ("agent = 'ci'", &[0, 1]),
        ("project = 'acme/*'", &[0, 1, 2]),
        ("kind = 'approval'", &[0, 3]),
        ("agent = 'ci'\nkind = 'question'", &[1]),
        ("people = ['ada', 'eve']", &[0, 3]),
        ("people = ['bob']", &[0]),
        ("people = ['eve']", &[]),
    ] {
        let receiver = Receiver::start();
        let config = receiver.webhook() + filter;
        world.send_due(&config);
        let mut told = receiver.ids();
        told.sort_by_key(|id| ids.iter().position(|it| it == id));
        let expected = Vec::from_iter(expected.iter().map(|&at| ids[at].clone()));
        assert_eq!(told, expected, "{filter}");
        assert!(!world.is_needed(&config), "{filter}");
    }
}

#[test]
fn an_escalation_is_told_to_its_people_once_and_not_before_its_time() {
    let (world, team, boss) = (
        World::with_rules(RULE),
        Receiver::start(),
        Receiver::start(),
    );
    let config = format!("{}{}people = ['dana']", team.webhook(), boss.webhook());
    let [late, taken_back] = [(); 2].map(|()| world.ask(&deploy()));
    world.ask(&which_database());
    world.pass(899);
    world.send_due(&config);
    assert_eq!((team.ids().len(), boss.ids().len()), (3, 0));
    assert!(world.is_needed(&config));

    world.on(world.inbox.withdraw(&taken_back)).unwrap();
    world.pass(1);
    world.send_due(&config);
    world.send_due(&config);
    assert_eq!((team.ids().len(), boss.ids()), (3, vec![late]));
    let summary = boss.posts()[0].json()["data"]["summary"].to_string();
    assert!(
        summary.contains(
            "Waiting for 2 of ada, bob, cy and dana. It was escalated to dana after 15m."
        ),
        "{summary}"
    );
    assert!(!world.is_needed(&config));
}

#[test]
fn a_settling_that_the_filter_leaves_out_is_not_owed() {
    let (world, receiver) = (World::new(), Receiver::start());
    let config = receiver.webhook() + "events = ['request.settled']\nagent = 'ci'";
    let settings = read_settings(&config).unwrap();
    (world.on(settings.subscribe(&world.inbox, &world.machine))).unwrap();
    let ids = ["ci", "codex"].map(|agent| world.submit(asked_by(agent, "", &which_database())));
    ids.iter().for_each(|id| world.answer(id, "SQLite"));
    world.send_due(&config);
    assert_eq!(receiver.ids(), ids[..1]);
    assert!(!world.is_needed(&config));
}
