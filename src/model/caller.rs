//! Who is signed in, and how. A refusal says so, since the wrong identity is its commonest cause.

use crate::text::{Message, message};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Caller {
    /// The object id, where the token has one.
    pub principal: Option<String>,
    pub tenant: Option<String>,
    /// A person's sign-in name or an application's client id, where the token has one.
    pub name: Option<String>,
    /// Such as "a managed identity".
    pub signed_in_with: String,
    /// The values of `--auth` that could have served too.
    pub other_ways: Vec<String>,
}

/// Names the other ways, if there are any.
pub fn suggest(other_ways: &[impl AsRef<str>]) -> Option<Message> {
    let flags: Vec<Message> = other_ways.iter().map(|way| message!("--auth {}", way.as_ref().to_owned())).collect();
    (!flags.is_empty()).then(|| message!("to sign in another way, add {}", Message::join(flags, " or ")))
}
