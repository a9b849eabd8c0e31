//! Limits and encodings, for calls and answers alike.

use std::io::{self, Read};

use handraise::{Answer, AnswerError, Call, Dialect, limits};
use serde_json::{Value, json};

const HUNDRED_MB: u64 = 100_000_000;

#[test]
fn a_huge_or_endlessly_nested_source_is_refused_after_two_mebibytes() {
    for (start, filler) in [
        (r#"{"question":""#, b'a'),
        ("", b'['),
        ("", b' '),
        ("{\0", 0),
    ] {
        let source = || start.as_bytes().chain(io::repeat(filler)).take(HUNDRED_MB);
        let (mut lenient, mut strict, mut answer) = (source(), source(), source());
        let refusal = Call::read_from(&mut lenient).unwrap_err();
        assert!(refusal.is_too_large());
        assert_eq!(
            refusal.problem(),
            "the call is larger than the limit of 1 MiB"
        );
        assert!(
            Call::read_strict(&mut strict, Dialect::Claude)
                .unwrap_err()
                .is_too_large()
        );
        assert_eq!(Answer::read(&mut answer), Err(AnswerError::TooLarge));
        for source in [lenient, strict, answer] {
            let bytes_read = HUNDRED_MB - source.limit();
            assert!(bytes_read <= (2 << 20) + 3, "{bytes_read}");
        }
    }
}

#[test]
fn the_limit_on_bytes_is_exact_in_every_encoding() {
    let of_size = |size: usize| json!({"question": "a".repeat(size - r#"{"question":""}"#.len())});
    let (fits, over) = (of_size(limits::CALL_BYTES), of_size(limits::CALL_BYTES + 1));
    for bytes in encodings(&fits.to_string()) {
        Call::read(bytes).unwrap();
    }
    for bytes in encodings(&over.to_string()) {
        assert!(Call::read(bytes).unwrap_err().is_too_large());
    }
    Call::from_value(fits).unwrap();
    assert!(Call::from_value(over).unwrap_err().is_too_large());
}

#[test]
fn counts_are_limited_exactly_and_the_refusal_names_the_limit() {
    let check = |limit: usize, call_with: &dyn Fn(usize) -> Value| {
        Call::read(call_with(limit).to_string()).unwrap();
        Call::from_value(call_with(limit)).unwrap();
        let over = call_with(limit + 1);
        for refusal in [Call::read(over.to_string()), Call::from_value(over)] {
            let problem = refusal.unwrap_err().problem();
            assert!(problem.contains(&format!("limit of {limit}")), "{problem}");
        }
    };
    check(
        50,
        &|count| json!({"questions": vec![json!({"question": "Why?"}); count]}),
    );
    check(
        200,
        &|count| json!({"question": "Which?", "options": Value::from_iter(0..count)}),
    );
    check(
        32,
        &|levels| json!({"question": "Why?", "extra": (1..levels).fold(json!(1), |inner, _| json!([inner]))}),
    );
}

#[test]
fn deep_nesting_is_refused_wherever_it_hides() {
    let deep = "[".repeat(500_000);
    for call in [
        deep.clone(),
        r#"{"a":"#.repeat(100_000),
        json!({"questions": deep}).to_string(),
        json!(deep).to_string(),
    ] {
        assert!(
            Call::read(call)
                .unwrap_err()
                .problem()
                .contains("32 levels")
        );
    }
    assert!(matches!(
        Answer::read(deep.as_bytes()),
        Err(AnswerError::Unreadable(_))
    ));
}

#[test]
fn a_flood_of_repairs_is_cut_short() {
    let mut call = json!({"question": "Why?"});
    for index in 0..20_000 {
        // Each key is another spelling of `context`.
        let padding = format!("{index:b}").replace('0', "_").replace('1', "-");
        call[format!("context{padding}")] = json!("x");
    }
    let repairs = crate::read(call).repairs;
    assert_eq!(repairs.len(), 21);
    assert!(repairs[20].starts_with("and 199"), "{}", repairs[20]);
}

#[test]
fn a_flood_of_tags_escapes_or_marks_is_read_in_good_time() {
    for piece in [
        "</label>",
        "<",
        "<suggest>",
        "<arg_key>",
        "x<options>",
        "</label><a>b</a>",
        "`",
        r" \u00e9",
        r".\n",
        "(",
        "(推荐)",
        " - ",
    ] {
        let label = format!("x{}.", piece.repeat(400_000 / piece.len()));
        let start = std::time::Instant::now();
        crate::read(json!({"question": "Which?", "options": [label]}));
        assert!(start.elapsed().as_secs() < 30, "{piece}");
    }
}

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let call = json!({"question": "Café 🚀 or 茶?", "options": ["Été", "Two\nlines"]});
    let answer = Answer::new().text("q1", "Café 🚀\n茶");
    let saved = |value: &Value| encodings(&format!("\r\n{value:#}\n").replace('\n', "\r\n"));
    for bytes in saved(&call) {
        assert_eq!(Call::read(&bytes).unwrap(), crate::read(call.clone()));
        Call::read_strict(&bytes[..], Dialect::Vercel).unwrap();
    }
    for bytes in saved(&json!(answer)) {
        assert_eq!(Answer::read(&bytes[..]).unwrap(), answer);
    }
}

#[test]
fn bytes_that_are_no_text_are_refused_with_the_cause() {
    let problem = |bytes: &[u8]| Call::read(bytes).unwrap_err().problem();
    assert!(problem(b"{\n\"question\": \"Caf\xe9?\"}").contains("line 2 is not valid UTF-8"));
    assert!(problem(b"\xff\xfe{\0\"").contains("UTF-16"));
    assert!(problem(b"\xff\xfe{\0\x3d\xd8}\0").contains("UTF-16"));
}

#[test]
fn a_source_that_fails_is_named() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("the disk is gone"))
        }
    }
    assert!(
        Call::read_from(Broken)
            .unwrap_err()
            .problem()
            .contains("the disk is gone")
    );
}

