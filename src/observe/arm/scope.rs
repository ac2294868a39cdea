//! Reads a scope: its list, and for a group also its own state and its running and recent deployments.

use std::rc::Rc;

use serde_json::Value;

use super::pages::Keep;
use super::{Arm, Attempt};
use crate::condition::member;
use crate::model::observation::{Answer, Content, Observation};
use crate::model::read::ArmRead;
use crate::model::scope::Scope;

impl Arm {
    /// Returns a document with the selected ids under `value`. If any of the reads gets no document, that read's
    /// response is returned instead.
    pub async fn read_scope(&self, scope: &Scope, attempt: &Attempt) -> Observation {
        let listed = self.list_of(&scope.list(), &|element| scope.select(element).map(Value::from), attempt).await?;
        let Content::Document(list, _) = listed.content else {
            return Ok(listed);
        };
        let mut document = Rc::unwrap_or_clone(list);
        if let (Some(group), Some(members)) = (scope.group(), document.as_object_mut()) {
            let answer = self.read(&group, attempt).await?;
            let Some(group) = document_in(&answer) else { return Ok(answer) };
            let state = member(group, "properties").and_then(|own| member(own, "provisioningState"));
            members.insert(Scope::GROUP_STATE.to_owned(), state.cloned().unwrap_or_default());
        }
        if let (Some(deployments), Some(members)) = (scope.deployments(), document.as_object_mut()) {
            let answer =
                self.list_of(&deployments, &|each| scope.summarize_if_recent(each, listed.time), attempt).await?;
            let Some(deployed) = document_in(&answer) else { return Ok(answer) };
            members.insert(Scope::DEPLOYMENTS.to_owned(), deployed["value"].clone());
        }
        Ok(Answer { content: Content::Document(document.into(), None), ..listed })
    }

    async fn list_of(&self, list: &ArmRead, keep: Keep<'_>, attempt: &Attempt) -> Observation {
        let first = self.first_answer(list, attempt).await?;
        self.whole_list(first, list, Some(keep), attempt).await
    }
}

/// Returns the response's document, or null for a 404. A 404 needs no report here: if the group is gone, so are its
/// resources, and the read of its list will say so.
fn document_in(answer: &Answer) -> Option<&Value> {
    match &answer.content {
        Content::Document(document, _) => Some(document),
        Content::Status(refusal) if refusal.status == 404 => Some(&Value::Null),
        _ => None,
    }
}
