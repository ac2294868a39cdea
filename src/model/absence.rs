//! Classifies errors: which say that a resource is absent, and which concern its subscription, type or API version.

use super::service_error::ServiceError;

/// A 404 that says one of these is missing is about the request, and says nothing about whether the resource exists.
const REQUEST_NOUNS: [&str; 7] = ["subscription", "tenant", "provider", "namespace", "type", "version", "operation"];

/// Resource Manager and its providers return these codes for a read that a type does not support. `OperationNotAllowed`
/// and `InvalidOperation` are not listed, as they are about the state of a single resource.
const NO_SUCH_READ: [&str; 14] = [
    "InvalidResourceType",
    "InvalidResourceNamespace",
    "InvalidResourceOperation",
    "NoRegisteredProviderFound",
    "ResourceTypeNotSupported",
    "UnsupportedResourceType",
    "UnsupportedResourceOperation",
    "DisallowedResourceOperation",
    "OperationNotSupported",
    "UnsupportedOperation",
    "HttpMethodNotSupported",
    "MethodNotAllowed",
    "NotSupported",
    "NotImplemented",
];
/// A provider's web server says one of these (lower-cased here) when no route matches the request.
const NO_SUCH_ROUTE: [&str; 3] =
    ["no http resource was found that matches", "no route registered for", "does not support http method"];
/// Providers refuse a request with these while a write to the resource is under way.
const BUSY: [&str; 7] = [
    "RetryableError",
    "RetryableErrorDueToAnotherOperation",
    "ReferencedResourceNotProvisioned",
    "RequestConflict",
    "ResourceNotReady",
    "AccountProvisioningStateInvalid",
    "StorageAccountIsNotProvisioned",
];
/// Resource Manager's own codes for a parent that it does not know. Plain `NotFound` is not among them, as providers
/// also give that for a path that they do not serve.
const PARENT_IS_MISSING: [&str; 2] = ["ParentResourceNotFound", "ResourceGroupNotFound"];
const UNDER_RESOURCE_GROUP: &str = "under resource group";
const DOES_NOT_EXIST: &str = "does not exist";

impl ServiceError {
    /// Whether a 400 or 404 says that a write is under way, so that the same request may succeed later.
    pub fn says_busy(&self) -> bool {
        // Many providers have their own code for this, such as `AnotherOperationInProgress` or `ServerBusy`.
        let is_a_busy_code = |code: &str| {
            let code = code.to_ascii_lowercase();
            code.ends_with("inprogress") || code.ends_with("busy")
        };
        BUSY.iter().any(|code| self.has_code(code)) || self.codes().any(is_a_busy_code)
    }

    /// Whether a 400 or 404 for a related list says that the list's parent resource does not exist.
    pub fn says_parent_is_missing(&self) -> bool {
        // Providers also use `ResourceNotFound` for a path that they do not serve, but without this phrase.
        let names_the_parent = self.has_code("ResourceNotFound") && self.message.contains(UNDER_RESOURCE_GROUP);
        names_the_parent || PARENT_IS_MISSING.iter().any(|code| self.has_code(code))
    }

    /// Whether a 400 or 404 is about the operation or the type, and so would be the same for any resource of that type.
    pub fn says_read_is_unsupported(&self) -> bool {
        let message = self.message.to_ascii_lowercase();
        NO_SUCH_READ.iter().any(|code| self.has_code(code)) || NO_SUCH_ROUTE.iter().any(|words| message.contains(words))
    }

    /// Whether a 404 for this type says, in a known form, that the resource, its parent or its group does not exist.
    pub fn says_absent(&self, resource_type: &str) -> bool {
        let names_the_resource =
            self.code.is_some() && self.specified_noun().is_some_and(|noun| is_part_of(&noun, resource_type));
        (self.missing_noun().is_some() || names_the_resource) && !self.is_about_the_request(resource_type)
    }

    /// Whether a 404 for this type is about the Azure subscription, the type or the operation, and so says nothing
    /// about whether the resource exists.
    pub fn is_about_the_request(&self, resource_type: &str) -> bool {
        match self.missing_noun().as_deref() {
            _ if self.says_read_is_unsupported() || self.has_code("InvalidSubscriptionId") => true,
            // Service Bus uses the same code for a topic's subscription and its rules, but with a different message.
            Some("subscription") => {
                !is_part_of("subscription", resource_type) || !self.message.contains(DOES_NOT_EXIST)
            }
            Some(missing) => {
                REQUEST_NOUNS.iter().any(|word| missing.ends_with(word)) && !is_part_of(missing, resource_type)
            }
            None => false,
        }
    }

    pub fn says_unknown_subscription(&self, resource_type: &str) -> bool {
        self.has_code("SubscriptionNotFound") && self.is_about_the_request(resource_type)
    }

