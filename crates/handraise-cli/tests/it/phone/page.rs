use serde_json::json;

use super::{Background, config, newcomer, phone, rest_of_line};
use crate::attention::fakes::Receiver;
use crate::clients::{Served, free_address};
use crate::harness::User;
use crate::terminal::window::Window;
use crate::web::http;

/// Does what the page does on a phone that has scanned the link, whose end this is.
fn answer_on_the_page(url: &str, fragment: &str) {
    let (secret, id) = fragment.split_once("&request=").unwrap();
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build().unwrap().block_on(async {
        let post = |path: &str| http().post(format!("{url}{path}")).header("origin", url);
        let signed_in = post("/sign-in").json(&json!({"secret": secret})).send();
        let cookie = signed_in.await.unwrap().headers()["set-cookie"].clone();
        let cookie = cookie.to_str().unwrap().split(';').next().unwrap();
        let answer = post(&format!("/v1/requests/{id}/answer")).header("cookie", cookie);
        let answer = answer.json(&json!({"answers": [{"id": "q1", "selected": ["Coffee"]}]}));
        let sent = answer.send().await.unwrap();
        assert!(sent.status().is_success(), "{:?}", sent.text().await);
    });
}

#[test]
fn a_newcomer_types_an_address_scans_the_link_and_answers() {
    let (user, address) = (newcomer(), free_address());
    let url = format!("http://{address}");
    let window = Window::open(&user, "handraise setup phone");
    window.shows("2  The page").reply("2");
    window.shows("tailscale serve").reply("1");
    window.shows("Address>").reply("ask.example.com");
    window.shows("does not start with http").reply(&url);
    let _server = Background::named_in(|| window.transcript());
    answer_on_the_page(&url, &rest_of_line("#sign-in=", || window.transcript()));
    window.shows("It works").shows("Coffee").exits(0);
    for words in ["neither systemd nor launchd", "loopback address", "▀"] {
        assert!(window.transcript().contains(words), "{words}");
    }
    let table = format!("[server]\nlisten = \"{address}\"\npublic_url = \"{url}\"\n");
    assert_eq!(config(&user), table);

    let again = user.run(&phone(&["--page", "--no-service", "--no-test"]));
    let again = again.succeeds().shows("No setting was changed");
    assert!(!again.shows("#sign-in=").stdout.contains("as process"));
    let tokens = user.run(&["token", "list"]).succeeds().stdout;
    assert!(!tokens.contains("address check"), "{tokens}");
    user.run(&phone(&["--remove"]))
        .succeeds()
        .shows("stay signed in");
    assert_eq!(config(&user), "");
}

#[test]
fn no_link_is_shown_for_an_address_that_leads_elsewhere() {
    let (stranger, site) = (User::new(), Receiver::start());
    let another_inbox = Served::by(&stranger);
    site.fail(404, &[]);
    for (url, says) in [
        (&*another_inbox.url, "has another inbox"),
        (site.url(), "not as handraise does"),
        (&format!("http://{}", free_address()), "cannot be reached"),
    ] {
        let (user, listen) = (newcomer(), free_address());
        let flags = ["--url", url, "--listen", &listen, "--no-service"];
        let output = user.run(&phone(&flags)).exits(1).says(says);
        let output = output
            .says("the page's address stay")
            .shows("stopped again");
        assert!(!output.stdout.contains("#sign-in="));
        user.pending(0);
        // This server takes the same port, as the one of a second run would.
        let _server = Served::start(&mut user.command(&["serve", "--no-link"]));
        user.run(&["doctor"]).exits(1).shows(says);
    }
}

#[test]
#[cfg(target_os = "linux")] // Other systems do not read SSL_CERT_FILE.
fn a_certificate_that_only_the_phone_trusts_still_gets_a_link() {
    let (mut user, url) = (newcomer(), format!("https://{}", free_address()));
    user.configure("[server]\ntls_cert = 'cert.pem'\ntls_key = 'key.pem'");
    let certificate = user.state().join("cert.pem");
    std::fs::write(&certificate, crate::web::CERTIFICATE).unwrap();
    std::fs::write(user.state().join("key.pem"), crate::web::KEY).unwrap();
    let output = user.run(&phone(&["--url", &url, "--no-service", "--no-test"]));
    let _server = Background::named_in(|| output.stdout.clone());
    let output = output.succeeds().says("does not trust its certificate");
    output.shows(&format!("{url}/#sign-in="));

    let trusted = certificate.display().to_string();
    user.variables.push(("SSL_CERT_FILE".into(), trusted));
    let report = user.run(&["doctor"]).succeeds().shows(&url).stdout;
    assert!(!report.contains("not checked"), "{report}");
}

#[test]
fn a_port_that_is_taken_changes_nothing() {
    let (user, site) = (newcomer(), Receiver::start());
    let taken = user.run(&phone(&["--url", site.url(), "--no-service"]));
    taken
        .exits(1)
        .says("could not listen")
        .says("No setting was");
    assert_eq!(config(&user), "");
}

/// These are dry runs, so that nothing listens on a network or looks for these addresses.
#[test]
fn the_address_decides_where_the_server_listens() {
    let user = newcomer();
    let plan = |flags: &[&str]| {
        let flags = [flags, &["--no-service", "--dry-run"]].concat();
        user.run(&phone(&flags)).succeeds()
    };
    let proxied = plan(&["--url", "https://ask.example/inbox/"]);
    let proxied = proxied.shows("listen = \"127.0.0.1:4263\"");
    assert_eq!(proxied.shows("\"https://ask.example/inbox\"").stderr, "");
    let direct = plan(&["--listen", "192.0.2.7"]).shows("\"http://192.0.2.7:4263\"");
    direct.says("no Web Push").says("can read that network");
    plan(&["--url", "https://ask.example", "--listen", "0.0.0.0"]).says("also takes plain HTTP");
    assert!(!user.state().exists());
}

#[test]
fn with_a_remote_inbox_it_signs_the_phone_in_and_leaves_the_rest_to_the_server() {
    let owner = User::new();
    let server = Served::by(&owner);
    let user = server.client(&owner.token("person", "ana"));
    for flags in [["--telegram"], ["--service"], ["--remove"]] {
        user.run(&phone(&flags)).exits(2).says("run this there");
    }
    user.run(&phone(&[])).exits(2).says("as --url");

    let running = user.start(&phone(&["--url", &server.url]));
    answer_on_the_page(&server.url, &rest_of_line("#sign-in=", || running.stdout()));
    running.finish().succeeds().shows("answered by ana");
    assert_eq!(config(&user), "");

    let agent = server.client(&owner.token("agent", "ci"));
    (agent.run(&phone(&["--url", &server.url])).exits(1)).says("handraise open --print");
}
