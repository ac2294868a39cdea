//! What a calling program reads: the result, or the captured values.

use super::console::Console;
use super::{Reporter, result};
use crate::model::outcome::Outcome;
use crate::model::output::Format;
use crate::text::{Problem, cut, escaped};

pub struct Stdout {
    pub console: Console,
    pub format: Format,
}

impl Reporter for Stdout {
    fn finish(&mut self, outcome: &Outcome) -> Result<(), Problem> {
        match self.format {
            Format::Json => self.console.data(result::render(outcome, self.console.option_names)),
            // A deployment script hands its values over in the outputs file, and stdout is only its log.
            Format::Text if self.console.in_script => self.console.log_to_stdout(&captured(outcome)),
            Format::Text => self.console.data(captured(outcome)),
        }
        Ok(())
    }
}

/// Long values are truncated here. Only the JSON result has them in full.
fn captured(outcome: &Outcome) -> String {
    let values = outcome.checks.iter().flat_map(|state| &state.seen.captured);
    values.map(|(name, value)| escaped(&format!("{name} = {}", cut(&value.to_string(), 200))) + "\n").collect()
}
