//! Replays each case of each rule from its trace. This shows that a trace keeps all that the judge reads.

use regex_lite::Regex;

use super::{RuleWithCases, all_rules, assert_none};
use crate::model::outcome::Outcome;
use crate::report::words;
use crate::trace::Replay;

/// Summarises the outcome. All GUIDs are masked, since a trace replaces most of them.
fn summarise(outcome: &Outcome, guid: &Regex) -> String {
    let error = outcome.error.as_ref().map(|error| words::run_error(error).reason.with_flags());
    let checks = outcome.checks.iter().map(|state| {
        let related: Vec<_> = state.related.iter().map(|related| (&related.part.target, related.state)).collect();
        format!("{:?} {:?} {} {related:?}", state.status, state.proof(), state.seen.unchecked.len())
    });
    guid.replace_all(&format!("{error:?} {:?} {}", checks.collect::<Vec<_>>(), outcome.skipped.len()), "GUID")
        .into_owned()
}

#[test]
fn every_case_ends_the_same_when_it_is_replayed() {
    let (file, guid) = (tempfile::NamedTempFile::new().unwrap(), Regex::new("[0-9a-f]{8}-[0-9a-f-]{27}").unwrap());
    let mut complaints = Vec::new();
    for RuleWithCases { path, cases, catalogue, .. } in all_rules() {
        for case in &cases.cases {
            let traced = summarise(&cases.trace(case, &catalogue, file.path()), &guid);
            let replay = Replay::new(&std::fs::read_to_string(file.path()).unwrap(), &[], &catalogue).unwrap();
            let replayed = summarise(&replay.play(|_, _| {}), &guid);
            if replayed != traced {
                complaints.push(format!("{} | {} | {replayed} and not {traced}", path.display(), case.name));
            }
        }
    }
    assert_none(&complaints);
}
