use std::fs;

use serde_json::{Value, json};

use super::Case;
use super::client::Client;

pub const CASES: &[Case] = &[
    ("every-prefix-of-a-file", every_prefix_of_a_file),
    ("bad-requests", bad_requests),
    ("columns-and-line-ends", columns_and_line_ends),
    ("diagnostics-follow-the-story", diagnostics_follow_the_story),
    ("a-module-of-two-stories", a_module_of_two_stories),
    ("renaming-keeps-meanings", renaming_keeps_meanings),
    ("renaming-beside-an-error", renaming_beside_an_error),
    ("renaming-reads-the-disk-afresh", renaming_reads_the_disk_afresh),
    ("actions-and-keys", actions_and_keys),
    ("inside-the-library", inside_the_library),
    ("completion", completion),
    ("lone-carriage-returns", lone_carriage_returns),
    ("every-form-of-address", every_form_of_address),
    ("watches-the-disk", watches_the_disk),
    ("ends-with-the-editor", ends_with_the_editor),
];

const UNTITLED: &str = "untitled:Untitled-1";

fn rename(client: &mut Client, file: &str, old: &str, new: &str) -> Value {
    client.ask_with("rename", file, old, json!({ "newName": new }))
}

fn renamed(client: &Client, file: &str, answer: &Value) -> String {
    assert!(answer["changes"].is_object(), "{answer}");
    client.edited(file, &answer["changes"][client.uri(file)])
}

fn field<'a>(list: &'a Value, name: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[name].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_says(answer: &Value, part: &str) {
    assert!(answer.to_string().contains(part), "no `{part}` in {answer}");
}

fn every_prefix_of_a_file() {
    let mut client = Client::with(&[]);
    let typed = "(defn f [é] `[,@é] (print #\\( \"a {(one) \"b\"} \\\"c\")) ; d";
    for (end, _) in typed.char_indices() {
        client.edit(UNTITLED, &format!("(defn one \"Doc.\" [] 1)\r\n{}", &typed[..end]));
        assert_says(&client.ask("hover", UNTITLED, "one"), "Doc.");
        assert_eq!(client.ask("documentSymbol", UNTITLED, "")[0]["name"], "one");
        assert!(client.ask("completion", UNTITLED, "").is_array());
    }
    client.finish();
}

fn bad_requests() {
    let mut client = Client::with(&[]);
    let far = json!({ "textDocument": { "uri": UNTITLED }, "position": { "line": 99, "character": 99 } });
    assert_eq!(client.request("textDocument/hover", far.clone()), Value::Null);
    client.edit(UNTITLED, "(defn f [] 1");
    assert_eq!(client.request("textDocument/hover", far), Value::Null);
    assert_eq!(client.request("textDocument/hover", Value::Null), Value::Null);
    assert_eq!(client.ask("formatting", UNTITLED, ""), Value::Null);
    assert_eq!(client.ask("unheardOf", UNTITLED, "")["code"], -32601);
    client.finish();
}

fn columns_and_line_ends() {
    let mut client = Client::with(&[]);
    let tidy = "(defn né [] 1) ; 𝄞\n(defn main []\n  (print \"é “{né}” {(né)}\" (né)))\n";
    for text in [tidy.into(), format!("\u{feff}{}", tidy.replace('\n', "\r\n"))] {
        client.edit(UNTITLED, &text.replace("  (", "\t(").trim_end().replace("{né}", "𝄞"));
        let edits = client.ask("formatting", UNTITLED, "");
        assert_eq!(client.edited(UNTITLED, &edits), text.replace("{né}", "𝄞"));

        client.edit(UNTITLED, &text.replace('“', "𝄞"));
        let answer = rename(&mut client, UNTITLED, "né)))", "born");
        assert_eq!(renamed(&client, UNTITLED, &answer), text.replace('“', "𝄞").replace("né", "born"));
    }
    client.edit("bom.zl", "\u{feff}(defn main [] (print \"é“\" mistake))");
    let diagnostics = client.diagnostics("bom.zl", true);
    assert_eq!(client.excerpt("bom.zl", &diagnostics[0]["range"]), "mistake");
}

fn diagnostics_follow_the_story() {
    let main = "(include \"a (old).zl\") (include \"../parts/b.zl\")\n(defn main [] (a) (b))\n(defconst n 1)";
    let mut client = Client::with(&[
        ("src/main.zl", main),
        ("src/a (old).zl", "(defn a [] n)"),
        ("parts/b.zl", "(defn b [] (a))"),
    ]);
    client.open("parts/b.zl");
    assert_says(&client.ask("definition", "parts/b.zl", "a))"), "a%20%28old%29.zl");

    // An edit that is not saved breaks a file that is not open.
    client.edit("parts/b.zl", "(defn c [] (a))");
    assert_says(&client.diagnostics("src/main.zl", true), "`b` is not defined");
    client.close("parts/b.zl");
    client.diagnostics("src/main.zl", false);
}

