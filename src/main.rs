//! The `zlisp` command. Each subcommand is a module of `commands`.

mod commands;
mod disk;
mod environment;
mod lsp;
mod messages;
mod play;
mod product;
mod repl;
mod studio;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// The compiler makes very many small values, and the system's allocator would take a fifth of a build.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(version, about)]
#[command(after_help = "Examples:
  zlisp new low-tide                start a game
  zlisp run low-tide/low-tide.zl    play it
  zlisp studio low-tide             write it and play it, in a browser
  zlisp help test                   the flags and examples of one command")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start a game in a new folder
    New(commands::new::Args),
    /// Write and play side by side, in a browser
    Studio(commands::studio::Args),
    /// Compile a source to a story file
    Build(commands::build::Args),
    /// Show a source's errors and warnings
    Check(commands::check::Args),
    /// Play a source, a story file or a Blorb
    Run(commands::run::Args),
    /// Evaluate Lisp against a game as it is played
    Repl(commands::repl::Args),
    /// Play transcripts and RegTest files, and run unit tests
    Test(commands::test::Args),
    /// Draw a game's rooms
    Map(commands::map::Args),
    /// Write a Blorb, and a web page that plays the game
    Publish(commands::publish::Args),
    /// Carry a saved game from one release of a story to another
    Upgrade(commands::upgrade::Args),
    /// Indent sources
    Fmt(commands::fmt::Args),
    /// Show what a form, a function or a library does
    Doc(commands::doc::Args),
    /// Serve an editor, by the Language Server Protocol
    Lsp(commands::lsp::Args),
    /// Play a game in every way, to find its endings, dead ends and faults
    Explore(commands::explore::Args),
    /// List a story's instructions
    Disasm(commands::disasm::Args),
    /// Show a story's objects
    Tree(commands::tree::Args),
    /// Print the completions for a shell
    Completions(commands::completions::Args),
}

fn main() -> ExitCode {
    run(Cli::parse().command).unwrap_or_else(|error| messages::fail(&error))
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    disk::survive_full_files()?;
    // Another thread would cost these memory, and save them next to no time.
    if !matches!(command, Command::Explore(_) | Command::Lsp(_) | Command::Check(_)) {
        zlisp_compiler::share_builds();
    }
    // These have their own uses for Ctrl-C.
    if !matches!(command, Command::Run(_) | Command::Repl(_) | Command::Explore(_)) {
        disk::finish_writes_before_stopping()?;
    }
    match command {
        Command::New(args) => commands::new::run(&args),
        Command::Studio(args) => commands::studio::run(&args),
        Command::Build(args) => commands::build::run(&args),
        Command::Check(args) => commands::check::run(&args),
        Command::Run(args) => commands::run::run(&args),
        Command::Repl(args) => commands::repl::run(&args),
        Command::Test(args) => commands::test::run(&args),
        Command::Map(args) => commands::map::run(&args),
        Command::Publish(args) => commands::publish::run(&args),
        Command::Upgrade(args) => commands::upgrade::run(&args),
        Command::Fmt(args) => commands::fmt::run(&args),
        Command::Doc(args) => commands::doc::run(&args),
        Command::Lsp(args) => commands::lsp::run(&args),
        Command::Explore(args) => commands::explore::run(&args),
        Command::Disasm(args) => commands::disasm::run(&args),
        Command::Tree(args) => commands::tree::run(&args),
        Command::Completions(args) => commands::completions::run(&args, Cli::command()),
    }
}
