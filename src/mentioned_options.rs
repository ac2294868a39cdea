//! Tests that the messages and the built-in rules mention only real options, in a way that a front end can rename.
//!
//! Each front end's `option_names.rs` tests that the front end has a name for every option.

use std::path::{Path, PathBuf};

use clap::CommandFactory;
use regex_lite::Regex;
use serde_json::Value;

use crate::input::declared_options;
use crate::input::flags::Flags;
use crate::text::{Language, Message, OptionNames, PLACEHOLDER, Shape};

/// Flags of az that a rule's hint names outside a command. They are not ours, and so are never renamed.
const FLAGS_OF_AZ: [&str; 2] = ["force", "permanently-delete"];
/// The output of these files is shown only on the command line.
const ONLY_WITH_FLAGS: [&str; 2] = ["report/show.rs", "report/rule.rs"];

fn files_below(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| if path.is_dir() { files_below(&path, extension) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|end| end == extension)).collect()
}

fn source_path(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder)
}

struct Literal {
    path: PathBuf,
    text: String,
    /// The literal is the template of `format!`, or is turned into a `String` in another way.
    is_a_string: bool,
}

/// Each string literal of the product's code that has two dashes in it.
fn literals() -> Vec<Literal> {
    // Comments, characters and raw strings are matched only so that the quotes in them are skipped.
    let token = Regex::new(r##"(?s)//[^\n]*|'\\?.'|r#".*?"#|\br"[^"]*"|"((?:[^"\\]|\\.)*)""##).unwrap();
    let is_a_test = |path: &Path| {
        let mut names = path.strip_prefix(source_path("")).unwrap().iter().map(|name| name.to_str().unwrap());
        names.any(|name| ["tests", "tests.rs", "rule_cases", "mentioned_options.rs"].contains(&name))
    };
    let mut literals = Vec::new();
    for path in files_below(&source_path(""), "rs").into_iter().filter(|path| !is_a_test(path)) {
        let source = std::fs::read_to_string(&path).unwrap();
        let source = source.split("mod tests {").next().unwrap();
        for found in token.captures_iter(source).filter_map(|groups| groups.get(1)) {
            let (before, after) = (source[..found.start() - 1].trim_end(), source[found.end() + 1..].trim_start());
            let is_a_string = ["format!(", "String::from("].iter().any(|start| before.ends_with(start))
                || [".to_owned()", ".to_string()"].iter().any(|end| after.starts_with(end));
            if found.as_str().contains("--") {
                literals.push(Literal { path: path.clone(), text: found.as_str().replace("\\\"", "\""), is_a_string });
            }
        }
    }
    literals
}

/// The templates of a rule that have two dashes in them. Its `why` is shown only by `statecheck rules`.
fn templates_in(rule: &Value) -> Vec<String> {
    match rule {
        Value::Object(members) => {
            members.iter().filter(|(key, _)| *key != "why").flat_map(|(_, value)| templates_in(value)).collect()
        }
        Value::Array(items) => items.iter().flat_map(templates_in).collect(),
        Value::String(text) if text.contains("--") => vec![text.clone()],
        _ => Vec::new(),
    }
}

/// Renames each option to its key, and fails on a value that the option does not take.
fn renamed(words: &str) -> String {
    let template = Regex::new(r"\{[^{}]*\}").unwrap().replace_all(words, PLACEHOLDER);
    Message::fill(&template, &[]).render(OptionNames::Other {
        declared: declared_options,
        name: |option, values| {
            let is_taken = |value: &String| value.is_empty() || option.choices.contains(value);
            assert!(option.choices.is_empty() || values.iter().all(is_taken), "--{} {values:?}", option.flag);
            Language::Hcl.assignment(&option.key, Shape::Text, values)
        },
    })
}

/// The flags that no front end would rename, leaving out those in a command.
fn flags_left_in(words: &str) -> Vec<String> {
    let outside_commands = Regex::new(r"`[^`]*`|\baz [^;]*").unwrap().replace_all(&renamed(words), "").into_owned();
    let flag = Regex::new(r"(?:^|[^\w-])--([a-z][a-z-]*)").unwrap();
    flag.captures_iter(&outside_commands).map(|groups| groups[1].to_owned()).collect()
}

fn is_a_flag_of(command: &clap::Command, flag: &str) -> bool {
    command.get_arguments().any(|argument| argument.get_long() == Some(flag))
        || command.get_subcommands().any(|subcommand| is_a_flag_of(subcommand, flag))
}

#[test]
fn a_message_mentions_only_real_options() {
    let (command, literals) = (Flags::command(), literals());
    assert!(literals.len() > 100, "only {} were found", literals.len());
    for Literal { path, text, .. } in literals {
        for flag in flags_left_in(&text) {
            assert!(is_a_flag_of(&command, &flag), "{}: --{flag} in {text:?}", path.display());
        }
    }
}

#[test]
fn no_option_is_mentioned_in_a_string_where_it_would_count_as_outside_text() {
    for Literal { path, text, is_a_string } in literals() {
        let is_shown_elsewhere = !ONLY_WITH_FLAGS.iter().any(|file| path.ends_with(file));
        let mentions_an_option = renamed(&text).matches("--").count() < text.matches("--").count();
        assert!(
            !(is_a_string && is_shown_elsewhere && mentions_an_option),
            "{}: use message! for {text:?}",
            path.display()
        );
    }
}

#[test]
fn a_rule_mentions_only_real_options() {
    let read = |path| serde_json::from_str::<Value>(&std::fs::read_to_string(path).unwrap()).unwrap();
    let files = files_below(&source_path("catalogue/rules"), "json");
    let templates: Vec<String> = files.iter().flat_map(|path| templates_in(&read(path))).collect();
    assert!(templates.iter().any(|words| renamed(words).contains("`until = ")));
    for words in templates {
        for flag in flags_left_in(&words) {
            assert!(FLAGS_OF_AZ.contains(&flag.as_str()), "--{flag} in {words:?}");
        }
    }
}

#[test]
fn a_misspelt_option_is_noticed() {
    assert_eq!(flags_left_in("add --timeout, --time-out or `az x --y`; or --depth=deep"), ["time-out", "depth"]);
}