    /// Returns the phrases in the message that the functions above depend on. A trace stores no other part of the
    /// message.
    pub fn significant_phrases(&self) -> Vec<String> {
        let message = self.message.to_ascii_lowercase();
        let missing =
            self.specified_noun().filter(|noun| noun.len() < 40 && noun.chars().all(|c| c.is_ascii_alphabetic()));
        let phrases = NO_SUCH_ROUTE.iter().filter(|words| message.contains(**words));
        let exact = [UNDER_RESOURCE_GROUP, DOES_NOT_EXIST].into_iter().filter(|words| self.message.contains(words));
        let opening = missing.map(|noun| format!("The specified {noun}"));
        opening.into_iter().chain(exact.rev().chain(phrases.copied()).map(str::to_owned)).collect()
    }

    /// Returns the noun in a message such as "The specified container does not exist", which Storage has sent with the
    /// code `ContainerOperationFailure`.
    fn specified_noun(&self) -> Option<String> {
        let message = self.message.to_ascii_lowercase();
        Some(message.strip_prefix("the specified ")?.split_once(DOES_NOT_EXIST)?.0.trim_end().to_owned())
    }

    /// What the code says is missing, in lower case: `resourcegroup` for `ResourceGroupNotFound`.
    fn missing_noun(&self) -> Option<String> {
        let code = self.code.as_deref()?.to_ascii_lowercase();
        code.strip_suffix("notfound").or(code.strip_suffix("doesnotexist")).map(str::to_owned)
    }
}

/// Whether the lower-case noun names the resource or one of its parents, as `namespace` does in
/// `Microsoft.ServiceBus/namespaces/queues`. The noun may start with its parent's name, as `templatespecversion` does.
fn is_part_of(noun: &str, resource_type: &str) -> bool {
    let mut parent = String::new();
    for plural in resource_type.to_ascii_lowercase().split('/').skip(1) {
        let singular = plural.strip_suffix('s').unwrap_or(plural);
        if noun == singular || noun == format!("{parent}{singular}") {
            return true;
        }
        parent = singular.to_owned();
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOPIC_SUBSCRIPTION: &str = "Microsoft.ServiceBus/namespaces/topics/subscriptions";
    const SPEC_VERSION: &str = "Microsoft.Resources/templateSpecs/versions";
    const CONTAINER: &str = "Microsoft.Storage/storageAccounts/blobServices/containers";

    #[test]
    fn busy_and_a_missing_parent_are_distinguished_from_an_unsupported_list() {
        for (code, message, is_busy, is_parent_missing) in [
            ("AnotherOperationInProgress", "", true, false),
            ("requestconflict", "", true, false),
            ("StorageAccountOperationInProgress", "", true, false),
            ("ServerBusy", "", true, false),
            ("ParentResourceNotFound", "", false, true),
            ("ResourceGroupNotFound", "", false, true),
            ("ResourceNotFound", "The Resource 'a' under resource group 'g' was not found.", false, true),
            ("ResourceNotFound", "No HTTP resource was found that matches the request URI.", false, false),
            ("NotFound", "", false, false),
            ("OperationNotSupported", "", false, false),
        ] {
            let error = ServiceError { code: Some(code.into()), message: message.into(), ..ServiceError::default() };
            assert_eq!((error.says_busy(), error.says_parent_is_missing()), (is_busy, is_parent_missing), "{code}");
        }
    }

    #[test]
    fn only_an_error_about_the_resource_or_its_parents_says_absent() {
        for (code, message, resource_type, is_absent) in [
            ("ResourceGroupNotFound", "", CONTAINER, true),
            ("RoleDefinitionDoesNotExist", "", "Microsoft.Authorization/roleDefinitions", true),
            ("ContainerOperationFailure", "The specified container does not exist.\nRequestId:1", CONTAINER, true),
            ("ContainerOperationFailure", "The server is busy.", CONTAINER, false),
            ("Odd", "The specified api-version does not exist.", CONTAINER, false),
            ("SubscriptionNotFound", "Subscription does not exist. CorrelationId: 1", TOPIC_SUBSCRIPTION, true),
            ("SubscriptionNotFound", "The subscription 's' could not be found.", TOPIC_SUBSCRIPTION, false),
            ("SubscriptionNotFound", "Subscription does not exist.", CONTAINER, false),
            ("SubscriptionNotFound", "Rule does not exist", &format!("{TOPIC_SUBSCRIPTION}/rules"), true),
            ("SubscriptionAliasNotFound", "", "Microsoft.Subscription/aliases", true),
            ("OperationNotFound", "", CONTAINER, false),
            ("ResourceNotFound", "No HTTP resource was found that matches the request URI.", CONTAINER, false),
            ("NamespaceNotFound", "", TOPIC_SUBSCRIPTION, true),
            ("NamespaceNotFound", "", CONTAINER, false),
            ("TemplateSpecVersionNotFound", "", SPEC_VERSION, true),
            ("ApiVersionNotFound", "", SPEC_VERSION, false),
            ("NoRegisteredProviderFound", "", CONTAINER, false),
        ] {
            let error = ServiceError { code: Some(code.into()), message: message.into(), ..ServiceError::default() };
            assert_eq!(error.says_absent(resource_type), is_absent, "{code}: {message}");
        }
    }
}
