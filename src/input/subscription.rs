//! Decides which subscription contains a resource group or a deployment that is given by name.

use std::cell::OnceCell;
use std::time::Duration;

use super::options::Options;
use crate::auth::default_subscription;
use crate::model::environment::Environment;
use crate::text::{Message, Problem, is_guid, message, quoted};

/// The placeholder in an id until the run has looked up the subscription's name.
const UNKNOWN_ID: &str = "00000000-0000-0000-0000-000000000000";
const LONGEST_WAIT_FOR_AZ: Duration = Duration::from_secs(20);

pub struct Subscriptions<'a> {
    environment: &'a Environment,
    timeout: Duration,
    /// az's selected subscription. Starting az takes a second, so az is asked at most once, and only if nothing else
    /// names a subscription.
    az_default: OnceCell<Option<String>>,
}

/// The start of an id, and the subscription's name if its id must still be looked up.
pub struct Place {
    pub path: String,
    pub subscription_name: Option<String>,
}

impl<'a> Subscriptions<'a> {
    pub fn new(environment: &'a Environment, timeout: Option<Duration>) -> Self {
        Self {
            environment,
            timeout: timeout.unwrap_or(Duration::MAX).min(LONGEST_WAIT_FOR_AZ),
            az_default: OnceCell::new(),
        }
    }

    /// Returns the path of the subscription, or of the resource group if one is given. `what` is the option that needs
    /// the path, for the error message.
    pub fn place(&self, options: &Options, what: Message) -> Result<Place, Problem> {
        let variable = |name| self.environment.get(name);
        let given =
            options.subscription.as_deref().or(variable("AZURE_SUBSCRIPTION_ID")).or(variable("ARM_SUBSCRIPTION_ID"));
        let az_default = || self.az_default.get_or_init(|| default_subscription(self.timeout)).as_deref();
        let subscription = given.or_else(az_default).map(str::trim).ok_or_else(|| {
            Problem::new(message!("{} is a name, and needs --subscription", what))
                .hint("add --subscription, set AZURE_SUBSCRIPTION_ID, or sign in with `az login`")
        })?;
        let subscription = subscription.strip_prefix("/subscriptions/").unwrap_or(subscription);
        if subscription.is_empty() || subscription.starts_with(['$', '{', '<']) {
            return Err(Problem::new(message!("--subscription is {}; was a variable unset?", quoted(subscription))));
        }
        let subscription_name = (!is_guid(subscription)).then(|| subscription.to_owned());
        let mut path =
            format!("/subscriptions/{}", if subscription_name.is_some() { UNKNOWN_ID } else { subscription });
        if let Some(group) = options.resource_group.as_deref() {
            if group.contains(['/', '\\', '?']) {
                return Err(Problem::new(message!("--resource-group {} is not a name", quoted(group)))
                    .hint("for an id, use --scope"));
            }
            path += &format!("/resourceGroups/{}", group.trim());
        }
        Ok(Place { path, subscription_name })
    }
}
