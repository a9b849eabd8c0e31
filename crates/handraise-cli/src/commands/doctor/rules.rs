//! Whether the people of each rule have a way to vote, and hear of an escalation.

use anyhow::Result;
use handraise::Via;
use handraise_inbox::{CredentialKind, Device, Inbox, Role};
use handraise_notify::Channel;

use super::report::Report;
use crate::config::Config;

pub(super) async fn check(
    config: &Config,
    inbox: &Inbox,
    channels: &[Channel],
    devices: &[Device],
) -> Result<Report> {
    let mut report = Report::default();
    if config.rule.iter().next().is_none() {
        return Ok(report);
    }
    let mut tokens = inbox.credentials().await?;
    tokens.retain(|it| it.kind == CredentialKind::Token);
    let in_chat = |name: &str, via: Via| {
        config.people.id_of(via, name).is_some()
            && channels
                .iter()
                .any(|channel| channel.kind() == via.to_string())
    };
    let can_vote = |name: &&String| {
        (tokens.iter()).any(|token| token.name == **name && token.role == Role::Person)
            || in_chat(name, Via::Slack)
            || in_chat(name, Via::Telegram)
    };
    let is_told = |name: &&String| {
        let has_device = devices.iter().any(|device| device.name == **name);
        let mut usable = channels
            .iter()
            .filter(|it| it.kind() != "push" || has_device);
        usable.any(|channel| channel.tells_of_escalation(name))
    };

    for rule in config.rule.iter() {
        let (title, quorum) = (&rule.name, rule.quorum);
        let further = rule.escalate.iter().flat_map(|it| &it.people);
        let (able, unable): (Vec<_>, Vec<_>) = rule
            .people
            .iter()
            .chain(further.clone())
            .partition(can_vote);
        let count = format!(
            "{title}: {} of its people can vote, and it needs {quorum}",
            able.len()
        );
        match able.len() < quorum {
            true => report.problem("rule", format!("{count}, so nothing can pass it")),
            false => report.fine("rule", count),
        }
        // An agent on this inbox itself needs no token, so this may be meant.
        if let Some(agent) = rule.scope().agent
            && tokens.iter().all(|token| token.name != agent)
        {
            report.warning("rule", format!(
                "{title}: no token is named {agent:?}, so this matches no request that comes through a server. Check its `agent`, in which case counts"
            ));
        }
        for name in unable {
            report.problem("rule", format!(
                "{title}: {name} has no way to vote. Run `handraise token create --role person --name {name}`, or give [people.{name}] the id for a chat that is set up"
            ));
        }
        for name in further.filter(|name| !is_told(name)) {
            report.problem("rule", format!(
                "{title}: nothing tells {name} of an escalation. Set up Slack or Telegram, have them turn on the page's notifications, or add a channel with `people = [{name:?}]`"
            ));
        }
    }
    Ok(report)
}
