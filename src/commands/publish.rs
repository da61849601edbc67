//! `zlisp publish`: writes a Blorb, and a web page that plays the story.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use zlisp_tools::project::{self, Project};
use zlisp_tools::publish::{self, Cover, Metadata};

use super::build::TargetArg;
use super::new::new_ifid;
use crate::environment::{Disk, open_playable};
use crate::messages;
use crate::product::{self, Guard, Product};

const LARGEST_COVER: u64 = 32 << 20;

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
    let cover = args.cover.as_deref().map(read_cover).transpose()?;
    let (story, metadata) = if project::is_source(&args.file) {
        build(args, cover)?
    } else {
        let story = open_playable(&args.file, project::checked(), None)?.story.bytes().to_vec();
        let mut metadata = Metadata::of_story(&story);
        metadata.cover = cover;
        (story, metadata)
    };

    let mut stem = args.file.clone();
    if let Some(folder) = &args.output {
        fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
        stem = folder.join(args.file.file_name().unwrap_or_default());
    }
    let name = Path::new(args.file.file_stem().unwrap_or_default()).to_string_lossy();
    let blorb = publish::blorb(&story, &metadata);
    let page = publish::page(&story, &metadata, &name).into_bytes();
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
    let project = Project::build(&Disk, &args.file, options)?;
    messages::show(&project.warnings);
    let index = project::index(&Disk, &args.file, options)?;
    let metadata = Metadata::of_source(&project.story.bytes, &index, cover, read_cover)?;
    for warning in metadata.warnings(&new_ifid()) {
        messages::warn(&warning);
    }
    Ok((project.story.bytes, metadata))
}

fn read_cover(path: &Path) -> Result<Cover> {
    let name = path.display();
    let unreadable = || format!("cannot read the cover {name}");
    let file = fs::metadata(path).with_context(unreadable)?;
    ensure!(file.is_file(), "the cover {name} is not a file");
    ensure!(file.len() <= LARGEST_COVER, "the cover {name} is over {} MB", LARGEST_COVER >> 20);
    let bytes = fs::read(path).with_context(unreadable)?;
    Cover::of(path, bytes)
}
