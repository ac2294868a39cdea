//! What the ids of azurerm, azapi and azuread stand for. Many look like Resource Manager's, and would answer 404 there.
//!
//! They also reach us through Pulumi, azd and outputs. A state and a Pulumi stack give each id's type. The provider,
//! azd and outputs do not, so for them the id's shape decides.

mod by_shape;
mod by_type;
mod tables;

pub use by_shape::{azure_id_of, entry_by_shape, is_only_an_id, starts_like_an_id};
pub use by_type::{Attributes, Managed};
pub use tables::TABLES;
