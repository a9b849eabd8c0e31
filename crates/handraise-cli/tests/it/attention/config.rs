//! Mistakes in `config.toml`.

use crate::harness::User;

#[test]
fn a_mistake_is_reported_with_its_line_and_the_likely_key() {
    let user = User::new();
    for (config, expected) in [
        (
            "[notfy]",
            "line 2: there is no key `notfy` here: did you mean `notify`?",
        ),
        (
            "[notify.telegarm]",
            "line 2: there is no key `telegarm` here: did you mean `telegram`?",
        ),
        (
            "[notify]\nopen-page = false",
            "line 3: there is no key `open-page` here: did you mean `open_page`?",
        ),
        ("[notify]\ndesktop = 'no'", "line 3, at `desktop`"),
        (
            "[[notify.command]]\nrun = ['a']\n[[notify.command]]\nrun = ['b']\naftr = '2m'",
            "line 6: there is no key `aftr` here: did you mean `after`?",
        ),
        (
            "[notify.command]\nrun = ['a']\nafter = 120",
            "line 4, at `after`: \"120\" is no duration",
        ),
        (
            "[notify.webhook]\nurl = 'https://example.com'",
            "line 2, at `notify.webhook`: missing field `secret`",
        ),
        (
            "[notify.telegram]\nuser = [1]",
            "line 3: there is no key `user` here: did you mean `users`?",
        ),
        (
            "[deadline]\nafter = '10m'\nthen = 'recomended'",
            "line 4: there is no value `recomended` here: did you mean `recommended`?",
        ),
        (
            "[deadline.agent.codex]",
            "line 2: there is no key `agent` here: did you mean `agents`?",
        ),
    ] {
        user.configure(format!("# settings\n{config}\n"));
        user.run(&["ask", "--no-wait", "Go?"])
            .exits(2)
            .says("config.toml")
            .says(expected);
    }
}

#[test]
fn a_report_shows_no_secret() {
    let user = User::new();
    for table in [
        "[notify.telegram]\ntoken = 'hush'",
        "[notify.telegram]\ntokn = '1:hush'",
        "[notify]\ntelegram = '1:hush'",
        "[notify]\nwebhook = 'https://example.com/hush'",
        "[notify.command]\nrun = 'curl https://example.com/hush'",
        "[notify.ntfy]\nurl = 'example.com/hush'",
        "[notify.webhook]\nsecret = 'whsec_hush!'",
    ] {
        user.configure(table);
        let output = user.run(&["notify", "test"]).exits(2).says("line 2");
        assert!(!output.stderr.contains("hush"), "{output:?}");
    }
}
