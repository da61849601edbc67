//! Warnings and errors, on standard error.

use std::io;
use std::process::ExitCode;

use zlisp_tools::project::Report;

pub fn show(report: &Report) {
    anstream::eprint!("{report}");
}

pub fn warn(message: &str) {
    show(&Report::warning(message));
}

pub fn fail(error: &anyhow::Error) -> ExitCode {
    // A reader such as `head` has seen all that it wants.
    if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    show(&Report::of_error(error));
    ExitCode::FAILURE
}
