//! Who is signed in, and how. Messages about a refusal include this, since the wrong identity is the commonest cause.

use crate::text::{Message, message};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Caller {
    /// The object id, where the token has one.
    pub principal: Option<String>,
    pub tenant: Option<String>,
    /// A person's sign-in name or an application's client id, where the token has one.
    pub name: Option<String>,
    /// How the caller signed in, such as "a managed identity".
    pub signed_in_with: String,
    /// The other values of `--auth` that could have been used.
    pub other_ways: Vec<String>,
}

/// Returns a hint that names the other ways to sign in, if there are any.
pub fn suggest(other_ways: &[impl AsRef<str>]) -> Option<Message> {
    let flags: Vec<Message> = other_ways.iter().map(|way| message!("--auth {}", way.as_ref().to_owned())).collect();
    (!flags.is_empty()).then(|| message!("to sign in another way, add {}", Message::join(flags, " or ")))
}
