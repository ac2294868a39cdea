//! Refuses a rule that parses, but cannot do what its author intended.

use super::WrittenRule;
use crate::catalogue::{FEWEST_CONSECUTIVE_POLLS, Proof, patch};
use crate::text::{Problem, quoted};

/// Limits the conditions in `without`, since each is compared with every line of the rule.
const MAX_WITHOUT: usize = 100;

impl WrittenRule {
    pub fn validate(&self) -> Result<(), Problem> {
        if self.resource_type.is_empty() {
            return Err(Problem::new("it has no `type`").hint("name one, such as Microsoft.Network/virtualHubs"));
        }
        if let Some(kind) = self.types().find(|kind| !is_a_type(kind)) {
            return Err(Problem::new(format!("{} is not a resource type", quoted(kind)))
                .hint("write it like Microsoft.Network/virtualHubs, and give a version as `apiVersion`"));
        }
        if !self.when.is_empty() || !self.when_any.is_empty() {
            return Err(Problem::new("`when` belongs to a variant").hint("move its lines into `variants`"));
        }
        if !self.without.is_empty() && !self.is_a_patch() {
            return Err(Problem::new("`without` takes conditions out of a built-in rule, and so needs `extends`")
                .hint(r#"add "extends": true"#));
        }
        if self.without.len() > MAX_WITHOUT {
            return Err(Problem::new(format!("`without` can have at most {MAX_WITHOUT} conditions")));
        }
        // A forgotten `ready` must not make every answer ready.
        if !self.says_what_ready_means() && !self.is_a_patch() {
            let as_a_patch = r#"to add these lines to the built-in rule, give it "extends": true"#;
            return Err(Problem::new("it does not say what ready means for every answer")
                .hint(r#"give it `ready` or a `base`, or "proof": "exists" if existing is enough"#)
                .add_to_hint(patch::can_extend(&self.resource_type).then(|| as_a_patch.into())));
        }
        self.validate_inside()
    }

    fn says_what_ready_means(&self) -> bool {
        let has_a_default_variant = self.variants.iter().any(Self::applies_to_every_answer);
        let variants_define_ready = has_a_default_variant && self.variants.iter().all(Self::says_what_ready_means);
        !self.ready.is_empty() || self.base.is_some() || self.proof == Some(Proof::Exists) || variants_define_ready
    }

    fn validate_inside(&self) -> Result<(), Problem> {
        let mut versions = self.api_version.iter().chain(self.links.iter().flat_map(|link| &link.api_version));
        if let Some(version) = versions.find(|version| !is_version(version)) {
            return Err(
                Problem::new(format!("{} is not an api-version", quoted(version))).hint("write it like 2024-05-01")
            );
        }
        if [self.in_a_row, self.gone_in_a_row].into_iter().flatten().any(|polls| polls < FEWEST_CONSECUTIVE_POLLS) {
            return Err(Problem::new(format!("`inARow` and `goneInARow` must be at least {FEWEST_CONSECUTIVE_POLLS}")));
        }
        let mut others =
            self.lists_of_lines().into_iter().filter(|(key, _)| *key != "stopped").flat_map(|(_, lines)| lines);
        if others.any(|line| line.kind.is_some() || line.by_default.is_some()) {
            return Err(Problem::new("`kind` or `byDefault` belongs to a line under `stopped`"));
        }
        for inner in self.variants.iter().chain(self.links.iter().filter_map(|link| link.rule.as_ref())) {
            if !inner.resource_type.is_empty()
                || !inner.also.is_empty()
                || inner.api_version.is_some()
                || inner.query.is_some()
            {
                return Err(Problem::new(
                    "a variant or a link's rule can have no `type`, `also`, `apiVersion` or `query`",
                ));
            }
            if inner.extends.is_some() || !inner.without.is_empty() {
                return Err(Problem::new("`extends` and `without` belong to the rule itself")
                    .hint("from there, `without` reaches into its variants and links"));
            }
            if inner.unreadable.is_some() || inner.removed_by_azure.is_some() {
                return Err(Problem::new("`unreadable` and `removedByAzure` belong to the rule itself"));
            }
            inner.validate_inside()?;
        }
        let has_rule_level_keys = |variant: &Self| {
            variant.in_a_row.or(variant.gone_in_a_row).is_some() || !variant.written_at.is_empty() || variant.by_age
        };
        if self.variants.iter().any(has_rule_level_keys) {
            return Err(Problem::new("`inARow`, `goneInARow`, `writtenAt` and `byAge` belong to the rule itself"));
        }
        Ok(())
    }
}

fn is_a_type(text: &str) -> bool {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || ".-_".contains(c));
    match text.split_once('/') {
        Some(("*", last)) => is_name(last),
        Some(_) => text.split('/').all(is_name),
        None => false,
    }
}

pub fn is_version(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
}
