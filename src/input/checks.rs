//! Builds the checks that a spec asks for, collecting problems instead of stopping at the first.

use std::collections::HashSet;
use std::rc::Rc;

use super::allowance::Allowance;
use super::mixed::{ConditionTargets, InapplicableFlags, unused_depth};
use super::options::Options;
use super::policy::policy;
use super::secrets::Secrets;
use super::targets::{self, Reader, Target};
use crate::model::check::{Naming, Origin};
use crate::model::event::Warning;
use crate::model::listing::Listing;
use crate::model::plan::{MAX_CHECKS, Plan, too_many_checks};
use crate::model::policy::{Goal, Policy};
use crate::model::read::Read;
use crate::text::{Problem, message, quoted};

/// More problems than this would bury the first, which is often the cause of the rest.
const MAX_PROBLEMS: usize = 20;

struct Builder<'a> {
    plan: &'a mut Plan,
    reader: &'a Reader<'a>,
    secrets: Secrets,
    /// The kinds of target that each inherited condition was given to.
    condition_targets: ConditionTargets,
    inapplicable_flags: InapplicableFlags,
    allowance: Allowance,
    /// The previous check's options and policy.
    previous: Option<(Options, Rc<Policy>)>,
}

/// Adds the checks to the plan, and returns what is wrong with them.
pub fn add(
    plan: &mut Plan,
    checks: Vec<Options>,
    shared: &Options,
    secrets: Secrets,
    reader: &Reader<'_>,
) -> Vec<Problem> {
    let mut problems = Vec::new();
    for name in checks.iter().filter_map(|check| check.name.as_deref()) {
        if name.trim().is_empty() || !plan.names.reserve(name) {
            problems.push(Problem::new(format!("the check name {} is empty or used twice", quoted(name))));
        }
    }
    let (condition_targets, inapplicable_flags, allowance) = Default::default();
    let mut builder =
        Builder { plan, reader, secrets, condition_targets, inapplicable_flags, allowance, previous: None };
    let is_one_of_many = checks.len() > 1;
    let mut targets = HashSet::new();
    for (index, check) in checks.into_iter().enumerate() {
        targets.extend(check.implied_kinds(shared));
        let place = format!("check {}", check.name.as_deref().map_or_else(|| (index + 1).to_string(), quoted));
        for problem in builder.add_one(check, shared).err().unwrap_or_default() {
            problems.push(if is_one_of_many { problem.within(place.clone()) } else { problem });
        }
        // Once the allowance is exceeded, every later check would only repeat that error.
        if problems.len() >= MAX_PROBLEMS || builder.allowance.is_exceeded() {
            problems.truncate(MAX_PROBLEMS);
            break;
        }
    }
    if problems.is_empty() && !targets.is_empty() {
        problems.extend(shared.refuse_unused(&Vec::from_iter(targets)).err());
    }
    match unused_depth(builder.plan) {
        Ok(warning) => builder.plan.warnings.extend(warning),
        Err(problem) if problems.is_empty() => problems.push(problem),
        // The target that would use `--depth` may be among those that were refused.
        Err(_) => {}
    }
    builder.plan.warnings.extend(std::mem::take(&mut builder.condition_targets).warning());
    builder.plan.warnings.extend(std::mem::take(&mut builder.inapplicable_flags).warnings());
    if problems.is_empty() { builder.unused_input_problems() } else { problems }
}

fn collect_successes<T>(results: Vec<Result<T, Problem>>, problems: &mut Vec<Problem>) -> Vec<T> {
    results.into_iter().filter_map(|result| result.map_err(|problem| problems.push(problem)).ok()).collect()
}

