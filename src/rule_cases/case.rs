//! The format of a file of cases, and the code that runs a case through the real `Run`, with every read answered from
//! the file.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::catalogue::Catalogue;
use crate::input::job::Job;
use crate::model::observation::{Answer, Content, Observation, StatusAnswer};
use crate::model::outcome::{Outcome, Status};
use crate::model::read::{Body, Method, Read};
use crate::model::resource_id::ResourceId;
use crate::model::service_error::ServiceError;
use crate::model::trouble::Trouble;
use crate::report::words;
use crate::run::{Effect, Input, Run};
use crate::trace::Recorder;

/// The principal that every case is run as.
const CALLER: &str = "11111111-1111-1111-1111-111111111111";
/// The time of every answer.
const NOW: &str = "2030-01-01T00:00:00Z";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CaseFile {
    id: String,
    /// A complete answer, which each case modifies.
    answer: Value,
    /// The answers to related reads, by path. `{id}` stands for the id above. A number is an HTTP status. A string such
    /// as `422 SomeCode` is a status with an error code, optionally followed by a message.
    #[serde(default)]
    reads: BTreeMap<String, Value>,
    /// For each field that the rule needs in order to be ready: why it is right to wait if Azure omits that field.
    #[serde(default, rename = "waitsWithout")]
    pub waits_without: BTreeMap<String, String>,
    pub cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    /// Merge patches for the file's `answer` and `reads`.
    change: Option<Value>,
    reads: Option<Value>,
    /// Keys of a spec.
    pub options: Option<Value>,
    state: String,
    proof: Option<Value>,
    #[serde(default)]
    message: String,
    hint: Option<String>,
    #[serde(default)]
    unchecked: Vec<String>,
    #[serde(default)]
    links: Vec<String>,
}

#[derive(PartialEq, Serialize)]
pub struct Ending {
    pub state: String,
    proof: Option<Value>,
    pub message: String,
    pub hint: Option<String>,
    /// The reason for each part that was not checked.
    unchecked: Vec<String>,
    /// Every read after the first.
    links: Vec<String>,
}

impl Case {
    pub fn expected(&self) -> Ending {
        let Self { state, proof, message, hint, unchecked, links, .. } = self;
        Ending {
            state: state.clone(),
            proof: proof.clone(),
            message: message.clone(),
            hint: hint.clone(),
            unchecked: unchecked.clone(),
            links: links.clone(),
        }
    }
}

impl CaseFile {
    pub fn answer_in(&self, case: &Case) -> Value {
        let mut answer = self.answer.clone();
        case.change.iter().for_each(|change| patch(&mut answer, change));
        answer
    }

    pub fn run(&self, case: &Case, catalogue: &Catalogue) -> Ending {
        self.run_with(self.answer_in(case), case, catalogue)
    }

    pub fn run_with(&self, answer: Value, case: &Case, catalogue: &Catalogue) -> Ending {
        let (run, reads) = self.perform(answer, case, catalogue, None);
        self.ending(&run, reads)
    }

    /// Runs the case, and writes its trace to this file.
    pub fn trace(&self, case: &Case, catalogue: &Catalogue, file: &Path) -> Outcome {
        self.perform(self.answer_in(case), case, catalogue, Some(file)).0.finish()
    }

    fn perform(&self, answer: Value, case: &Case, catalogue: &Catalogue, trace: Option<&Path>) -> (Run, Vec<String>) {
        let mut answers = json!(self.reads);
        answers["{id}"] = answer;
        case.reads.iter().for_each(|reads| patch(&mut answers, reads));
        let mut spec = json!({"resourceId": self.id, "once": true});
        case.options.iter().for_each(|options| patch(&mut spec, options));
        let job = Job::of(&[("STATECHECK_SPEC", spec.to_string())].into_iter().collect(), catalogue);
        let mut recorder = trace.map(|file| Recorder::begin(file, &job.plan, &job.own_rules, 0));
        let (mut run, now) = (Run::new(job.plan, job.catalogue, 0).unwrap(), Duration::ZERO);
        let (mut effects, mut reads) = (VecDeque::from(run.step(now, Input::Clock)), Vec::new());
        while let Some(effect) = effects.pop_front() {
            if let Effect::Read(order) = effect {
                let path = order.check.read.target().replace(&self.id, "{id}");
                let observation = observe(&order.check.read, &answers[&path]);
                if let Some(recorder) = &mut recorder {
                    let asked = recorder.ask(&order, now);
                    recorder.record(&order, asked, now, &observation, run.catalogue());
                }
                reads.push(describe(&order.check.read, path));
                effects.extend(run.step(now, Input::Observed(order.ticket, observation)));
            }
        }
        recorder.into_iter().for_each(|recorder| recorder.finish(run.outcome()).unwrap());
        (run, reads)
    }

