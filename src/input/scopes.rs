//! Reads `--scope`, and the options that narrow it.

use super::options::Options;
use crate::model::resource_id::ResourceId;
use crate::model::scope::Scope;
use crate::text::{Pattern, Problem, message, quoted};

pub fn scope(text: &str, options: &Options) -> Result<Scope, Problem> {
    let id = ResourceId::parse(text)?;
    if !id.is_scope() {
        return Err(Problem::new(message!(
            "--scope {} is neither a resource group nor a subscription",
            quoted(id.path())
        ))
        .hint("for one resource or a list of one type, give the id without a flag"));
    }
    let kind = |text: &String| Pattern::parse(text).map_err(|problem| problem.within("--resource-type"));
    Ok(Scope {
        id,
        tags: options.tag.iter().flatten().map(|text| tag(text)).collect::<Result<_, _>>()?,
        types: options.resource_type.iter().flatten().map(kind).collect::<Result<_, _>>()?,
        at_least: options.at_least.map_or(1, |count| count as usize),
        is_a_gate: true,
    })
}

fn tag(text: &str) -> Result<(String, Option<String>), Problem> {
    let (name, value) =
        text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value.trim().to_owned())));
    if name.trim().is_empty() {
        return Err(Problem::new(message!("--tag {} has no name", quoted(text))).hint("write NAME or NAME=VALUE"));
    }
    Ok((name.trim().to_owned(), value))
}
