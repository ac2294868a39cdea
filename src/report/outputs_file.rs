//! The file that a deployment script's outputs are read from.

use std::path::Path;

use super::{Reporter, result, unfinished};
use crate::model::outcome::Outcome;
use crate::text::{OptionNames, Problem, file, quoted};

pub struct OutputsFile(pub String, pub OptionNames);

impl Reporter for OutputsFile {
    fn begin(&mut self) -> Result<(), Problem> {
        if file::is_a_stream(Path::new(&self.0)) { Ok(()) } else { self.finish(&unfinished()) }
    }

    fn finish(&mut self, outcome: &Outcome) -> Result<(), Problem> {
        file::write_atomically(Path::new(&self.0), result::render(outcome, self.1)).map_err(|error| {
            Problem::new(format!("the outputs cannot be written to {}: {error}", quoted(&self.0)))
                .hint("check that the folder of AZ_SCRIPTS_OUTPUT_PATH exists and has room")
        })
    }
}
