//! Tests that a trace leaks nothing, and that a replay never guesses at data that the trace lacks.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Recorder, Replay};
use crate::catalogue::Catalogue;
use crate::input::job::Job;
use crate::model::observation::{Content, StatusAnswer};
use crate::model::outcome::Status;
use crate::model::service_error::ServiceError;
use crate::run::{Effect, Input, Run};

const HUB: &str = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualHubs/hub";
const WIDGET: &str = "/subscriptions/s/resourceGroups/g/providers/A.B/widgets/w";
/// Neither marker looks like a secret, so only the allow-list can keep them out of a trace.
const MARKERS: [&str; 2] = ["hushword", "7041952"];

fn document(value: Value) -> Content {
    Content::Document(Rc::new(value), None)
}

/// Runs one poll in which every read gets this answer. Returns the run's status, its trace, and whether the trace is
/// complete.
fn traced_with_size_limit(mut spec: Value, answer: &Content, size_limit: usize) -> (Status, String, bool) {
    spec["once"] = true.into();
    let job = Job::of(&[("STATECHECK_SPEC", spec.to_string())].into_iter().collect(), &Catalogue::built_in());
    let (file, now) = (tempfile::NamedTempFile::new().unwrap(), Duration::ZERO);
    let mut recorder = Recorder::with_size_limit(file.path(), &job.plan, &job.own_rules, 0, size_limit);
    let mut run = Run::new(job.plan, job.catalogue, 0).unwrap();
    let mut effects = VecDeque::from(run.step(now, Input::Clock));
    while let Some(effect) = effects.pop_front() {
        if let Effect::Read(order) = effect {
            let observation = Ok(answer.clone().into());
            let asked = recorder.ask(&order, now);
            recorder.record(&order, asked, now, &observation, run.catalogue());
            effects.extend(run.step(now, Input::Observed(order.ticket, observation)));
        }
    }
    let is_complete = recorder.finish(run.outcome()).is_ok();
    (run.finish().status(), std::fs::read_to_string(file.path()).unwrap(), is_complete)
}

fn traced(spec: Value, answer: &Content) -> (Status, String) {
    let (status, trace, is_complete) = traced_with_size_limit(spec, answer, usize::MAX);
    assert!(is_complete);
    (status, trace)
}

fn replayed(trace: &str, rules: Option<Value>) -> Status {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), rules.unwrap_or(json!([])).to_string()).unwrap();
    let rules = [file.path().to_str().unwrap().to_owned()];
    Replay::new(trace, &rules, &Catalogue::built_in()).unwrap().play(|_, _| {}).status()
}

/// Builds a tree whose leaves are all markers. Each key is a marker too, or a common name that might be kept by
/// mistake.
fn markers(random: &mut Rng, depth: usize) -> Value {
    const KEYS: [&str; 10] = ["hushword", "value", "name", "id", "code", "message", "tags", "settings", "type", "key"];
    match random.u8(..if depth == 0 { 2 } else { 5 }) {
        0 => MARKERS[0].into(),
        1 => MARKERS[1].parse::<u64>().unwrap().into(),
        2 => (0..random.usize(1..3)).map(|_| markers(random, depth - 1)).collect(),
        _ => (0..random.usize(1..4)).map(|_| (KEYS[random.usize(..KEYS.len())], markers(random, depth - 1))).collect(),
    }
}

/// Adds members that no rule reads to every object.
fn add_markers(value: &mut Value, random: &mut Rng) {
    match value {
        Value::Object(members) => {
            members.values_mut().for_each(|member| add_markers(member, random));
            for key in ["hushword", "notes", "tags"] {
                members.insert(key.to_owned(), markers(random, 3));
            }
        }
        Value::Array(elements) => elements.iter_mut().for_each(|element| add_markers(element, random)),
        _ => {}
    }
}

#[test]
fn no_marker_in_an_unread_field_a_header_a_query_or_a_body_reaches_the_trace() {
    let hush = MARKERS[0];
    let error = json!({"code": "Conflict", "message": hush, "details": [{"code": "Inner", "message": hush}]});
    let url = json!({
        "url": format!("https://a.test/health?{hush}={hush}"), "method": "POST", "body": hush, "headers": {hush: hush},
        "until": "body.state == ok", "capture": {"session": "body.session"},
    });
    let own_rule = json!({"type": "A.B/widgets", "apiVersion": "2024-01-01", "proof": "exists", "links": [
        {"called": "api", "try": true, "probe": format!("https://a.test/?k={hush}"), "headers": {"k": hush}, "body": {"k": hush}},
    ]});
    let cases = [
        (
            json!({"resourceId": HUB}),
            json!({"properties": {"provisioningState": "Succeeded", "routingState": "Provisioned"}}),
        ),
        (json!({"resourceId": HUB}), json!({"properties": {"provisioningState": "Failed", "error": error}})),
        (
            json!({"resourceId": format!("{WIDGET}?sig={hush}")}),
            json!({"properties": {"provisioningState": "Updating"}}),
        ),
        (
            json!({"resourceId": HUB.trim_end_matches("/hub")}),
            json!({"value": [{"properties": {"provisioningState": "Failed"}}]}),
        ),
        (json!({"resourceId": WIDGET, "rules": [own_rule]}), json!({"properties": {}})),
        (url, json!({"status": 200, "headers": {"set-cookie": hush}, "body": {"state": "ok", "session": hush}})),
        (
            json!({"resourceId": format!("{WIDGET}/listKeys"), "method": "POST", "body": hush, "until": "keys[0].value exists"}),
            json!({"keys": [{"value": hush}]}),
        ),
    ];
    for seed in 0..200 {
        let (spec, mut answer) = cases[seed % cases.len()].clone();
        add_markers(&mut answer, &mut Rng::with_seed(seed as u64));
        let (status, trace) = traced(spec, &document(answer));
        assert!(MARKERS.iter().all(|marker| !trace.contains(marker)), "seed {seed}: {trace}");
        assert_eq!(replayed(&trace, None), status, "seed {seed}: {trace}");
    }
}

