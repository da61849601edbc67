//! Wrapping a story, its cover and its iFiction record in a Blorb file.

use super::metadata::{COVER_NUMBER, IFICTION_END, IFICTION_START, Metadata};

type Id = [u8; 4];

pub fn write(story: &[u8], metadata: &Metadata) -> Vec<u8> {
    let mut resources = vec![(b"Exec", 0, chunk(b"ZCOD", story))];
    let mut others = Vec::new();
    if let Some(cover) = &metadata.cover {
        let format = if cover.is_png { b"PNG " } else { b"JPEG" };
        resources.push((b"Pict", COVER_NUMBER, chunk(format, &cover.bytes)));
        others.extend(chunk(b"Fspc", &COVER_NUMBER.to_be_bytes()));
        if let Some(text) = &cover.description {
            let head = [word(1), *b"Pict", COVER_NUMBER.to_be_bytes(), word(text.len())];
            others.extend(chunk(b"RDes", &[head.as_flattened(), text.as_bytes()].concat()));
        }
    }
    others.extend(chunk(b"IFmd", metadata.ifiction(story).as_bytes()));

    // The index comes first, after the form's 12 bytes, and has 12 of its own and 12 for each entry.
    let mut start = 12 * (2 + resources.len());
    let mut index = vec![word(resources.len())];
    for (usage, number, chunk) in &resources {
        index.extend([**usage, number.to_be_bytes(), word(start)]);
        start += chunk.len();
    }
    let mut form = [&b"IFRS"[..], &chunk(b"RIdx", index.as_flattened())].concat();
    form.extend(resources.into_iter().flat_map(|resource| resource.2).chain(others));
    chunk(b"FORM", &form)
}

/// Ours ends with its iFiction record, which other tools lay out in other ways.
pub fn is_ours(file: &[u8]) -> bool {
    let text = String::from_utf8_lossy(file);
    let is_record =
        |(_, rest): (&str, &str)| rest.trim_end_matches('\0').ends_with(&format!("</zcode>\n{IFICTION_END}"));
    file.get(8..16) == Some(b"IFRSRIdx") && text.rsplit_once(IFICTION_START).is_some_and(is_record)
}

fn chunk(id: &Id, data: &[u8]) -> Vec<u8> {
    let padding = &[0][..data.len() % 2];
    [id, &word(data.len()), data, padding].concat()
}

fn word(number: usize) -> [u8; 4] {
    (number as u32).to_be_bytes()
}
