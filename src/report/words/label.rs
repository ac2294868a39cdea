//! What a check is called in messages: its kind, and its name prefixed with its parents' names.

use std::fmt;

use crate::catalogue::{Catalogue, TypeRule};
use crate::model::check::{Check, Naming};
use crate::model::finder::Finder;
use crate::model::not_seen::NotSeen;
use crate::model::outcome::CheckOutcome;
use crate::model::read::Read;
use crate::model::resource_id::ResourceId;
use crate::text::{is_guid, one_line, quoted};

thread_local! {
    /// Supplies the name of a resource's kind where the resource is not a check, and so has no rule attached.
    static CATALOGUE: Catalogue = Catalogue::built_in();
}

pub struct Label {
    /// Such as `subnet`. None where the name already shows the kind, as a Terraform address does.
    kind: Option<String>,
    /// Such as `spoke/default`.
    pub name: String,
}

impl Label {
    /// A role assignment's own name is a GUID, so it is labelled by its role, principal and scope once those are known.
    pub fn of(state: &CheckOutcome) -> Self {
        Self::with_principal_as(state, |principal| one_line(principal, 40))
    }

    /// Like [`Self::of`], but shortens a principal's id so that the label fits a column.
    pub fn brief(state: &CheckOutcome) -> Self {
        Self::with_principal_as(state, |principal| principal.chars().take(8).collect())
    }

    fn with_principal_as(state: &CheckOutcome, principal: fn(&str) -> String) -> Self {
        let own = Self::of_check(&state.check);
        let Some(role) = &state.seen.role else {
            return own;
        };
        let name = quoted(role.role_name.as_ref().unwrap_or(&role.role_id));
        let description = format!("role {name} of {} on {}", principal(&role.principal), Self::of_id(&role.scope));
        let has_a_given_name = matches!(state.check.naming, Naming::User | Naming::Address);
        Self { kind: None, name: if has_a_given_name { format!("{} ({description})", own.name) } else { description } }
    }

    pub fn of_check(check: &Check) -> Self {
        if let Some(finder) = check.finder() {
            let kind = if matches!(finder, Finder::Subscription { .. }) { "subscription" } else { "resource" };
            return Self { kind: Some(kind.to_owned()), name: finder.name().to_owned() };
        }
        let id = check.read.id();
        let name = match (check.naming, id) {
            (Naming::Address, _) => return Self { kind: None, name: check.name.clone() },
            (Naming::User, _) => check.name.clone(),
            (naming, Some(id)) => with_parents(id, naming == Naming::Numbered),
            (_, None) => check.read.target(),
        };
        Self { kind: Some(kind(check, id)), name }
    }

    /// Labels a resource that is not a check, such as one that made a deployment fail.
    pub fn of_id(text: &str) -> Self {
        let Ok(id) = ResourceId::read(text) else {
            return Self { kind: None, name: quoted(text) };
        };
        let resource_type = id.resource_type();
        let rule = CATALOGUE.with(|catalogue| catalogue.rule_for(&resource_type));
        Self { kind: Some(called(&resource_type, rule.as_deref())), name: with_parents(&id, false) }
    }

    pub fn of_skipped(skipped: &NotSeen) -> Self {
        skipped.what.name.clone().map_or_else(|| Self::of_id(skipped.target()), |name| Self { kind: None, name })
    }
}

impl fmt::Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Some(kind) => write!(out, "{kind} {}", quoted(&self.name)),
            None => out.write_str(&one_line(&self.name, 300)),
        }
    }
}

/// Joins the names from the top-level resource down. The group or subscription is prepended if the resource's name
/// alone would not identify it.
fn with_parents(id: &ResourceId, is_name_shared: bool) -> String {
    let mut names = vec![id.name().to_owned()];
    for parent in std::iter::successors(id.parent(), ResourceId::parent) {
        let is_scope = parent.segments().count() <= 4;
        let is_ambiguous = is_name_shared || is_guid(id.name()) || id.ends_in_a_type();
        if is_scope && !(is_ambiguous && names.len() == 1) {
            break;
        }
        names.insert(0, parent.name().to_owned());
    }
    names.join("/")
}

fn kind(check: &Check, id: Option<&ResourceId>) -> String {
    match &*check.read {
        Read::Url(_) => "URL".to_owned(),
        Read::Dns(_) => "DNS name".to_owned(),
        Read::Tcp(_) => "port".to_owned(),
        // The id's last segment names a list, an action or a view.
        _ if id.is_some_and(ResourceId::ends_in_a_type) => "path".to_owned(),
        read => {
            read.resource_type().map_or("saved answer".to_owned(), |kind| called(&kind, check.type_rule.as_deref()))
        }
    }
}

fn called(resource_type: &str, rule: Option<&TypeRule>) -> String {
    // The rule has the type in its proper case, while an id may be all in lower case.
    let cased_type = rule.and_then(|rule| rule.matching_type(resource_type));
    // `called` names only the rule's main type. The types under `also` get a name derived from the type.
    let is_main_type = |rule: &&TypeRule| cased_type.is_none_or(|kind| kind == rule.resource_type);
    rule.filter(is_main_type)
        .and_then(|rule| rule.called.clone())
        .unwrap_or_else(|| noun(cased_type.unwrap_or(resource_type)))
}

/// `Microsoft.Network/virtualHubs` gives `virtual hub`.
fn noun(resource_type: &str) -> String {
    let mut words = String::new();
    let mut is_after_lower_case = false;
    for character in resource_type.rsplit('/').next().unwrap_or_default().chars() {
        if character.is_uppercase() && is_after_lower_case {
            words.push(' ');
        }
        is_after_lower_case = character.is_lowercase();
        words.extend(character.to_lowercase());
    }
    for (plural, singular) in [("ies", "y"), ("sses", "ss"), ("xes", "x"), ("ss", "ss"), ("us", "us"), ("s", "")] {
        if let Some(stem) = words.strip_suffix(plural) {
            return format!("{stem}{singular}");
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_gives_a_noun() {
        let nouns = ["A.B/virtualHubs", "A.B/c/registries", "A.B/publicIPAddresses", "A.B/deploymentStatus"].map(noun);
        assert_eq!(nouns, ["virtual hub", "registry", "public ipaddress", "deployment status"]);
    }

    #[test]
    fn a_name_includes_the_parents_that_identify_it() {
        const GUID: &str = "22222222-2222-2222-2222-222222222222";
        for (path, is_name_shared, expected) in [
            ("A.B/hubs/hub".to_owned(), false, "hub".to_owned()),
            ("A.B/hubs/hub".to_owned(), true, "g/hub".to_owned()),
            ("A.B/networks/spoke/subnets/default".to_owned(), true, "spoke/default".to_owned()),
            ("A.B/networks/spoke/subnets".to_owned(), false, "spoke/subnets".to_owned()),
            (format!("A.B/vaults/keys/providers/C.D/roles/{GUID}"), false, format!("keys/{GUID}")),
            (format!("C.D/roles/{GUID}"), false, format!("g/{GUID}")),
        ] {
            let id = ResourceId::parse(&format!("/subscriptions/s/resourceGroups/g/providers/{path}")).unwrap();
            assert_eq!(with_parents(&id, is_name_shared), expected);
        }
    }
}
