//! What reading Markdown keeps, and the little that it may leave out.

use std::time::{Duration, Instant};

use handraise::markdown::{Block, Budget, Inline, code_spans, read, read_preview};
use proptest::prelude::*;

/// Pieces of commands and code, each of which a Markdown parser changes, alone or with another.
const CODE: &[&str] = &[
    "src/__pycache__",
    "*.tmp",
    "*.log",
    "__init__.py",
    "__name__",
    "a*b*c",
    "2 * 3 * 4",
    "2**8",
    "**/*.rs",
    "src/**/a/**",
    "f(*args, **kwargs)",
    "~/a",
    "~/b",
    "HEAD~1",
    "~5~",
    "*.*",
    r"C:\Users\_me\.ssh\*",
    r"\\host\share",
    r"^\d+\.\*\[x\]$",
    "&amp;",
    "?a=1&copy=1",
    "&#27;",
    "\"*draft*\"",
    "'*.rs'",
    "*_test*",
    "*main.rs*",
    "handlers[0](event)",
    "[a-z](.*)",
    "Vec<String>",
    "x=`date`",
    "\"***\",\"***\"",
    "長*幅*高",
    "a_b_c",
    "_private_name_",
    "*canary*",
    "_all_",
    "`pwd`/build",
];

fn blocks(source: &str) -> Vec<Block> {
    read(source, &mut Budget::default()).unwrap()
}

/// Everything that a surface is given to draw, with `‹name …›` around what is markup.
fn outline(blocks: &[Block]) -> String {
    let row = |cells: &Vec<Vec<Inline>>| {
        let cells: Vec<_> = cells.iter().map(|cell| text(cell)).collect();
        cells.join("¦")
    };
    let block = |block: &Block| match block {
        Block::Paragraph(inlines) => text(inlines),
        Block::Heading(inlines) => format!("‹heading {}›", text(inlines)),
        Block::Quote(blocks) => format!("‹quote {}›", outline(blocks)),
        Block::List(items) => (items.iter())
            .map(|item| format!("‹item {} {}›", item.marker, outline(&item.blocks)))
            .collect(),
        Block::Table { rows, .. } => rows.iter().map(|it| format!("‹row {}›", row(it))).collect(),
        Block::Verbatim(lines) => format!("‹verbatim {lines}›"),
        Block::Diff(lines) => format!("‹diff {lines}›"),
        Block::Rule => "‹rule ›".to_owned(),
    };
    blocks.iter().map(block).collect::<Vec<_>>().join("¶")
}

fn text(inlines: &[Inline]) -> String {
    let inline = |inline: &Inline| match inline {
        Inline::Text(text) => text.clone(),
        Inline::Code(code) => format!("‹code {code}›"),
        // Italics stand in for no sign, so all of theirs must be in the text.
        Inline::Emphasis(inside) => text(inside),
        Inline::Strong(inside) => format!("‹strong {}›", text(inside)),
        Inline::Struck(inside) => format!("‹struck {}›", text(inside)),
        Inline::Link { label, address } => format!("‹link {}→{address}›", text(label)),
    };
    inlines.iter().map(inline).collect()
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let read = cases
        .iter()
        .map(|(source, expected)| (source, outline(&blocks(source)), expected));
    let wrong: Vec<_> = read.filter(|(_, got, expected)| got != *expected).collect();
    assert!(wrong.is_empty(), "source, got and expected: {wrong:#?}");
}

