//! Converts a check's targets into reads.

use std::rc::Rc;
use std::sync::Arc;

use url::Url;

use super::files::Files;
use super::listing::{terraform, what_if};
use super::options::{Options, is_on};
use super::placement::RESOURCES;
use super::subscription::Subscriptions;
use super::{body, probes, resources, saved, scopes};
use crate::catalogue::{Catalogue, Depth};
use crate::model::check::{Check, FoundBy, Naming, Origin, Role};
use crate::model::finder::Finder;
use crate::model::listing::Entry;
use crate::model::plan::Plan;
use crate::model::policy::{Goal, Policy};
use crate::model::read::{ArmRead, Method, Read};
use crate::model::resource_id::ResourceId;
use crate::text::{Problem, message, quoted};

const SUBSCRIPTIONS_VERSION: &str = "2022-12-01";

pub struct Reader<'a> {
    pub catalogue: &'a Catalogue,
    pub files: Files,
    pub subscriptions: Subscriptions<'a>,
    /// Resource Manager's address. None if the input gave an invalid one.
    pub resource_manager: Option<&'a Url>,
}

pub struct Target {
    pub read: Read,
    purpose: Purpose,
    /// The name of a subscription whose id must be looked up before the read can be made.
    subscription_name: Option<String>,
}

enum Purpose {
    Itself,
    Gate,
    /// The read lists a scope, in order to find the resource with this name.
    Search {
        name: String,
        version: Option<String>,
    },
}

/// A file that lists resources, and its path.
pub type Listed = (String, Vec<Entry>);

impl Reader<'_> {
    /// `asked` has the targets, and `options` has everything else.
    pub fn targets(&self, asked: &Options, options: &Options) -> Vec<Result<Target, Problem>> {
        if let Some(path) = &asked.from_file {
            return vec![from_file(path, asked, options, &self.files).map(Target::plain)];
        }
        let body = match body::read(options, &self.files) {
            Ok(body) => body,
            Err(problem) => return vec![Err(problem)],
        };
        let mut targets = Vec::new();
        for text in asked.resource_id.iter().flatten() {
            let read = resources::resource(text, options, self.catalogue);
            targets.push(read.map(|read| Target::plain(Read::Arm(ArmRead { body: body.clone(), ..read }))));
        }
        for text in asked.deployment.iter().flatten() {
            targets.push(self.deployment(text, options));
        }
        for text in asked.scope.iter().flatten() {
            targets.push(scope(text, options));
        }
        if is_on(asked.in_group) {
            targets.push(self.in_group(asked.name.as_deref(), options));
        }
        for text in asked.url.iter().flatten() {
            targets
                .push(probes::url(text, options, body.clone()).map(|probe| Target::plain(Read::Url(Box::new(probe)))));
        }
        for text in asked.dns.iter().flatten() {
            targets.push(probes::dns(text, options).map(|probe| Target::plain(Read::Dns(Box::new(probe)))));
        }
        for text in asked.tcp.iter().flatten() {
            targets.push(probes::tcp(text).map(Read::Tcp).map(Target::plain));
        }
        targets
    }

    /// Reads the files that list resources to wait for. Their warnings and errors go into the plan.
    pub fn files(&self, asked: &Options, options: &Options, plan: &mut Plan) -> Vec<Result<Listed, Problem>> {
        let mut files = Vec::new();
        if let (Some(path), None) = (&asked.what_if, &asked.from_file) {
            files.push(what_if::read(path, options, &self.files, plan).map(|entries| (path.clone(), entries)));
        }
        if let (Some(path), None) = (&asked.terraform_state, &asked.from_file) {
            files.push(terraform::read(path, &self.files, plan).map(|entries| (path.clone(), entries)));
        }
        files
    }

    /// `text` is a full id, or a deployment's name from which the id is built.
    fn deployment(&self, text: &str, options: &Options) -> Result<Target, Problem> {
        let (mut id, mut subscription_name) = (text.to_owned(), None);
        if text.trim().is_empty() {
            return Err(Problem::new("--deployment is empty; was a variable unset?"));
        }
        if !text.contains(['/', '\\']) {
            let place = self.subscriptions.place(options, message!("--deployment {}", quoted(text)))?;
            id = format!("{}/providers/Microsoft.Resources/deployments/{}", place.path, text.trim());
            subscription_name = place.subscription_name;
        }
        let read = Read::Arm(resources::deployment(&id, options, self.catalogue)?);
        Ok(Target { subscription_name, ..Target::gate(read) })
    }

    fn in_group(&self, name: Option<&str>, options: &Options) -> Result<Target, Problem> {
        let group = options.resource_group.as_deref().unwrap_or_default();
        let place = self.subscriptions.place(options, message!("--resource-group {}", quoted(group)))?;
        if group.trim().is_empty() {
            return Err(Problem::new("--resource-group is empty; was a variable unset?"));
        }
        let mut target = Target { subscription_name: place.subscription_name, ..scope(&place.path, options)? };
        if let Some(name) = name {
            if options.method == Some(Method::Post) {
                return Err(Problem::new("--method POST needs the action's whole path, and not a resource's name"));
            }
            if let Read::Scope(scope) = &mut target.read {
                scope.is_a_gate = false;
            }
            target.purpose =
                Purpose::Search { name: name.trim().to_owned(), version: resources::given_version(None, options)? };
        }
        Ok(target)
    }
}

