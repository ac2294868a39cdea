//! Where each option belongs. One that would be ignored is refused instead.

use serde::Serialize;
use serde_json::Value;

use super::options::Options;
use crate::catalogue::Depth;
use crate::model::resource_id::ResourceId;
use crate::text::Problem;
use Place::{Check, Only, Run, Target};

const RESOURCES: &[&str] = &["resourceId", "fromFile"];
const JUDGED: &[&str] = &["resourceId", "fromFile", "url", "dns", "tcp"];
const GATES: &[&str] = &["deployment", "whatIf", "scope", "terraformState"];
const BY_NAME: &[&str] = &["deployment", IN_GROUP];
const LISTS: &[&str] = &["scope", IN_GROUP];
const ARM: &[&str] = &["resourceId", "fromFile", "deployment", "whatIf", "scope", "terraformState"];

const IN_GROUP: &str = "resourceGroup alone";
pub const DEEP: &str = "depth deep";

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// It belongs to the whole run.
    Run,
    /// It names something to wait for.
    Target,
    /// It applies to any check.
    Check,
    /// It applies to checks with one of these targets.
    Only(&'static [&'static str]),
}

struct Placed {
    key: &'static str,
    place: Place,
    /// Set to something other than "off" or "none".
    is_used: bool,
}

impl Options {
    /// Names every field and must use each, so that a new option does not compile until it has a place.
    #[deny(unused_variables)]
    fn placed(&self) -> Vec<Placed> {
        let Self {
            resource_id,
            ids,
            url,
            dns,
            tcp,
            deployment,
            scope,
            tag,
            resource_type,
            at_least,
            subscription,
            resource_group,
            since,
            what_if,
            ignore,
            allow_incomplete,
            terraform_state,
            exclude,
            from_file,
            name,
            property,
            desired,
            also,
            until,
            fail_on,
            exists,
            deleted,
            purged,
            deletable,
            idle,
            depth,
            strict,
            rule_files,
            rules,
            tolerate_failure,
            settle,
            stable_for,
            on_missing,
            on_stopped,
            retry_on,
            api_version,
            method,
            body,
            headers,
            audience,
            record,
            resolver,
            timeout,
            interval,
            max_iterations,
            once,
            request_timeout,
            access_grace,
            recheck_after,
            keep_going,
            auth,
            identity,
            cloud,
            endpoint,
            capture,
            output,
            junit,
            ci,
            dry_run,
            verbose,
            quiet,
            found,
            found_by,
            checks,
            skipped,
            version,
            schema,
            outlasts_absence: _,
            is_in_group: _,
        } = self;
        vec![
            place("resourceId", resource_id, Target),
            place("ids", ids, Target),
            place("url", url, Target),
            place("dns", dns, Target),
            place("tcp", tcp, Target),
            place("deployment", deployment, Target),
            place("scope", scope, Target),
            place("tag", tag, Only(LISTS)),
            place("resourceType", resource_type, Only(LISTS)),
            place("atLeast", at_least, Only(&["scope"])),
            place("subscription", subscription, Only(BY_NAME)),
            place("resourceGroup", resource_group, Only(BY_NAME)),
            place("since", since, Only(&["deployment"])),
            place("whatIf", what_if, Target),
            place("ignore", ignore, Only(&["whatIf"])),
            place("allowIncomplete", allow_incomplete, Only(&["whatIf"])),
            place("terraformState", terraform_state, Target),
            place("exclude", exclude, Only(GATES)),
            place("fromFile", from_file, Target),
            place("name", name, Check),
            place("property", property, Only(JUDGED)),
            place("desired", desired, Only(JUDGED)),
            place("also", also, Only(RESOURCES)),
            place("until", until, Only(JUDGED)),
            place("failOn", fail_on, Check),
            place("exists", exists, Only(RESOURCES)),
            place("deleted", deleted, Only(RESOURCES)),
            place("purged", purged, Only(RESOURCES)),
            place("deletable", deletable, Only(RESOURCES)),
            place("idle", idle, Only(ARM)),
            place("depth", depth, Only(ARM)),
            place("strict", strict, Check),
            place("ruleFiles", rule_files, Run),
            place("rules", rules, Run),
            place("tolerateFailure", tolerate_failure, Check),
            place("settle", settle, Check),
            place("stableFor", stable_for, Check),
            place("onMissing", on_missing, Only(ARM)),
            place("onStopped", on_stopped, Only(ARM)),
            place("retryOn", retry_on, Check),
            place("apiVersion", api_version, Only(&["resourceId", "fromFile", "deployment"])),
            place("method", method, Only(&["resourceId", "url"])),
            place("body", body, Only(&["resourceId", "url"])),
            place("headers", headers, Only(&["url"])),
            place("audience", audience, Only(&["url"])),
            place("record", record, Only(&["dns"])),
            place("resolver", resolver, Only(&["dns", DEEP])),
            place("timeout", timeout, Run),
            place("interval", interval, Check),
            place("maxIterations", max_iterations, Check),
            place("once", once, Check),
            place("requestTimeout", request_timeout, Check),
            place("accessGrace", access_grace, Check),
            place("recheckAfter", recheck_after, Check),
            place("keepGoing", keep_going, Run),
            place("auth", auth, Run),
            place("identity", identity, Run),
            place("cloud", cloud, Run),
            place("endpoint", endpoint, Run),
            place("capture", capture, Only(&["resourceId", "fromFile", "url", "dns", "tcp", "deployment"])),
            place("output", output, Run),
            place("junit", junit, Run),
            place("ci", ci, Run),
            place("dryRun", dry_run, Run),
            place("verbose", verbose, Run),
            place("quiet", quiet, Run),
            place("found", found, Only(RESOURCES)),
            place("foundBy", found_by, Only(RESOURCES)),
            place("checks", checks, Run),
            place("skipped", skipped, Run),
            place("version", version, Run),
            place("$schema", schema, Run),
        ]
    }

