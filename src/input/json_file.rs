//! Parses JSON that people write or save, within size limits, and reports where a mistake is.

use std::borrow::Cow;
use std::cell::Cell;

use serde::de::DeserializeOwned;

use crate::text::json::Tally;
use crate::text::{Problem, closest, cut, quoted};

const MAX_DEPTH: usize = 128;
const MAX_VALUES: usize = 4_000_000;
/// The memory limit for a spec or a list of rules or ids. Converting them to typed values takes a few times more.
const MAX_SETTINGS_BYTES: usize = 96 << 20;

/// Parses a file that is kept whole. Comments and trailing commas are allowed.
pub fn parse<T: DeserializeOwned>(text: String) -> Result<T, Problem> {
    parse_within(text, &Cell::new(MAX_SETTINGS_BYTES))
}

/// Like [`parse`], but subtracts the memory that the value needs from the budget in `room`.
pub fn parse_within<T: DeserializeOwned>(text: String, room: &Cell<usize>) -> Result<T, Problem> {
    deserialize(text, room)
}

/// Parses a file of which `T` keeps only a small part, so the memory that the whole file would take is not limited.
pub fn skim<T: DeserializeOwned>(text: String) -> Result<T, Problem> {
    deserialize(text, &Cell::new(usize::MAX))
}

/// Like [`skim`], for text that may hold secrets and may have several consecutive documents. An error gives only the
/// position, since the parser's message would quote the value there.
pub fn skim_secret_documents<T: DeserializeOwned>(
    text: &str,
    mut take: impl FnMut(T) -> Result<(), Problem>,
) -> Result<(), Problem> {
    let explain = |error: serde_json::Error| match error.is_data() {
        true => Problem::new(format!("it has something unexpected at line {} column {}", error.line(), error.column())),
        false => explain(&error),
    };
    // Concatenated files keep their byte order marks.
    let text = if text.contains('\u{feff}') { text.replace('\u{feff}', "").into() } else { Cow::from(text) };
    let bytes = prepared(&text, &Cell::new(usize::MAX))?;
    let mut parser = serde_json::Deserializer::from_slice(&bytes);
    parser.disable_recursion_limit();
    parser.into_iter().try_for_each(|document| take(document.map_err(explain)?))
}

/// Whether an object or a list comes first, after any comments.
pub fn starts_like_json(text: &str) -> bool {
    let text = text.trim_start();
    let has_a_comment = text.starts_with("//") || text.starts_with("/*");
    text.starts_with(['{', '['])
        || (has_a_comment && matches!(without_comments(text).trim_ascii_start(), [b'{' | b'[', ..]))
}

/// Blanks the lines of Terragrunt's own log, which appear between its documents when stdout and stderr go to one file.
pub fn without_terragrunt_log(text: String) -> Result<String, Problem> {
    if text.lines().all(|line| log_level(line).is_none()) {
        return Ok(text);
    }
    let blanked = |(line, number): (_, usize)| match log_level(line) {
        None => Ok(line),
        Some("INFO" | "WARN" | "DEBUG" | "TRACE" | "STDERR") => Ok("\n"),
        Some("STDOUT") => Err(Problem::new(format!("line {number} is Terraform's output inside Terragrunt's log"))
            .hint("ask Terragrunt for JSON, which it prints as it is")),
        Some(_) => {
            Err(Problem::new(format!("line {number} is an error in Terragrunt's log, so a unit may be missing"))
                .hint("fix that error, and run Terragrunt again"))
        }
    };
    text.split_inclusive('\n').zip(1..).map(blanked).collect()
}

/// The log level of a line such as `16:14:46.042 INFO   [app] ...`.
fn log_level(line: &str) -> Option<&str> {
    let (time, rest) = line.split_at_checked("16:14:46.042".len())?;
    let is_a_time = time.replace(|each: char| each.is_ascii_digit(), "0") == "00:00:00.000";
    rest.split_whitespace().next().filter(|_| is_a_time)
}

pub fn too_dense() -> Problem {
    Problem::new("it holds too many values to fit in memory")
        .hint("split it over several runs, each within the limit of 10,000 checks")
}

