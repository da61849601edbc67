//! What the Treaty of Babel asks to be known of a story, and its iFiction record.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use html_escape::encode_text;
use imagesize::ImageType;
use regex::Regex;
use zlisp_zcode::header;

use crate::model::records::{Records, on_one_line};

pub struct Metadata {
    pub ifid: String,
    /// Whether the IFID names the work, and not just this build of it.
    pub is_ifid_lasting: bool,
    pub title: Option<String>,
    pub author: Option<String>,
    pub language: String,
    pub headline: Option<String>,
    /// Its paragraphs.
    pub description: Vec<String>,
    pub cover: Option<Cover>,
}

pub struct Cover {
    pub bytes: Vec<u8>,
    pub is_png: bool,
    pub width: usize,
    pub height: usize,
    pub description: Option<String>,
}

/// The cover's number among a Blorb's pictures.
pub const COVER_NUMBER: u32 = 1;

/// By these we also know a Blorb that we have made, in any release.
pub const IFICTION_START: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
    <ifindex version=\"1.0\" xmlns=\"http://babel.ifarchive.org/protocol/iFiction/\">\n  <story>\n";
pub const IFICTION_END: &str = "  </story>\n</ifindex>\n";

const SHORTEST_SIDE: usize = 120;
const LARGEST_COVER: u64 = 32 << 20;

impl Metadata {
    /// All that a story file says of itself.
    pub fn of_story(story: &[u8]) -> Metadata {
        let branded = branded_ifid(story);
        Metadata {
            is_ifid_lasting: branded.is_some(),
            ifid: branded.unwrap_or_else(|| header_ifid(story)),
            title: None,
            author: None,
            language: "en".into(),
            headline: None,
            description: Vec::new(),
            cover: None,
        }
    }

    /// The same, and what the source's `story` form adds. A `cover` takes the place of its own.
    pub fn of_source(story: &[u8], records: &Records, cover: Option<Cover>) -> Result<Metadata> {
        let text = |key: &str| {
            let read = |datum| {
                let place = records.place(datum);
                records.text(datum).with_context(|| format!("{place}: `:{key}` should be a text in quotes"))
            };
            records.story(key).map(read).transpose()
        };
        let line = |key| text(key).map(|text| text.map(|it| on_one_line(&it)).filter(|it| !it.is_empty()));
        let place = |key| records.story(key).map(|datum| records.place(datum)).unwrap_or_default();
        let code = |key, pattern: &str, rule: &str| match line(key)? {
            Some(code) if !Regex::new(pattern)?.is_match(&code) => bail!("{}: {rule}", place(key)),
            code => Ok(code),
        };

        let mut metadata = Metadata::of_story(story);
        let rule = "an IFID is 8 to 63 digits, letters and hyphens";
        if let Some(ifid) = code("ifid", "^[0-9A-Za-z-]{8,63}$", rule)? {
            (metadata.ifid, metadata.is_ifid_lasting) = (ifid.to_uppercase(), true);
        }
        let rule = "a language is a code such as \"fr\" or \"en-GB\"";
        metadata.language = code("language", "^[a-z]{2,3}(-[A-Z]{2})?$", rule)?.unwrap_or(metadata.language);
        (metadata.title, metadata.author) = (line("title")?, line("author")?);
        metadata.headline = line("headline")?;
        let description = text("description")?.unwrap_or_default();
        metadata.description = description.lines().map(on_one_line).filter(|it| !it.is_empty()).collect();
        if cover.is_some() {
            metadata.cover = cover;
        } else if let Some((datum, name)) = records.story("cover").zip(text("cover")?) {
            let path = Path::new(records.index.sources.name(datum.span.file)).with_file_name(name);
            let cover = Cover::read(&path).with_context(|| place("cover"))?;
            metadata.cover = Some(Cover { description: line("cover-description")?, ..cover });
        }
        Ok(metadata)
    }

    pub fn author(&self) -> &str {
        self.author.as_deref().unwrap_or("Anonymous")
    }

