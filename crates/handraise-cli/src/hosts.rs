//! What the commands for hosts share.

use std::env;

use anyhow::{Context as _, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use handraise_hosts::{Host, Machine};
use handraise_inbox::Inbox;

use crate::environment::variable;

pub(crate) fn this_machine() -> Result<Machine> {
    let program = env::current_exe().and_then(dunce::canonicalize);
    let program = program.context("cannot tell where handraise is installed")?;
    Ok(Machine::new(program, env::home_dir(), |name| {
        env::var_os(name)
    })?)
}

/// A handle that cannot answer the approvals of a host whose agent has run this command.
pub(crate) fn bar_own_approvals(inbox: Inbox) -> Inbox {
    enclosing().fold(inbox, Inbox::run_by)
}

/// The names of the hosts whose agents have run this command.
pub(crate) fn enclosing() -> impl Iterator<Item = &'static str> {
    let is_inside = |host: &&&Host| host.shell_variable.and_then(variable).is_some();
    Host::ALL.iter().filter(is_inside).map(|host| host.name)
}

/// Reads an argument that names one of the hosts that `fit`.
pub(crate) fn parser(fit: fn(&Host) -> bool) -> impl TypedValueParser<Value = &'static Host> {
    let names = Host::ALL
        .iter()
        .filter(|host| fit(host))
        .map(|host| host.name);
    PossibleValuesParser::new(names).map(|name| Host::named(&name).expect("it is a possible value"))
}
