//! Reads a list to its last page. Many lists may be read at once, so their pages are kept as unparsed text, within a
//! shared memory budget.

use std::collections::HashSet;
use std::rc::Rc;

use serde_json::Value;
use tokio::sync::SemaphorePermit;

use super::{Arm, Attempt, Reply, Stage};
use crate::condition::text_member;
use crate::http::MAX_ANSWER_BYTES;
use crate::model::observation::{Answer, Content, Fault, Observation};
use crate::model::read::ArmRead;
use crate::model::trouble::Trouble;
use crate::text::json;

pub const ROOM: usize = 3 * MAX_ANSWER_BYTES;
const MAX_PAGES: usize = 1000;
/// Most providers use the first name; Policy Insights and Graph-like ones use the others.
const LINK_NAMES: [&str; 3] = ["nextLink", "@odata.nextLink", "odata.nextLink"];

/// Maps a list's element to the value that is kept for it, or to None to drop the element.
pub type Keep<'a> = &'a dyn Fn(&Value) -> Option<Value>;

/// The pages of one list so far.
#[derive(Default)]
struct Pages<'a> {
    texts: Vec<String>,
    bytes: usize,
    /// This list's share of the memory budget.
    share: Option<SemaphorePermit<'a>>,
}

impl Arm {
    pub(super) async fn whole_list(
        &self,
        first: Reply,
        resource: &ArmRead,
        keep: Option<Keep<'_>>,
        attempt: &Attempt,
    ) -> Observation {
        if let Some(answer) = self.read_remaining_pages(first, Pages::default(), resource, keep, attempt).await? {
            return Ok(answer);
        }
        // The list drops its pages while it waits for memory, since lists that kept their pages could deadlock.
        attempt.stage.set(Stage::Queued);
        let share = self.page_budget.acquire_many(MAX_ANSWER_BYTES as u32).await.ok();
        let first = self.first_answer(resource, attempt).await?;
        let whole =
            self.read_remaining_pages(first, Pages { share, ..Pages::default() }, resource, keep, attempt).await?;
        whole.ok_or(Fault::permanent(Trouble::TooLarge))
    }

    /// Reads the remaining pages. Returns None if the memory budget has no room for them now.
    async fn read_remaining_pages<'a>(
        &'a self,
        mut reply: Reply,
        mut pages: Pages<'a>,
        resource: &ArmRead,
        keep: Option<Keep<'_>>,
        attempt: &Attempt,
    ) -> Result<Option<Answer>, Fault> {
        let mut followed = HashSet::new();
        loop {
            let link = match reply.answer.content {
                Content::Document(page, _) => pages.add(Rc::unwrap_or_clone(page), keep)?,
                // A later page that is missing does not mean that the list is missing.
                Content::Status(answer) if answer.status == 404 && !followed.is_empty() => {
                    return Err(Fault { retry_after: reply.answer.retry_after, ..Fault::transient(Trouble::PageGone) });
                }
                _ => return Ok(Some(reply.answer)),
            };
            let Some(link) = link else {
                return Ok(Some(Answer { content: Content::Document(pages.joined()?.into(), None), ..reply.answer }));
            };
            let url = self.same_origin_url(&link).ok_or(Fault::permanent(Trouble::NextPageElsewhere))?;
            if followed.len() + 1 == MAX_PAGES || !followed.insert(link) {
                return Err(Fault::permanent(Trouble::EndlessPages));
            }
            if !self.make_room_for(&mut pages) {
                return Ok(None);
            }
            reply = self.send(resource.method, url, resource, attempt).await?;
        }
    }

    fn make_room_for<'a>(&'a self, pages: &mut Pages<'a>) -> bool {
        let held = pages.share.as_ref().map_or(0, SemaphorePermit::num_permits);
        let Ok(more) = self.page_budget.try_acquire_many(pages.bytes.saturating_sub(held) as u32) else {
            return false;
        };
        match &mut pages.share {
            Some(share) => share.merge(more),
            None => pages.share = Some(more),
        }
        true
    }
}

impl Pages<'_> {
    /// Stores the page, and returns the link to the next one.
    fn add(&mut self, mut page: Value, keep: Option<Keep<'_>>) -> Result<Option<String>, Fault> {
        // This is done page by page, so that a subscription's whole list is never in memory.
        if let (Some(keep), Some(elements)) = (keep, elements(&mut page)) {
            *elements = elements.iter().filter_map(keep).collect();
        }
        let text = page.to_string();
        self.bytes += text.len();
        self.texts.push(text);
        if self.bytes > MAX_ANSWER_BYTES { Err(Fault::permanent(Trouble::TooLarge)) } else { Ok(next_link(&page)) }
    }

    /// Returns the first page, with the elements of all later pages appended.
    fn joined(self) -> Result<Value, Fault> {
        if self.texts.iter().map(|text| json::weight(text.as_bytes())).sum::<usize>() > json::ROOM {
            return Err(Fault::permanent(Trouble::TooDense));
        }
        let mut pages = self.texts.into_iter().map(|text| serde_json::from_str(&text).unwrap_or_default());
        let mut list = pages.next().unwrap_or_default();
        for mut page in pages {
            match (elements(&mut list), elements(&mut page)) {
                (Some(all), Some(more)) => all.append(more),
                _ => return Err(Fault::transient(Trouble::PageWithoutElements)),
            }
        }
        Ok(list)
    }
}

pub fn next_link(document: &Value) -> Option<String> {
    // A document without an array is a single resource, so a `nextLink` in it is not a link to a page.
    document.as_object()?.values().find(|value| value.is_array())?;
    let mut links = LINK_NAMES.iter().filter_map(|name| text_member(document, name));
    links.find(|link| !link.is_empty()).map(str::to_owned)
}

/// The list's elements: its `value`, or its only array for the few lists that use another name.
fn elements(document: &mut Value) -> Option<&mut Vec<Value>> {
    let members = document.as_object_mut()?;
    let has_one_array = members.values().filter(|value| value.is_array()).count() == 1;
    let mut candidates = members.iter_mut().filter(|(key, _)| has_one_array || key.eq_ignore_ascii_case("value"));
    candidates.find_map(|(_, value)| value.as_array_mut())
}
