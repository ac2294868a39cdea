//! Compiles templates with the real Bicep.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::Value;

use crate::support::*;
use crate::tool;

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

pub fn compile(path: impl AsRef<Path>) -> Result<Value, String> {
    compile_in(&World::new(), path)
}

/// `bicep build` runs the linter too. It exits 0 on a warning, so success also requires an empty stderr.
pub fn compile_in(world: &World, path: impl AsRef<Path>) -> Result<Value, String> {
    let run = Run::of(tool(world, "bicep").args(["build", "--stdout"]).arg(path.as_ref()));
    if run.code == Some(0) && run.stderr.trim().is_empty() { Ok(run.json()) } else { Err(run.stderr) }
}

/// The compiled modules and examples, by their paths below `bicep/`. A warning in any of them, or in a file that they
/// use, fails the test.
pub static TEMPLATES: LazyLock<HashMap<String, Value>> = LazyLock::new(|| {
    let root = in_project("bicep");
    let takes_a_source = |path: &PathBuf| std::fs::read_to_string(path).unwrap().contains("\nparam source ");
    let files: Vec<PathBuf> = files_under(&root).into_iter().filter(takes_a_source).collect();
    let compile_all = |files: &[PathBuf]| -> Vec<(String, Value)> {
        let name = |path: &Path| path.strip_prefix(&root).unwrap().display().to_string();
        files.iter().map(|path| (name(path), compile(path).unwrap_or_else(|said| panic!("{said}")))).collect()
    };
    // Compiles on two threads, since every other test is waiting for this.
    let (first, second) = files.split_at(files.len() / 2);
    std::thread::scope(|scope| {
        let other = scope.spawn(|| compile_all(second));
        compile_all(first).into_iter().chain(other.join().unwrap()).collect()
    })
});

/// The template of one of a file's modules.
pub fn nested(file: &str, module: &str) -> &'static Value {
    &TEMPLATES[file]["resources"][module]["properties"]["template"]
}

/// A world whose folder has a copy of the modules, as `bicep/`.
pub fn with_modules() -> World {
    let world = World::new();
    Run::of(tool(&world, "cp").arg("-R").arg(in_project("bicep")).arg(".")).exits(0);
    world
}

/// Uses Bicep's YAML parser, so that the tests need no parser of their own.
pub fn parse_yaml(text: &str) -> Value {
    let world = World::new();
    world.file("text.yaml", text);
    let template = compile(world.file("yaml.bicep", "output parsed object = loadYamlContent('text.yaml')")).unwrap();
    template["variables"].as_object().unwrap().values().next().unwrap().clone()
}

/// Returns a template's resources, whether they are in an array or keyed by symbolic name.
pub fn resources(template: &Value) -> Vec<&Value> {
    let listed = template["resources"].as_array().into_iter().flatten();
    listed.chain(template["resources"].as_object().into_iter().flat_map(|named| named.values())).collect()
}