fn a_module_of_two_stories() {
    let files = [
        ("lib/maths.zl", "(defn double [n] (* 2 n))"),
        ("one.zl", "(use \"lib/maths.zl\")\n(defn main [] (print \"double {double 1}\")) ; double"),
        ("two.zl", "(use \"lib/maths.zl\")\n(defn main [] (let [double 1] (maths/double double)))"),
        ("unrelated.zl", "(defn double [] 1)"),
    ];
    let mut client = Client::with(&files);
    client.open("one.zl");
    let without = json!({ "context": { "includeDeclaration": false } });
    let found = client.ask_with("references", "one.zl", "double 1", without);
    assert_eq!(field(&found, "uri"), [client.uri("one.zl"), client.uri("two.zl")]);

    let answer = rename(&mut client, "one.zl", "double 1", "twice");
    assert_eq!(answer["changes"].as_object().unwrap().len(), 3);
    assert_eq!(renamed(&client, "lib/maths.zl", &answer), "(defn twice [n] (* 2 n))");
    assert_eq!(renamed(&client, "one.zl", &answer), files[1].1.replace("{double", "{twice"));
    assert_eq!(renamed(&client, "two.zl", &answer), files[2].1.replace("/double", "/twice"));
}

fn renaming_keeps_meanings() {
    let text = "(defglobal total 0)
(defmacro bump [n] `(let [step ,n] (inc! total step)))
(defn main [] (let [a 1 b 2] (bump a) (let [a b] (print a total (count (objects))))))";
    let mut client = Client::with(&[]);
    client.edit(UNTITLED, text);
    for (old, new, expected) in [
        ("total 0", "tally", text.replace("total", "tally")),
        ("a 1", "c", text.replace("[a 1", "[c 1").replace("bump a", "bump c")),
        ("n]", "size", text.replace("[n]", "[size]").replace(",n", ",size")),
        ("step ,", "stride", text.replace("step", "stride")),
    ] {
        let answer = rename(&mut client, UNTITLED, old, new);
        assert_eq!(renamed(&client, UNTITLED, &answer), expected);
    }
    for (old, new, reason) in [
        ("total 0", "b", "clash"),
        ("total 0", "bump", "defined twice"),
        ("b 2", "a", "clash"),
        ("b 2", "12", "not a name"),
        ("count", "size", "library"),
        ("print", "say", "built in"),
    ] {
        assert_says(&rename(&mut client, UNTITLED, old, new)["message"], reason);
    }
}

fn renaming_beside_an_error() {
    let text =
        "(defglobal n 0)\n(defn f [m] (unknown n) (if) (let [n m] (print \"{n}\")) n)\n(defn g [] (+ n";
    let mut client = Client::with(&[]);
    client.edit(UNTITLED, text);
    let answer = rename(&mut client, UNTITLED, "n 0", "k");
    let expected =
        "(defglobal k 0)\n(defn f [m] (unknown k) (if) (let [n m] (print \"{n}\")) k)\n(defn g [] (+ k";
    assert_eq!(renamed(&client, UNTITLED, &answer), expected);
    assert_says(&rename(&mut client, UNTITLED, "n 0", "m")["message"], "clash");
}

fn renaming_reads_the_disk_afresh() {
    let mut client =
        Client::with(&[("a.zl", "(include \"b.zl\") (defn f [] 1)"), ("b.zl", "(defn g [] (f))")]);
    client.open("a.zl");
    assert_says(&client.ask("hover", "a.zl", "f []"), "function in a");
    fs::write(client.folder.path().join("b.zl"), "; Moved.\n(defn main [] (f))").unwrap();
    let answer = rename(&mut client, "a.zl", "f []", "h");
    assert_eq!(renamed(&client, "b.zl", &answer), "; Moved.\n(defn main [] (h))");
}

const GAME: &str = r#"(use adventure)
(story "Bells" :start tower)
(defprop pitch "In hertz." 440)
(room tower "Tower")
(defaction :toll ["toll [thing]"] (println "No toll: {pitch noun}."))
(thing bell "bell" :in tower :pitch 220
  (instead [:toll :take] (try :toll self)))
(defmessage :taken "Got it.")
"#;

fn actions_and_keys() {
    let mut client = Client::with(&[("game.zl", GAME)]);
    client.open("game.zl");
    for (place, said) in [
        (":toll self", "toll [thing]"),
        (":take]", "pick up"),
        (":take]", "`instead [:toll :take]` in bell (game.zl:7)"),
        (":take]", "Got it."),
        (":taken", "Taken."),
        (":pitch", "holding `int`"),
        (":start", "(story "),
        ("bell \"", "(thing bell"),
        ("bell \"", "in which they are tried:\\n- `instead [:toll :take]` in bell"),
        ("adventure", "parser"),
    ] {
        assert_says(&client.ask("hover", "game.zl", place), said);
    }
    assert_eq!(client.ask("definition", "game.zl", ":toll self")["range"]["start"]["line"], 4);
    assert_eq!(
        field(&client.ask("documentSymbol", "game.zl", ""), "name"),
        ["pitch", "tower", ":toll", "bell"]
    );

    let answer = rename(&mut client, "game.zl", ":toll self", ":chime");
    assert_eq!(renamed(&client, "game.zl", &answer), GAME.replace(":toll", ":chime"));
    let answer = rename(&mut client, "game.zl", ":pitch", "tone");
    assert_eq!(renamed(&client, "game.zl", &answer), GAME.replace("pitch", "tone"));
    assert_says(&rename(&mut client, "game.zl", ":toll", "drop")["message"], "clash");
    assert_says(&client.ask("prepareRename", "game.zl", ":take]")["message"], "library");
}

fn inside_the_library() {
    let mut client = Client::with(&[("a.zl", "(defn main [] (count (descendants nil)))")]);
    client.open("a.zl");
    let place = client.ask("definition", "a.zl", "descendants");
    let copy = place["uri"].as_str().unwrap();
    assert_eq!(client.excerpt(copy, &place["range"]), "descendants");
    client.open(copy);
    assert_says(&client.ask("hover", copy, "children \""), "iterator in core");

    // Some editors start another server for a file outside the project.
    let mut other = Client::with(&[]);
    other.open(copy);
    assert_says(&other.ask("hover", copy, "children \""), "iterator in core");

    client.finish();
    assert!(!fs::exists(&copy["file://".len()..]).unwrap());
}

fn completion() {
    let mut client = Client::with(&[]);
    // What is typed, what is offered, and what is not.
    for (typed, offered, left_out) in [
        ("(thing tin \"tin\" :pi", ":pitch :lit? :in :words :under :behind", ":pi"),
        ("(room cell \"Cell\" :", ":northeast :dark? :scenery", "bell"),
        ("(before [:drop :", ":take :toll", ":pitch"),
        ("(before :drop :", ":when :of :with", ""),
        ("(defmessage :", ":taken", ":toll"),
        ("(use ", "screen", "bell"),
        ("(defn f [bag] (let [n 1] (println \"a ; {+ ", "bag n bell pitch true", "gensym"),
        ("(defn f [] (", "descendants when", "bell bag"),
        ("(defn f [] (core/pr", "core/println", "println"),
        ("(defmacro m [] (", "gensym", ""),
        ("(defn f [] \"Prose (", "", "when"),
        ("; A comment (", "", "when"),
    ] {
        client.edit(UNTITLED, &format!("{GAME}{typed}"));
        let offers = client.ask("completion", UNTITLED, "");
        let labels = field(&offers, "label");
        for label in offered.split_whitespace() {
            assert!(labels.contains(&label), "no `{label}` after {typed}");
        }
        for label in left_out.split_whitespace() {
            assert!(!labels.contains(&label), "`{label}` after {typed}");
        }
    }
}

fn lone_carriage_returns() {
    let mut client = Client::with(&[]);
    client.edit(UNTITLED, "; Old.\r(defn one [] 1)\r(defn main []\r(one) mistake)\r");
    let start = json!({ "line": 3, "character": 6 });
    assert_eq!(client.diagnostics(UNTITLED, true)[0]["range"]["start"], start);
    let place = json!({ "textDocument": { "uri": UNTITLED }, "position": { "line": 3, "character": 2 } });
    assert_says(&client.request("textDocument/definition", place.clone()), r#""line":1"#);
    let edits = client.request("textDocument/formatting", place);
    assert_eq!((&edits[0]["range"]["start"]["line"], &edits[0]["newText"]), (&json!(3), &json!("  ")));
}

fn every_form_of_address() {
    let main = "(include \"part.zl\") (defn main [] (helper))";
    let mut client = Client::with(&[("part.zl", "(defn helper [] 1)")]);
    let folder = client.folder.path().display().to_string();
    // Here `//tmp/x` is `/tmp/x`, so a folder can stand for a machine that shares it.
    let shared = format!("file:/{folder}");
    let others = [format!("file://localhost{folder}"), format!("file:{folder}"), format!("FILE://{folder}")];
    for (index, address) in others.iter().chain([&shared]).enumerate() {
        let uri = format!("{address}/main-{index}.zl");
        client.edit(&uri, main);
        let place = json!({ "textDocument": { "uri": uri }, "position": { "line": 0, "character": 38 } });
        assert_says(&client.request("textDocument/definition", place), &format!("{folder}/part.zl"));
    }
}

fn watches_the_disk() {
    let files =
        [("main.zl", "(include \"part.zl\") (defn main [] (helper))"), ("part.zl", "(defn helper [] 1)")];
    let capabilities = json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
    let mut client = Client::started(&files, &[], capabilities);
    assert_says(&client.wait_for(|message| message["method"] == "client/registerCapability"), "**/*.zl");
    client.open("main.zl");
    client.diagnostics("main.zl", false);
    fs::write(client.folder.path().join("part.zl"), "").unwrap();
    client.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
    assert_says(&client.diagnostics("main.zl", true), "helper");
}

fn ends_with_the_editor() {
    let mut editor = support::zlisp().arg("repl").stdin(std::process::Stdio::piped()).spawn().unwrap();
    let mut client = Client::started(&[], &[&format!("--clientProcessId={}", editor.id())], json!({}));
    assert_eq!(client.request("textDocument/hover", json!({})), Value::Null);
    editor.wait().unwrap();
    if cfg!(unix) {
        client.outlive_server();
    }
}