fn scope(text: &str, options: &Options) -> Result<Target, Problem> {
    Ok(Target::gate(Read::Scope(Box::new(scopes::scope(text, options)?))))
}

fn from_file(path: &str, asked: &Options, options: &Options, files: &Files) -> Result<Read, Problem> {
    let ids = asked.resource_id.as_deref().unwrap_or_default();
    let has_other_targets = asked.target_kinds().iter().any(|kind| !RESOURCES.contains(kind));
    if has_other_targets || ids.len() > 1 {
        return Err(Problem::new(
            "--from-file holds one answer, so it goes with at most one --resource-id and no other target",
        ));
    }
    Ok(Read::Saved(Box::new(saved::read(path, ids.first().map(String::as_str), !options.has_conditions(), files)?)))
}

/// A check that a dry run found keeps that origin when its spec is run.
pub fn origin(options: &Options) -> Origin {
    let found_by = options.found_by.or(is_on(options.found).then_some(FoundBy::Deployment));
    found_by.map_or(Origin::Named, Origin::Found)
}

impl Target {
    fn plain(read: Read) -> Self {
        Self { read, purpose: Purpose::Itself, subscription_name: None }
    }

    fn gate(read: Read) -> Self {
        Self { purpose: Purpose::Gate, ..Self::plain(read) }
    }

    pub fn into_check(
        self,
        (name, naming): (String, Naming),
        policy: &Rc<Policy>,
        origin: Origin,
        catalogue: &Catalogue,
    ) -> Result<Check, Problem> {
        let type_rule = self.read.resource_type().and_then(|kind| catalogue.rule_for(&kind));
        let plain = Check {
            name,
            naming,
            rule: type_rule.as_ref().map(|type_rule| Arc::clone(&type_rule.rule)),
            type_rule,
            read: Rc::new(self.read),
            policy: Rc::clone(policy),
            role: Role::Resource,
            origin,
            deployments: Vec::new(),
        };
        let is_a_list = plain.read.id().is_some_and(ResourceId::ends_in_a_type);
        let check = match self.purpose {
            Purpose::Itself if is_a_list && matches!(policy.goal, Goal::Purged | Goal::Deletable) => {
                return Err(Problem::new("--purged and --deletable are for one resource, and not for a list")
                    .hint("give each resource's own id"));
            }
            Purpose::Itself => as_named(plain),
            Purpose::Gate => plain.into_gate(),
            Purpose::Search { .. } if policy.goal.is_a_teardown() => {
                return Err(Problem::new(
                    "--deleted, --purged or --deletable needs the resource's id: a name that is missing from a list does not prove a deletion",
                ));
            }
            Purpose::Search { name, version } => {
                look_up(&plain, Rc::clone(&plain.read), Finder::Resource { name, policy: Rc::clone(policy), version })
            }
        };
        let Some(subscription) = self.subscription_name else {
            return Ok(check);
        };
        let list =
            Rc::new(Read::Arm(ArmRead::with_version(ResourceId::parse("/subscriptions")?, SUBSCRIPTIONS_VERSION)));
        Ok(look_up(&check, list, Finder::Subscription { name: subscription, then: check.clone() }))
    }
}

fn as_named(check: Check) -> Check {
    let is_by_rule = check.policy.goal == Goal::BuiltIn && check.policy.depth > Depth::Shallow;
    match &*check.read {
        // A deployment's success does not show that its resources are ready, so it becomes a gate. The user's own
        // conditions on the deployment still apply.
        Read::Arm(read) if read.id.is_deployment() && read.method == Method::Get && is_by_rule => match check.origin {
            Origin::Named => Check { policy: Rc::clone(&check.policy), ..check.into_gate() },
            _ => check.into_gate(),
        },
        // `--also` adds to a rule, and a probe has no rule, so `--also` is dropped.
        read if read.is_endpoint() && !check.policy.also.is_empty() => {
            Check { policy: Rc::new(Policy { also: Vec::new(), ..(*check.policy).clone() }), ..check }
        }
        _ => check,
    }
}

fn look_up(wanted: &Check, list: Rc<Read>, finder: Finder) -> Check {
    let policy = Rc::new(finder.policy().for_a_look_up());
    Check {
        read: list,
        rule: None,
        type_rule: None,
        policy,
        role: Role::LookUp(Rc::new(finder)),
        origin: Origin::Named,
        ..wanted.clone()
    }
}
