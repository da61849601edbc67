//! `zlisp publish`: writes a Blorb, and a web page that plays the story.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use uuid::Uuid;

use super::build::TargetArg;
use zlisp_tools::model::records::Records;
use zlisp_tools::play::Playable;
use zlisp_tools::product::{self, Guard, Product};
use zlisp_tools::project::{self, Project};
use zlisp_tools::publish::metadata::{Cover, Metadata};
use zlisp_tools::publish::{blorb, page};
use zlisp_tools::warn;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  zlisp publish game.zl                     writes game.zblorb and game.html
  zlisp publish game.zl -o release          in the folder release
  zlisp publish game.zl --cover cover.png   with this picture")]
pub struct Args {
    /// A .zl source, or a story file
    file: PathBuf,
    /// The folder to write in [default: that of the source]
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// A PNG or JPEG picture, in place of the story's :cover
    #[arg(long, value_name = "PICTURE")]
    cover: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArg,
    #[command(flatten)]
    guard: Guard,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    args.target.check_ascii(&args.file)?;
    let cover = args.cover.as_deref().map(Cover::read).transpose()?;
    let (story, metadata) = if project::is_source(&args.file) {
        build(args, cover)?
    } else {
        let story = Playable::open(&args.file)?.story.bytes().to_vec();
        let metadata = Metadata { cover, ..Metadata::of_story(&story) };
        (story, metadata)
    };

    let mut stem = args.file.clone();
    if let Some(folder) = &args.output {
        fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
        stem = folder.join(args.file.file_name().unwrap_or_default());
    }
    let name = Path::new(args.file.file_stem().unwrap_or_default()).to_string_lossy();
    let blorb = blorb::write(&story, &metadata);
    let page = page::write(&story, &metadata, &name).into_bytes();
    let files = [
        (stem.with_extension("zblorb"), Product::Blorb, blorb),
        (stem.with_extension("html"), Product::Page, page),
    ];
    // Neither is written unless both can be.
    for (path, product, _) in &files {
        product::check_is_not_input(path, &args.file)?;
        args.guard.check(path, *product)?;
    }
    for (path, product, bytes) in &files {
        args.guard.write(path, *product, bytes)?;
    }
    writeln!(io::stdout(), "Wrote {} and {}", files[0].0.display(), files[1].0.display())?;
    Ok(ExitCode::SUCCESS)
}

fn build(args: &Args, cover: Option<Cover>) -> Result<(Vec<u8>, Metadata)> {
    let options = args.target.options(false);
    let project = Project::build(&args.file, options)?;
    project.show_warnings();
    let records = Records::read(&args.file, options)?;
    let metadata = Metadata::of_source(&project.story.bytes, &records, cover)?;
    if records.story("title").is_none() {
        warn(
            "the source has no `story` form, so the Blorb calls it “An Interactive Fiction”, by “Anonymous”",
        );
    } else {
        if !metadata.is_ifid_lasting {
            warn(&format!(
                "the story has no IFID, so it gets {}, which changes whenever the story does\n  \
                 = to give it a lasting one, add this to `story`: :ifid \"{}\"",
                metadata.ifid,
                Uuid::new_v4().to_string().to_uppercase(),
            ));
        }
        if metadata.author.is_none() {
            warn("the story has no `:author`, so it is by “Anonymous”");
        }
    }
    Ok((project.story.bytes, metadata))
}
