//! The rules in words, for `statecheck rules`.

use std::fmt::Write;

use super::{Address, Depth, Excuse, Line, Link, OnStopped, Probe, Proof, Purpose, Rest, RoleRow, Rule, Template};
use crate::condition::Condition;

const LONGEST_ALIGNED_TYPE: usize = 72;

pub fn list(chosen: &[(&str, &Rule)]) -> String {
    let width = chosen.iter().map(|(kind, _)| kind.len()).max().unwrap_or(0).min(LONGEST_ALIGNED_TYPE);
    chosen.iter().map(|(kind, rule)| format!("{kind:width$}  {}\n", gist(rule))).collect()
}

/// The rule's most telling condition.
pub(super) fn gist(rule: &Rule) -> String {
    let layers = with_all_variants(rule);
    let mut ready: Vec<&Line> = layers.iter().flat_map(|layer| &layer.ready).collect();
    ready.sort_by_key(|line| line.when.is_on("provisioningState"));
    let has_more =
        ready.len() > 1 || has_a_state(rule) && ready.iter().all(|line| line.when.is_on("provisioningState"));
    match ready.first() {
        _ if proof(rule) == PERHAPS_PROVISIONED => "it exists, and any provisioningState is Succeeded".to_owned(),
        Some(first) => format!("{}{}", first.when.brief(), if has_more { ", …" } else { "" }),
        None => "it exists".to_owned(),
    }
}

const PERHAPS_PROVISIONED: &str = "exists or provisioned";

/// The most that a ready answer shows at normal depth.
pub(super) fn proof(rule: &Rule) -> &'static str {
    let is_always_tested = rule.with_its_base().any(|layer| !layer.ready.is_empty());
    let layers = with_all_variants(rule);
    if layers.iter().flat_map(|layer| &layer.links).any(is_tried_by_default) {
        return "serving";
    }
    let most = Proof::by(layers.iter().flat_map(|layer| &layer.ready).map(|line| &line.when));
    match rule.proof.unwrap_or(most) {
        Proof::Provisioned if rule.proof.is_none() && !is_always_tested && rule.variants.is_empty() => {
            PERHAPS_PROVISIONED
        }
        Proof::Exists | Proof::Aged => "exists",
        Proof::Provisioned => "provisioned",
        Proof::State => "state",
        Proof::Serving => "serving",
    }
}

/// Whether anything but `provisioningState` can keep it from being ready: a state of its own, or a related read.
pub(super) fn has_a_state(rule: &Rule) -> bool {
    let decides = |layer: &Rule| {
        let mut lines = [&layer.ready, &layer.failed, &layer.heals, &layer.stopped, &layer.pending, &layer.busy]
            .into_iter()
            .flatten();
        let mut links = layer.links.iter().filter(|link| matches!(link.purpose, Purpose::Ready | Purpose::Try));
        lines.any(|line| !line.when.is_on("provisioningState")) || links.any(|link| link.depth == Depth::Normal)
    };
    with_all_variants(rule).into_iter().any(decides)
}

fn is_tried_by_default(link: &Link) -> bool {
    link.purpose == Purpose::Try && link.depth == Depth::Normal && !matches!(link.address, Address::Unchecked(_))
}

fn with_all_variants(rule: &Rule) -> Vec<&Rule> {
    let below = rule.with_its_base().flat_map(|layer| &layer.variants).flat_map(with_all_variants);
    rule.with_its_base().chain(below).collect()
}

pub fn explain(rule: &Rule) -> String {
    let mut text = format!("{}\n{}\n\n", rule.resource_type, rule.why);
    for Fact { level, label, values } in Outline::of(rule, str::to_owned) {
        for (index, value) in values.iter().enumerate() {
            let _ = writeln!(text, "  {}{:12} {value}", "  ".repeat(level), if index == 0 { label } else { "" });
        }
    }
    text
}