#[test]
fn a_secret_that_a_condition_compares_gets_a_stand_in_on_both_sides() {
    for (condition, status) in [
        ("adminPassword == hushword", Status::Ready),
        ("adminPassword != hushword", Status::TimedOut),
        ("adminPassword == other", Status::TimedOut),
        ("adminPassword contains shwo", Status::Ready),
        ("adminPassword startsWith hush", Status::Ready),
    ] {
        let answer = document(json!({"properties": {"adminPassword": "hushword"}}));
        let (seen, trace) = traced(json!({"resourceId": WIDGET, "until": condition}), &answer);
        assert!(!trace.contains("shwo") && !trace.contains("hush"), "{trace}");
        assert_eq!((seen, replayed(&trace, None)), (status, status), "{condition}");
    }
}

#[test]
fn a_filter_still_finds_its_element_in_an_answer_that_may_hold_secrets() {
    let until = "$.keys[?@.name == 'key-2'].state == Active";
    let spec = json!({"resourceId": format!("{WIDGET}/listKeys"), "method": "POST", "until": until});
    let keys = json!([{"name": "hushword-1", "state": "Off"}, {"name": "key-2", "state": "Active"}]);
    let (status, trace) = traced(spec, &document(json!({"keys": keys})));
    assert!(!trace.contains("hushword"), "{trace}");
    assert_eq!((status, replayed(&trace, None)), (Status::Ready, Status::Ready));
}

#[test]
fn only_the_matched_part_of_an_error_message_is_kept() {
    let message = "The specified container does not exist. Ask hushword.";
    let error = ServiceError {
        code: Some("ContainerOperationFailure".into()),
        message: message.into(),
        ..ServiceError::default()
    };
    let answer = Content::Status(Box::new(StatusAnswer { status: 404, error, ..StatusAnswer::default() }));
    let (status, trace) = traced(json!({"resourceId": format!("{WIDGET}/containers/c"), "deleted": true}), &answer);
    assert!(
        trace.contains("The specified container does not exist (removed)") && !trace.contains("hushword"),
        "{trace}"
    );
    assert_eq!((status, replayed(&trace, None)), (Status::Ready, Status::Ready));
}

#[test]
fn a_guid_gets_the_same_stand_in_everywhere_regardless_of_case() {
    let (subscription, principal) = ("abcdabcd-1234-4321-abcd-abcdabcdabcd", "12341234-aaaa-4bbb-8ccc-dddddddddddd");
    let spec = json!({
        "resourceId": WIDGET.replace("/s/", &format!("/{subscription}/")),
        "until": [format!("owner == {principal}"), format!("scope contains {subscription}")],
    });
    let answer =
        json!({"properties": {"owner": principal.to_uppercase(), "scope": format!("/subscriptions/{subscription}")}});
    let (status, trace) = traced(spec, &document(answer));
    assert!(![subscription, principal].iter().any(|guid| trace.to_lowercase().contains(guid)), "{trace}");
    assert_eq!((status, replayed(&trace, None)), (Status::Ready, Status::Ready));
}

#[test]
fn a_patch_can_read_only_fields_that_were_kept_or_never_sent() {
    let properties = json!({
        "provisioningState": "Succeeded", "routingState": "Provisioned", "colour": "red", "sku": {"tier": "Basic"},
        "routers": [{"state": "Up", "zone": 1}],
    });
    let (_, trace) = traced(json!({"resourceId": HUB}), &document(json!({"properties": properties})));
    for (condition, status) in [
        ("colour == red", Status::Error),
        ("COLOUR exists", Status::Error),
        ("sku.tier == Basic", Status::Error),
        ("routers[*].zone == 1", Status::Error),
        ("$..tier exists", Status::Error),
        ("$.properties[?@ == 'red'] exists", Status::Error),
        ("routers[*].state == Up", Status::Failed),
        ("shape == round", Status::Ready),
    ] {
        let patch = json!({"type": "Microsoft.Network/virtualHubs", "extends": true, "failed": [condition]});
        assert_eq!(replayed(&trace, Some(patch)), status, "{condition}");
    }
}

#[test]
fn the_run_continues_when_its_trace_reaches_the_size_limit() {
    let checks: Vec<Value> = (0..20).map(|number| json!({"resourceId": format!("{WIDGET}{number}")})).collect();
    let answer = document(json!({"properties": {"provisioningState": "Succeeded"}}));
    let (_, whole) = traced(json!({"checks": checks}), &answer);
    assert_eq!(whole.matches("Succeeded").count(), 1, "a repeated answer is stored once");
    let (status, trace, is_complete) = traced_with_size_limit(json!({"checks": checks}), &answer, whole.len() - 1000);
    assert_eq!((status, is_complete), (Status::Ready, false));
    assert!(trace.len() <= whole.len() - 1000);
    assert_eq!(replayed(&trace, None), Status::Error);
}