#[test]
fn commands_and_code_stay_as_they_were_written() {
    let sources = [
        "rm -rf src/__pycache__ *.tmp *.log",
        "rm -rf *cache* and find . -name *test*",
        "kubectl delete pods *canary*",
        "apt purge *nvidia*",
        "redis-cli KEYS *session*",
        "Remove-Item *temp* -Recurse",
        "make *all* _now_ __and then__",
        "rm -rf **cache**",
        "rm -rf build . **cache** ~~old~~",
        "ls (**.rs|**.ts)",
        "cat a\n> out.txt",
        "Get-Content a\n  > out.txt\n> more.txt",
        "# maxSize = 10",
        "# apt-get install jq",
        "def f(*args, **kwargs): return g(*args, **kwargs)",
        "cp ~/a ~/b~",
        r"\*.tmp and \_x",
        "# remove the cache\nrm -r cache",
        "# Remove the cache\nrm -r cache\n# Then build\nmake",
        "## ##",
        "name: a\n---\nname: b",
        "---\ntitle: a\n---",
        "Total\n=====",
        "def f():\n    if x:\n        return 1",
        "  indented\n\ttabbed",
        "docker run \\\n  --rm \\\n  > out.txt",
        ">>> 1 + 1\n>= 2\n>out",
        "* * * * * backup",
        "007. Bond",
        "[unused]: target \"title\"\n[unused]: again",
        "[](https://example.com) [a](https://example.com/?a&amp;b)",
        "a ` b\nc ` d",
        "+1 from me",
    ];
    check(&sources.map(|source| (source, source)));
}

#[test]
fn ordinary_markdown_is_markup() {
    check(&[
        (
            "# Plan\nIt is **bold**, *so* _very_ ~~old~~.",
            "‹heading Plan›¶It is ‹strong bold›, *so* _very_ ‹struck old›.",
        ),
        (
            "***both*** **a *b*** (*aside*)",
            "*‹strong both›* ‹strong a *b*› (*aside*)",
        ),
        (
            "**Note:** **`a`**, **--force**, **$5**/month",
            "‹strong Note:› ‹strong ‹code a››, ‹strong --force›, ‹strong $5›/month",
        ),
        (
            "(**$5**/month) (**-3%**)",
            "(‹strong $5›/month) (‹strong -3%›)",
        ),
        ("Pass -f. It is **safe**", "Pass -f. It is ‹strong safe›"),
        ("`rm -f` is **safe**", "‹code rm -f› is ‹strong safe›"),
        ("Text\n\n---\nMore", "Text¶‹rule ›¶More"),
        ("# iOS build", "‹heading iOS build›"),
        (
            "## Steps ##\n## Press #",
            "‹heading Steps›¶‹heading Press #›",
        ),
        (
            "- one\n continued\n- two",
            "‹item - one\ncontinued›‹item - two›",
        ),
        ("It says:\n> a\n> b", "It says:¶‹quote a\nb›"),
        ("## Log\n> a", "‹heading Log›¶‹quote a›"),
        ("# Plan\n\nsome text", "‹heading Plan›¶some text"),
        ("これは**重要**です", "これは‹strong 重要›です"),
        (
            "## C#\n\n---\n\n> a\n> > b",
            "‹heading C#›¶‹rule ›¶‹quote a¶‹quote b››",
        ),
        (
            "- a\n  b\n  - c\n\n    d\n* e",
            "‹item - a\nb¶‹item - c¶d››¶‹item * e›",
        ),
        (
            "1. Run\n   ```sh\n   a\n     b\n   ```\n2. Go",
            "‹item 1. Run¶‹verbatim a\n  b\n››‹item 2. Go›",
        ),
        (
            "- Edit\n  ```diff\n  - a\n  + b\n  ```",
            "‹item - Edit¶‹diff - a\n+ b\n››",
        ),
        (
            "[docs](https://a.example) [main](src/main.rs)",
            "‹link docs→https://a.example› main (src/main.rs)",
        ),
        ("`` a`b `` `*c*`\r\nd", "‹code a`b› ‹code *c*›\nd"),
    ]);
}

#[test]
fn italics_keep_their_signs() {
    for source in ["*so*", "_two words_"] {
        let italics = Inline::Emphasis(vec![Inline::Text(source.into())]);
        assert_eq!(blocks(source), [Block::Paragraph(vec![italics])]);
    }
}

