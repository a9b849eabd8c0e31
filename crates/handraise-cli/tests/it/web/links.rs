use std::fs;
use std::time::Duration;

#[cfg(unix)]
use rustix::process::Signal;

use super::{serve, sign_in};
use crate::harness::{User, eventually};

#[cfg(unix)]
const QR_CORNER: &str = "█▀▀▀▀▀█";

#[tokio::test]
async fn the_printed_link_signs_one_browser_in() {
    let user = User::new();
    let server = serve(&user, &[]);
    let link = server.link();
    assert!(
        link.starts_with(&format!("{}/#sign-in=", server.url)),
        "{link}"
    );
    assert_eq!(sign_in(&server.url, &link).await.status(), 204);
    assert_eq!(sign_in(&server.url, &link).await.status(), 401);
    #[cfg(unix)]
    {
        server.running.signal(Signal::TERM);
        let output = server.running.finish().says("ssh -L");
        assert!(!output.stderr.contains(QR_CORNER));
    }
}

#[cfg(unix)]
#[test]
fn an_outside_address_gets_a_qr_code_and_without_tls_a_warning() {
    let user = User::new();
    for (url, warns) in [
        ("https://ask.example/inbox", false),
        ("http://ask.example", true),
    ] {
        let server = serve(&user, &["--public-url", url]);
        assert!(server.link().starts_with(&format!("{url}/#sign-in=")));
        server.running.signal(Signal::TERM);
        let output = server.running.finish().says(QR_CORNER);
        assert_eq!(output.stderr.contains("warning: this is plain HTTP"), warns);
    }
}

#[cfg(unix)]
#[test]
fn a_service_logs_no_link() {
    let user = User::new();
    let server = serve(&user, &["--no-link"]);
    server.running.signal(Signal::TERM);
    assert_eq!(
        server.running.finish().stdout,
        format!("listening on {}\n", server.url)
    );
}

#[tokio::test]
async fn open_gives_the_browser_a_new_link_to_the_request() {
    let mut user = User::new();
    let (server, id) = (serve(&user, &[]), user.ask(&["Why?"]));
    let (browser, opened) = (user.home().join("browser"), user.home().join("opened"));
    fs::write(&browser, "echo \"$1\" > \"$HOME/opened\"").unwrap();
    user.variables
        .push(("BROWSER".to_owned(), format!("sh {}", browser.display())));
    let link = user.run(&["open", &id[..5]]).succeeds().stdout;
    assert!(
        link.starts_with(&server.url) && link.ends_with(&format!("&request={id}\n")),
        "{link}"
    );
    eventually("the browser has it", || {
        fs::read_to_string(&opened)
            .ok()
            .filter(|text| *text == link)
    });
    assert_eq!(sign_in(&server.url, &link).await.status(), 204);
}

#[tokio::test]
async fn with_no_server_and_no_display_open_starts_one_that_leaves_when_idle() {
    let user = User::new();
    user.configure("[server]\nexit_when_idle = '1s'");
    let link = user
        .run(&["open"])
        .succeeds()
        .says("there is no display")
        .stdout;
    assert!(
        link.starts_with("http://127.0.0.1:") && link.contains("/#sign-in="),
        "{link}"
    );
    let inbox = handraise_inbox::Inbox::open(user.state()).await.unwrap();
    let left = async {
        while !inbox.surfaces().await.unwrap().is_empty() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(180), left)
        .await
        .unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn a_process_whose_program_was_upgraded_still_starts_a_server() {
    use std::os::fd::AsRawFd as _;

    use crate::harness::{BINARY, Running};

    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let installed = folder.path().join("handraise");
    fs::hard_link(BINARY, &installed).unwrap();
    let old = fs::File::open(&installed).unwrap();
    fs::remove_file(&installed).unwrap();
    fs::hard_link(BINARY, &installed).unwrap();

    let user = User::new();
    user.configure("[server]\nexit_when_idle = '1s'");
    let path = format!("/proc/{}/fd/{}", std::process::id(), old.as_raw_fd());
    let opened = Running::start(user.program(path).args(["open", "--print"])).finish();
    assert!(opened.succeeds().stdout.contains("/#sign-in="));
}