/// Blanks what a tool printed above its JSON, such as Bicep's upgrade notice. Line numbers stay as they are.
pub fn without_notices(text: String) -> String {
    let starts_json = |line: &str| match line.strip_prefix('[') {
        // A notice may start like `[WARN]`.
        Some(rest) => rest.trim_start().chars().next().is_none_or(|next| "{]\"".contains(next)),
        None => line.starts_with('{'),
    };
    let first_line = text.trim_start().lines().next().unwrap_or_default();
    if starts_json(first_line) || first_line.starts_with('/') {
        return text;
    }
    // An indented line does not start the JSON. It belongs to some other text, such as what-if's own listing.
    match text.split_inclusive('\n').position(starts_json) {
        Some(notices) => "\n".repeat(notices) + &text.split_inclusive('\n').skip(notices).collect::<String>(),
        None => text,
    }
}

fn deserialize<T: DeserializeOwned>(text: String, room: &Cell<usize>) -> Result<T, Problem> {
    let bytes = prepared(&text, room)?;
    drop(text);
    let mut parser = serde_json::Deserializer::from_slice(&bytes);
    parser.disable_recursion_limit();
    T::deserialize(&mut parser).and_then(|value| parser.end().map(|()| value)).map_err(|error| explain(&error))
}

/// Returns the text without its comments, if it starts as JSON does and is within the limits.
fn prepared(text: &str, room: &Cell<usize>) -> Result<Vec<u8>, Problem> {
    let bytes = without_comments(text);
    match bytes.trim_ascii_start().first() {
        None => return Err(Problem::new("it is empty")),
        Some(b'{' | b'[') => check_size(&bytes, room)?,
        Some(_) => {
            let line =
                1 + bytes.iter().take_while(|byte| byte.is_ascii_whitespace()).filter(|byte| **byte == b'\n').count();
            return Err(Problem::new(format!("it is not JSON: expected `{{` at line {line}")));
        }
    }
    Ok(bytes)
}

fn without_comments(text: &str) -> Vec<u8> {
    let text = text.trim_end_matches(['\0', '\x1a']);
    // A lone CR ends a comment and a line too. Inside a string neither character is allowed.
    let text =
        if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { Cow::from(text) };
    let mut bytes = text.as_bytes().to_vec();
    // A misplaced `/` stops the comment stripping. The JSON parser then reports the position.
    let _ = json_strip_comments::strip_slice(&mut bytes);
    restore_line_ends(&mut bytes, text.as_bytes());
    bytes
}

/// Blanking a block comment also blanks its line ends, which would shift every later line number.
fn restore_line_ends(stripped: &mut [u8], original: &[u8]) {
    for (byte, was) in stripped.iter_mut().zip(original) {
        if *was == b'\n' {
            *byte = b'\n';
        }
    }
}

/// Bounds nesting and memory, also in the parts that the parser would skip.
fn check_size(json: &[u8], room: &Cell<usize>) -> Result<(), Problem> {
    let mut tally = Tally::default();
    for byte in json {
        tally.add(*byte);
        let line = tally.line_breaks + 1;
        if tally.depth > MAX_DEPTH {
            return Err(Problem::new(format!("it is nested deeper than the limit of {MAX_DEPTH} at line {line}")));
        }
        if tally.values > MAX_VALUES {
            return Err(Problem::new(format!("it passes the limit of 4 million values at line {line}")));
        }
    }
    room.set(room.get().checked_sub(tally.weight).ok_or_else(too_dense)?);
    Ok(())
}

pub fn explain(error: &serde_json::Error) -> Problem {
    // A value that was parsed earlier has no line or column.
    let place =
        if error.line() == 0 { String::new() } else { format!(" at line {} column {}", error.line(), error.column()) };
    let message = error.to_string();
    let message = message.strip_suffix(&place).unwrap_or(&message);
    if let Some((key, known)) =
        message.strip_prefix("unknown field `").and_then(|rest| rest.rsplit_once("`, expected "))
    {
        let hint = match closest(key, known.split('`').skip(1).step_by(2)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "`statecheck schema` lists the keys".to_owned(),
        };
        return Problem::new(format!("unknown key {}{place}", quoted(key))).hint(hint);
    }
    // The parser quotes a misplaced string, which may be a URL with a secret in its query.
    let message = match (message.split_once('?'), message.rsplit_once("\", expected")) {
        (Some((start, _)), Some((_, expected))) => format!("{start}…\", expected{expected}"),
        _ => message.to_owned(),
    };
    let message = if error.is_eof() { "the JSON ends too early".to_owned() } else { cut(&message, 300) };
    Problem::new(format!("{message}{place}"))
}
