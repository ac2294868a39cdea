//! Gives each check of a run a unique name.

use std::collections::HashMap;

use super::check::Naming;

/// Each name in use, with the last number that was put after it.
#[derive(Default)]
pub struct Names(HashMap<String, usize>);

impl Names {
    /// Reserves a name for the check that asked for it. Returns false if the name is taken.
    pub fn reserve(&mut self, name: &str) -> bool {
        self.0.insert(name.to_owned(), 1).is_none()
    }

    /// Takes `base`, or else the first free one of `base-2`, `base-3` and so on.
    pub fn take(&mut self, base: &str, naming: Naming) -> (String, Naming) {
        let mut number = self.0.get(base).copied().unwrap_or(1);
        let mut name = base.to_owned();
        while self.0.contains_key(&name) {
            number += 1;
            name = format!("{base}-{number}");
        }
        self.0.insert(name.clone(), 1);
        self.0.insert(base.to_owned(), number);
        let is_numbered = naming == Naming::Target && name != base;
        (name, if is_numbered { Naming::Numbered } else { naming })
    }
}
