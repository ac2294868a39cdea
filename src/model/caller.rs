//! Who is signed in, and how. A refusal says so, since the wrong identity is its commonest cause.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Caller {
    /// The object id, where the token has one.
    pub principal: Option<String>,
    pub tenant: Option<String>,
    /// A person's sign-in name or an application's client id, where the token has one.
    pub name: Option<String>,
    /// Such as "a managed identity".
    pub signed_in_with: &'static str,
    /// The values of `--auth` that could have served too.
    pub other_ways: Vec<&'static str>,
}

/// Names the other ways, if there are any.
pub fn suggest(other_ways: &[&str]) -> Option<String> {
    let flags: Vec<String> = other_ways.iter().map(|way| format!("--auth {way}")).collect();
    (!flags.is_empty()).then(|| format!("to sign in another way, add {}", flags.join(" or ")))
}
