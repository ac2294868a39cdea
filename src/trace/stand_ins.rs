//! Replaces GUIDs and secrets. Within one trace, a value always gets the same stand-in, so comparisons still hold.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use crate::catalogue::Catalogue;
use crate::condition::Condition;
use crate::model::check::{Check, Origin};
use crate::model::read::{Method, Read};
use crate::model::states;
use crate::text::{is_guid, names_a_secret, without_secrets};

const GUID_LENGTH: usize = 36;
/// Azure uses such GUIDs for "everyone" and for the built-in roles of Cosmos DB.
const NEAR_NIL_GUID_PREFIX: &str = "00000000-0000-0000-0000-00000000000";

/// The rules identify built-in roles by these ids, which are the same in every tenant.
static ROLE_IDS: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let mut ids = HashSet::new();
    for text in Catalogue::texts_about_roles() {
        ids.extend(guid_starts(text).into_iter().map(|at| text[at..at + GUID_LENGTH].to_lowercase()));
    }
    ids
});

/// The numbers of the stand-ins (replacement values) assigned so far. Both maps have lower-case keys.
#[derive(Default)]
pub struct StandIns {
    guids: RefCell<HashMap<String, usize>>,
    /// The secret values in the user's conditions.
    literals: HashMap<String, usize>,
}

impl StandIns {
    /// Records the literals that may be secrets. `answer_may_hold_secrets` describes the answer that the condition
    /// tests.
    pub fn note_secrets_in(&mut self, condition: &Condition, answer_may_hold_secrets: bool) {
        let has_secret_name = is_secret_name(condition.path().text());
        for text in condition.literals() {
            let is_harmless = states::is_plain_words(text) || (text.len() <= 3 && text.parse::<u16>().is_ok());
            let is_boolean_or_empty = text.to_lowercase().parse::<bool>().is_ok() || text.is_empty();
            let is_a_state = is_harmless && states::is_state_name(condition.path().text());
            let is_secret = (has_secret_name && !is_a_state)
                || (answer_may_hold_secrets && !is_harmless)
                || without_secrets(text) != text;
            if is_secret && !is_boolean_or_empty {
                let next = self.literals.len() + 1;
                self.literals.entry(text.to_lowercase()).or_insert(next);
            }
        }
    }

    /// Replaces the secrets and GUIDs in a value that came from Azure or from the user.
    pub fn text(&self, text: &str) -> String {
        match self.literals.get(&text.to_lowercase()) {
            Some(number) => format!("secret-{number}"),
            None => self.replace_guids(&without_secrets(text)),
        }
    }

    pub fn condition(&self, condition: &Condition) -> String {
        let secret = |text: &str| self.literals.get(&text.to_lowercase()).map(|number| format!("secret-{number}"));
        self.replace_guids(&condition.with_literals(|text| secret(text).unwrap_or_else(|| text.to_owned())))
    }

    /// Replaces each GUID that is not known to be public, since any GUID may identify a subscription, a tenant or a
    /// principal.
    pub fn replace_guids(&self, text: &str) -> String {
        let (mut replaced, mut copied) = (String::with_capacity(text.len()), 0);
        for start in guid_starts(text) {
            let guid = text[start..start + GUID_LENGTH].to_lowercase();
            if !guid.starts_with(NEAR_NIL_GUID_PREFIX) && !ROLE_IDS.contains(&guid) {
                let mut known = self.guids.borrow_mut();
                let next = known.len() + 1;
                replaced += &text[copied..start];
                replaced += &format!("ffffffff-0000-0000-0000-{:012}", known.entry(guid).or_insert(next));
                copied = start + GUID_LENGTH;
            }
        }
        replaced + &text[copied..]
    }
}

pub fn is_secret_name(path: &str) -> bool {
    names_a_secret(path) || path.to_lowercase().contains("cookie")
}

/// An action such as `listKeys`, or a URL that takes a credential, may answer with a secret under any name.
pub fn may_answer_with_secrets(check: &Check) -> bool {
    check.origin == Origin::Named
        && match &*check.read {
            Read::Arm(read) => read.method == Method::Post,
            Read::Url(probe) => {
                probe.audience.is_some()
                    || !probe.headers.is_empty()
                    || probe.body.is_some()
                    || probe.url.expose().query().is_some()
            }
            _ => false,
        }
}

/// Returns where each GUID starts. No two overlap.
fn guid_starts(text: &str) -> Vec<usize> {
    let mut starts: Vec<usize> = Vec::new();
    // A GUID's first hyphen is its ninth character.
    for start in text.match_indices('-').filter_map(|(hyphen, _)| hyphen.checked_sub(8)) {
        let is_clear = starts.last().is_none_or(|last| start >= last + GUID_LENGTH);
        if is_clear && text.get(start..start + GUID_LENGTH).is_some_and(is_guid) {
            starts.push(start);
        }
    }
    starts
}
