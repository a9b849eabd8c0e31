//! `[[rule]]` and `[people]` in `config.toml`.

use crate::harness::User;
use crate::voting::{RULES, Team, propose};

const FIRST: &str = "[[rule]]\nname = 'shop'\nproject = 'acme/*'\npeople = ['ada']\n";

#[test]
fn a_rule_that_could_never_be_met_or_apply_is_refused_with_its_line() {
    let user = User::new();
    let rule = |rest: &str| format!("[[rule]]\nname = 'deploy'\n{rest}");
    for (config, line, expected) in [
        (
            rule("people = ['ada', 'bob']\nquorum = 3"),
            5,
            "`quorum` is 3, and 2 can vote",
        ),
        (
            rule("agent = 'bob'\npeople = ['ada', 'bob']\nquorum = 2"),
            5,
            "and 1 can vote",
        ),
        (
            rule("people = ['ada', 'Ada']\nquorum = 2"),
            5,
            "names \"Ada\" twice",
        ),
        (
            rule("people = ['ada']\nescalate = { after = '1m', people = ['ada'] }"),
            5,
            "twice",
        ),
        (
            rule("kind = 'question'\npeople = ['a', 'b']\nquorum = 2"),
            5,
            "only an approval",
        ),
        (
            rule("project = 'acme/shop-*'\npeople = ['a']"),
            5,
            "the earlier rule \"shop\" matches all",
        ),
        (
            FIRST.replace("acme", "other"),
            5,
            "has the name of an earlier rule",
        ),
        (rule(""), 5, "missing field `people`"),
        (rule("people = []"), 7, "nobody could answer"),
        (rule("people = ['ada', ' ']"), 7, "a name is blank"),
        (rule("people = ['ada']\nquorum = 0"), 8, "1 or more"),
        (
            rule("people = ['ada']\nquorom = 1"),
            8,
            "did you mean `quorum`?",
        ),
        (
            rule("people = ['ada']\nkind = 'aproval'"),
            8,
            "did you mean `approval`?",
        ),
        (
            rule("people = ['ada']\nproject = '{a,b}'"),
            8,
            "only * and ?",
        ),
        (
            rule("people = ['a']\nescalate = { after = 15, people = ['b'] }"),
            8,
            "no duration",
        ),
        (
            rule("people = ['a']\nescalate = { after = '1m', to = ['b'] }"),
            8,
            "no key `to`",
        ),
        ("[people.ada]\nslack = '@ada'".into(), 6, "a member's id"),
        ("[people.ada]\nemail = 'a'".into(), 6, "no key `email`"),
        (
            "[people.a]\ntelegram = 1\n[people.b]\ntelegram = '1'".into(),
            7,
            "is \"a\"'s too",
        ),
        (
            "[notify.command]\nrun = ['a']\nprojet = 'a'".into(),
            7,
            "did you mean `project`?",
        ),
        (
            "[notify.command]\nrun = ['a']\nkind = 'all'".into(),
            7,
            "no value `all`",
        ),
        (
            "[notify.telegram]\ntoken = { path = 'a' }".into(),
            6,
            "`file`, `env`",
        ),
    ] {
        user.configure(format!("{FIRST}{config}\n"));
        user.run(&["ask", "--no-wait", "Go?"])
            .exits(2)
            .says(&format!("config.toml, line {line}"))
            .says(expected);
    }
    user.configure("[rule]\nname = 'deploy'\npeople = ['ada']\n");
    user.run(&["list"]).exits(2).says("double brackets");
}

#[test]
fn a_running_server_takes_up_edits_and_keeps_its_rules_while_the_file_is_unusable() {
    let team = Team::with("");
    let ci = team.agent("ci");
    let ruled = ["Deploy?", "--rule", "production"];
    for config in [RULES, "[[rule]\n", "", "\n"] {
        team.owner.configure(config);
        propose(&ci, &ruled);
    }
    std::fs::remove_file(team.owner.state().join("config.toml")).unwrap();
    propose(&ci, &ruled);
    team.owner.configure("# No rules.\n");
    let lifted = ci.run(&[&["approve", "--no-wait"], &ruled[..]].concat());
    lifted.exits(2).says("no rule applies");
}

/// A server's client sends its call once more to claim the answer, and that is no new call.
#[test]
fn an_asker_that_waits_gets_its_answer_though_a_rule_was_added() {
    let team = Team::with("");
    let asker = team.agent("ci").start(&["ask", "Which colour?"]);
    let id = &team.owner.pending(1)[0];
    team.owner.configure(RULES);
    team.owner.run(&["answer", id, "blue"]).succeeds();
    assert_eq!(asker.finish().succeeds().stdout.trim(), "blue");
}
