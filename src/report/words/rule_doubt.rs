//! Messages for what may be a mistake in a user's rule.

use crate::catalogue::RuleDoubt;
use crate::text::{Message, message, quoted, shell_word};

pub fn explain(resource_type: &str, doubt: &RuleDoubt) -> Message {
    let what = match doubt {
        RuleDoubt::NoSuchCondition { condition, nearest: Some(nearest) } => {
            message!("`without` matches nothing with `{}`; did you mean `{}`?", condition, nearest)
        }
        RuleDoubt::NoSuchCondition { condition, nearest: None } => message!(
            "`without` matches nothing with `{}`; `statecheck rules {}` lists the conditions",
            condition,
            shell_word(resource_type)
        ),
        RuleDoubt::InAnotherRule { condition, other_type } => message!(
            "`without` matches nothing with `{}`; the rule for {} has that condition",
            condition,
            quoted(other_type)
        ),
        RuleDoubt::OnlyChooses { condition } => message!(
            "`without` matches no line with `{}`, which only chooses a variant, a link or a hint, and so stays",
            condition
        ),
        RuleDoubt::LinkWithoutReady { called } => {
            message!("`without` leaves nothing that says when its {} is ready, so any answer could pass", called)
        }
        RuleDoubt::FailuresLost => Message::from(
            "it has no failure condition, but replaces a built-in rule that has some; \
             \"extends\": true keeps those, and \"extends\": false drops them without this warning",
        ),
    };
    message!("the rule for {}: {}", quoted(resource_type), what)
}
