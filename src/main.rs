//! The `statecheck` command.

fn main() -> std::process::ExitCode {
    statecheck::run(std::env::args_os())
}
