//! The files of a call or an answer, as they are read: their bytes, their limits and their paths.

use std::fs;
use std::io::{self, Read};
use std::path::PathBuf;

use handraise::{
    Answer, AnswerError, Ask, AskTool, Attachment, Call, Choice, Dialect, Input, InputKind,
    Question, Reach, Refusal, Request, ToolError, Tray, limits,
};
use serde_json::{Value, json};
use tempfile::TempDir;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n and the rest of a picture";
const MIB: usize = 1 << 20;

fn picture() -> Attachment {
    Attachment::new("a.png", None, PNG).unwrap()
}

/// A file of so many zero bytes, give or take two, as it is sent.
fn zeros(name: usize, size: usize) -> Value {
    json!({"name": name.to_string(), "data": "AAAA".repeat(size / 3)})
}

fn showing(files: Value) -> Value {
    json!({"question": "This?", "attachments": files})
}

fn bytes_of(call: &Call) -> Vec<Option<&[u8]>> {
    call.request.files().map(Attachment::bytes).collect()
}

#[test]
fn bytes_reach_the_request_and_never_what_is_kept_as_sent() {
    let data = picture().base64().unwrap();
    let file = json!({"name": "a.png", "data": data});
    let plain = showing(json!([file]));
    let on_option =
        json!({"question": "This?", "options": [{"label": "A", "attachments": [file]}]});
    for sent in [
        plain.to_string(),
        showing(json!([format!("data:image/png;base64,{data}")])).to_string(),
        format!("```json\n{plain}\n```"),
        json!({"arguments": {"questions": [on_option]}}).to_string(),
        json!({"arguments": plain.to_string()}).to_string(),
        json!({"questions": {"first": on_option}}).to_string(),
    ] {
        let call = Call::read(&sent).unwrap();
        assert_eq!(bytes_of(&call), [Some(PNG)], "{sent}");
        assert!(!call.sent.to_string().contains(&data), "{sent}");
        assert_eq!(bytes_of(&call.clone().without_waiting()), [Some(PNG)]);
        let served = Call::read(call.to_wire().to_string()).unwrap();
        assert_eq!(served.request, call.request);
        assert_eq!(bytes_of(&served), [Some(PNG)], "{sent}");
    }
}

#[test]
fn a_list_of_attachments_in_an_action_or_a_context_is_only_data() {
    let mail = json!({"attachments": [{"name": "a.txt", "data": "not base64!"}]});
    let call = crate::read(json!({"context": mail, "action": {"tool": "send", "input": mail}}));
    assert!(bytes_of(&call).is_empty());
    assert!(call.request.context.unwrap().contains("not base64!"));
    assert_eq!(json!(call.request.action.unwrap().input), mail);
}

#[test]
fn a_request_built_in_code_keeps_every_field_and_sends_a_repeated_file_once() {
    let empty = Attachment::new("empty", None, []).unwrap();
    let mislabelled = Attachment::new("a.txt", Some("image/png"), *b"text").unwrap();
    let option = |label| Choice::new(label).with_attachment(picture());
    let mut typed = Question::new("How many?").required();
    typed.input = Some(
        Input::new(InputKind::Number)
            .with_max(2.5)
            .with_initial("1"),
    );
    let mut request = Request::new([
        Question::new("Which?").with_options([option("A"), option("B")]),
        Question::new("Key?").secret(),
        typed,
    ]);
    request.attachments = vec![empty, mislabelled];
    let call = Call::from_request(&request).unwrap();
    for (question, id) in request.questions.iter_mut().zip(["q1", "q2", "q3"]) {
        question.id = id.to_owned();
    }
    let wire = call.to_wire().to_string();
    assert_eq!(wire.matches(&picture().base64().unwrap()).count(), 1);
    for call in [call, Call::read(wire).unwrap()] {
        assert_eq!((&call.request, call.repairs.len()), (&request, 0));
        assert_eq!(bytes_of(&call), [&b""[..], b"text", PNG, PNG].map(Some));
    }
}

#[test]
fn files_may_pass_a_mebibyte_and_nothing_else_may() {
    let files = json!([zeros(0, 2 * MIB)]);
    let call = showing(files.clone()).to_string();
    let wide = Vec::from_iter(call.encode_utf16().flat_map(u16::to_le_bytes));
    for call in [Call::read(call), Call::read(wide)] {
        assert_eq!(
            call.unwrap().request.attachments[0].size as usize,
            2 * MIB - 2
        );
    }
    let answer = json!({"attachments": files});
    assert_eq!(read_answer(&answer).unwrap().attachments.len(), 1);

    for filler in ["a", ","] {
        let long = filler.repeat(MIB);
        for call in [
            json!({"attachments": files, "question": long}),
            json!({"attachments": [], "question": long}),
            json!({"action": {"tool": "send", "input": {"attachments": files}}}),
        ] {
            assert_too_large(&call, "limit of 1 MiB");
        }
        let answer = json!({"attachments": files, "note": long});
        assert_eq!(read_answer(&answer), Err(AnswerError::TooLarge));
    }
}

