//! Options come in layers: a check's own, then the flags, then the top of the spec.

use super::options::{Options, is_on};

impl Options {
    /// Takes from `weaker` what is not set here. Targets and names are never handed down.
    pub fn or(self, weaker: &Self) -> Self {
        // Some options are alternatives: choosing one here sets the weaker layer's other aside.
        let nothing = Self::default();
        let weaker_unless = |is_set_aside: bool| if is_set_aside { &nothing } else { weaker };
        let is_a_teardown = !self.teardowns().is_empty();
        let asks_for_presence = is_on(self.exists) || is_on(self.idle) || is_a_teardown;
        let conditions = weaker_unless(asks_for_presence);
        let presence = weaker_unless(asks_for_presence || self.has_conditions());
        let endpoint = weaker_unless(self.cloud.is_some());
        let noise = weaker_unless(self.verbose.is_some() || self.quiet.is_some());
        Self {
            resource_id: self.resource_id,
            ids: self.ids,
            url: self.url,
            dns: self.dns,
            tcp: self.tcp,
            deployment: self.deployment,
            scope: self.scope,
            tag: self.tag.or_else(|| weaker.tag.clone()),
            resource_type: self.resource_type.or_else(|| weaker.resource_type.clone()),
            at_least: self.at_least.or(weaker.at_least),
            subscription: self.subscription.or_else(|| weaker.subscription.clone()),
            resource_group: self.resource_group.or_else(|| weaker.resource_group.clone()),
            since: self.since.or_else(|| weaker.since.clone()),
            what_if: self.what_if,
            ignore: self.ignore.or_else(|| weaker.ignore.clone()),
            allow_incomplete: self.allow_incomplete.or(weaker.allow_incomplete),
            terraform_state: self.terraform_state,
            exclude: self.exclude.or_else(|| weaker.exclude.clone()),
            from_file: self.from_file,
            name: self.name,
            property: self.property.or_else(|| conditions.property.clone()),
            desired: self.desired.or_else(|| conditions.desired.clone()),
            also: self.also.or_else(|| weaker_unless(is_a_teardown).also.clone()),
            until: self.until.or_else(|| conditions.until.clone()),
            fail_on: self.fail_on.or_else(|| weaker.fail_on.clone()),
            exists: self.exists.or(presence.exists),
            deleted: self.deleted.or(presence.deleted),
            purged: self.purged.or(presence.purged),
            deletable: self.deletable.or(presence.deletable),
            idle: self.idle.or(presence.idle),
            depth: self.depth.or(weaker.depth),
            strict: self.strict.or(weaker.strict),
            rule_files: self.rule_files,
            rules: self.rules.or_else(|| weaker.rules.clone()),
            tolerate_failure: self.tolerate_failure.or(weaker.tolerate_failure),
            settle: self.settle.or_else(|| weaker.settle.clone()),
            stable_for: self.stable_for.or_else(|| weaker.stable_for.clone()),
            on_missing: self.on_missing.or(weaker.on_missing),
            on_stopped: self.on_stopped.or(weaker.on_stopped),
            retry_on: self.retry_on.or_else(|| weaker.retry_on.clone()),
            api_version: self.api_version.or_else(|| weaker.api_version.clone()),
            method: self.method.or(weaker.method),
            body: self.body.or_else(|| weaker.body.clone()),
            headers: self.headers.or_else(|| weaker.headers.clone()),
            audience: self.audience.or_else(|| weaker.audience.clone()),
            record: self.record.or(weaker.record),
            resolver: self.resolver.or_else(|| weaker.resolver.clone()),
            timeout: self.timeout.or_else(|| weaker.timeout.clone()),
            interval: self.interval.or_else(|| weaker.interval.clone()),
            max_iterations: self.max_iterations.or(weaker.max_iterations),
            once: self.once.or(weaker.once),
            request_timeout: self.request_timeout.or_else(|| weaker.request_timeout.clone()),
            access_grace: self.access_grace.or_else(|| weaker.access_grace.clone()),
            recheck_after: self.recheck_after.or_else(|| weaker.recheck_after.clone()),
            keep_going: self.keep_going.or(weaker.keep_going),
            auth: self.auth.or(weaker.auth),
            identity: self.identity.or_else(|| weaker.identity.clone()),
            cloud: self.cloud.or_else(|| weaker.cloud.clone()),
            endpoint: self.endpoint.or_else(|| endpoint.endpoint.clone()),
            capture: self.capture.or_else(|| weaker.capture.clone()),
            output: self.output.or(weaker.output),
            junit: self.junit.or_else(|| weaker.junit.clone()),
            ci: self.ci.or(weaker.ci),
            dry_run: self.dry_run.or(weaker.dry_run),
            verbose: self.verbose.or(noise.verbose),
            quiet: self.quiet.or(noise.quiet),
            found: self.found.or(weaker.found),
            found_by: self.found_by.or(weaker.found_by),
            checks: self.checks,
            skipped: self.skipped.or_else(|| weaker.skipped.clone()),
            version: self.version,
            schema: self.schema,
            is_in_group: self.is_in_group,
            outlasts_absence: self.outlasts_absence || weaker.outlasts_absence,
        }
    }

    /// Moves the targets out, into a check of their own.
    pub fn take_targets(&mut self) -> Option<Self> {
        self.has_target().then(|| Self {
            resource_id: self.resource_id.take(),
            ids: self.ids.take(),
            is_in_group: std::mem::take(&mut self.is_in_group),
            url: self.url.take(),
            dns: self.dns.take(),
            tcp: self.tcp.take(),
            deployment: self.deployment.take(),
            scope: self.scope.take(),
            what_if: self.what_if.take(),
            terraform_state: self.terraform_state.take(),
            from_file: self.from_file.take(),
            name: self.name.take(),
            ..Self::default()
        })
    }
}
