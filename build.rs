//! Packs the catalogue's files and indexes them by type, so that adding a rule needs no Rust, and a run unpacks and
//! parses only the rules that it uses.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use miniz_oxide::deflate::compress_to_vec;
use serde_json::Value;

const RULES: &str = "src/catalogue/rules";
/// A batch of this many rules is about as long as deflate's window, so a larger one would hardly compress better.
const RULES_PER_BATCH: usize = 64;
const BEST_COMPRESSION: u8 = 9;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={RULES}");
    let mut files = fs::read_dir(RULES)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    files.sort();
    let (mut texts, mut index) = (Vec::new(), Vec::new());
    for file in files {
        let rules: Vec<Value> =
            serde_json::from_slice(&fs::read(&file)?).map_err(|error| format!("{}: {error}", file.display()))?;
        for rule in rules {
            let types = [&rule["type"]].into_iter().chain(rule["also"].as_array().into_iter().flatten());
            index.extend(types.filter_map(Value::as_str).map(|kind| (kind.to_ascii_lowercase(), texts.len())));
            texts.push(rule.to_string());
        }
    }
    index.sort();
    let pack = |batch: &[String]| compress_to_vec(batch.join("\n").as_bytes(), BEST_COMPRESSION);
    let batches: Vec<Vec<u8>> = texts.chunks(RULES_PER_BATCH).map(pack).collect();
    let batches: Vec<String> = batches.iter().map(|bytes| format!("&{bytes:?}")).collect();
    let source = [
        format!("pub const COUNT: usize = {};", texts.len()),
        format!("const RULES_PER_BATCH: usize = {RULES_PER_BATCH};"),
        format!("const BATCHES: &[&[u8]] = &[{}];", batches.join(", ")),
        format!("static INDEX: &[(&str, usize)] = &{index:?};"),
    ];
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("rules.rs"), source.join("\n"))?)
}
