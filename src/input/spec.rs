//! Merges the flags and a spec into the shared options and the list of checks.

use super::files::Files;
use super::json_file;
use super::options::Options;
use super::refusal::Reports;
use super::secrets::Secrets;
use crate::model::environment::Environment;
use crate::text::Problem;
use crate::text::file;

/// The version of the spec format. A spec without a `version` is version 1.
pub const VERSION: u32 = 1;

const AS_TEXT: &str = "STATECHECK_SPEC";
const IN_BASE64: &str = "STATECHECK_SPEC_BASE64";

pub struct Spec {
    /// The run's own options, and the defaults of every check.
    pub shared: Options,
    pub checks: Vec<Options>,
    pub secrets: Secrets,
}

impl Spec {
    /// `reports` receives the reports that the spec asks for, even if the spec is refused.
    pub fn read(
        mut flags: Options,
        path: Option<&str>,
        environment: &Environment,
        files: &Files,
        reports: &mut Reports,
    ) -> Result<Self, Problem> {
        flags.gather_ids(files)?;
        let variable = [AS_TEXT, IN_BASE64].into_iter().find(|name| environment.get(name).is_some());
        let has_a_spec = path.is_some() || variable.is_some();
        if flags.resource_group.is_some() && !flags.has_target() && !has_a_spec {
            flags.in_group = Some(true);
        }
        let parse = |text: String| {
            *reports = Reports::in_spec(&text);
            parse(text)
        };
        let written: Options = match (path, variable) {
            (Some(path), _) if path.trim_start().starts_with('{') => {
                return Err(Problem::new("--spec takes a file, not JSON")
                    .hint("put the text in STATECHECK_SPEC, or pipe it to `--spec -`"));
            }
            (Some(path), _) => files.read(path).and_then(parse).map_err(|problem| problem.within(file::label(path)))?,
            (None, Some(variable)) if !flags.has_target() => {
                text_in(environment).and_then(parse).map_err(|problem| problem.within(variable))?
            }
            (None, _) if flags.has_target() => Options::default(),
            (None, _) => {
                return Err(Problem::new("there is nothing to wait for").hint(
                    "give a resource id, -g GROUP, --deployment, --url or --spec; `statecheck -h` has examples, and `statecheck demo` shows a run",
                ));
            }
        };
        Self::join(flags, written, Secrets::of(environment)?, files)
    }

    pub fn join(mut flags: Options, mut written: Options, secrets: Secrets, files: &Files) -> Result<Self, Problem> {
        let mut checks = written.checks.take().unwrap_or_default();
        checks.splice(0..0, written.take_targets());
        checks.extend(flags.take_targets());
        checks.iter_mut().try_for_each(|check| check.gather_ids(files))?;
        if checks.is_empty() && written.skipped.is_none() {
            return Err(Problem::new("the spec has no checks").hint(r#"write {"checks": [{"resourceId": "..."}]}"#));
        }
        if flags.name.is_some() || written.name.is_some() {
            return Err(Problem::new("`name` belongs beside a target").hint("move it into the check that it names"));
        }
        Ok(Self { shared: flags.or(&written), checks, secrets })
    }
}

fn text_in(environment: &Environment) -> Result<String, Problem> {
    match (environment.get(AS_TEXT), environment.get(IN_BASE64)) {
        (Some(_), Some(_)) => Err(Problem::new(format!("{IN_BASE64} is set too")).hint("unset one of them")),
        (text, None) => file::decode(text.unwrap_or_default().as_bytes()),
        (None, Some(encoded)) => {
            // The `base64` command wraps its output into lines.
            let bytes = azure_core::base64::decode(encoded.split_whitespace().collect::<String>());
            file::decode(
                &bytes.map_err(|_| Problem::new("it is not base64").hint(format!("put JSON text in {AS_TEXT}")))?,
            )
        }
    }
}

fn parse(text: String) -> Result<Options, Problem> {
    if text.trim_start().starts_with('[') {
        // Malformed JSON is the likelier mistake, and has a line to report.
        json_file::skim::<serde::de::IgnoredAny>(text)?;
        return Err(Problem::new("line 1 starts a list, but a spec is an object").hint(r#"wrap it: {"checks": [...]}"#));
    }
    let spec: Options = json_file::parse(text)?;
    match spec.version {
        Some(version) if version != VERSION => {
            Err(Problem::new(format!("it is version {version}, and this statecheck reads version {VERSION}"))
                .hint("use a newer statecheck"))
        }
        _ => Ok(spec),
    }
}
