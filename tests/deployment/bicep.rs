//! Asks the real Bicep to compile and to evaluate.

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

/// `bicep build` runs the linter too. It exits 0 on a warning, so its silence is what counts.
pub fn compile(path: &Path) -> Result<Value, String> {
    let run = Run::of(tool(&World::new(), "bicep").args(["build", "--stdout"]).arg(path));
    if run.code == Some(0) && run.stderr.trim().is_empty() { Ok(run.json()) } else { Err(run.stderr) }
}

/// Every Bicep file of the project, compiled without a warning, by its path below `bicep/`.
pub static TEMPLATES: LazyLock<HashMap<String, Value>> = LazyLock::new(|| {
    let root = in_project("bicep");
    let files =
        files_under(&root).into_iter().filter(|path| path.extension().is_some_and(|extension| extension == "bicep"));
    files
        .map(|path| {
            (
                path.strip_prefix(&root).unwrap().display().to_string(),
                compile(&path).unwrap_or_else(|said| panic!("{said}")),
            )
        })
        .collect()
});

/// A world whose folder has a copy of the modules, as `bicep/`.
pub fn with_modules() -> World {
    let world = World::new();
    Run::of(tool(&world, "cp").arg("-R").arg(in_project("bicep")).arg(".")).exits(0);
    world
}

/// A JSON value as a Bicep expression.
pub fn literal(value: &Value) -> String {
    format!("json('{}')", value.to_string().replace('\\', r"\\").replace('\'', r"\'").replace("${", r"\${"))
}

/// Evaluates an expression over the module's own functions.
pub fn evaluate(expression: &str) -> Value {
    let world = with_modules();
    world.file("result.bicep", "param result object\noutput result object = result\n");
    let imports = "import { grantsOf, partsOf, resourceNameOf, specOf } from 'bicep/parts/functions.bicep'";
    let file = world.file(
        "result.bicepparam",
        format!("using 'result.bicep'\n{imports}\nparam result = {{ value: {expression} }}\n"),
    );
    Run::of(tool(&world, "bicep").args(["build-params", &file, "--outfile", "result.json"])).exits(0);
    let parameters: Value = serde_json::from_slice(&std::fs::read(world.path("result.json")).unwrap()).unwrap();
    parameters["parameters"]["result"]["value"]["value"].clone()
}

/// The expression that main.bicep's `spec` becomes, given these parameters and its defaults for the rest.
pub fn spec_expression(parameters: &Value) -> String {
    let source = std::fs::read_to_string(in_project("bicep/main.bicep")).unwrap();
    let (_, rest) = source.split_once("\nvar spec = ").unwrap();
    let (expression, _) = rest.split_once("\n\n").unwrap();
    let with_value = |found: &regex_lite::Captures<'_>| {
        let declared = TEMPLATES["main.bicep"]["parameters"].get(&found[1]).unwrap();
        format!(": {}", literal(parameters.get(&found[1]).unwrap_or(&declared["defaultValue"])))
    };
    regex_lite::Regex::new(r": (\w+)").unwrap().replace_all(expression, with_value).into_owned()
}

/// A template's resources, whether it lists them or names them.
pub fn resources(template: &Value) -> Vec<&Value> {
    let listed = template["resources"].as_array().into_iter().flatten();
    listed.chain(template["resources"].as_object().into_iter().flat_map(|named| named.values())).collect()
}

/// The bootstrap as the compiled template carries it.
pub fn script_of(template: &Value) -> String {
    let content = template["resources"]["script"]["properties"]["scriptContent"].as_str().unwrap();
    let variable = content
        .strip_prefix("[replace(variables('")
        .and_then(|rest| rest.strip_suffix("'), '\r', '')]"))
        .expect("CRLF must be stripped");
    template["variables"][variable].as_str().unwrap().replace('\r', "")
}
