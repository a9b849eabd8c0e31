//! A secret goes to its asker and nowhere else.

use handraise::{Answer, Call, Dialect, Draft, Field, MASK, Mode, Question, Tray};

use crate::{answered, call_of};

const KEY: &str = " sk-live-4242 ";

fn asking_for_a_key() -> Call {
    let mut call = call_of([Question::new("Key?").secret()]);
    call.request.mode = Mode::Simple;
    call
}

#[test]
fn it_is_never_drafted_or_remembered() {
    let mut draft = Draft::new(asking_for_a_key().request);
    draft.write(Field::Words(0), KEY);
    draft.remember(true);
    assert_eq!(draft.to_stored(), Answer::new());
    draft.reload(
        &Answer::new()
            .text("q1", "planted")
            .with_note("from the phone"),
    );
    assert_eq!(
        draft.finish().unwrap(),
        Answer::new().text("q1", KEY).with_note("from the phone")
    );
    draft.skip(0);
    assert!(!format!("{:?}", draft.to_stored()).contains(KEY));
    let checked = draft
        .request()
        .check(&Answer::new().text("q1", KEY).remembered());
    assert!(!checked.unwrap().as_answer().remember);
}

#[test]
fn an_error_does_not_quote_it() {
    let error = asking_for_a_key()
        .request
        .check(&Answer::new().select("q1", [KEY]));
    assert!(!error.unwrap_err().to_string().contains(KEY));
}

#[test]
fn a_result_without_it_is_still_answered_and_says_where_it_went() {
    let call = asking_for_a_key();
    let whole = answered(&call, &Answer::new().text("q1", KEY));
    assert_eq!(
        (whole.answer.as_deref(), &*whole.summary()),
        (Some(KEY), MASK)
    );
    let mut result = whole.clone();
    let secrets = result.take_secrets(&call.request);
    assert!(!format!("{result:?} {secrets:?}").contains(KEY));
    assert!(result.lacks_secrets() && !result.answers[0].skipped);
    call.request.check_result(&result).unwrap();
    for dialect in Dialect::ALL {
        assert!(
            dialect
                .render(&call, &result)
                .contains("cannot be fetched again"),
            "{dialect}"
        );
    }
    result.put_secrets(&call.request, secrets);
    assert_eq!(result, whole);
}

#[test]
fn a_model_gets_a_private_file() {
    let (call, home) = (asking_for_a_key(), tempfile::tempdir().unwrap());
    let mut result = answered(&call, &Answer::new().text("q1", KEY));
    let tray = Tray::new(home.path());
    tray.for_model(&call.request, &mut result).unwrap();
    let file = result.answers[0].file.clone().unwrap();
    assert_eq!(std::fs::read_to_string(&file).unwrap(), KEY);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&std::fs::metadata(&file).unwrap()) & 0o077,
        0
    );
    for dialect in Dialect::ALL {
        let text = dialect.render(&call, &result);
        assert!(
            text.contains("secret-1") && !text.contains(KEY),
            "{dialect}: {text}"
        );
    }
    assert_eq!(tray.requests(), [result.id.clone()]);
    tray.clear(&result.id).unwrap();
    assert!(!std::fs::exists(&file).unwrap());
}

#[test]
fn a_tray_that_cannot_be_written_leaves_no_secret_in_the_result() {
    let (call, no_folder) = (asking_for_a_key(), tempfile::NamedTempFile::new().unwrap());
    let mut result = answered(&call, &Answer::new().text("q1", KEY));
    let error = Tray::new(no_folder.path())
        .for_model(&call.request, &mut result)
        .unwrap_err();
    assert!(error.to_string().starts_with("could not write"));
    assert!(!format!("{result:?}").contains(KEY));
}

#[cfg(unix)]
#[test]
fn a_sweep_removes_only_what_is_a_day_old_and_a_requests() {
    let home = tempfile::tempdir().unwrap();
    let two_days_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(2 * 86_400);
    let [fresh, old, users_own] =
        ["aaaaaaaa", "bbbbbbbb", "my notes"].map(|name| home.path().join("secrets").join(name));
    for folder in [&fresh, &old, &users_own] {
        std::fs::create_dir_all(folder).unwrap();
    }
    for folder in [&old, &users_own] {
        std::fs::File::open(folder)
            .unwrap()
            .set_modified(two_days_ago)
            .unwrap();
    }
    Tray::new(home.path()).sweep();
    assert_eq!(
        [fresh, old, users_own].map(|folder| folder.exists()),
        [true, false, true]
    );
}
