//! Finds the keys of a rule that have no effect in the place where they are written.
//!
//! Such keys cause a warning and not an error, since users' existing rule files may have them.

use super::WrittenRule;
use super::link::WrittenLink;
use super::role::WrittenRow;
use crate::catalogue::{Depth, Line};

const ONLY_FOR_A_LIST: &str = "it belongs to the `rule` of a link with `list`";

#[derive(Debug)]
pub struct UnusedKey {
    /// The resource type of the rule that has the key.
    pub resource_type: String,
    /// The path to the object that has the key, such as `links[0].rule`. It is empty for the rule itself.
    pub place: String,
    pub key: String,
    pub why: &'static str,
}

/// The kind of read that a rule judges.
#[derive(Clone, Copy, PartialEq)]
enum Judged {
    /// A resource of the rule's type.
    Resource,
    /// A read that a link leads to.
    Part(Part),
}

#[derive(Clone, Copy, PartialEq)]
struct Part {
    source: Source,
    /// The link has `try`, or lies below one that has.
    is_a_probe: bool,
    is_for_idle: bool,
    is_for_a_purge: bool,
    only_explains: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// The link reads from Resource Manager or Graph.
    Azure,
    /// The link reads a URL or a DNS name.
    Outside,
    /// The link reads a list of soft-deleted resources.
    Deleted,
}

impl WrittenRule {
    pub fn unused_keys(&self) -> Vec<UnusedKey> {
        let mut search = Search { resource_type: &self.resource_type, found: Vec::new() };
        search.check_rule("", self, Judged::Resource);
        search.found
    }

    /// Whether any of its links is a probe, or has a rule with one.
    fn has_a_probe(&self) -> bool {
        let leads_to_a_probe =
            |link: &WrittenLink| link.is_a_probe() || link.rule.as_ref().is_some_and(Self::has_a_probe);
        self.links.iter().any(leads_to_a_probe) || self.variants.iter().any(Self::has_a_probe)
    }
}

impl WrittenLink {
    fn is_a_probe(&self) -> bool {
        self.has_try || self.roles.is_some()
    }

    fn source(&self) -> Source {
        if self.twin.is_some() {
            Source::Deleted
        } else if self.probe.is_some() || self.resolve.is_some() {
            Source::Outside
        } else {
            Source::Azure
        }
    }
}

struct Search<'a> {
    resource_type: &'a str,
    found: Vec<UnusedKey>,
}

/// A key, and whether the rule sets it.
type Key<'a> = (&'a str, bool);

