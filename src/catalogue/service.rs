//! The data planes that are probed, with their domains and token audiences. A rule can only name one of these services,
//! so it cannot send a token anywhere else.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::text::quoted;

type ByCloud = BTreeMap<String, DataPlane>;

static SERVICES: LazyLock<BTreeMap<String, ByCloud>> =
    LazyLock::new(|| serde_json::from_str(include_str!("services.json")).expect("the tests parse every service"));

pub struct Service {
    pub name: &'static str,
    by_cloud: &'static ByCloud,
}

/// A service in one cloud.
#[derive(Deserialize)]
pub struct DataPlane {
    /// The token's audience. None for a service that is only probed without a token.
    pub audience: Option<String>,
    domains: Vec<String>,
}

impl Service {
    pub fn names() -> Vec<&'static str> {
        SERVICES.keys().map(String::as_str).collect()
    }

    pub fn in_cloud(&self, cloud: &str) -> Option<&'static DataPlane> {
        self.by_cloud.get(cloud)
    }
}

impl DataPlane {
    pub fn owns(&self, host: &str) -> bool {
        self.domains.iter().any(|domain| host.strip_suffix(domain).is_some_and(|name| name.ends_with('.')))
    }
}

impl<'de> Deserialize<'de> for Service {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let wanted = String::deserialize(deserializer)?;
        let (name, by_cloud) = SERVICES.get_key_value(&wanted).ok_or_else(|| {
            Error::custom(format!("the service {} is not one of {}", quoted(&wanted), Self::names().join(", ")))
        })?;
        Ok(Self { name, by_cloud })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_service_owns_only_the_names_below_its_domain_in_that_cloud() {
        let vault: Service = serde_json::from_str(r#""keyVault""#).unwrap();
        let owns = |cloud, host| vault.in_cloud(cloud).is_some_and(|plane| plane.owns(host));
        assert!(owns("AzureCloud", "keys.vault.azure.net") && owns("AzureChinaCloud", "keys.vault.azure.cn"));
        for host in
            ["keysvault.azure.net", "vault.azure.net", "keys.vault.azure.net.example.org", "keys.vault.azure.cn"]
        {
            assert!(!owns("AzureCloud", host), "{host}");
        }
        assert!(!owns("AzureBleuCloud", "keys.vault.azure.net"));
    }

    #[test]
    fn bleu_has_the_data_planes_that_az_knows() {
        for (name, host) in [
            ("containerRegistry", "images.azurecr.sovcloud-azure.fr"),
            ("keyVault", "keys.vault.sovcloud-api.fr"),
            ("storage", "files.blob.core.sovcloud-api.fr"),
            ("synapse", "lake.dev.azuresynapse.sovcloud-api.fr"),
        ] {
            let service = Service::deserialize(serde_json::json!(name)).unwrap();
            let owns = |cloud| service.in_cloud(cloud).is_some_and(|plane| plane.owns(host));
            assert!(owns("AzureBleuCloud") && !owns("AzureCloud"), "{host}");
        }
    }
}