fn excuse(excuse: &Excuse) -> String {
    match excuse.names.is_empty() {
        true => excuse.says.clone(),
        false => format!("{}, if it is named {}", excuse.says, excuse.names.join(" or ")),
    }
}

fn request(url: &str, probe: &Probe) -> String {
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

pub(super) struct Fact {
    /// How far it is indented.
    pub level: usize,
    pub label: &'static str,
    pub values: Vec<String>,
}

/// All that a rule says, in the order in which it is read.
pub(super) struct Outline {
    facts: Vec<Fact>,
    /// Marks text as code.
    code: fn(&str) -> String,
}

impl Outline {
    pub fn of(rule: &Rule, code: fn(&str) -> String) -> Vec<Fact> {
        let mut outline = Self { facts: Vec::new(), code };
        outline.add(0, "also for", rule.also.iter().map(|kind| code(kind)));
        outline.add(0, "proof", [proof(rule).to_owned()]);
        outline.add(0, "api-version", rule.api_version.clone());
        outline.add(0, "query", rule.query.as_deref().map(code));
        outline.add_lines(0, rule);
        outline.add(0, "written at", rule.written_at.iter().map(|path| code(path.text())));
        outline.add(0, "by age", rule.by_age.then(|| "where it cannot be tried, it is waited out".to_owned()));
        outline.add(0, "final", rule.is_final.then(|| "it is never rechecked".to_owned()));
        outline.add(0, "unreadable", rule.unreadable.as_ref().map(excuse));
        outline.add(0, "may be gone", rule.removed_by_azure.as_ref().map(excuse));
        outline.add(0, "source", [rule.source.clone()]);
        outline.add(0, "recorded", rule.recorded.then(|| "a real answer bears it out".to_owned()));
        outline.facts
    }

    fn add(&mut self, level: usize, label: &'static str, values: impl IntoIterator<Item = String>) {
        let values: Vec<String> = values.into_iter().filter(|value| !value.is_empty()).collect();
        if !values.is_empty() {
            self.facts.push(Fact { level, label, values });
        }
    }

    fn add_lines(&mut self, level: usize, rule: &Rule) {
        let code = self.code;
        let layers: Vec<&Rule> = rule.with_its_base().collect();
        let lines = |of: fn(&Rule) -> &[Line]| {
            layers.iter().flat_map(move |layer| of(layer)).map(move |line| code(&line.when.to_string()))
        };
        self.add(level, "ready", lines(|layer| &layer.ready));
        let of_the_base = rule
            .base
            .iter()
            .filter(|base| base.0.mentions("provisioningState"))
            .map(|_| format!("a failure in {}", code("provisioningState")));
        self.add(level, "failed", lines(|layer| &layer.failed).chain(of_the_base));
        self.add(level, "not while", lines(|layer| &layer.pending));
        self.add(level, "busy", lines(|layer| &layer.busy));
        self.add(level, "held by", lines(|layer| &layer.held));
        self.add(level, "not yet", lines(|layer| &layer.not_yet));
        self.add(level, "shut out", lines(|layer| &layer.shut_out));
        self.add(level, "in a row", rule.in_a_row.map(|looks| format!("{looks} good looks, while it is fresh")));
        self.add(level, "gone", rule.gone_in_a_row.map(|looks| format!("after {looks} looks in a row")));
        self.add(level, "may heal", lines(|layer| &layer.heals));
        let kinds = [("switched off", Rest::SwitchedOff), ("awaiting", Rest::Awaiting), ("dormant", Rest::Dormant)];
        for (label, kind) in kinds {
            let at_rest = layers.iter().flat_map(|layer| &layer.stopped);
            let of_this_kind = at_rest.filter(|line| line.kind.unwrap_or_default() == kind);
            self.add(level, label, of_this_kind.map(|line| code(&line.when.to_string()) + by_default(line)));
        }
        let causes = rule.causes.iter().map(|source| code(source.each.as_ref().unwrap_or(&source.error).text()));
        self.add(level, "causes in", causes);
        self.add(level, "reason in", rule.reason.iter().map(|path| code(path.text())));
        let hints: Vec<String> =
            rule.hints.iter().map(|hint| format!("{}, {}", self.when(&hint.when), hint.then)).collect();
        self.add(level, "hint", hints);
        for variant in layers.iter().flat_map(|layer| &layer.variants) {
            let any: Vec<String> = variant.when_any.iter().map(|condition| code(&condition.to_string())).collect();
            let when = match (variant.when.is_empty(), any.join(" or ")) {
                (_, any) if any.is_empty() => self.when(&variant.when),
                (true, any) => format!("when {any}"),
                (false, any) => format!("{}, and {any}", self.when(&variant.when)),
            };
            self.add(level, "variant", [when]);
            self.add_lines(level + 1, variant);
        }
        for link in layers.iter().flat_map(|layer| &layer.links) {
            self.add_link(level, link);
        }
    }

    fn add_link(&mut self, level: usize, link: &Link) {
        let code = self.code;
        let template = |template: &Template| code(&template.to_string());
        let how = match &link.address {
            Address::Get(path) => format!("at {}", template(path)),
            Address::List(path) => format!("in {}", template(path)),
            Address::Post(path, _) => format!("by a POST to {}", template(path)),
            Address::Probe(url, probe) => format!("by {}", request(&template(url), probe)),
            Address::Twin(path) => format!("by its name, in {}", template(path)),
            Address::Roles(_) => "by the rows below, or else in Resource Manager's list of permissions".to_owned(),
            Address::Resolve { names, to } => format!("by resolving {} to {}", code(names.text()), code(to.text())),
            Address::Unchecked(why) => format!("is left unchecked ({why})"),
        };
        let mut words = format!("its {} {how}", link.called);
        for (name, value) in &link.with {
            words += &format!(", where {} is {}", code(&format!("@{name}")), template(value));
        }
        if let Some(principal) = &link.only_as {
            words += &format!(", if the caller is {}", code(principal.text()));
        }
        if link.may_be_missing {
            words += ", if there is one";
        }
        if let Some(each) = &link.each {
            words += &format!(", for each of {}", code(each.text()));
        }
        if !link.when.is_empty() {
            words += &format!(", {}", self.when(&link.when));
        }
        match link.purpose {
            Purpose::Idle | Purpose::Explain { is_idle: true } => words += &format!(", with {}", code("--idle")),
            Purpose::Purged => words += &format!(", with {}", code("--purged")),
            _ => {}
        }
        if link.depth == Depth::Deep {
            words += &format!(", with {}", code("--depth deep"));
        }
        let label = match link.purpose {
            Purpose::Explain { .. } => "explained by",
            Purpose::Try => "tries",
            _ => "follows",
        };
        self.add(level, label, [words]);
        if let Some(rule) = &link.rule {
            self.add_lines(level + 1, rule);
        }
        if let Address::Roles(rows) = &link.address {
            rows.iter().for_each(|row| self.add_role_row(level + 1, row));
        }
    }

    fn add_role_row(&mut self, level: usize, row: &RoleRow) {
        let code = self.code;
        self.add(level, "roles", [row.roles.keys().cloned().collect::<Vec<_>>().join(", ")]);
        let on =
            |kind: String, url: &Template| format!("{kind}, by {}", request(&code(&url.to_string()), &row.request));
        let on_an_item = row.item.iter().map(|item| on(format!("{}/{}", row.on, item.kind), &item.probe));
        self.add(level + 1, "on", [on(row.on.clone(), &row.probe)].into_iter().chain(on_an_item));
        self.add_lines(level + 1, &row.rule);
    }

    fn when(&self, conditions: &[Condition]) -> String {
        let each: Vec<String> = conditions.iter().map(|condition| (self.code)(&condition.to_string())).collect();
        if each.is_empty() { "otherwise".to_owned() } else { format!("when {}", each.join(" and ")) }
    }
}