impl Search<'_> {
    /// Records each of these keys that the rule sets.
    fn note(&mut self, place: &str, keys: &[Key<'_>], why: &'static str) {
        for (key, _) in keys.iter().filter(|(_, is_given)| *is_given) {
            let (resource_type, place) = (self.resource_type.to_owned(), place.to_owned());
            self.found.push(UnusedKey { resource_type, place, key: (*key).to_owned(), why });
        }
    }

    fn check_rule(&mut self, place: &str, rule: &WrittenRule, judged: Judged) {
        let is_a_probe = matches!(judged, Judged::Part(Part { is_a_probe: true, .. }));
        if let Judged::Part(part) = judged {
            self.note(place, &type_level_keys(rule), "it belongs to the type's own rule");
            let conditions = [("when", !rule.when.is_empty()), ("whenAny", !rule.when_any.is_empty())];
            self.note(place, &conditions, "it belongs to a variant, and a link has a `when` of its own");
            let gone = [("goneInARow", rule.gone_in_a_row.is_some())];
            self.note(place, &gone, "only the resource itself is polled until it is gone");
            if part.only_explains || part.source == Source::Deleted {
                let keys = [("inARow", rule.in_a_row.is_some()), ("writtenAt", !rule.written_at.is_empty())];
                self.note(place, &keys, "the answer to this link is not polled for consecutive good results");
            }
        }
        self.note(place, &[("onlyIf", !rule.only_if.is_empty())], "it belongs to a variant or a link");
        if !matches!(judged, Judged::Part(_)) {
            self.note(place, &[("select", rule.select.is_some())], ONLY_FOR_A_LIST);
        }
        if !rule.has_a_probe() {
            let keys = [("byAge", rule.by_age), ("usually", rule.usually.is_some() && !is_a_probe)];
            self.note(place, &keys, "the rule has no probe, which is a link with `try` or `roles`");
        }
        if !is_a_probe {
            let keys = [("reachableWithin", rule.reachable_within.is_some())];
            self.note(place, &keys, "it belongs to the `rule` of a link with `try`, or of a row of `roles`");
        }
        self.check_lines(place, rule, judged);
    }

    fn check_variant(&mut self, place: &str, variant: &WrittenRule, judged: Judged) {
        self.note(place, &type_level_keys(variant), "it belongs to the type's own rule");
        let settling = [
            ("inARow", variant.in_a_row.is_some()),
            ("goneInARow", variant.gone_in_a_row.is_some()),
            ("writtenAt", !variant.written_at.is_empty()),
            ("byAge", variant.by_age),
            ("usually", variant.usually.is_some()),
            ("reachableWithin", variant.reachable_within.is_some()),
            ("select", variant.select.is_some()),
        ];
        self.note(place, &settling, "it belongs to the rule that has the variant");
        self.check_lines(place, variant, judged);
    }

    /// Checks the keys that a rule and a variant have in common.
    fn check_lines(&mut self, place: &str, rule: &WrittenRule, judged: Judged) {
        let retired = [
            ("mustBeReadable", rule.must_be_readable.is_some()),
            ("recorded", rule.recorded.is_some()),
            ("waitsWithout", rule.waits_without.is_some()),
        ];
        self.note(place, &retired, "nothing reads it, so it can be removed");
        if !matches!(judged, Judged::Part(Part { is_for_a_purge: true, .. })) {
            let keys = [("protectedUntil", rule.protected_until.is_some())];
            self.note(place, &keys, "it belongs to the `rule` of a link with `twin` or `purged`");
        }
        if let Judged::Part(part) = judged {
            if part.source == Source::Deleted {
                return self.check_soft_deleted_lines(place, rule);
            }
            self.note(
                place,
                &[("held", !rule.held.is_empty())],
                "it applies only to the resource itself, and not to a linked read",
            );
            let keys = [("gone", !rule.gone.is_empty()), ("softDeleted", !rule.soft_deleted.is_empty())];
            self.note(place, &keys, "only the resource itself is polled until it is gone");
            if part.source == Source::Outside {
                let keys = [("proof", rule.proof.is_some()), ("causes", !rule.causes.is_empty())];
                self.note(place, &keys, "it does not apply to the answer of a URL or a DNS name");
            }
        }
        for (key, lines) in rule.lists_of_lines() {
            self.check_list_of_lines(place, key, lines);
        }
        let mut is_reachable = true;
        for (index, variant) in rule.variants.iter().enumerate() {
            let why = "an earlier variant has no condition, and so matches every answer";
            self.note(place, &[(&element("", "variants", index), !is_reachable)], why);
            is_reachable &= !variant.applies_to_every_answer();
            self.check_variant(&element(place, "variants", index), variant, judged);
        }
        for (index, link) in rule.links.iter().enumerate() {
            if matches!(judged, Judged::Part(Part { is_for_idle: true, .. })) {
                let why = "the link above has `idle` and this one does not, so it is never followed";
                self.note(place, &[(&element("", "links", index), !link.idle)], why);
            }
            self.check_link(&element(place, "links", index), link, judged);
        }
    }

    fn check_soft_deleted_lines(&mut self, place: &str, rule: &WrittenRule) {
        let mut keys = rule.lists_of_lines().map(|(key, lines)| (key, !lines.is_empty())).to_vec();
        keys.extend([
            ("base", rule.base.is_some()),
            ("failsOnFailedWrite", rule.fails_on_failed_write),
            ("expiresAt", rule.expires_at.is_some()),
            ("links", !rule.links.is_empty()),
            ("causes", !rule.causes.is_empty()),
            ("proof", rule.proof.is_some()),
        ]);
        self.note(place, &keys, "the rule of a `twin` only gives `hints`, a `reason` and `protectedUntil`");
        let part = Part {
            source: Source::Deleted,
            is_a_probe: false,
            is_for_idle: false,
            is_for_a_purge: true,
            only_explains: false,
        };
        for (index, variant) in rule.variants.iter().enumerate() {
            self.check_variant(&element(place, "variants", index), variant, Judged::Part(part));
        }
    }

    fn check_list_of_lines(&mut self, place: &str, list: &str, lines: &[Line]) {
        for (index, line) in lines.iter().enumerate() {
            let place = element(place, list, index);
            if !matches!(list, "ready" | "needs") {
                let why = "a line of this list is shown only when it holds, in the words of `says`";
                self.note(&place, &[("else", line.otherwise.is_some())], why);
            }
            if list == "needs" {
                let why = "a line of `needs` is shown only when it does not hold, in the words of `else`";
                self.note(&place, &[("says", line.says.is_some())], why);
            }
            if !matches!(list, "ready" | "pending") {
                self.note(&place, &[("health", line.is_health)], "it belongs to a line under `ready` or `pending`");
            }
            if list != "stopped" {
                let keys = [("kind", line.kind.is_some()), ("byDefault", line.by_default.is_some())];
                self.note(&place, &keys, "it belongs to a line under `stopped`");
            }
        }
    }

    fn check_link(&mut self, place: &str, link: &WrittenLink, from: Judged) {
        let above = match from {
            Judged::Resource => None,
            Judged::Part(part) => Some(part),
        };
        let part = Part {
            source: link.source(),
            is_a_probe: link.is_a_probe() || above.is_some_and(|above| above.is_a_probe),
            is_for_idle: link.idle,
            is_for_a_purge: link.purged || link.twin.is_some() || link.name_exists.is_some(),
            only_explains: link.explains || above.is_some_and(|above| above.only_explains),
        };
        if let Some(above) = above {
            let keys = [
                ("purged", link.purged && !above.is_for_a_purge),
                ("twin", link.twin.is_some()),
                ("nameExists", link.name_exists.is_some()),
            ];
            self.note(place, &keys, "such a link is followed only from the type's own rule");
            if !above.is_for_idle {
                self.note(place, &[("idle", link.idle)], "the link above lacks `idle`, so this one is never followed");
            }
        }
        self.check_address_keys(place, link, part);
        self.check_depth(place, link);
        let is_a_first_step = link.has_try && !above.is_some_and(|above| above.is_a_probe);
        let why = "it goes with `try`, on the first link of a probe";
        self.note(place, &[("onlyWhileNew", link.only_while_new && !is_a_first_step)], why);
        let selects = link.rule.as_ref().is_some_and(|rule| rule.select.is_some());
        self.note(&format!("{place}.rule"), &[("select", selects && link.list.is_none())], ONLY_FOR_A_LIST);
        for (index, row) in link.roles.iter().flatten().enumerate() {
            self.check_role_row(&element(place, "roles", index), row);
        }
        match &link.rule {
            Some(_) if link.unchecked.is_some() => self.note(place, &[("rule", true)], "`unchecked` reads nothing"),
            Some(_) if link.roles.is_some() => {
                self.note(place, &[("rule", true)], "each row of `roles` has its own `rule`")
            }
            Some(_) if link.name_exists.is_some() => self.note(place, &[("rule", true)], "only the status counts"),
            Some(rule) => self.check_rule(&format!("{place}.rule"), rule, Judged::Part(part)),
            None => {}
        }
    }

    fn check_address_keys(&mut self, place: &str, link: &WrittenLink, part: Part) {
        let (version, tenant) = (("apiVersion", link.api_version.is_some()), ("tenant", link.tenant.is_some()));
        let (may_be_missing, with) = (("mayBeMissing", link.may_be_missing), ("with", !link.with.is_empty()));
        if link.unchecked.is_some() {
            let keys = [version, tenant, may_be_missing, with, ("explains", link.explains)];
            self.note(place, &keys, "`unchecked` reads nothing");
        } else if part.source == Source::Outside {
            self.note(place, &[version, tenant, may_be_missing], "it does not apply to a URL or a DNS name");
            match link.rule {
                Some(_) => self.note(place, &[("to", link.to.is_some())], "the link's `rule` judges the addresses"),
                None => self.note(place, &[with], "the link has no `rule` that could use the values"),
            }
        } else if link.roles.is_some() {
            self.note(place, &[version], "each resource that `roles` reads has the version of its type");
        } else if !part.is_a_probe {
            self.note(place, &[tenant], "it goes with `try`");
        }
    }

    fn check_depth(&mut self, place: &str, link: &WrittenLink) {
        let is_always_deep = (link.post.is_some() || link.source() == Source::Outside) && !link.has_try;
        let is_deep = is_always_deep || link.depth == Some(Depth::Deep);
        self.note(place, &[("deepUnless", !link.deep_unless.is_empty() && !is_deep)], "the link is not `deep`");
        let why = match link.depth {
            Some(_) if link.purged && link.twin.is_none() => "a link with `purged` is followed at every depth",
            Some(Depth::Shallow) => "no link is followed at the depth `shallow`",
            Some(Depth::Normal) if is_always_deep => "`post`, `probe` and `resolve` are `deep` unless they have `try`",
            _ => return,
        };
        self.note(place, &[("depth", true)], why);
    }

    fn check_role_row(&mut self, place: &str, row: &WrittenRow) {
        self.check_list_of_lines(place, "needs", &row.needs);
        let part = Part {
            source: Source::Outside,
            is_a_probe: true,
            is_for_idle: false,
            is_for_a_purge: false,
            only_explains: false,
        };
        self.note(&format!("{place}.rule"), &[("select", row.rule.select.is_some())], ONLY_FOR_A_LIST);
        self.check_rule(&format!("{place}.rule"), &row.rule, Judged::Part(part));
    }
}

fn type_level_keys(rule: &WrittenRule) -> [Key<'static>; 15] {
    [
        ("type", !rule.resource_type.is_empty()),
        ("also", !rule.also.is_empty()),
        ("extends", rule.extends.is_some()),
        ("without", !rule.without.is_empty()),
        ("called", rule.called.is_some()),
        ("apiVersion", rule.api_version.is_some()),
        ("query", rule.query.is_some()),
        ("final", rule.is_final),
        ("unreadable", rule.unreadable.is_some()),
        ("removedByAzure", rule.removed_by_azure.is_some()),
        ("goneErrors", !rule.gone_errors.is_empty()),
        ("afterDeletion", rule.after_deletion.is_some()),
        ("softDeletedWithin", rule.soft_deleted_within.is_some()),
        ("why", !rule.why.is_empty()),
        ("source", !rule.source.is_empty()),
    ]
}

/// The place of one element of a list, such as `variants[0].links[2]`.
fn element(place: &str, list: &str, index: usize) -> String {
    let separator = if place.is_empty() { "" } else { "." };
    format!("{place}{separator}{list}[{index}]")
}

#[cfg(test)]
mod tests;
