//! Reads a scope: its list, and for a group also its own state and what was lately deployed into it.

use std::rc::Rc;

use serde_json::Value;

use super::pages::Keep;
use super::{Arm, Attempt};
use crate::condition::member;
use crate::model::observation::{Answer, Content, Observation};
use crate::model::read::ArmRead;
use crate::model::scope::Scope;

impl Arm {
    /// The document has the ids under `value`. If any of the reads gets no document, its answer is the scope's.
    pub async fn read_scope(&self, scope: &Scope, attempt: &Attempt) -> Observation {
        let listed = self.ids_in(&scope.list(), &|element| Vec::from_iter(scope.select(element)), attempt).await?;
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
        if let (Some(deployments), Some(Value::Array(ids))) = (scope.deployments(), document.get_mut("value")) {
            let answer = self.ids_in(&deployments, &|each| scope.recently_deployed(each, listed.time), attempt).await?;
            let Some(deployed) = document_in(&answer) else { return Ok(answer) };
            ids.extend(deployed["value"].as_array().into_iter().flatten().cloned());
        }
        Ok(Answer { content: Content::Document(document.into(), None), ..listed })
    }

    async fn ids_in(&self, list: &ArmRead, keep: Keep<'_>, attempt: &Attempt) -> Observation {
        let first = self.first_answer(list, attempt).await?;
        self.whole_list(first, list, Some(keep), attempt).await
    }
}

/// A 404 adds nothing: if the group is gone, so are its resources, and its list will say so.
fn document_in(answer: &Answer) -> Option<&Value> {
    match &answer.content {
        Content::Document(document, _) => Some(document),
        Content::Status(refusal) if refusal.status == 404 => Some(&Value::Null),
        _ => None,
    }
}