    /// The keys of the targets that it names.
    pub fn target_keys(&self) -> Vec<&'static str> {
        self.placed()
            .iter()
            .filter(|option| option.is_used && option.place == Target)
            .map(|option| option.key)
            .collect()
    }

    /// The keys of its targets, `deployment` for an id that is one, and [`DEEP`] where rules may lead from them to probes.
    pub fn kinds_of_read(&self, shared: &Self) -> Vec<&'static str> {
        let mut kinds = self.target_keys();
        if self.is_in_group {
            kinds.push(IN_GROUP);
            kinds.push(if self.name.is_some() { "resourceId" } else { "scope" });
        }
        let mut ids = self.resource_id.iter().flatten();
        if ids.any(|id| ResourceId::parse(id).is_ok_and(|id| id.is_deployment())) {
            kinds.push("deployment");
        }
        if self.depth.or(shared.depth) == Some(Depth::Deep) && kinds.iter().any(|kind| ARM.contains(kind)) {
            kinds.push(DEEP);
        }
        kinds
    }

    /// Refuses an option that none of these targets would use.
    pub fn refuse_unused(&self, targets: &[&str]) -> Result<(), Problem> {
        for Placed { key, place, is_used } in self.placed() {
            if let Only(suitable) = place
                && is_used
                && !suitable.iter().any(|target| targets.contains(target))
            {
                let suitable: Vec<String> = suitable.iter().map(|target| flag(target)).collect();
                return Err(Problem::new(format!("{} (`{key}`) has no meaning here", flag(key)))
                    .hint(format!("it goes with {}", suitable.join(", "))));
            }
        }
        Ok(())
    }

    /// Refuses what one check of a spec may not have.
    pub fn refuse_misplaced(&self, shared: &Self) -> Result<(), Problem> {
        let misplaced = self.placed().into_iter().find(|option| option.is_used && option.place == Run);
        // Even `false` would promise something that the run may not keep.
        if let Some(key) = misplaced.map(|option| option.key).or(self.keep_going.map(|_| "keepGoing")) {
            return Err(Problem::new(format!("`{key}` belongs to the whole run, not to one check"))
                .hint("move it to the top of the spec"));
        }
        let targets = self.kinds_of_read(shared);
        if targets.is_empty() {
            return Err(Problem::new("it has no target")
                .hint("give it a resourceId, url, dns, tcp, deployment, scope or whatIf"));
        }
        self.refuse_unused(&targets)
    }
}

fn place(key: &'static str, value: &Option<impl Serialize>, place: Place) -> Placed {
    let is_used = value.as_ref().is_some_and(|value| match serde_json::to_value(value) {
        Ok(Value::Bool(is_on)) => is_on,
        Ok(Value::Array(items)) => !items.is_empty(),
        _ => true,
    });
    Placed { key, place, is_used }
}

fn place_of(key: &str) -> Option<Place> {
    Options::default().placed().into_iter().find(|option| option.key == key).map(|option| option.place)
}

pub fn is_of_the_run(key: &str) -> bool {
    place_of(key) == Some(Run)
}

/// Whether a check with this target may have the option.
pub fn applies(key: &str, target: &str) -> bool {
    match place_of(key) {
        Some(Only(suitable)) => suitable.contains(&target),
        Some(Target | Check) => true,
        Some(Run) | None => false,
    }
}

fn flag(key: &str) -> String {
    let key = if key == "headers" { "header" } else { key };
    let mut flag = "--".to_owned();
    for character in key.chars() {
        if character.is_uppercase() {
            flag.push('-');
        }
        flag.push(character.to_ascii_lowercase());
    }
    flag
}