#[test]
fn backticks_that_may_be_a_shells_are_kept() {
    for source in [
        "Run rm -rf `pwd`/build?",
        "Run cp a `date`.bak?",
        "Run cp a logs/`date`?",
        "Run cd \"`pwd`\"?",
        "Run rm `pwd`*?",
        "Run kill -9 $(`a`)?",
        "Run rm -rf `pwd`?",
        "Run git checkout -- `ls`?",
        "Set x = `date`?",
        "$ `which ls`",
        "Run echo `id`?",
    ] {
        assert_eq!(code_spans(source), [], "{source}");
        check(&[(source, source)]);
    }
    for source in [
        "`a`",
        "Run `a`?",
        "It (`a`), too",
        "b -> `a`.",
        "先运行`a`。",
    ] {
        assert_eq!(code_spans(source).len(), 1, "{source}");
        check(&[(source, &source.replace("`a`", "‹code a›"))]);
    }
    check(&[
        ("- `a`\n- `b`/c", "‹item - ‹code a››‹item - `b`/c›"),
        ("|a|\n|-|\n|`x|y`/z|", "‹row a›‹row `x|y`/z›"),
    ]);
}

#[test]
fn what_a_parser_drops_is_kept() {
    check(&[
        ("---\n- hosts: all", "---¶‹item - hosts: all›"),
        ("# Clean\n\nrm -r a", "# Clean¶rm -r a"),
        ("1. a\n1. b\n7. c", "‹item 1. a›‹item 1. b›‹item 7. c›"),
        (
            "[a](https://a.example \"b\")",
            "‹link a→https://a.example› \"b\"",
        ),
        (
            "See [1].\n\n[1]: https://a.example",
            "See ‹link [1]→https://a.example›.¶[1]: https://a.example",
        ),
        ("> [a]: b\n\n- [c]: d", "‹quote [a]: b›¶‹item - [c]: d›"),
        (
            "Ada <ada@a.example>",
            "Ada ‹link <ada@a.example>→mailto:ada@a.example›",
        ),
        ("```rm -rf /\n```", "‹code rm -rf /›¶‹verbatim ›"),
        ("Title\n~~~~~\ntext", "Title¶‹verbatim ~~~~~\ntext›"),
        ("if a:\n    b\n\n    c", "if a:\n    b¶‹verbatim     c›"),
        ("- a\n  + fast\n  - dear", "- a\n  + fast\n  - dear"),
        ("- > 5 GB\n- # of rows", "‹item - > 5 GB›‹item - # of rows›"),
    ]);
}

#[test]
fn a_pipe_in_code_ends_no_cell() {
    check(&[
        (
            "|a|b|\n|-|-|\n| `x | y` | last |",
            "‹row a¦b›‹row ‹code x | y›¦last›",
        ),
        (
            "|a|b|\n|-|-|\n| `x \\| y` | `x\\|y` |",
            "‹row a¦b›‹row ‹code x | y›¦‹code x\\|y››",
        ),
        (
            "> a|b\n> -|-\n> `x||y`",
            "‹quote ‹row a¦b›‹row ‹code x||y›¦››",
        ),
    ]);
    assert_eq!(read("|a|\n|-|\n|x|y|", &mut Budget::default()), None);
}

#[test]
fn a_diff_needs_no_fence() {
    let git = "diff --git a/a b/a\nindex 1..2\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n # a\n\n- b\n ```\n";
    check(&[
        (
            &format!("So:\n{git}\n**Go**?"),
            &format!("So:¶‹diff {git}›¶‹strong Go›?"),
        ),
        ("- old\n+ new", "‹diff - old\n+ new›"),
        ("-1\n+2", "‹diff -1\n+2›"),
        (" kept\n- gone", "‹diff  kept\n- gone›"),
        ("f {\n-    a\n+    b\n}", "f {¶‹diff -    a\n+    b\n›¶}"),
        (
            "```patch\n-a\n```\n~~~udiff\n+b\n~~~",
            "‹diff -a\n›¶‹diff +b\n›",
        ),
        ("```\n- a\n+ b\n```", "‹verbatim - a\n+ b\n›"),
    ]);
    let preview = |source| outline(&read_preview(source, &mut Budget::default()).unwrap());
    assert_eq!(preview("+--+\n|  |\n+--+"), "‹verbatim +--+\n|  |\n+--+›");
    assert_eq!(preview("+-- note\n+DROP a;"), "‹diff +-- note\n+DROP a;›");
}

