//! Translates the ids of azurerm, azapi and azuread to Azure's ids. Many look like Resource Manager ids, but Resource
//! Manager would answer 404 for them.
//!
//! These ids also arrive through Pulumi, azd and outputs. A Terraform state and a Pulumi stack give each id's type. Our
//! own provider, azd and outputs do not, so their ids are translated by shape.

mod by_shape;
mod by_type;
mod tables;

pub use by_shape::{azure_id_of, entry_by_shape, is_only_an_id, starts_like_an_id};
pub use by_type::{Attributes, Managed};
pub use tables::TABLES;