impl Builder<'_> {
    fn add_one(&mut self, mut own: Options, shared: &Options) -> Result<(), Vec<Problem>> {
        own.refuse_misplaced(shared).map_err(|problem| vec![problem])?;
        let mut asked = own.take_targets().unwrap_or_default();
        // An entry's own condition was chosen for that entry on purpose, so only that entry's targets are compared.
        let has_own_conditions = own.has_conditions() || own.fail_on.is_some();
        let options = own.or(shared);
        self.allowance.copy(&options, asked.url.as_ref().map_or(0, Vec::len)).map_err(|problem| vec![problem])?;
        let mut piped = asked.piped.take().unwrap_or_default();
        if !piped.unfinished.is_empty() {
            self.plan.warnings.push(Warning::Unfinished(std::mem::take(&mut piped.unfinished)));
        }
        let listed = asked.split_named_and_listed(piped, &options);
        let mut problems = Vec::new();
        let targets = collect_successes(self.reader.targets(&asked, &options), &mut problems);
        let files = collect_successes(self.reader.files(&asked, &options, self.plan), &mut problems);
        let origin = targets::origin(&options);
        let policy = match self.policy(options, asked.from_file.is_some()) {
            Ok(policy) if problems.is_empty() => policy,
            policy => return Err([problems, policy.err().unwrap_or_default()].concat()),
        };
        let first = self.plan.checks.len();
        self.add_checks(asked.name.as_deref(), targets, &policy, &origin).map_err(|problem| vec![problem])?;
        let mut own_condition_targets = ConditionTargets::default();
        let condition_targets =
            if has_own_conditions { &mut own_condition_targets } else { &mut self.condition_targets };
        for check in &self.plan.checks[first..] {
            condition_targets.note(check, &policy);
            self.inapplicable_flags.note(check, &policy);
        }
        for (path, entries) in files {
            condition_targets.note_gate(&policy);
            self.inapplicable_flags.note_target(path, &policy);
            self.plan.listings.push(Listing { entries, policy: Rc::new(policy.for_members()) });
        }
        if !listed.is_empty() {
            self.plan.listings.push(Listing { entries: listed, policy: Rc::new(policy.for_members()) });
        }
        self.plan.warnings.extend(own_condition_targets.warning());
        Ok(())
    }

    /// Consecutive checks with the same options share a policy, which saves memory and time on a long spec.
    fn policy(&mut self, options: Options, is_offline: bool) -> Result<Rc<Policy>, Vec<Problem>> {
        if let Some((_, same)) = self.previous.as_ref().filter(|(previous, _)| !is_offline && *previous == options) {
            return Ok(Rc::clone(same));
        }
        self.allowance.parse(&options).map_err(|problem| vec![problem])?;
        let policy = Rc::new(policy(&options, is_offline, self.plan.settings.realm)?);
        self.previous = (!is_offline).then(|| (options, Rc::clone(&policy)));
        Ok(policy)
    }

    fn add_checks(
        &mut self,
        name: Option<&str>,
        targets: Vec<Target>,
        policy: &Rc<Policy>,
        origin: &Origin,
    ) -> Result<(), Problem> {
        for (index, mut target) in targets.into_iter().enumerate() {
            let read = &mut target.read;
            if self.plan.checks.len() == MAX_CHECKS {
                return Err(too_many_checks());
            }
            let (name, naming) = match name {
                Some(reserved) if index == 0 => (reserved.to_owned(), Naming::User),
                Some(name) => self.plan.names.take(name, Naming::User),
                None => self.plan.names.take(&read.last_segment(), Naming::Target),
            };
            if read.is_endpoint() && matches!(policy.goal, Goal::Idle) {
                return Err(Problem::new(message!("--idle has no meaning for {}", quoted(&read.target())))
                    .hint("give each a check of its own, under `checks` in a spec"));
            }
            self.secrets.add_to(&name, read, self.reader.resource_manager)?;
            let check = target.into_check((name, naming), policy, origin.clone(), self.reader.catalogue)?;
            self.plan.checks.push(check);
        }
        Ok(())
    }

    /// Reports input that would otherwise be silently lost: unused secrets, or a capture name that is used twice.
    fn unused_input_problems(&self) -> Vec<Problem> {
        let mut problems = self.secrets.unused();
        let mut names = HashSet::new();
        let with_an_answer = self.plan.checks.iter().filter(|check| !matches!(*check.read, Read::Scope(_)));
        let mut captures = with_an_answer.flat_map(|check| &check.policy.captures);
        if let Some((name, _)) = captures.find(|(name, _)| !names.insert(name)) {
            let problem =
                Problem::new(format!("the capture name {} is used twice, so one value would be lost", quoted(name)));
            problems.push(problem.hint("give each of `checks` a capture with a name of its own"));
        }
        problems
    }
}
