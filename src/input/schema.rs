//! A spec's JSON Schema, derived from the options so that the two cannot drift apart.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::options::Options;
use super::placement::applies_to_whole_run;
use super::spec::VERSION;
use crate::catalogue::WrittenRule;
use crate::model::plan::MAX_CHECKS;

pub fn for_spec() -> Value {
    let mut spec = derive::<Options>(SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true));
    let mut check_properties = spec["properties"].as_object().cloned().unwrap_or_default();
    check_properties.retain(|key, _| !applies_to_whole_run(key));
    spec["title"] = "statecheck spec".into();
    spec["definitions"] = for_rules()["definitions"].take();
    spec["definitions"]["check"] =
        json!({"type": "object", "properties": check_properties, "additionalProperties": false});
    spec
}

pub fn for_rules() -> Value {
    let mut rules = derive::<Vec<WrittenRule>>(SchemaSettings::draft07());
    rules["title"] = "statecheck rules".into();
    rules
}

fn derive<T: JsonSchema>(settings: SchemaSettings) -> Value {
    // Every default is "not set", and Rust's number formats mean nothing to an editor, so both are removed.
    let without_noise = RecursiveTransform(|schema: &mut Schema| {
        schema.remove("default");
        schema.remove("format");
    });
    settings.with_transform(without_noise).into_generator().into_root_schema_for::<T>().to_value()
}

// These schemas describe the looser forms that `lenient` reads, which cannot be derived from a field's type.

pub(super) fn texts(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": ["array", "string", "null"], "items": {"type": "string"}})
}

pub(super) fn codes(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": ["array", "string", "integer", "null"], "items": {"type": ["string", "integer"]}})
}

pub(super) fn duration(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": ["string", "number", "null"]})
}

pub(super) fn scalar(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": ["string", "number", "boolean", "null"]})
}

pub(super) fn body(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": ["string", "object", "array", "null"]})
}

pub(super) fn pairs(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": ["object", "null"], "additionalProperties": {"type": ["string", "null"]}})
}

pub(super) fn checks(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": ["array", "null"], "items": {"$ref": "#/definitions/check"}, "maxItems": MAX_CHECKS})
}

pub(super) fn rules(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": ["array", "null"], "items": {"$ref": "#/definitions/Rule"}})
}

pub(super) fn version(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"enum": [VERSION, null]})
}
