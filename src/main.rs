//! One executable with two names: the installer `ghost-setup`, and its copy `ghost-runtime`.

mod adopt;
mod cli;
mod doctor;
mod edit;
mod install;
mod plan;
mod takeover;
mod templates;
mod wiring;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use ghost_runtime::base::environment::Environment;

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let environment = Environment::of_process();
    let name = arguments.first().map(Path::new).and_then(Path::file_stem);
    if name.is_some_and(|name| name.eq_ignore_ascii_case("ghost-runtime")) {
        return ghost_runtime::cli::main(arguments, &environment);
    }
    cli::main(arguments, &environment)
}
