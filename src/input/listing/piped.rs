//! Reads whatever is piped to `--ids -`, with the reader of the tool that wrote it.

use serde::Serialize;
use serde_json::value::RawValue;

use super::format::Format;
use super::raw_json::Object;
use super::{az, azd, outputs, pulumi, variables};
use crate::input::json_file;
use crate::model::listing::Entry;
use crate::model::not_seen::WhyNotSeen;
use crate::text::Problem;

pub use super::az::lines;

const WANTED: &str = "a list of ids, resources or outputs";

/// What was piped to `--ids`. Options can be serialised, but no spec ever holds this value.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Piped {
    /// Ids that the user picked, with az or by hand.
    #[serde(skip)]
    pub ids: Vec<Entry>,
    #[serde(skip)]
    pub outputs: Vec<Entry>,
    /// All the resources that azd or Pulumi manages.
    #[serde(skip)]
    pub managed: Vec<Entry>,
    /// The names of the managed resources whose last change did not finish.
    #[serde(skip)]
    pub unfinished: Vec<String>,
}

impl Piped {
    pub fn read(text: String) -> Result<Self, Problem> {
        let mut piped = Self::default();
        let mut has_outputs = false;
        let text = json_file::without_terragrunt_log(text)?;
        // A long output may have JSON on a line of its own, and the text above that line is then not a tool's notice.
        let format = Format::detect_text(&text);
        let is_text = matches!(format, Format::IdLines | Format::Variables) && !json_file::starts_like_json(&text);
        let text = if is_text { text } else { json_file::without_notices(text) };
        if json_file::starts_like_json(&text) {
            json_file::skim_secret_documents(&text, |json: Box<RawValue>| {
                let format = Format::detect_json(&json);
                has_outputs |= matches!(format, Format::TypedOutputs | Format::OtherObject);
                piped.add_json(&json, format)
            })?;
        } else {
            has_outputs = format == Format::Variables;
            piped.add_text(&text, format)?;
        }
        if piped.ids.is_empty() && piped.managed.iter().all(is_not_deployed) && piped.outputs.iter().all(is_skipped) {
            return Err(Problem::new(match (has_outputs, piped.managed.is_empty()) {
                (true, _) => {
                    "it holds no id: it looks like a set of outputs or settings, but no value is a resource id"
                }
                (false, true) => "it holds no id, so there is nothing to wait for",
                (false, false) => "it holds no id: nothing that it lists has been deployed",
            }));
        }
        Ok(piped)
    }

    fn add_json(&mut self, json: &RawValue, format: Format) -> Result<(), Problem> {
        match format {
            Format::Resources => az::read(json, &mut self.ids),
            Format::AzdResources => azd::read_resources(json, &mut self.managed),
            Format::AzdServices => azd::read_services(json, &mut self.managed),
            Format::PulumiStack => pulumi::read(json, &mut self.managed, &mut self.unfinished),
            // An object with only an `id` is read like an id on its own line, so the id may be a link or have a query.
            Format::OtherObject if is_one_id(&Object::of(json)) => az::read(json, &mut self.ids),
            Format::TypedOutputs | Format::OtherObject => outputs::read(json, &mut self.outputs),
            other => Err(other.refusal(WANTED)),
        }
    }

    fn add_text(&mut self, text: &str, format: Format) -> Result<(), Problem> {
        match format {
            Format::Variables => variables::read(text, &mut self.outputs),
            Format::IdLines => az::read_lines(text, &mut self.ids),
            // The first line may be an id with a mistake, which is worth naming.
            Format::OtherText => az::read_lines(text, &mut self.ids).map_err(|mut problem| {
                problem.details.push("it looks like plain text, and not like JSON or NAME=VALUE lines".into());
                problem
            }),
            other => Err(other.refusal(WANTED)),
        }
    }
}

fn is_one_id(object: &Object<'_>) -> bool {
    object.has_only(&["id"]) && object.text("id").is_some()
}

fn is_skipped(entry: &Entry) -> bool {
    matches!(entry, Entry::Skipped(_))
}

fn is_not_deployed(entry: &Entry) -> bool {
    matches!(entry, Entry::Skipped(skipped) if skipped.why == WhyNotSeen::NotDeployed)
}
