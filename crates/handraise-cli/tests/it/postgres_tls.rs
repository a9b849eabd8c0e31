//! TLS to PostgreSQL, with the meanings that libpq gives to parameters and variables.

use std::process::Command;

use crate::harness::{Output, Running, User};

/// The server, restarted with one of the certificates of `scripts/with-postgres`.
struct Server {
    /// It reaches the server as `localhost`, which is the name in every certificate.
    url: String,
}

impl Server {
    fn with(certificate: &str, newest_tls: &str) -> Self {
        control(&["certificate", certificate, newest_tls]);
        let url = crate::teams::on_postgres().variables.remove(0).1;
        let url = url.replace("127.0.0.1", "localhost");
        Self { url }
    }

    fn list(&self, query: &str, variables: &[(&str, &str)]) -> Output {
        list(&format!("{}?{query}", self.url), variables)
    }

    fn list_by_address(&self, query: &str) -> Output {
        let url = self.url.replace("localhost", "127.0.0.1");
        list(&format!("{url}?{query}"), &[])
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        control(&["certificate", "server", "TLSv1.3"]);
    }
}

fn control(arguments: &[&str]) {
    let program = std::env::var("TEST_POSTGRES_CONTROL").unwrap();
    let status = Command::new(program).args(arguments).status();
    assert!(status.unwrap().success());
}

fn file(certificate: &str) -> String {
    let root = std::env::var("TEST_POSTGRES_CA").unwrap();
    root.replace("root.crt", &format!("{certificate}.crt"))
}

fn verifying(mode: &str, root: &str) -> String {
    format!("sslmode={mode}&sslrootcert={}", file(root))
}

fn run(user: &User, arguments: &[&str], variables: &[(&str, &str)]) -> Output {
    Running::start(user.command(arguments).envs(variables.iter().copied())).finish()
}