#[test]
fn each_limit_on_files_is_named() {
    let many = |count, size| Value::from_iter((0..count).map(|name| zeros(name, size)));
    crate::read(showing(many(limits::FILES, 3)));
    for (files, limit) in [
        (many(limits::FILES + 1, 3), "limit of 20"),
        (many(1, limits::FILE_BYTES + 3), "limit of 10 MiB"),
        (many(3, limits::FILES_BYTES / 3 + 3), "limit of 25 MiB"),
    ] {
        assert_too_large(&showing(files.clone()), limit);
        let Err(AnswerError::Attachment(error)) = read_answer(&json!({"attachments": files}))
        else {
            panic!("an answer passed the {limit}")
        };
        assert!(error.is_too_large() && error.to_string().contains(limit));
    }
    let paths = Value::from_iter((0..=limits::FILES).map(|name| format!("{name}.png")));
    assert_too_large(&showing(paths), "limit of 20");
}

#[test]
fn an_endless_file_is_refused_at_the_limit() {
    let source = || {
        let start = r#"{"attachments": [{"data": ""#.as_bytes();
        start.chain(io::repeat(b'A')).take(u64::MAX)
    };
    let (mut call, mut answer) = (source(), source());
    assert!(Call::read_from(&mut call).unwrap_err().is_too_large());
    let error = Answer::read(&mut answer).unwrap_err();
    assert!(error.to_string().contains("25 MiB"), "{error}");
    for source in [call, answer] {
        assert!(u64::MAX - source.limit() <= limits::WIRE_BYTES as u64 + 4);
    }
}

fn read_answer(answer: &Value) -> Result<Answer, AnswerError> {
    Answer::read(answer.to_string().as_bytes())
}

#[track_caller]
fn assert_too_large(call: &Value, limit: &str) {
    for read in [Call::read(call.to_string()), Call::from_value(call.clone())] {
        let refusal = read.map(drop).unwrap_err();
        assert!(refusal.is_too_large(), "{refusal}");
        assert!(refusal.problem().contains(limit), "{refusal}");
    }
}

/// A user's home with a project and an inbox in it, and a temporary folder. Each holds `a.png`.
struct Disk(TempDir);

impl Disk {
    fn new() -> Self {
        let disk = Self(TempDir::new().unwrap());
        for folder in [
            "home",
            "home/project",
            "home/project/src",
            "home/inbox",
            "tmp",
            "tmp/inbox",
        ] {
            fs::create_dir(disk.at(folder)).unwrap();
            fs::write(disk.at(folder).join("a.png"), PNG).unwrap();
        }
        disk
    }

    fn at(&self, path: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(path)
    }

    fn reach(&self, project: &str) -> Reach {
        let reach = Reach::project(self.at(project), self.at("tmp"));
        reach
            .unless_home(self.at("home"))
            .except(self.at("home/inbox"))
            .except(self.at("tmp/inbox"))
    }
}

fn load(path: impl Into<PathBuf>, reach: &Reach) -> Result<Call, Refusal> {
    let mut call = crate::read(showing(json!([path.into()])));
    call.load_files(reach).map(|()| call)
}

#[test]
fn a_path_is_read_only_when_the_asker_loads_it() {
    let disk = Disk::new();
    let mut call = crate::read(showing(json!(disk.at("home/a.png"))));
    let problem = call.check_files().unwrap_err().problem();
    assert!(problem.contains("no path is read here: send `data`"));

    call.load_files(&Reach::anywhere()).unwrap();
    assert_eq!(call.request.attachments, [picture()]);
    let served = Call::from_value(call.to_wire()).unwrap();
    assert_eq!(bytes_of(&served), [Some(PNG)]);
    assert_eq!((served.repairs.len(), &served.repairs), (1, &call.repairs));

    let only_named = Call::from_value(call.sent).unwrap();
    let problem = only_named.check_files().unwrap_err().problem();
    assert!(problem.contains("without its bytes"), "{problem}");
}

#[test]
fn a_models_path_stays_in_the_project_and_the_temporary_folder() {
    let disk = Disk::new();
    let reach = disk.reach("home/project");
    for path in [
        "a.png",
        "./src/../a.png",
        "../project/a.png",
        "../../tmp/a.png",
    ] {
        assert_eq!(bytes_of(&load(path, &reach).unwrap()), [Some(PNG)]);
    }
    load(disk.at("tmp/a.png"), &reach).unwrap();

    let refusal = |path: &str| {
        load(path, &reach)
            .unwrap_err()
            .problem()
            .replace(path, "PATH")
    };
    let places = format!(
        "{} or {}",
        disk.at("home/project").display(),
        disk.at("tmp").display()
    );
    assert!(refusal("missing.png").ends_with(&places));
    for path in [
        "../a.png",
        "../missing.png",
        "../../tmp/inbox/a.png",
        "../inbox/../project/a.png",
        "../missing/../project/a.png",
    ] {
        assert_eq!(refusal(path), refusal("missing.png"));
    }
}

