//! The invariants that each parser must keep on any input. The fuzz targets and the property tests both call these.

use std::rc::Rc;

use serde_json::{Value, json};

use crate::catalogue::{Catalogue, Template, TypeRule};
use crate::condition::{Budget, Condition, Quantifier};
use crate::input::job::Job;
use crate::input::listing::piped::Piped;
use crate::input::listing::terraform;
use crate::input::listing::what_if::{Noise, WhatIf};
use crate::input::{json_file, legacy, rules};
use crate::judge::{Context, History, judge};
use crate::model::check::Check;
use crate::model::environment::Environment;
use crate::model::listing::Entry;
use crate::model::observation::Content;
use crate::model::read::Read;
use crate::model::resource_id::ResourceId;
use crate::model::verdict::Verdict;
use crate::report::words;
use crate::text::{file, is_unprintable, printable};
use crate::trace::Replay;

const WIDGET: &str = "/subscriptions/s/resourceGroups/g/providers/A.B/c/widget";

/// An accepted id is stable when printed and read again, and its path stays below the endpoint.
pub fn resource_id(text: &str) {
    if let Ok(id) = ResourceId::parse(text) {
        assert_eq!(ResourceId::parse(&id.to_string()).as_ref(), Ok(&id), "{text:?}");
        assert!(id.segments().all(|segment| !matches!(segment, "" | "." | "..")), "{text:?}");
        assert!(id.path().starts_with(&id.role_scope()) && id.resource_type().contains('/'), "{text:?}");
    }
}

/// An accepted condition parses to an equal condition after printing, and can be described. It never holds on an empty
/// response, unless it asks for absence.
pub fn condition(text: &str) {
    let Ok(condition) = Condition::parse(text) else {
        return;
    };
    let printed = condition.to_string();
    assert!(
        printed.len() > 4096 || Condition::parse(&printed).as_ref() == Ok(&condition),
        "{text:?} printed as {printed:?}"
    );
    let document = json!({"a": [1, "x", null, [], {"b": true}], "properties": {"a": {"b": [{"c": "é"}, {}]}}});
    if let Ok(evaluation) = condition.evaluate(&document, Quantifier::All, &Budget::for_one_answer()) {
        let evidence = evaluation.evidence(None);
        assert!(words::evidence::unmet(&evidence).contains(&words::evidence::seen(&evidence)));
    }
    let nothing = Value::Null;
    let on_nothing = condition.evaluate(&nothing, Quantifier::Any, &Budget::for_one_answer());
    assert!(printed.ends_with(" absent") || !on_nothing.is_ok_and(|evaluation| evaluation.holds), "{text:?}");
}

/// An accepted duration is within the limit, and can be read back as displayed.
pub fn duration(text: &str) {
    if let Ok(duration) = crate::text::duration::parse(text) {
        assert!(duration <= crate::text::duration::LONGEST);
        assert!(
            crate::text::duration::parse(&crate::text::duration::display(duration))
                .is_ok_and(|again| again.abs_diff(duration).as_secs() < 1),
            "{text:?}"
        );
    }
}

/// Accepted parameters, one to a line, always name a resource and never allow zero polls.
pub fn script_parameters(text: &str) {
    let arguments: Vec<String> = text.lines().map(str::to_owned).collect();
    legacy::starts_with(text);
    if let Ok(request) = legacy::job(&arguments, &Environment::default(), &Catalogue::built_in()) {
        assert!(matches!(&request.plan.checks[..], [only] if only.policy.timing.max_polls != Some(0)), "{text:?}");
    }
}

/// Ignoring a path never adds a change.
pub fn what_if(bytes: &[u8]) {
    let read = |ignored: &[String]| WhatIf::parse(file::decode(bytes)?, &Noise::new(ignored)?);
    if let (Ok(all), Ok(fewer)) = (read(&[]), read(&["tags".to_owned(), "properties.*.a[0]".to_owned()])) {
        assert!(fewer.changes.len() <= all.changes.len());
    }
}

/// An accepted rule can be explained, and its verdict on an answer always has a reason.
pub fn rule_file(bytes: &[u8]) {
    let Ok((rule, _)) = file::decode(bytes).and_then(json_file::parse).and_then(|json| rules::parse(&json)) else {
        return;
    };
    assert!(!crate::report::rule::explain(&rule).is_empty());
    let answer = json!({"name": "n", "properties": {"a": "x", "b": [{"a": WIDGET}, null, 1], "c": "https://h.test/"}});
    let verdict = judged_by(rule, answer);
    assert!(!words::finding::explain(&verdict.finding).reason.with_flags().is_empty());
}