#[test]
fn code_spans_pair_backticks_of_one_length() {
    assert_eq!(
        code_spans("`` `a` ``, ``` and `b`"),
        [(0..9, "`a`"), (19..22, "b")]
    );
    assert_eq!(code_spans("it`s *so*"), []);
}

#[test]
fn a_long_run_of_anything_is_read_in_linear_time() {
    let pieces = [
        "- a\n", "+a\nb\n", "\n", " \n", "# A\n\n", "> ", "1. ", "* a ", "`a|", "*a* ", "a*",
        "[a](b.c)", "```\n", "@@\n", "## ",
    ];
    for piece in pieces {
        let (source, start) = (piece.repeat((1 << 18) / piece.len()) + "x", Instant::now());
        read(&source, &mut Budget::default());
        // Quadratic time would be minutes.
        assert!(start.elapsed() < Duration::from_secs(20), "{piece:?}");
    }
}

/// Text that is dense with every kind of markup. Its own letters are capitals, and its only digits
/// are those of lists, so an outline's small letters can be told from them.
fn soup() -> impl Strategy<Value = String> {
    let line_start = r"(> |>|- |\* |\+ |-|1\. |7\) |# |## | |  |    |\t|){0,3}";
    let piece = r#"A|B|É| | |\*|\*\*|_|__|~|~~|`|```|~~~|\||\|-\||---|=|\\|&AMP;|<B>|<!--|\[|\]|\[A\]|\[A\]: |\]\(A\.B\)|\]\(A\.B "T"\)|!\[|\(|\)|\+|#|>|@@ "#;
    let lines = format!("({line_start}({piece}){{0,6}}\n{{1,2}}){{1,8}}");
    proptest::string::string_regex(&lines).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    /// All that may be lost is white space and the signs of markup, each kind of sign only where
    /// markup of its kind is drawn in its place. A fence's language, which this text has none of,
    /// may be lost too. Nothing changes its order.
    #[test]
    fn only_the_signs_of_drawn_markup_are_lost(source in soup()) {
        let Some(blocks) = read(&source, &mut Budget::default()) else {
            return Ok(());
        };
        let shown = outline(&blocks);
        let signs = [
            ("‹strong ", "*"), ("‹struck ", "~"), ("‹code ", "`"),
            ("‹heading ", "#"), ("‹quote ", ">"), ("‹rule ", "-*_"), ("‹row ", "|-:\\"),
            ("‹verbatim ", "`~"), ("‹diff ", "`~"), (" (A.B)", "![]():"),
        ];
        let drawn = signs.iter().filter(|(markup, _)| shown.contains(markup));
        let may_be_lost: String = drawn.map(|(_, signs)| *signs).chain(["‹›¶¦"]).collect();
        let kept = |text: &str| {
            text.replace(|c: char| c.is_whitespace() || c.is_lowercase() || may_be_lost.contains(c), "")
        };
        prop_assert_eq!(kept(&shown), kept(&source), "{}", shown);
    }

    #[test]
    fn no_mix_of_code_loses_anything(
        lines in prop::collection::vec(prop::collection::vec(prop::sample::select(CODE), 1..6), 1..4)
    ) {
        let lines: Vec<_> = lines.iter().map(|words| words.join(" ")).collect();
        let source = lines.join("\n");
        prop_assert_eq!(outline(&blocks(&source)), source);
    }

    #[test]
    fn a_diff_of_any_text_is_kept_to_the_byte(text in soup(), signs in "[-+ ]{16}") {
        let lines = signs.chars().zip(text.lines());
        let lines: String = lines.map(|(sign, line)| format!("{sign}{line}\n")).collect();
        let diff = format!("@@ -1 +1 @@\n{lines}");
        prop_assert_eq!(blocks(&diff), [Block::Diff(diff)]);
    }
}
