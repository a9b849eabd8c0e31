//! Whether each channel could send, as far as that shows without a notice.

use std::collections::BTreeSet;

use anyhow::Result;
use futures_util::future::join_all;
use handraise_hosts::SettingsFile;
use handraise_inbox::Device;
use handraise_notify::Channel;
use serde_json::Value;

use super::PATIENCE;
use super::report::Report;
use crate::context::Context;
use crate::environment::variable;

pub(super) async fn check(
    context: &Context,
    channels: &[Channel],
    devices: &[Device],
) -> Result<Report> {
    let mut report = Report::default();
    let checks = (channels.iter()).map(|channel| tokio::time::timeout(PATIENCE, channel.check()));
    for (channel, checked) in channels.iter().zip(join_all(checks).await) {
        match checked {
            Ok(Ok(None)) if channel.kind() == "push" => {
                let names: BTreeSet<_> = devices.iter().map(|device| &*device.name).collect();
                let names = Vec::from_iter(names).join(", ");
                report.fine("channel", format!("{channel}: those of {names}"));
            }
            Ok(Ok(None)) => {}
            Ok(Ok(Some(known))) => report.fine("channel", format!("{channel}: {known}")),
            Ok(Err(failure)) => report.problem("channel", format!("{channel}: {failure}")),
            Err(_) => report.problem("channel", format!(
                "{channel}: no reply within {} s. Check its address, this machine's network and any proxy",
                PATIENCE.as_secs()
            )),
        }
    }
    // A config that is saved as UTF-16 cannot be read in this way, and goes without the warning.
    let file = SettingsFile::read(context.config_path()?).ok();
    let notify = file.and_then(|file| file.get("notify")).unwrap_or_default();
    // One that is not set has failed its channel's check.
    for name in variables_in(&notify)
        .into_iter()
        .filter(|name| variable(name).is_some())
    {
        report.warning("channel", format!(
            "{name} is set here, but hosts and services may not pass it on, and then no notice goes out. Keep the token in a file, with {{ file = \"PATH\" }}"
        ));
    }
    Ok(report)
}

/// The name in each `{ env = "NAME" }`.
fn variables_in(settings: &Value) -> BTreeSet<&str> {
    match settings {
        Value::Object(table) => {
            let own = table.get("env").and_then(Value::as_str);
            table.values().flat_map(variables_in).chain(own).collect()
        }
        Value::Array(tables) => tables.iter().flat_map(variables_in).collect(),
        _ => BTreeSet::new(),
    }
}
