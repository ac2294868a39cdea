//! A spec's JSON Schema, derived from the flags so that the two cannot drift apart.

use clap::{Arg, ArgAction, Args, Command};
use serde_json::{Map, Value, json};

use super::options::{MAX_CHECKS, Options, RUN_KEYS};
use super::spec::VERSION;

pub fn schema() -> Value {
    let command = Options::augment_args(Command::new("statecheck"));
    let mut run: Map<String, Value> =
        command.get_arguments().map(|flag| (camel_case(flag.get_id().as_str()), property(flag))).collect();
    let mut check = run.clone();
    check.retain(|key, _| !RUN_KEYS.contains(&key.as_str()));
    let checks = json!({"type": ["array", "null"], "items": {"$ref": "#/definitions/check"}, "maxItems": MAX_CHECKS});
    let skipped =
        json!({"type": ["array", "null"], "items": {"type": "string"}, "description": "Ids to report as skipped"});
    run.insert("checks".to_owned(), checks);
    run.insert("skipped".to_owned(), skipped);
    run.insert("version".to_owned(), json!({"enum": [VERSION, null], "description": "The format of this spec"}));
    run.insert("$schema".to_owned(), json!({"type": "string"}));
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "statecheck spec",
        "type": "object",
        "properties": run,
        "additionalProperties": false,
        "definitions": {"check": {"type": "object", "properties": check, "additionalProperties": false}},
    })
}

fn property(flag: &Arg) -> Value {
    let value_name = flag.get_value_names().and_then(<[_]>::first).map_or("", |name| name.as_str());
    let mut choices: Vec<Value> = flag.get_possible_values().iter().map(|choice| choice.get_name().into()).collect();
    let mut property = match value_name {
        _ if flag.get_num_args().is_some_and(|count| !count.takes_values()) => json!({"type": ["boolean", "null"]}),
        _ if !choices.is_empty() => {
            choices.push(Value::Null);
            json!({"enum": choices})
        }
        "K: V" | "NAME=PATH" => {
            json!({"type": ["object", "null"], "additionalProperties": {"type": ["string", "null"]}})
        }
        "CODE" => json!({"type": ["array", "string", "integer", "null"], "items": {"type": ["string", "integer"]}}),
        "N" => json!({"type": ["integer", "null"], "minimum": 1}),
        "DUR" => json!({"type": ["string", "number", "null"]}),
        "VALUE" => json!({"type": ["string", "number", "boolean", "null"]}),
        _ if matches!(flag.get_action(), ArgAction::Append) => {
            json!({"type": ["array", "string", "null"], "items": {"type": "string"}})
        }
        _ => json!({"type": ["string", "null"]}),
    };
    property["description"] = flag.get_help().map(ToString::to_string).into();
    property
}

fn camel_case(snake: &str) -> String {
    let mut words = snake.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.filter_map(|word| word.split_at_checked(1)).fold(first, |key, (head, tail)| key + &head.to_uppercase() + tail)
}