    /// It has no colophon, whose date would make each day's file differ.
    pub fn ifiction(&self, story: &[u8]) -> String {
        let escaped = |text: &str| Some(encode_text(text).into_owned());
        let number = |number: usize| Some(number.to_string());
        let paragraphs: Vec<_> = self.description.iter().map(encode_text).collect();
        let identification = [("ifid", escaped(&self.ifid)), ("format", escaped("zcode"))];
        let bibliographic = [
            ("title", escaped(self.title.as_deref().unwrap_or("An Interactive Fiction"))),
            ("author", escaped(self.author())),
            ("language", escaped(&self.language)),
            ("headline", self.headline.as_deref().and_then(escaped)),
            ("description", (!paragraphs.is_empty()).then(|| paragraphs.join("<br/>"))),
        ];
        let cover = self.cover.as_ref().map(|cover| {
            let tags = [
                ("format", escaped(if cover.is_png { "png" } else { "jpg" })),
                ("height", number(cover.height)),
                ("width", number(cover.width)),
                ("description", cover.description.as_deref().and_then(escaped)),
            ];
            section("cover", &tags)
        });
        let zcode = [
            ("version", number(story[header::VERSION].into())),
            ("release", number(header::field(story, header::RELEASE).into())),
            ("serial", Some(serial(story))),
            ("checksum", Some(format!("{:04X}", header::field(story, header::CHECKSUM)))),
            ("coverpicture", cover.as_ref().map(|_| COVER_NUMBER.to_string())),
        ];
        [
            IFICTION_START,
            &section("identification", &identification),
            &section("bibliographic", &bibliographic),
            &cover.unwrap_or_default(),
            &section("zcode", &zcode),
            IFICTION_END,
        ]
        .concat()
    }
}

impl Cover {
    /// Refuses a picture that breaks the Treaty's requirements.
    pub fn read(path: &Path) -> Result<Cover> {
        let name = path.display();
        let unreadable = || format!("cannot read the cover {name}");
        let file = fs::metadata(path).with_context(unreadable)?;
        ensure!(file.is_file(), "the cover {name} is not a file");
        ensure!(file.len() <= LARGEST_COVER, "the cover {name} is over {} MB", LARGEST_COVER >> 20);
        let bytes = fs::read(path).with_context(unreadable)?;
        let (Ok(format @ (ImageType::Png | ImageType::Jpeg)), Ok(size)) =
            (imagesize::image_type(&bytes), imagesize::blob_size(&bytes))
        else {
            bail!("the cover {name} is not a PNG or JPEG picture");
        };
        let (width, height) = (size.width, size.height);
        ensure!(
            width.min(height) >= SHORTEST_SIDE && width.max(height) <= 2 * width.min(height),
            "the cover {name} is {width} by {height} pixels; each side must be at least {SHORTEST_SIDE}, \
             and at most twice the other (960 by 960 is best)"
        );
        Ok(Cover { bytes, is_png: format == ImageType::Png, width, height, description: None })
    }
}

fn section(name: &str, tags: &[(&str, Option<String>)]) -> String {
    let given = tags.iter().filter_map(|(tag, value)| Some((tag, value.as_ref()?)));
    let lines: String = given.map(|(tag, value)| format!("      <{tag}>{value}</{tag}>\n")).collect();
    format!("    <{name}>\n{lines}    </{name}>\n")
}

/// The Treaty has nobody look for a brand in a story that is dated before 2006.
fn branded_ifid(story: &[u8]) -> Option<String> {
    if matches!(serial(story).as_bytes(), [b'8' | b'9', ..] | [b'0', b'0'..=b'5', ..]) {
        return None;
    }
    let brand = regex::bytes::Regex::new("UUID://([0-9A-Za-z-]{8,63})//").expect("it is valid");
    Some(String::from_utf8_lossy(&brand.captures(story)?[1]).to_uppercase())
}

/// The Treaty's IFID for a "legacy Z-code story file".
fn header_ifid(story: &[u8]) -> String {
    let serial = serial(story);
    let ifid = format!("ZCODE-{}-{serial}", header::field(story, header::RELEASE));
    let is_dated =
        matches!(serial.as_bytes()[0], b'0'..=b'7' | b'9') && serial != "000000" && serial != "999999";
    if is_dated { format!("{ifid}-{:04X}", header::field(story, header::CHECKSUM)) } else { ifid }
}

fn serial(story: &[u8]) -> String {
    let shown = |byte: &u8| if byte.is_ascii_alphanumeric() { byte.to_ascii_uppercase().into() } else { '-' };
    story[header::SERIAL..][..6].iter().map(shown).collect()
}
