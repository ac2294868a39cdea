//! Describes one rule in prose, for `statecheck rules TYPE`.

use std::fmt::Write;

use super::catalogue::proof;
use crate::catalogue::{
    Address, Circumstance, Depth, Line, Lines, Link, OnStopped, Probe, Purpose, RoleRow, Rule, SkipReason, StoppedKind,
    Template, TypeRule,
};
use crate::condition::Condition;
use crate::text::duration;

pub fn explain(rule: &TypeRule) -> String {
    let mut outline = Outline(format!("{}\n{}\n\n", rule.resource_type, rule.why));
    outline.add(0, "patched", rule.is_patched.then(|| "this is the built-in rule with your changes".to_owned()));
    outline.add(0, "also for", rule.also.clone());
    outline.add(0, "proof", [proof(&rule.rule.lines).to_owned()]);
    outline.add(0, "api-version", rule.api_version.clone());
    outline.add(0, "query", rule.query.clone());
    outline.add_rule(0, &rule.rule);
    outline.add(0, "final", rule.is_final.then(|| "it is never rechecked".to_owned()));
    outline.add(0, "unreadable", rule.unreadable.as_ref().map(why_skipped));
    outline.add(0, "may be gone", rule.removed_by_azure.as_ref().map(why_skipped));
    outline.add(0, "gone error", rule.gone_errors.iter().cloned());
    outline.add(0, "once gone", rule.after_deletion.clone());
    let shown_within = |time| format!("is shown within {} of its deletion", duration::exact(time));
    outline.add(0, "soft-deleted", rule.soft_deleted_within.map(shown_within));
    outline.add(0, "source", [rule.source.clone()]);
    outline.0
}

fn why_skipped(reason: &SkipReason) -> String {
    match reason.names.is_empty() {
        true => reason.says.clone(),
        false => format!("{}, if it is named {}", reason.says, reason.names.join(" or ")),
    }
}

fn request(url: &Template, probe: &Probe) -> String {
    let request = if probe.body.is_some() { "a POST to" } else { "a probe of" };
    match probe.service.as_ref().filter(|_| probe.has_token) {
        Some(service) => format!("{request} {url} with a token for {}", service.name),
        None => format!("{request} {url}"),
    }
}

fn by_default(line: &Line) -> &'static str {
    match line.by_default {
        Some(OnStopped::Wait) => " (waited for)",
        Some(OnStopped::Fail) => " (fails at once)",
        Some(OnStopped::Accept) => " (accepted)",
        None => "",
    }
}

fn when(conditions: &[Condition]) -> String {
    let each: Vec<String> = conditions.iter().map(Condition::to_string).collect();
    if each.is_empty() { "otherwise".to_owned() } else { format!("when {}", each.join(" and ")) }
}

/// The text so far.
struct Outline(String);

impl Outline {
    /// `level` is how far the text is indented.
    fn add(&mut self, level: usize, label: &str, values: impl IntoIterator<Item = String>) {
        for (index, value) in values.into_iter().filter(|value| !value.is_empty()).enumerate() {
            let _ = writeln!(self.0, "  {}{:12} {value}", "  ".repeat(level), if index == 0 { label } else { "" });
        }
    }

    fn add_rule(&mut self, level: usize, Rule { lines, settling, select }: &Rule) {
        let selection = select.as_ref().map(|selector| {
            let whose: Vec<String> = selector.whose.iter().map(Template::to_string).collect();
            format!("the elements whose {} is {}", whose.join(" or "), selector.is)
        });
        self.add(level, "only", selection);
        self.add_lines(level, lines);
        let new =
            settling.consecutive_polls.map(|polls| format!("{polls} successful polls, while the resource is new"));
        self.add(level, "consecutive", new);
        self.add(
            level,
            "gone",
            settling.consecutive_polls_gone.map(|polls| format!("after {polls} consecutive polls")),
        );
        self.add(level, "written at", settling.written_at.iter().map(|path| path.text().to_owned()));
        self.add(
            level,
            "by age",
            settling.by_age.then(|| "where no probe is possible, the resource is waited for by time alone".to_owned()),
        );
        let usual_time =
            |time| format!("{}, which is waited for by time alone where no probe is possible", duration::exact(time));
        self.add(level, "usually", settling.usually.map(usual_time));
        let reachable = |time| format!("within {} of the resource's timestamp", duration::exact(time));
        self.add(level, "reachable", settling.reachable_within.map(reachable));
    }

