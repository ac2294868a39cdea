//! Asks the resource group when a resource was created, if the resource has no timestamp and may have to be waited for
//! by time alone.
//!
//! A redeployment then causes no wait, and a resource that the user names can be recognised as new.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::destination::Destination;
use crate::catalogue::Proof;
use crate::condition::text_member;
use crate::judge::subject::Subject;
use crate::model::check::{Need, Relation, RelationKind};
use crate::model::finding::Fact;
use crate::model::question::Question;
use crate::model::read::{ArmRead, Read};
use crate::model::resource_id::ResourceId;
use crate::model::scope::Scope;
use crate::model::verdict::{Clue, Verdict};
use crate::text::{eq_ignoring_case, time};

/// Returns the read that finds the creation time, or None for a child resource, which no group lists.
pub fn look_up(id: &ResourceId) -> Option<Destination> {
    id.top_resource().filter(|top| top.path() == id.path())?;
    let filter = format!("name eq '{}'", id.name().replace('\'', "''"));
    let query = format!("$filter={}&$expand=createdTime", utf8_percent_encode(&filter, NON_ALPHANUMERIC));
    let list = ResourceId::parse(&format!("{}/resources?{query}", id.role_scope())).ok()?;
    let relation = Relation {
        called: "time of creation".to_owned(),
        kind: RelationKind::List,
        need: Need::Clue,
        may_be_missing: true,
        question: Some(Question::Created(id.path().to_owned())),
        ..Relation::default()
    };
    Some(Destination { read: Read::Arm(ArmRead::with_version(list, Scope::API_VERSION)), relation, rule: None })
}

pub fn judge(list: &Subject<'_>, id: &str) -> Verdict {
    let mut elements = list.page().unwrap_or_default().iter();
    let own =
        elements.find(|element| text_member(element, "id").is_some_and(|listed_id| eq_ignoring_case(listed_id, id)));
    let created = own.and_then(|element| time::instant(text_member(element, "createdTime")?));
    Verdict {
        clues: vec![Clue::Created(created.map(|time| list.point_in_time(time)))],
        ..Verdict::ready(Fact::Exists, Proof::Exists)
    }
}
