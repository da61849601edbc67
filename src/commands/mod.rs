//! One module for each subcommand, with its `Args` and its `run`.

pub mod build;
pub mod check;
pub mod completions;
pub mod disasm;
pub mod doc;
pub mod explore;
pub mod fmt;
pub mod lsp;
pub mod map;
pub mod new;
pub mod publish;
pub mod repl;
pub mod run;
pub mod studio;
pub mod test;
pub mod tree;
pub mod upgrade;