    fn add_lines(&mut self, level: usize, rule: &Lines) {
        let layers: Vec<&Lines> = rule.with_its_base().collect();
        let lines = |select_lines: fn(&Lines) -> &[Line]| {
            layers.iter().flat_map(move |layer| select_lines(layer)).map(move |line| line.when.to_string())
        };
        self.add(level, "ready", lines(|layer| &layer.ready));
        let fails_with_a_write =
            rule.fails_on_failed_write || rule.base.iter().any(|base| base.0.mentions("provisioningState"));
        let failed_write = fails_with_a_write.then(|| "a failure in provisioningState".to_owned());
        self.add(level, "failed", lines(|layer| &layer.failed).chain(failed_write));
        self.add(level, "not while", lines(|layer| &layer.pending));
        self.add(level, "expires at", rule.expires_at.iter().map(|path| path.text().to_owned()));
        self.add(level, "busy", lines(|layer| &layer.busy));
        self.add(level, "held by", lines(|layer| &layer.held));
        self.add(level, "gone", lines(|layer| &layer.gone));
        self.add(level, "soft-deleted", lines(|layer| &layer.soft_deleted));
        self.add(level, "protected to", rule.protected_until.iter().map(|path| path.text().to_owned()));
        self.add(level, "not yet", lines(|layer| &layer.not_yet));
        self.add(level, "blocked", lines(|layer| &layer.blocked));
        self.add(level, "faults", lines(|layer| &layer.faults));
        self.add(level, "may recover", lines(|layer| &layer.heals));
        let kinds = [
            ("switched off", StoppedKind::SwitchedOff),
            ("awaiting", StoppedKind::Awaiting),
            ("dormant", StoppedKind::Dormant),
        ];
        for (label, kind) in kinds {
            let stopped = layers.iter().flat_map(|layer| &layer.stopped);
            let of_this_kind = stopped.filter(|line| line.kind.unwrap_or_default() == kind);
            self.add(level, label, of_this_kind.map(|line| line.when.to_string() + by_default(line)));
        }
        let causes = rule.causes.iter().map(|source| source.each.as_ref().unwrap_or(&source.error).text().to_owned());
        self.add(level, "causes in", causes);
        self.add(level, "reason in", rule.reason.iter().map(|path| path.text().to_owned()));
        let hints: Vec<String> = rule.hints.iter().map(|hint| format!("{}, {}", when(&hint.when), hint.then)).collect();
        self.add(level, "hint", hints);
        for variant in layers.iter().flat_map(|layer| &layer.variants) {
            let any: Vec<String> = variant.when_any.iter().map(Condition::to_string).collect();
            let mut applies = match (variant.when.is_empty(), any.join(" or ")) {
                (_, any) if any.is_empty() => when(&variant.when),
                (true, any) => format!("when {any}"),
                (false, any) => format!("{}, and {any}", when(&variant.when)),
            };
            if !variant.only_if.is_empty() {
                applies += &format!(", if {}", Circumstance::in_words(&variant.only_if));
            }
            self.add(level, "variant", [applies]);
            self.add_lines(level + 1, &variant.lines);
        }
        for link in layers.iter().flat_map(|layer| &layer.links) {
            self.add_link(level, link);
        }
    }

    fn add_link(&mut self, level: usize, link: &Link) {
        let how = match &link.address {
            Address::Get(path) => format!("at {path}"),
            Address::List(path) => format!("in {path}"),
            Address::Post(path, _) => format!("by a POST to {path}"),
            Address::Probe(url, probe) => format!("by {}", request(url, probe)),
            Address::SoftDeleted(path) => format!("by its name, in {path}"),
            Address::NameExists(path) => format!("by a HEAD of {path}"),
            Address::Roles(_) => "by the rows below, or else in Resource Manager's list of permissions".to_owned(),
            Address::Resolve { names, to } => format!("by resolving {} to {}", names.text(), to.text()),
            Address::Unchecked(why) => format!("is left unchecked ({why})"),
        };
        let mut words = format!("its {} {how}", link.called);
        for (name, value) in &link.with {
            words += &format!(", where @{name} is {value}");
        }
        if let Some(principal) = &link.only_as {
            words += &format!(", if the caller is {}", principal.text());
        }
        if link.may_be_missing {
            words += ", if there is one";
        }
        if link.is_optional {
            words += ", if the caller may ask";
        }
        if let Some(each) = &link.each {
            words += &format!(", for each of {}", each.text());
        }
        if !link.when.is_empty() {
            words += &format!(", {}", when(&link.when));
        }
        match link.purpose {
            Purpose::Idle | Purpose::Explain { is_idle: true } => words += ", with --idle",
            Purpose::Purged => words += ", with --purged",
            _ => {}
        }
        if link.depth == Depth::Deep {
            words += ", with --depth deep";
        }
        if !link.deep_unless.is_empty() {
            words += &format!(", or if {}", Circumstance::in_words(&link.deep_unless));
        }
        if !link.only_if.is_empty() {
            words += &format!(", if {}", Circumstance::in_words(&link.only_if));
        }
        if link.only_while_new {
            words += ", which delays the resource only while that is new";
        }
        let label = match link.purpose {
            Purpose::Explain { .. } => "explained by",
            Purpose::Probe => "probes",
            _ => "follows",
        };
        self.add(level, label, [words]);
        if let Some(rule) = &link.rule {
            self.add_rule(level + 1, rule);
        }
        if let Address::Roles(rows) = &link.address {
            rows.iter().for_each(|row| self.add_role_row(level + 1, row));
        }
    }

    fn add_role_row(&mut self, level: usize, row: &RoleRow) {
        self.add(level, "roles", [row.roles.keys().cloned().collect::<Vec<_>>().join(", ")]);
        let on = |kind: String, url: &Template| format!("{kind}, by {}", request(url, &row.request));
        let on_an_item = row.item.iter().map(|item| on(format!("{}/{}", row.on, item.kind), &item.probe));
        self.add(level + 1, "on", [on(row.on.clone(), &row.probe)].into_iter().chain(on_an_item));
        self.add_rule(level + 1, &row.rule);
    }
}
