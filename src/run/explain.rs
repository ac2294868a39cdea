//! Reads that only say why a check is not ready. No look waits for them, and they change no status.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use super::look::MAX_LEVEL;
use super::{Effect, Order, Purpose, Run, Ticket};
use crate::judge::judge;
use crate::model::check::Check;
use crate::model::observation::{Observation, retry_after};
use crate::model::outcome::Status;
use crate::model::related::{Cause, Explanation};
use crate::model::service_error::ServiceError;
use crate::model::verdict::State;

/// How long a run that has its result goes on, to say why.
const PATIENCE: Duration = Duration::from_secs(10);
const MAX_TRIES: u32 = 3;
const PAUSE_AFTER_A_FAULT: Duration = Duration::from_millis(500);

/// One check's explainers, by key. They stay from look to look, so that its message does not flicker.
#[derive(Default)]
pub struct Explainers {
    all: BTreeMap<String, Explainer>,
    /// What the check's own answers name.
    own_causes: Vec<Cause>,
    /// Counts the looks. An explainer is read once in each, which ends cycles.
    round: u32,
    awaited: usize,
}

struct Explainer {
    check: Check,
    /// The key of the explainer that the look itself named, and how many links lead on from there.
    origin: (String, usize),
    round: u32,
    tries: u32,
    is_awaited: bool,
    not_before: Duration,
    said: Vec<ServiceError>,
    causes: Vec<Cause>,
}

impl Run {
    /// Brings a check's explainers in line with its latest look.
    pub(super) fn explain(&mut self, index: usize, wanted: Vec<Check>, own_causes: Vec<Cause>) {
        let explainers = &mut self.nodes[index].explainers;
        let keys: HashSet<String> = wanted.iter().map(path).collect();
        self.parts -= explainers.all.len();
        explainers.all.retain(|_, explainer| keys.contains(&explainer.origin.0));
        self.parts += explainers.all.len();
        explainers.awaited = explainers.all.values().filter(|explainer| explainer.is_awaited).count();
        (explainers.round, explainers.own_causes) = (explainers.round.wrapping_add(1), own_causes);
        for check in wanted {
            self.want(index, (path(&check), 0), check);
        }
        self.publish(index);
    }

    /// Holds the end of the run for the explainers of a check that has just ended.
    pub(super) fn await_explanations(&mut self, index: usize) {
        if self.nodes[index].explainers.awaited > 0 {
            self.unexplained.insert(index);
            self.explain_until = self.settings.timeout.min(self.now() + PATIENCE);
        }
    }

    fn want(&mut self, index: usize, origin: (String, usize), check: Check) {
        let has_room = self.room() > 0 && origin.1 < MAX_LEVEL;
        let (explainers, key) = (&mut self.nodes[index].explainers, path(&check));
        let round = explainers.round;
        match explainers.all.get_mut(&key) {
            Some(known) if known.is_awaited || known.round == round => return,
            Some(known) => (known.round, known.tries) = (round, 0),
            None if has_room => {
                explainers.all.insert(key.clone(), Explainer::new(check, origin, round));
                self.parts += 1;
            }
            None => return,
        }
        self.read_explainer(index, key);
    }

    fn read_explainer(&mut self, index: usize, key: String) {
        let (now, deadline) = (self.now(), self.settings.timeout);
        let explainers = &mut self.nodes[index].explainers;
        let Some(explainer) = explainers.all.get_mut(&key).filter(|each| each.not_before.max(now) < deadline) else {
            return;
        };
        (explainer.is_awaited, explainer.tries) = (true, explainer.tries + 1);
        explainers.awaited += 1;
        self.effects.push(Effect::Read(Order {
            ticket: Ticket { check: index, purpose: Purpose::Explain(key) },
            read: Rc::clone(&explainer.check.read),
            not_before: explainer.not_before,
            request_timeout: explainer.check.policy.timing.request_timeout,
            cutoff: deadline,
        }));
    }

    pub(super) fn take_in_explanation(&mut self, index: usize, key: String, observation: Observation) {
        let now = self.now();
        let explainers = &mut self.nodes[index].explainers;
        let Some(explainer) = explainers.all.get_mut(&key).filter(|explainer| explainer.is_awaited) else {
            return;
        };
        explainer.is_awaited = false;
        explainers.awaited -= 1;
        explainer.not_before = now + retry_after(&observation).unwrap_or_default();
        let verdict = judge(&explainer.check, observation, false, &self.catalogue);
        if verdict.state != State::Fault {
            (explainer.said, explainer.causes) = (verdict.finding.azures_words().to_vec(), verdict.causes);
            let (first, level) = explainer.origin.clone();
            for next in verdict.explainers {
                self.want(index, (first.clone(), level + 1), next);
            }
        } else if explainer.tries < MAX_TRIES && self.outcome.checks[index].status != Status::Pending {
            // While the check is pending, its next look is the next try.
            explainer.not_before = explainer.not_before.max(now + PAUSE_AFTER_A_FAULT * explainer.tries);
            self.read_explainer(index, key);
        }
        if self.nodes[index].explainers.awaited == 0 {
            self.unexplained.remove(&index);
            self.publish(index);
        }
    }

    /// Copies what is known so far into the outcome.
    pub(super) fn publish(&mut self, index: usize) {
        let (explainers, state) = (&self.nodes[index].explainers, &mut self.outcome.checks[index]);
        (state.explanations, state.causes) = (explainers.explanations(), explainers.causes());
    }
}

fn path(check: &Check) -> String {
    check.read.target().to_lowercase()
}

impl Explainer {
    fn new(check: Check, origin: (String, usize), round: u32) -> Self {
        let (said, causes) = (Vec::new(), Vec::new());
        Self { check, origin, round, tries: 0, is_awaited: false, not_before: Duration::ZERO, said, causes }
    }
}

impl Explainers {
    fn explanations(&self) -> Vec<Explanation> {
        let telling = self.all.values().filter(|explainer| !explainer.said.is_empty() && explainer.causes.is_empty());
        let explanation = |explainer: &Explainer| {
            Some(Explanation { called: explainer.check.relation()?.called.clone(), said: explainer.said.clone() })
        };
        telling.filter_map(explanation).collect()
    }

    /// The most exact causes that are known.
    fn causes(&self) -> Vec<Cause> {
        let own = self.own_causes.iter().map(|cause| ("", cause));
        let found = self
            .all
            .iter()
            .flat_map(|(key, explainer)| explainer.causes.iter().map(move |cause| (key.as_str(), cause)));
        let exact =
            own.chain(found).filter(|(source, cause)| !cause.is_summary && !self.is_explained_below(cause, source));
        let mut causes: Vec<&Cause> = exact.map(|(_, cause)| cause).collect();
        if causes.is_empty() {
            causes.extend(&self.own_causes);
        }
        let mut seen = HashSet::new();
        causes.retain(|cause| seen.insert((&cause.target, &cause.error.code, &cause.error.message)));
        causes.into_iter().cloned().collect()
    }

    /// Whether another explainer has looked inside what failed, as into a nested deployment, and found causes there.
    fn is_explained_below(&self, cause: &Cause, source: &str) -> bool {
        let inside = format!("{}/", cause.target.to_lowercase());
        let is_directly_inside = |key: &str| key.strip_prefix(&inside).is_some_and(|rest| !rest.contains('/'));
        let mut below = self.all.range(inside.clone()..).take_while(|(key, _)| key.starts_with(&inside));
        below.any(|(key, explainer)| key != source && is_directly_inside(key) && !explainer.causes.is_empty())
    }
}
