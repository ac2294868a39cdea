//! The file format of a link.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use reqwest::header::HeaderMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::role::WrittenRow;
use super::{Refusal, WrittenRule, forms, schema};
use crate::catalogue::{
    Address, BodyTemplate, Circumstance, Depth, Link, Probe, Purpose, RoleRow, Rule, Service, Template,
};
use crate::condition::{Condition, Path};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a link")]
#[schemars(rename = "Link")]
pub struct WrittenLink {
    /// What the linked item is to the resource, such as "revision".
    pub called: String,
    /// If this is set, there is one read for each value found, and `when` and the address are about that value.
    pub each: Option<Path>,
    #[serde(default, deserialize_with = "forms::conditions")]
    #[schemars(with = "schema::Conditions")]
    pub when: Vec<Condition>,
    /// The link is followed only if all of these hold.
    #[serde(default)]
    pub only_if: Vec<Circumstance>,
    /// One resource to read, which must exist.
    pub get: Option<Template>,
    /// A list to read, which may be empty.
    pub list: Option<Template>,
    /// An action that only reads.
    pub post: Option<Template>,
    /// A URL that must answer.
    pub probe: Option<Template>,
    /// The service whose token the probe carries.
    pub token: Option<Service>,
    /// For a probe with no token: the request may go only to this service's domains.
    pub on: Option<Service>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// JSON for `post` or `probe` to send. Its texts may hold placeholders.
    pub body: Option<BodyTemplate>,
    /// The path to DNS names that must resolve. `to` gives the addresses that they may have.
    pub resolve: Option<Path>,
    pub to: Option<Path>,
    /// A list of soft-deleted resources. A soft-deleted resource of the same name keeps that name in use.
    pub twin: Option<Template>,
    /// A path whose HEAD answers 200 while the name is taken, and 404 once it is free.
    pub name_exists: Option<Template>,
    /// For a role assignment: how each role is probed.
    pub roles: Option<Vec<WrittenRow>>,
    /// Nothing is read. This text says why the part cannot be checked.
    pub unchecked: Option<Template>,
    /// The lowest `--depth` at which the link is followed.
    pub depth: Option<Depth>,
    /// Where all of these hold, a deep link is followed at the normal depth too.
    #[serde(default)]
    pub deep_unless: Vec<Circumstance>,
    /// For a probe: whatever the response, the probe delays the resource only while the resource is new.
    #[serde(default)]
    pub only_while_new: bool,
    /// The link is a probe, which this machine or caller may be unable to make. That does not fail the
    /// resource.
    #[serde(default, rename = "try")]
    pub has_try: bool,
    /// The link is read only to say why the resource is not ready, and never changes a verdict.
    #[serde(default)]
    pub explains: bool,
    /// The link is followed only under `--idle`. It leads to a child whose write in progress would block the next
    /// write.
    #[serde(default)]
    pub idle: bool,
    /// With `idle`: the link leads up to a parent, and so is not followed on the way down from one.
    #[serde(default)]
    pub above: bool,
    /// The link is followed under `--purged`, once the resource is gone, and only then.
    #[serde(default)]
    pub purged: bool,
    /// For a link that `--purged` follows: if the caller may not read it, that is only a warning.
    #[serde(default)]
    pub optional: bool,
    /// A 404 means that there is nothing to wait for.
    #[serde(default)]
    pub may_be_missing: bool,
    /// The link is followed only by the principal at this path, and is unchecked for any other caller.
    pub only_as: Option<Path>,
    /// For a probe of Entra: a path to the object's tenant. A caller from another tenant cannot see the object.
    pub tenant: Option<Path>,
    /// Values that the rules further on can use as `{@name}`.
    #[serde(default)]
    pub with: BTreeMap<String, Template>,
    /// The api-version to use if the linked type has no rule.
    pub api_version: Option<String>,
    /// Judges the answer in place of the rule for its type.
    pub rule: Option<WrittenRule>,
}

impl TryFrom<WrittenLink> for Link {
    type Error = Refusal;

