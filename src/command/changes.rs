//! `statecheck changes`.

use super::Session;
use crate::input::files::Files;
use crate::input::listing::what_if::WhatIf;
use crate::model::outcome::Status;
use crate::report::changes::{listing, summary};

pub fn run(session: &Session, file: &str, ignored: &[String], signal_changes: bool) -> u8 {
    let WhatIf { changes, failure, gap } = match WhatIf::read(file, ignored, &Files::without_a_deadline()) {
        Ok(result) => result,
        Err(problem) => return session.refuse(&[problem]),
    };
    session.print(listing(&changes));
    if let Some(doubt) = failure.or(gap) {
        session.console.problems(&[doubt.or_hint("treat it as changed, and deploy")]);
        return Status::Error.exit_code();
    }
    session.print(summary(&changes));
    u8::from(signal_changes && !changes.is_empty())
}
