//! Checks that each module imports only from the layers below it.

use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::support::in_project;

/// Each module, with the modules that it may use.
const LAYERS: [(&str, &[&str]); 14] = [
    ("text", &[]),
    ("sim", &[]),
    ("condition", &["text"]),
    ("catalogue", &["text", "condition"]),
    ("model", &["text", "condition", "catalogue"]),
    ("http", &["text", "model"]),
    ("auth", &["text", "model", "http"]),
    ("input", &["text", "condition", "catalogue", "model", "auth"]),
    ("judge", &["text", "condition", "catalogue", "model"]),
    ("run", &["text", "catalogue", "model", "judge"]),
    ("observe", &["text", "condition", "catalogue", "model", "http", "auth"]),
    ("report", &["text", "condition", "catalogue", "model"]),
    ("trace", &["text", "condition", "catalogue", "model", "input", "run"]),
    ("wait", &["model", "run", "observe", "report", "trace"]),
];
/// These modules may use all the others, and the provider may use `command` too.
const ON_TOP: [&str; 3] = ["command", "provider", "rule_cases"];

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

/// Each source file of a module, without its tests.
fn sources(module: &str) -> Vec<(PathBuf, String)> {
    let folder = in_project("src").join(module);
    let is_test = |path: &Path| path.strip_prefix(&folder).unwrap().to_str().unwrap().starts_with("tests");
    let files = files_below(&folder)
        .into_iter()
        .filter(|path| path.extension().is_some_and(|end| end == "rs") && !is_test(path));
    let source = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        (path, text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned())
    };
    files.map(source).collect()
}

#[test]
fn a_module_uses_only_those_below_it() {
    let import = Regex::new(r"\bcrate::(\w*)").unwrap();
    for (module, allowed) in LAYERS {
        for (path, text) in sources(module) {
            for used in import.captures_iter(&text) {
                assert!(&used[1] == module || allowed.contains(&&used[1]), "{} uses {}", path.display(), &used[0]);
            }
        }
    }
}

#[test]
fn every_module_is_assigned_to_a_layer() {
    for entry in std::fs::read_dir(in_project("src")).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_dir())
    {
        let name = entry.file_name().into_string().unwrap();
        assert!(LAYERS.iter().any(|(module, _)| *module == name) || ON_TOP.contains(&name.as_str()), "{name}");
    }
}

#[test]
fn the_judge_and_the_run_have_no_clock_and_no_io() {
    for (path, text) in ["judge", "run"].into_iter().flat_map(sources) {
        for impure in ["tokio", "async ", "Instant", "SystemTime", "::now(", "std::fs", "std::io", "std::env"] {
            assert!(!text.contains(impure), "{} uses {impure}", path.display());
        }
    }
}

#[test]
fn the_judges_files_have_no_import_cycle() {
    let files = sources("judge");
    let name = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let imports = Regex::new(r"use (?:super|crate::judge)::([^;]*);").unwrap();
    let mut left: Vec<(String, String)> = files
        .iter()
        .map(|(path, text)| (name(path), imports.captures_iter(text).map(|used| used[1].to_owned() + " ").collect()))
        .collect();
    // Repeatedly remove the files that import none of the remaining files. Only a cycle, and the files that depend on
    // it, can be left.
    loop {
        let names: Vec<String> = left.iter().map(|(name, _)| name.clone()).collect();
        left.retain(|(_, used)| {
            used.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| names.iter().any(|name| name == word))
        });
        if left.len() == names.len() {
            break;
        }
    }
    assert_eq!(left, []);
}
