//! The words of a page's own controls, in each language that has them.

use serde_json::Value;

/// The first serves any story whose language is not here.
const TABLES: &[(&str, &str)] = &[
    ("en", include_str!("page/wording/en.json")),
    ("de", include_str!("page/wording/de.json")),
    ("es", include_str!("page/wording/es.json")),
    ("fr", include_str!("page/wording/fr.json")),
];

pub struct Wording {
    pub language: &'static str,
    table: Value,
}

impl Wording {
    /// `code` may name a country, as "de-AT" does.
    pub fn for_language(code: &str) -> Wording {
        let wanted = code.split('-').next();
        let (language, json) = TABLES.iter().find(|table| Some(table.0) == wanted).unwrap_or(&TABLES[0]);
        Wording { language, table: serde_json::from_str(json).expect("a table is JSON") }
    }

    pub fn word(&self, key: &str) -> &str {
        self.table["words"][key].as_str().unwrap_or_else(|| panic!("{}.json lacks {key}", self.language))
    }

    /// What `wording.js` imports. It has no `<`, which could end the script.
    pub fn to_script(&self) -> String {
        format!("const WORDING = {};\n", self.table.to_string().replace('<', r"\u003c"))
    }
}
