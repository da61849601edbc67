//! The small game that an author starts from, and its transcript.

use crate::golden;
use crate::play::{Playable, Settings, Step};

/// The game in one language.
pub struct Starter {
    code: &'static str,
    template: &'static str,
    comment: &'static str,
    walkthrough: [&'static str; 5],
}

pub const ENGLISH: Starter = Starter {
    code: "en",
    template: include_str!("en.zl"),
    comment: "The winning path.",
    walkthrough: ["examine flowerpot", "look under flowerpot", "unlock door with key", "north", "take towel"],
};

const ALL: &[Starter] = &[
    ENGLISH,
    Starter {
        code: "de",
        template: include_str!("de.zl"),
        comment: "Der Weg zum Sieg.",
        walkthrough: [
            "untersuche den Blumentopf",
            "schau unter den Blumentopf",
            "schließ die Tür mit dem Schlüssel auf",
            "norden",
            "nimm das Handtuch",
        ],
    },
    Starter {
        code: "es",
        template: include_str!("es.zl"),
        comment: "El camino a la victoria.",
        walkthrough: [
            "examina la maceta",
            "mira debajo de la maceta",
            "abre la puerta con la llave",
            "norte",
            "coge la toalla",
        ],
    },
    Starter {
        code: "fr",
        template: include_str!("fr.zl"),
        comment: "Le chemin de la victoire.",
        walkthrough: [
            "examine le pot",
            "regarde sous le pot",
            "ouvre la porte avec la clé",
            "nord",
            "prends la serviette",
        ],
    },
];

impl Starter {
    /// The ISO 639 codes of the languages that have one.
    pub fn codes() -> impl Iterator<Item = &'static str> {
        ALL.iter().map(|starter| starter.code)
    }

    pub fn in_language(code: &str) -> Option<&'static Starter> {
        ALL.iter().find(|starter| starter.code == code)
    }

    /// `name` gives the title. `file` is the source's name as it would be typed at a shell.
    pub fn source(&self, name: &str, ifid: &str, file: &str) -> String {
        self.template.replace("@IFID@", ifid).replace("@TITLE@", &title_of(name)).replace("@FILE@", file)
    }

    /// It is recorded, so that it passes whatever the library says in this release.
    pub fn transcript(&self, playable: &Playable) -> String {
        let steps = self.walkthrough.map(|line| Step::Line(line.into()));
        golden::record(playable, Settings::default(), &[self.comment.into()], &steps)
    }
}

/// The English source without its opening comment, which is about the command line.
pub fn source_for_studio(name: &str, ifid: &str) -> String {
    let source = ENGLISH.source(name, ifid, "");
    source.split_once("\n\n").map_or(source.clone(), |(_, game)| game.into())
}

/// Leaves out what would need an escape in a string, and what a story cannot print.
fn title_of(name: &str) -> String {
    let is_kept = |it: char| it.len_utf16() == 1 && !it.is_control() && !"-_\"\\{}@".contains(it);
    let words = name.split(|it: char| it.is_whitespace() || !is_kept(it)).filter_map(|word| {
        let mut letters = word.chars();
        Some(letters.next()?.to_uppercase().chain(letters).collect::<String>())
    });
    let title = words.collect::<Vec<_>>().join(" ");
    if title.is_empty() { "Untitled".into() } else { title }
}