#[test]
fn a_project_may_hold_its_own_inbox() {
    let disk = Disk::new();
    let reach = disk
        .reach("home/project")
        .except(disk.at("home/project/src"));
    load("a.png", &reach).unwrap();
    load("src/a.png", &reach).unwrap_err();
}

#[test]
fn a_home_folder_or_the_root_is_no_project() {
    let disk = Disk::new();
    for reach in [disk.reach("home"), Reach::project("/", disk.at("tmp"))] {
        let problem = load(disk.at("home/a.png"), &reach).unwrap_err().problem();
        assert!(problem.ends_with(&format!("be in {}", disk.at("tmp").display())));
        load(disk.at("tmp/a.png"), &reach).unwrap();
    }
}

#[test]
fn a_temporary_folder_counts_though_a_container_has_its_home_there() {
    let disk = Disk::new();
    let reach = Reach::project(disk.at("tmp"), disk.at("tmp")).unless_home(disk.at("tmp"));
    load("a.png", &reach).unwrap();
}

#[test]
fn a_temporary_folder_that_would_open_too_much_does_not_count() {
    let disk = Disk::new();
    for temp in ["", ".", "/"] {
        let reach = |project| Reach::project(project, temp).unless_home(disk.at("home"));
        let project = disk.at("home/project");
        load("a.png", &reach(project.clone())).unwrap();
        let refusal = load(disk.at("home/a.png"), &reach(project.clone())).unwrap_err();
        assert!(
            refusal
                .problem()
                .ends_with(&format!("be in {}", project.display()))
        );

        let refusal = load(disk.at("home/a.png"), &reach(PathBuf::new())).unwrap_err();
        assert!(refusal.problem().contains("send `data`"), "{refusal}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_counts_by_where_it_leads_and_only_a_regular_file_is_read() {
    let disk = Disk::new();
    let reach = disk.reach("home/project");
    for (link, target) in [("near", "src/a.png"), ("far", "../a.png"), ("up", "..")] {
        std::os::unix::fs::symlink(target, disk.at("home/project").join(link)).unwrap();
    }
    load("near", &reach).unwrap();
    for path in ["far", "up/a.png"] {
        assert!(
            load(path, &reach)
                .unwrap_err()
                .problem()
                .contains("within reach")
        );
    }
    let mut mkfifo = std::process::Command::new("mkfifo");
    assert!(mkfifo.arg(disk.at("tmp/pipe")).status().unwrap().success());
    for reach in [reach, Reach::anywhere()] {
        for path in ["tmp/pipe", "home/project/src"] {
            let problem = load(disk.at(path), &reach).unwrap_err().problem();
            assert!(problem.contains("not a regular file"), "{problem}");
        }
    }
}

#[test]
fn a_file_on_disk_is_held_to_the_limit() {
    let disk = Disk::new();
    let file = fs::File::create(disk.at("tmp/big")).unwrap();
    file.set_len(limits::FILE_BYTES as u64 + 1).unwrap();
    let refusal = load(disk.at("tmp/big"), &disk.reach("home/project")).unwrap_err();
    assert!(refusal.is_too_large(), "{refusal}");
}

#[test]
fn a_tool_gives_the_model_paths_and_never_a_secret_or_bytes() {
    let disk = Disk::new();
    let bare = AskTool::new(|ask: Ask| {
        assert_eq!(bytes_of(&ask.call), [Some(PNG)]);
        Answer::new()
            .text("q1", "hunter2")
            .with_attachment(picture())
    });
    let reaching = bare.clone().reach(disk.reach("home/project"));
    let by_path = showing(json!(["a.png"]));
    let mut secret = showing(json!([{"name": "a.png", "data": picture().base64()}]));
    secret["secret"] = true.into();
    for (tool, call, why) in [
        (&bare, &by_path, "no path is read"),
        (&reaching, &secret, "without showing it"),
    ] {
        let output = tool.call_blocking(&call.to_string());
        assert!(matches!(output.result, Err(ToolError::Refused(_))));
        assert!(output.text.contains(why), "{}", output.text);
    }
    assert!(!reaching.call_blocking(&by_path.to_string()).is_error());

    for &dialect in Dialect::ALL {
        let tool = bare
            .clone()
            .dialect(dialect)
            .tray(Tray::new(disk.at("home/inbox")));
        let output = tool.call_blocking(&json!({"questions": [secret]}).to_string());
        let (text, result) = (output.text, output.result.unwrap());
        assert!(!text.contains("hunter2") && !text.contains(&picture().base64().unwrap()));
        let places = [&result.answers[0].file, &result.attachments[0].path];
        for (path, held) in places.into_iter().flatten().zip([&b"hunter2"[..], PNG]) {
            assert!(cfg!(windows) || text.contains(path), "{dialect}: {text}");
            assert_eq!(fs::read(path).unwrap(), held);
        }
        assert!(places.iter().all(|place| place.is_some()));
    }
}
