//! Reads `--body`. No message quotes the body.

use super::files::Files;
use super::options::Options;
use crate::model::read::{Body, BodySource, Method};
use crate::text::{Message, Problem, file, message};

/// What a dry run writes in place of a body that was given as text.
pub const NOT_SHOWN: &str = "@(the body is not shown: save it in a file, and name that here)";

pub fn read(options: &Options, files: &Files) -> Result<Option<Body>, Problem> {
    let Some(given) = &options.body else {
        return Ok(None);
    };
    if options.method != Some(Method::Post) {
        return Err(needs_post("--body"));
    }
    let body = match given.strip_prefix('@') {
        Some(path) => {
            // The label describes the file, so the message must not treat it as the value of `--body`.
            let place = || message!("{} {}", Message::from("--body"), file::label(path));
            let text = files.read(path).map_err(|problem| problem.within(place()))?;
            Body { text: text.into(), source: BodySource::File(path.into()) }
        }
        None => Body { text: given.as_str().into(), source: BodySource::Text },
    };
    if body.text.trim().is_empty() {
        return Err(Problem::new("--body is empty; was a variable unset?"));
    }
    let too_much = || Problem::new("the bodies of all checks together are too large").hint("split the spec");
    files.room.set(files.room.get().checked_sub(body.text.len()).ok_or_else(too_much)?);
    Ok(Some(body))
}

pub fn needs_post(what: &'static str) -> Problem {
    Problem::new(message!("{} is sent only with POST", Message::from(what))).hint("add --method POST")
}
