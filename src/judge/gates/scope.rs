//! What a scope's list leads to. It only finds ids: lists lag, so each verdict comes from the resource's own answer.

use std::collections::HashSet;
use std::rc::Rc;

use serde_json::Value;

use super::members::members;
use crate::catalogue::Catalogue;
use crate::condition::member;
use crate::judge::subject::page_elements;
use crate::model::check::FoundBy;
use crate::model::finding::Fact;
use crate::model::listing::Entry;
use crate::model::policy::Policy;
use crate::model::scope::Scope;
use crate::model::trouble::Trouble;
use crate::model::verdict::{State, Verdict};

pub fn judge(scope: &Scope, policy: &Rc<Policy>, document: &Value, catalogue: &Catalogue) -> Verdict {
    let Some(ids) = page_elements(document) else {
        return Verdict::new(State::Fault, Fact::Trouble(Trouble::PageWithoutElements));
    };
    let mut ids: Vec<&str> = ids.iter().filter_map(Value::as_str).collect();
    // Pages can overlap, and a resource must not count twice.
    let mut seen = HashSet::new();
    ids.retain(|id| seen.insert(id.to_lowercase()));
    let fact = Fact::Holds { count: ids.len(), at_least: scope.at_least, is_narrowed: scope.is_narrowed() };
    let (state, fact) = match member(document, Scope::GROUP_STATE).and_then(Value::as_str) {
        Some(state) if state.eq_ignore_ascii_case("Deleting") => (State::Pending, Fact::GroupDeleting),
        _ if ids.len() < scope.at_least => (State::Pending, fact),
        _ => (State::Ready, fact),
    };
    let entries: Vec<Entry> = ids.into_iter().map(|id| Entry::deployed(id, FoundBy::Scope)).collect();
    Verdict { members: Some(members(&entries, policy, catalogue)), ..Verdict::new(state, fact) }
}
