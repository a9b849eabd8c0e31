//! What everyone was told, and the rules that it must meet.

use serde_json::{Value, json};

#[derive(Default)]
pub(super) struct History {
    pub(super) jobs: Vec<Job>,
    pub(super) attempts: Vec<Attempt>,
}

/// One question of one asker, with all its retries.
pub(super) struct Job {
    pub(super) conversation: String,
    /// Whether its retries are promised to find the first request.
    pub(super) is_asked_once: bool,
    /// Each id that it was given.
    pub(super) ids: Vec<String>,
    pub(super) result: Option<Value>,
}

/// An answer or a decline, whose words no other has.
pub(super) struct Attempt {
    pub(super) id: String,
    pub(super) words: String,
    pub(super) told: Told,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Told {
    Stored,
    TooLate,
    Nothing,
}

fn words(record: &Value) -> Option<&str> {
    (record["answers"][0]["text"].as_str()).or(record["note"].as_str())
}

impl History {
    pub(super) fn violations(&self, records: &[Value]) -> Vec<String> {
        let mut found = Vec::new();
        let mut require = |holds: bool, name: &str, otherwise: &str| {
            found.extend((!holds).then(|| format!("{name}: {otherwise}")));
        };
        let find = |id: &str| records.iter().find(|record| record["id"] == id);
        for job in &self.jobs {
            let name = &job.conversation;
            let is_own = |record: &Value| record["asker"]["conversation"] == *name;
            for id in &job.ids {
                require(find(id).is_some(), id, "an acknowledged request is gone");
                require(find(id).is_none_or(is_own), id, "it went to another asker");
            }
            let asked = records.iter().filter(|record| is_own(record)).count();
            require(
                asked <= 1 || !job.is_asked_once,
                name,
                "a retry asked again",
            );
            require(job.result.is_some(), name, "no result came");
            if let Some(result) = &job.result
                && let Some(record) = find(result["id"].as_str().unwrap())
            {
                let fields = ["status", "answers", "note", "by"];
                let is_same = fields.iter().all(|field| result[field] == record[field]);
                require(is_same, name, "its result is not the stored one");
            }
        }
        for Attempt {
            id,
            words: sent,
            told,
        } in &self.attempts
        {
            let stored = find(id).and_then(words);
            let has_won = stored == Some(sent);
            match told {
                Told::Stored => {
                    require(has_won, id, "an acknowledged answer is not the stored one")
                }
                Told::TooLate => require(stored.is_some() && !has_won, id, "a refusal was untrue"),
                Told::Nothing => {}
            }
        }
        for record in records
            .iter()
            .filter(|record| record["status"] != "pending")
        {
            let id = record["id"].as_str().unwrap();
            let is_source =
                |attempt: &Attempt| attempt.id == id && words(record) == Some(&attempt.words);
            require(
                self.attempts.iter().any(is_source),
                id,
                "nobody gave its answer",
            );
        }
        found
    }

    pub(super) fn summary(&self, records: &[Value]) -> String {
        let told = |told| {
            self.attempts
                .iter()
                .filter(move |attempt| attempt.told == told)
        };
        let has_won = |attempt: &&Attempt| {
            records
                .iter()
                .any(|record| words(record) == Some(&attempt.words))
        };
        format!(
            "{} questions, {} requests; answers: {} acknowledged, {} too late, {} cut off, of which {} were stored",
            self.jobs.len(),
            records.len(),
            told(Told::Stored).count(),
            told(Told::TooLate).count(),
            told(Told::Nothing).count(),
            told(Told::Nothing).filter(has_won).count(),
        )
    }
}

#[test]
fn each_kind_of_fault_is_noticed() {
    let record = |id: &str, conversation: &str, text: &str| json!({"id": id, "status": "answered", "answers": [{"text": text}], "asker": {"conversation": conversation}});
    let attempt = |words: &str, told| Attempt {
        id: "a".into(),
        words: words.into(),
        told,
    };
    let sound = record("a", "mine", "yes");
    let mut history = History {
        jobs: vec![Job {
            conversation: "mine".into(),
            is_asked_once: true,
            ids: vec!["a".into()],
            result: Some(sound.clone()),
        }],
        attempts: vec![attempt("yes", Told::Stored), attempt("no", Told::TooLate)],
    };
    assert_eq!(history.violations(std::slice::from_ref(&sound)), [""; 0]);
    for (records, expected) in [
        (vec![], "request is gone"),
        (vec![record("a", "theirs", "yes")], "another asker"),
        (
            vec![sound.clone(), record("b", "mine", "yes")],
            "asked again",
        ),
        (vec![record("a", "mine", "ye")], "its result is not"),
        (vec![record("a", "mine", "ye")], "nobody gave"),
        (vec![record("a", "mine", "no")], "refusal was untrue"),
    ] {
        let found = history.violations(&records).join("\n");
        assert!(found.contains(expected), "{expected} in {found}");
    }
    // Settled twice.
    history.attempts[1].told = Told::Stored;
    assert_eq!(
        history.violations(&[sound]),
        ["a: an acknowledged answer is not the stored one"]
    );
}