    fn try_from(mut written: WrittenLink) -> Result<Self, Self::Error> {
        let address = written.take_address()?;
        let purpose = written.purpose(&address)?;
        // The Reader role allows a GET. Any other request needs more rights or leaves Resource Manager, so it is sent
        // only at `--depth deep`, unless the rule marks the link as a probe or as part of `--purged`.
        let is_plain = matches!(address, Address::Get(_) | Address::List(_) | Address::Unchecked(_))
            || matches!(purpose, Purpose::Probe | Purpose::Purged);
        Ok(Self {
            called: written.called,
            each: written.each,
            when: written.when,
            only_if: written.only_if,
            deep_unless: written.deep_unless,
            only_while_new: written.only_while_new,
            address,
            depth: if is_plain { written.depth.unwrap_or_default().max(Depth::Normal) } else { Depth::Deep },
            purpose,
            is_above: written.above,
            may_be_missing: written.may_be_missing,
            is_optional: written.optional,
            only_as: written.only_as,
            tenant: written.tenant,
            with: written.with,
            api_version: written.api_version,
            rule: written.rule.map(Rule::try_from).transpose()?.map(Arc::new),
        })
    }
}

impl WrittenLink {
    fn take_address(&mut self) -> Result<Address, Refusal> {
        let mut addresses = Vec::new();
        addresses.extend(self.get.take().map(Address::Get));
        addresses.extend(self.list.take().map(Address::List));
        addresses.extend(self.post.take().map(|path| Address::Post(path, self.body.take())));
        addresses.extend(self.twin.take().map(Address::SoftDeleted));
        addresses.extend(self.name_exists.take().map(Address::NameExists));
        addresses.extend(self.unchecked.take().map(Address::Unchecked));
        if let Some(rows) = self.roles.take() {
            let rows = rows.into_iter().map(|row| RoleRow::try_from(row).map(Arc::new));
            addresses.push(Address::Roles(rows.collect::<Result<_, _>>()?));
        }
        if let Some(url) = self.probe.take() {
            let probe = Probe {
                has_token: self.token.is_some(),
                service: self.token.take().or_else(|| self.on.take()),
                headers: header_map(std::mem::take(&mut self.headers))?,
                body: self.body.take(),
            };
            addresses.push(Address::Probe(url, Box::new(probe)));
        }
        if let Some(names) = self.resolve.take() {
            addresses.push(Address::Resolve { names, to: self.to.take().ok_or("`resolve` needs `to`")? });
        }
        if self.token.is_some() || self.on.is_some() || !self.headers.is_empty() || self.to.is_some() {
            return Err(
                "`headers`, `token` and `on` need `probe`, `token` and `on` exclude each other, and `to` needs `resolve`",
            );
        }
        if self.body.is_some() {
            return Err("`body` goes with `post` or `probe`");
        }
        match (addresses.pop(), addresses.is_empty()) {
            (Some(only), true) => Ok(only),
            _ => Err(
                "a link needs exactly one of `get`, `list`, `post`, `probe`, `resolve`, `twin`, `nameExists`, `roles` and `unchecked`",
            ),
        }
    }

    fn purpose(&self, address: &Address) -> Result<Purpose, Refusal> {
        let has_try = self.has_try || matches!(address, Address::Roles(_));
        let is_for_a_purge = self.purged || matches!(address, Address::SoftDeleted(_) | Address::NameExists(_));
        match (has_try, is_for_a_purge, self.explains, self.idle) {
            _ if self.above && !self.idle => Err("`above` goes with `idle`"),
            _ if self.optional && !is_for_a_purge => Err("`optional` goes with `purged`, `twin` or `nameExists`"),
            (false, false, false, false) => Ok(Purpose::Ready),
            (true, false, false, false) => Ok(Purpose::Probe),
            (false, true, false, false) => Ok(Purpose::Purged),
            (false, false, true, is_idle) => Ok(Purpose::Explain { is_idle }),
            (false, false, false, true) => Ok(Purpose::Idle),
            _ => Err("`try` and `purged` cannot go with each other, or with `explains` or `idle`"),
        }
    }
}

pub(super) fn header_map(headers: BTreeMap<String, String>) -> Result<HeaderMap, Refusal> {
    HeaderMap::try_from(&HashMap::<_, _>::from_iter(headers)).map_err(|_| "a link has a header that is not valid")
}
