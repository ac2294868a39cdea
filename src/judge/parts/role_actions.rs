//! Chooses the actions that Azure's access check is asked about, from a role's definition.

use serde_json::Value;

use crate::catalogue::ROLE_FACTS;
use crate::condition::{member, text_member};
use crate::model::resource_id::ResourceId;
use crate::text::Pattern;

/// Asking about more actions would add no information. The access check takes up to 200.
const MAX_ACTIONS: usize = 10;
/// These actions only read, although they end in `/action`.
const VAULT_READ_ACTIONS: [&str; 2] = ["/getsecret/action", "/readmetadata/action"];

/// The permission blocks of a role definition or a deny assignment.
#[derive(Clone, Copy)]
pub struct Permissions<'a>(pub &'a [Value]);

impl<'a> Permissions<'a> {
    pub fn data_actions(self) -> Vec<&'a str> {
        self.0.iter().flat_map(|block| texts(block, "dataActions")).collect()
    }

    pub fn has_a_condition(self) -> bool {
        self.0.iter().any(|block| text_member(block, "condition").is_some_and(|text| !text.is_empty()))
    }

    /// Returns concrete actions that the role allows on this scope: its data actions if it has any, or else its writes,
    /// or else its reads. The result may be empty.
    pub fn actions_to_check(self, scope: &ResourceId) -> Vec<String> {
        let data_actions = self.data_actions();
        if !data_actions.is_empty() {
            let candidates = data_actions.iter().copied().chain(ROLE_FACTS.data_actions.iter().map(String::as_str));
            return self.allowed(candidates.map(str::to_owned), ("dataActions", "notDataActions"));
        }
        let boilerplate = patterns(ROLE_FACTS.boilerplate.iter().map(String::as_str));
        let own = self.0.iter().flat_map(|block| texts(block, "actions"));
        let own: Vec<&str> = own.filter(|action| !Pattern::any_matches(&boilerplate, action)).collect();
        let named = |verbs: &[&str]| -> Vec<String> {
            let has_the_verb = |action: &&&str| verbs.iter().any(|verb| action.to_lowercase().ends_with(verb));
            own.iter().filter(has_the_verb).map(|action| (*action).to_owned()).collect()
        };
        let on_the_scope = |verb| format!("{}/{verb}", type_in_actions(scope));
        let derived = |verb| own.iter().filter_map(move |wildcard| action_from_wildcard(wildcard, verb));
        // An action that is derived from a wildcard may not exist, so it comes after those that are known.
        let choices = [
            [named(&["/write", "/delete"]), vec![on_the_scope("write")], ROLE_FACTS.writes.clone()].concat(),
            derived("write").collect(),
            named(&["/action"]),
            named(&["/read"]),
            derived("read").collect(),
            vec![on_the_scope("read")],
        ];
        let mut allowed = choices.into_iter().map(|choice| self.allowed(choice.into_iter(), ("actions", "notActions")));
        allowed.find(|actions| !actions.is_empty()).unwrap_or_default()
    }

    pub fn covers(self, action: String) -> bool {
        !self.allowed([action].into_iter(), ("actions", "notActions")).is_empty()
    }

    /// Returns the candidates that some block allows. A block's exceptions, such as `notActions`, apply only to that
    /// block.
    fn allowed(self, candidates: impl Iterator<Item = String>, (granted, excepted): (&str, &str)) -> Vec<String> {
        let blocks: Vec<_> =
            self.0.iter().map(|block| [granted, excepted].map(|list| patterns(texts(block, list)))).collect();
        let mut allowed: Vec<String> = Vec::new();
        for action in candidates.filter(|action| !action.contains('*')) {
            let is_allowed = |[granted, excepted]: &[Vec<Pattern>; 2]| {
                Pattern::any_matches(granted, &action) && !Pattern::any_matches(excepted, &action)
            };
            if blocks.iter().any(is_allowed) && !allowed.iter().any(|known| known.eq_ignore_ascii_case(&action)) {
                allowed.push(action);
            }
            if allowed.len() == MAX_ACTIONS {
                break;
            }
        }
        allowed
    }
}

pub fn only_reads(action: &str) -> bool {
    let action = action.to_lowercase();
    action.ends_with("/read") || VAULT_READ_ACTIONS.iter().any(|end| action.ends_with(end))
}

pub fn texts<'a>(block: &'a Value, list: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    member(block, list).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

/// A wildcard between slashes may also stand for no segment at all, as in Managed Identity Operator's `assign` action.
fn patterns<'a>(actions: impl Iterator<Item = &'a str>) -> Vec<Pattern> {
    let variants = actions.flat_map(|action| [action.to_owned(), action.replace("/*/", "/")]);
    variants.filter_map(|action| Pattern::parse(&action).ok()).collect()
}

pub fn type_in_actions(scope: &ResourceId) -> String {
    if scope.is_scope() { "Microsoft.Resources/subscriptions/resourceGroups".to_owned() } else { scope.resource_type() }
}

/// Derives an action from a wildcard: `Microsoft.Cdn/profiles/*` gives `Microsoft.Cdn/profiles/write`. Returns None for
/// locations and operations, which are never written to.
fn action_from_wildcard(wildcard: &str, verb: &str) -> Option<String> {
    let (resource_type, _) = wildcard.split_once("/*")?;
    let last = resource_type.rsplit_once('/')?.1.to_lowercase();
    (last != "locations" && !last.starts_with("operation")).then(|| format!("{resource_type}/{verb}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_most_informative_concrete_actions_are_chosen() {
        let scope = ResourceId::parse("/subscriptions/s/resourceGroups/g/providers/A.B/things/t").unwrap();
        let support = "Microsoft.Support/*";
        for (block, expected) in [
            (
                json!({"actions": ["*"], "dataActions": ["Microsoft.ServiceBus/*/send/action"]}),
                vec!["Microsoft.ServiceBus/namespaces/messages/send/action"],
            ),
            (json!({"dataActions": ["A.B/x/read", "A.B/x/write"], "notDataActions": ["*/WRITE"]}), vec!["A.B/x/read"]),
            (json!({"actions": ["*"], "dataActions": ["A.B/*"]}), vec![]),
            (json!({"actions": ["*"], "notActions": ["Microsoft.*"]}), vec!["A.B/things/write"]),
            (json!({"actions": ["Microsoft.Authorization/*"]}), vec!["Microsoft.Authorization/roleAssignments/write"]),
            (json!({"actions": [support, "C.D/locations/*", "C.D/others/*", "*/read"]}), vec!["C.D/others/write"]),
            (json!({"actions": [support, "*/read"]}), vec!["A.B/things/read"]),
            (json!({"actions": ["C.D/others/*/read"]}), vec!["C.D/others/read"]),
            (json!({"actions": [support, "Microsoft.Resources/subscriptions/resourceGroups/read"]}), vec![]),
        ] {
            assert_eq!(Permissions(std::slice::from_ref(&block)).actions_to_check(&scope), expected, "{block}");
        }
    }
}
