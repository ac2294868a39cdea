//! Reads outputs that are printed as text: by `azd env get-values`, `terraform output` and `pulumi stack output`.

use super::az::lines;
use super::outputs::add_value;
use super::terraform_ids::starts_like_an_id;
use crate::model::listing::Entry;
use crate::text::Problem;

/// Below this heading, each line has a name, spaces and a value.
const PULUMI_HEADING: &str = "Current stack outputs (";

/// Only the first line that is not a notice is tested, since a plan and a log also have assignments further down.
pub fn looks_like_variables(text: &str) -> bool {
    let is_a_notice = |line: &str| line.starts_with('#') || line.to_ascii_lowercase().starts_with("warning");
    let first = lines(text).find(|(_, line)| !is_a_notice(line));
    first.is_some_and(|(_, line)| assigned_value(line).is_some() || line.starts_with(PULUMI_HEADING))
}

pub fn read(text: &str, entries: &mut Vec<Entry>) -> Result<(), Problem> {
    let mut is_a_table = false;
    for (number, line) in lines(text).filter(|(_, line)| !line.starts_with('#')) {
        is_a_table |= line.starts_with(PULUMI_HEADING);
        let written = match line.split_once("  ") {
            Some((_, value)) if is_a_table => value.trim(),
            // A line with no name continues a list or a long text.
            _ => assigned_value(line).unwrap_or(line),
        };
        // The line may be part of a multi-line secret, so messages do not even use the name on it.
        let place = format!("the value on line {number}");
        match unquoted(written) {
            Some(value) => add_value(&value, &place, entries)?,
            None if starts_like_an_id(written.trim_start_matches(['"', '\''])) => {
                return Err(Problem::new(format!("{place} starts like a resource id, but its quote is not closed")));
            }
            None => {}
        }
    }
    Ok(())
}

/// What follows `NAME=`, `export NAME=`, `$NAME =` or `"NAME" =`.
fn assigned_value(line: &str) -> Option<&str> {
    let (name, value) = line.split_once('=')?;
    let name = name.strip_prefix("export ").unwrap_or(name).trim();
    let is_quoted = name.len() > 1 && name.starts_with('"') && name.ends_with('"');
    let is_plain = !name.is_empty() && name.chars().all(|each| each.is_alphanumeric() || "_-.:$".contains(each));
    (is_quoted || is_plain).then(|| value.trim())
}

/// Removes the quotes. Returns None if the quote is not closed on this line.
fn unquoted(written: &str) -> Option<String> {
    if let Some(rest) = written.strip_prefix('\'') {
        return rest.rsplit_once('\'').map(|(inside, _)| inside.to_owned());
    }
    let Some(rest) = written.strip_prefix('"') else {
        let before_a_comment = written.split(" #").next().unwrap_or_default();
        // Pulumi's script for bash puts a backslash before each bracket and quote.
        let is_escaped = before_a_comment.starts_with(['\\', '/']);
        return Some(if is_escaped { before_a_comment.replace('\\', "") } else { before_a_comment.to_owned() });
    };
    let (mut value, mut characters) = (String::new(), rest.chars());
    loop {
        match characters.next()? {
            '"' => return Some(value),
            '\\' => value.push(match characters.next()? {
                'n' => '\n',
                'r' => '\r',
                other => other,
            }),
            other => value.push(other),
        }
    }
}