fn list(url: &str, variables: &[(&str, &str)]) -> Output {
    let variables = [variables, &[("HANDRAISE_INBOX", url)]].concat();
    run(&User::new(), &["list"], &variables)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn nothing_that_demands_tls_falls_back_to_plain_text() {
    let server = Server::with("none", "TLSv1.3");
    server.list("", &[]).succeeds();
    for variable in [
        ("PGSSLMODE", "require"),
        ("PGSSLMODE", "verify-full"),
        ("PGREQUIRESSL", "1"),
        ("PGSSLROOTCERT", "system"),
    ] {
        let refused = server.list("", &[variable]);
        refused.exits(1).says("does not support TLS");
    }
    for query in ["sslrootcert=system", "ssl=true", "ssl%6Dode=require"] {
        server.list(query, &[]).exits(1).says("not support TLS");
    }
    let bound = server.list("", &[("PGCHANNELBINDING", "require")]);
    bound.exits(1).says("channel binding");
    let overruled = server.list("sslmode=disable", &[("PGSSLMODE", "require")]);
    overruled.succeeds();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn variables_name_the_root_and_the_oldest_version() {
    let server = Server::with("server", "TLSv1.2");
    let (full, root) = (("PGSSLMODE", "verify-full"), file("root"));
    server.list("", &[full]).exits(1).says("certificate");
    let bound = ("PGCHANNELBINDING", "require");
    let trusting = server.list("", &[full, bound, ("PGSSLROOTCERT", &root)]);
    trusting.succeeds();
    let newest = server.list("", &[("PGSSLMINPROTOCOLVERSION", "TLSv1.3")]);
    newest.exits(1).says("TLS");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_setup_stored_holds_where_variables_are_stripped() {
    let (server, user) = (Server::with("none", "TLSv1.3"), User::new());
    let url = server.url.replace(":throwaway", "");
    let variables = [("PGSSLMODE", "require"), ("PGPASSWORD", "throwaway")];
    run(&user, &["setup", "--inbox", &url], &variables).succeeds();
    user.run(&["setup", "--inbox", &url]).succeeds();
    let passed_on = [("HANDRAISE_INBOX", &*url)];
    for variables in [&passed_on[..], &[]] {
        let refused = run(&user, &["list"], variables);
        refused.exits(1).says("does not support TLS");
    }
    control(&["certificate", "server", "TLSv1.3"]);
    run(&user, &["list"], &passed_on).succeeds();
    user.run(&["setup", "--remove", "--inbox", &url]).succeeds();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn doctor_and_setup_name_a_variable_that_is_not_stored() {
    let (server, user) = (Server::with("server", "TLSv1.3"), User::new());
    let (url, variables) = (&*server.url, [("PGSSLMODE", "require")]);
    user.run(&["setup", "codex", "--inbox", url]).succeeds();
    let report = run(&user, &["doctor"], &variables).exits(1).stdout;
    assert!(report.contains("PGSSLMODE is not stored"), "{report}");
    let warned = run(&user, &["setup"], &variables).succeeds();
    warned.says("do not pass PGSSLMODE on");
    run(&user, &["setup", "--inbox", url], &variables).succeeds();
    run(&user, &["doctor"], &variables).succeeds();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_certificate_of_version_1_connects_and_is_verified() {
    for version in ["TLSv1.2", "TLSv1.3"] {
        let server = Server::with("old", version);
        let full = verifying("verify-full", "root");
        for query in ["", "sslmode=require&channel_binding=require", &full] {
            server.list(query, &[]).succeeds();
        }
        let nameless = server.list_by_address(&verifying("verify-ca", "root"));
        nameless.succeeds();
        let misnamed = server.list_by_address(&full);
        misnamed.exits(1).says("not valid for name");
        // The impostor has the root's name and another key.
        for query in ["sslmode=verify-full", &verifying("verify-ca", "impostor")] {
            let refused = server.list(query, &[]).exits(1);
            refused.says("version 1").says("issue it again");
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_self_signed_certificate_can_be_its_own_root() {
    for certificate in ["own", "own-with-names"] {
        let server = Server::with(certificate, "TLSv1.3");
        let full = verifying("verify-full", certificate);
        server.list(&full, &[]).succeeds();
        let misnamed = server.list_by_address(&full);
        misnamed.exits(1).says("not valid for name");
        let nameless = server.list_by_address(&verifying("verify-ca", certificate));
        nameless.succeeds();
        let untrusted = server.list(&verifying("verify-ca", "root"), &[]);
        untrusted.exits(1).says("self-signed");
    }
    let server = Server::with("expired", "TLSv1.3");
    let expired = server.list(&verifying("verify-ca", "expired"), &[]);
    expired.exits(1).says("Expired");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn harmless_parameters_are_taken_and_demands_that_cannot_be_met_are_refused() {
    let server = Server::with("server", "TLSv1.3");
    let harmless = "gssencmode=disable&keepalives_count=3&client_encoding=UTF8";
    let overruled = [("PGGSSENCMODE", "require")];
    server.list(harmless, &overruled).succeeds();
    server.list("gssencmode=prefer", &[]).succeeds();
    server.list("", &[("PGGSSENCMODE", "prefer")]).succeeds();
    for (query, cause) in [
        ("gssencmode=require", "gssencmode"),
        ("client_encoding=LATIN1", "client_encoding"),
        ("sslcrl=revoked.pem", "sslcrl"),
        ("sslrootcert=system&sslmode=require", "too weak"),
        ("sslrootcert=system&sslmode=verify-ca", "too weak"),
    ] {
        server.list(query, &[]).exits(2).says(cause);
    }
    for (name, value) in [
        ("PGGSSENCMODE", "require"),
        ("PGSSLCRL", "revoked.pem"),
        ("PGREQUIREAUTH", "scram-sha-256"),
        ("PGSERVICE", "production"),
    ] {
        server.list("", &[(name, value)]).exits(2).says(name);
    }
}
