//! Sends any bytes as an event to each host's hook, while a person who is away declines all that is
//! filed. No event may panic, hang, or get a reply that lets something run.

#![no_main]

use std::future::pending;
use std::io;
use std::path::Path;
use std::time::Duration;

use handraise::Via;
use handraise_hosts::{Ending, Error, HookProcess, Host, Machine};
use handraise_inbox::{Asker, Away, Inbox, Location, Options, Person};
use libfuzzer_sys::fuzz_target;
use serde_json::Value;
use tokio::runtime::Builder;
use tokio::sync::{OnceCell, mpsc};

/// The places in a reply that can grant something, each with the value by which it does not.
const VERDICTS: [(&str, &str); 6] = [
    ("/hookSpecificOutput/decision/behavior", "deny"),
    ("/hookSpecificOutput/permissionDecision", "deny"),
    ("/result/decision", "decline"),
    ("/result/action", "decline"),
    ("/result/scope", ""),
    ("/body/reply", "reject"),
];

fuzz_target!(|event: &[u8]| {
    let home = tempfile::tempdir().unwrap();
    Away::of(home.path()).set(true).unwrap();
    let machine = Machine::new("/handraise".into(), Some(home.path().into()), |_| None).unwrap();
    let process = Process {
        home: home.path(),
        inbox: OnceCell::new(),
    };
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    for host in Host::ALL.iter().filter(|host| host.has_hooks()) {
        let hook = host.run_hook(event, home.path(), &machine, &process);
        let ended =
            runtime.block_on(async { tokio::time::timeout(Duration::from_secs(8), hook).await });
        assert!(ended.is_ok(), "the hook of {host:?} hangs");
    }
});

struct Process<'a> {
    home: &'a Path,
    inbox: OnceCell<Inbox>,
}

async fn declining_inbox(home: &Path) -> Inbox {
    let (sender, mut asked) = mpsc::unbounded_channel();
    let options = Options::new().on_ask(move |record| drop(sender.send(record.id().to_owned())));
    let inbox = Inbox::connect(Location::Folder(home.into()), options)
        .await
        .unwrap();
    let persons = inbox.clone();
    tokio::spawn(async move {
        while let Some(id) = asked.recv().await {
            let _ = persons
                .decline(&id, Some("no"), &Person::new("owner", Via::Cli))
                .await;
        }
    });
    inbox
}

impl HookProcess for Process<'_> {
    async fn inbox(&self) -> Result<Inbox, Error> {
        Ok(self
            .inbox
            .get_or_init(|| declining_inbox(self.home))
            .await
            .clone())
    }

    fn person(&self) -> Result<Person, Error> {
        Ok(Person::new("owner", Via::Host))
    }

    fn takes_approvals(&self) -> Result<bool, Error> {
        Ok(true)
    }

    fn asker(&self, _: Option<&Path>, agent: &str, conversation: &str) -> Asker {
        let mut asker = Asker::new(agent);
        asker.conversation = Some(conversation.to_owned());
        asker
    }

    fn ending(&self) -> Result<impl Future<Output = Ending>, Error> {
        Ok(pending())
    }

    fn start_apart(&self, _: &[&str]) -> Result<(), Error> {
        Ok(())
    }

    fn reply(&self, output: &Value) -> io::Result<()> {
        for (place, refusal) in VERDICTS {
            assert!(
                output.pointer(place).is_none_or(|it| it == refusal),
                "{output}"
            );
        }
        assert!(
            output
                .pointer("/calls/0/params/collaborationMode")
                .is_none(),
            "{output}"
        );
        Ok(())
    }

    fn warn(&self, _: &str) {}
}