    fn ending(&self, run: &Run, mut reads: Vec<String>) -> Ending {
        let Some(mut state) = run.outcome().checks.first().cloned() else {
            let message = words::why_skipped(&run.outcome().skipped[0].why).with_flags();
            return Ending {
                state: "skipped".to_owned(),
                proof: None,
                message,
                hint: None,
                unchecked: Vec::new(),
                links: reads,
            };
        };
        // Every case polls only once, so the hint that only one poll was made is dropped.
        state.latest.gave_up = None;
        let (problem, is_ready) = (words::explain_check(&state), state.status == Status::Ready);
        Ending {
            state: if state.status == Status::TimedOut { "pending" } else { state.status.word() }.to_owned(),
            proof: state.proof().map(|proof| json!(proof)),
            message: problem.on_one_line().with_flags().replace(&self.id, "{id}"),
            unchecked: state
                .seen
                .unchecked
                .iter()
                .map(|each| words::part::why_not_seen(&each.why).reason.with_flags())
                .collect(),
            hint: problem.hint.filter(|_| !is_ready).map(|hint| hint.with_flags()),
            links: reads.split_off(1),
        }
    }

    /// Whether a command says which resource it is about.
    pub fn is_named_in(&self, command: &str) -> bool {
        let id = ResourceId::parse(&self.id).unwrap();
        // In a group's case, the command names a resource that was in the group, and not the group itself.
        if id.is_scope() && command.contains("name ") {
            return true;
        }
        let names = [Some(id.name().to_owned()), id.parent().map(|parent| parent.name().to_owned())];
        command.split(' ').any(|word| word.starts_with("/subscriptions/") || names.contains(&Some(word.to_owned())))
    }
}

/// Describes the request, including every detail that a rule can choose.
fn describe(read: &Read, path: String) -> String {
    match read {
        Read::Arm(read) if read.method == Method::Post => format!("POST {path}{}", sending(&read.body)),
        Read::Arm(read) if read.method == Method::Head => format!("HEAD {path}"),
        Read::Url(probe) => {
            let token = probe.audience.iter().map(|audience| format!(" with a token for {audience}"));
            let headers = probe.headers.keys().map(|name| format!(" with {name}"));
            [probe.url.expose().to_string()]
                .into_iter()
                .chain(token)
                .chain(headers)
                .chain([sending(&probe.body)])
                .collect()
        }
        _ => path,
    }
}

fn sending(body: &Option<Body>) -> String {
    body.as_ref().map(|body| format!(" sending {}", body.text)).unwrap_or_default()
}

fn observe(read: &Read, answer: &Value) -> Observation {
    let status = |text: &str| {
        let mut words = text.splitn(3, ' ');
        let status = words.next().unwrap().parse().unwrap();
        let code = words.next().or((status == 404).then_some("ResourceNotFound")).map(str::to_owned);
        let error = ServiceError { code, message: words.next().unwrap_or_default().to_owned(), ..Default::default() };
        Content::Status(Box::new(StatusAnswer { status, error, ..StatusAnswer::default() }))
    };
    let content = match answer {
        Value::Null if read.is_endpoint() => Content::Unreachable(Trouble::CutOff),
        Value::Null => status("404"),
        Value::Number(number) => status(&number.to_string()),
        Value::String(text) => status(text),
        document => Content::Document(document.clone().into(), None),
    };
    Ok(Answer { caller: Some(CALLER.into()), time: NOW.parse().unwrap(), ..content.into() })
}

/// RFC 7386: objects are merged, null removes, and anything else replaces.
pub fn patch(target: &mut Value, change: &Value) {
    let (Value::Object(members), Value::Object(changes)) = (&mut *target, change) else {
        *target = change.clone();
        return;
    };
    for (key, change) in changes {
        if change.is_null() {
            members.remove(key);
        } else {
            patch(members.entry(key).or_insert(Value::Null), change);
        }
    }
}
