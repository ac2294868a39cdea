//! The Terraform provider: the same binary, when Terraform or OpenTofu starts it as a plugin.
//!
//! `server` receives the gRPC calls. `plan`, `wait_resource` and `ready_source` handle them, and `waiter` runs the
//! checks.

mod arguments;
mod block;
mod diagnostic;
mod option_names;
mod plan;
mod protocol;
mod ready_source;
mod results;
mod schema;
mod secrets;
mod server;
mod settings;
mod tls;
mod upgrade;
mod validate;
mod wait_resource;
mod waiter;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use tokio::task::LocalSet;

use crate::command::block_on;
use crate::model::outcome::Status;

/// The cookie is the same for every provider. It only tells a plugin that it was not started by hand.
const MAGIC_COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

/// Checks the program's name as well as the cookie, since a program that another provider runs inherits the cookie.
pub fn is_started_by_terraform(arguments: &[OsString]) -> bool {
    let program = arguments.first().and_then(|path| Path::new(path).file_name()?.to_str());
    program.is_some_and(|name| name.starts_with("terraform-provider-"))
        && std::env::var("TF_PLUGIN_MAGIC_COOKIE").is_ok_and(|cookie| cookie == MAGIC_COOKIE)
}

/// Serves calls until Terraform shuts the provider down or exits, and returns the exit code.
pub fn serve() -> u8 {
    match block_on(LocalSet::new().run_until(server::serve())).flatten() {
        Ok(()) => 0,
        Err(problem) => {
            // If a plugin prints something other than its handshake, Terraform shows that text to the user.
            let _ =
                writeln!(std::io::stdout(), "error: {}", problem.lines(option_names::PROVIDER_OPTION_NAMES).join("; "));
            Status::Error.exit_code()
        }
    }
}