#[test]
fn a_syntax_error_names_the_line_of_the_file() {
    let problem = Call::read("```json\n{\n\"question\": Which\n}\n```")
        .unwrap_err()
        .problem();
    assert!(problem.contains("line 3"), "{problem}");
}

/// UTF-8, UTF-16LE and UTF-16BE, each without and with a byte-order mark.
fn encodings(text: &str) -> Vec<Vec<u8>> {
    let encode = |text: String| {
        let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
        [
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
            text.into_bytes(),
        ]
    };
    [text.to_owned(), format!("\u{feff}{text}")]
        .into_iter()
        .flat_map(encode)
        .collect()
}

#[test]
fn an_assumption_with_more_parts_than_options_can_have_stays_text() {
    let assume = |parts| {
        let call = json!({"wait": false, "question": "Which?", "options": ["Z"], "assume": vec!["z"; parts]});
        crate::read(call)
            .request
            .questions
            .remove(0)
            .assume
            .unwrap()
    };
    assert_eq!(assume(limits::OPTIONS), "Z");
    assert!(assume(limits::OPTIONS + 1).starts_with("z, z"));
}

#[test]
fn a_windows_path_keeps_its_backslashes() {
    for (written, meant) in [
        (r"Use C:\Users\new\table?", r"Use C:\Users\new\table?"),
        (r"D:\new\Docs\n or\nnot", "D:\\new\\Docs\\n or\nnot"),
        (r"C:\\Users\\new", r"C:\Users\new"),
        (r"Plan A:\nfirst\tstep", "Plan A:\nfirst\tstep"),
    ] {
        let call = Call::read(format!(r#"{{"question": "{written}"}}"#)).unwrap();
        assert_eq!(call.request.questions[0].question, meant);
    }
}

#[test]
fn an_options_pros_and_cons_reach_the_person() {
    let option = json!({"label": "A", "description": "First", "pros": "fast", "cons": "costly"});
    let call = Call::from_value(json!({"question": "Which?", "options": [option, "B"]})).unwrap();
    let description = call.request.questions[0].options[0].description.as_deref();
    assert_eq!(
        (description, call.repairs.len()),
        (Some("First\npros: fast\ncons: costly"), 2)
    );
}

#[test]
fn not_waiting_brings_an_assumption_back_however_the_call_was_mended() {
    let call = r#"{"question": "Which?", "options": ["A", "B"], "assume": "B"}"#;
    for (sent, other_repairs) in [
        (call.to_owned(), 0),
        (format!(r#"{{"arguments": {call}}}"#), 1),
        (format!("[{call}]"), 1),
        (call.replace('}', ",}"), 1),
    ] {
        let waiting = Call::read(&sent).unwrap();
        assert_eq!(waiting.request.questions[0].assume, None);
        let Call {
            request, repairs, ..
        } = waiting.without_waiting();
        assert!(!request.wait);
        assert_eq!(request.questions[0].assume.as_deref(), Some("B"), "{sent}");
        assert_eq!(repairs.len(), other_repairs, "{repairs:?}");
    }
}

#[test]
fn a_long_run_of_escapes_after_a_letter_and_a_colon_is_no_path() {
    for (lead, count) in (0..6).flat_map(|lead| [43, 44, 200].map(|count| (lead, count))) {
        let (lead, escapes) = ("x".repeat(lead), "\\u8336".repeat(count));
        let call = Call::read(format!(r#"{{"question": "A:\n{lead}{escapes}"}}"#)).unwrap();
        let meant = format!("A:\n{lead}{}", "茶".repeat(count));
        assert_eq!(call.request.questions[0].question, meant);
        assert_eq!(call.repairs, [""; 0]);
    }
}

fn decode(bytes: &[u8]) -> Option<String> {
    io::read_to_string(handraise::text::to_utf8(bytes)).ok()
}

#[test]
fn text_of_any_length_comes_back_as_it_was() {
    for text in ["", "a", "ab", &"é😀\n€".repeat(3000), &"😀a".repeat(5000)] {
        let marked = format!("\u{feff}{text}");
        let utf16 = |unit: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(unit).collect();
        let saved: [Vec<u8>; 4] = [
            text.into(),
            marked.clone().into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ];
        for bytes in saved {
            assert_eq!(decode(&bytes).as_deref(), Some(text));
        }
    }
}

#[test]
fn damage_is_refused() {
    for bytes in [
        &b"caf\xe9"[..],
        b"\xff\xfea\0b",
        b"\xff\xfe\x3d\xd8",
        b"\xff\xfe\x3d\xd8a\0",
        b"\xfe\xff\xde\x00",
    ] {
        assert_eq!(decode(bytes), None, "{bytes:?}");
    }
}

#[test]
fn utf16_is_converted_as_it_is_read() {
    let endless = b"\xff\xfea\0\n\0".chain(io::repeat(0));
    let mut lines = io::BufRead::lines(handraise::text::to_utf8(endless));
    assert_eq!(lines.next().unwrap().unwrap(), "a");
}