/// The first line of `text` is a template, and the rest is a value from an answer. The template survives printing and
/// parsing, and the value stays inside one path segment when a link is built from the template.
pub fn link_template(text: &str) {
    let (written, value) = text.split_once('\n').unwrap_or((text, ""));
    if let Ok(template) = Template::parse(written) {
        let printed = template.to_string();
        assert_eq!(Template::parse(&printed).map(|again| again.to_string()), Ok(printed), "{written:?}");
    }
    let parts = |kind: &str, address: &str| {
        let rule = rules::parse(
            &json!({"type": "A.B/c", "ready": ["$ exists"], "links": [{"called": "part", kind: address}]}),
        );
        rule.map(|(rule, _)| judged_by(rule, json!({"a": value})).parts).unwrap_or_default()
    };
    for part in ["get", "list", "probe"].into_iter().flat_map(|kind| parts(kind, written)) {
        if let Read::Arm(read) = &*part.read {
            assert!(read.id.segments().all(|segment| !matches!(segment, "" | "." | "..")), "{text:?}");
        }
    }
    for part in parts("get", "{id}/parts/{a}/state").into_iter().chain(parts("probe", "https://h.test/parts/{a}/state"))
    {
        let target = part.read.target();
        let between = target.split_once("/parts/").and_then(|(_, rest)| rest.strip_suffix("/state"));
        assert!(between.is_some_and(|segment| !segment.contains('/')), "{value:?} led to {target}");
    }
}

fn judged_by(rule: TypeRule, answer: Value) -> Verdict {
    let spec = json!({"resourceId": WIDGET, "depth": "deep"}).to_string();
    let mut request = Job::of(&[("STATECHECK_SPEC", spec)].into_iter().collect(), &Catalogue::built_in());
    let check = Check { rule: Some(rule.rule.clone()), type_rule: Some(rule.into()), ..request.plan.checks.remove(0) };
    let context = Context { now: Default::default(), settings: &request.plan.settings, catalogue: &request.catalogue };
    judge(&check, Ok(Content::Document(Rc::new(answer), None).into()), &mut History::default(), &context)
}

/// A Terraform state yields only valid ids. No error quotes the state's contents, even when the state is piped to
/// `--ids`.
pub fn terraform_state(bytes: &[u8]) {
    if let Err(problem) = file::decode(bytes).and_then(Piped::read) {
        assert!(!problem.reason.with_flags().contains("s3cr3t"), "{problem:?}");
    }
    match file::decode(bytes).and_then(terraform::parse) {
        Ok(entries) => {
            let mut to_read = entries.iter().filter(|entry| !matches!(entry, Entry::Skipped(_)));
            assert!(to_read.all(|entry| ResourceId::parse(entry.id()).is_ok()), "{entries:?}");
        }
        Err(problem) => assert!(!problem.reason.with_flags().contains("s3cr3t"), "{problem:?}"),
    }
}

/// Whatever text comes before a signature, printing shows neither the signature nor anything that a terminal or a
/// pipeline would obey.
pub fn outside_text(text: &str) {
    let printed = printable(&format!("{text} https://h.test/a?sig=hushhush"));
    assert!(!printed.contains(is_unprintable) && !printed.contains("##[") && !printed.contains("##vso["), "{text:?}");
    assert!(text.contains("hushhush") || !printed.contains("hushhush"), "{text:?}");
}

/// Any file is either refused or replayed to the end, and a run is ready only if it has seen each of its checks.
pub fn trace(bytes: &[u8]) {
    if let Ok(replay) = file::decode(bytes).and_then(|text| Replay::new(&text, &[], &Catalogue::built_in())) {
        let outcome = replay.play(|_, _| {});
        assert!(outcome.exit_code() != 0 || outcome.checks.iter().all(|state| state.polls > 0));
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// The sample with one byte changed, and with a piece of itself put in somewhere.
    fn mutated(sample: &str, random: &mut Rng) -> Vec<u8> {
        let mut bytes = sample.as_bytes().to_vec();
        let (at, from) = (random.usize(..bytes.len()), random.usize(..bytes.len()));
        match random.bool() {
            true => bytes[at] = random.u8(..),
            false => drop(bytes.splice(at..at, sample.bytes().skip(from).take(random.usize(..12)))),
        }
        bytes
    }

    #[test]
    fn slightly_broken_input_keeps_each_invariant() {
        let rule = r#"{"type":"A.B/c","ready":["a == x"],"links":[{"called":"p","each":"b","get":"{a}/d/{name}"}],"hints":[{"then":"`az {id}`"}]}"#;
        let state = json!({"format_version": "1.0", "values": {"root_module": {"resources": [
            {"mode": "managed", "type": "azurerm_a_association", "values": {"key": "s3cr3t", "id": format!("{WIDGET}|{WIDGET}")}},
        ]}}});
        assert!(rules::parse(&serde_json::from_str(rule).unwrap()).is_ok());
        assert_eq!(terraform::parse(state.to_string()).unwrap().len(), 1);
        let mut random = Rng::with_seed(1);
        for _ in 0..1000 {
            rule_file(&mutated(rule, &mut random));
            terraform_state(&mutated(&state.to_string(), &mut random));
            trace(&mutated(include_str!("../tests/traces/hub.ready.jsonl"), &mut random));
            link_template(&String::from_utf8_lossy(&mutated("{id}/b/{a|name}?c={{}}\nx.y", &mut random)));
            outside_text(&String::from_utf8_lossy(&mutated("é\"key\": 'a:b@c?d=e' #vso[ Bearer %3D", &mut random)));
        }
    }
}
