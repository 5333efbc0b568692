//! Writes TIFF files of kinds that the `tiff` crate does not.

use std::collections::BTreeMap;

/// Tag numbers and their values.
pub type Tags<'a> = &'a [(u16, &'a [u16])];

/// A big-endian file, one row high, with ImageJ's note if several `rows` follow each other as frames.
pub fn tiff_row(width: u16, tags: Tags, rows: &[&[u8]]) -> Vec<u8> {
    let note = if rows.len() > 1 { format!("ImageJ=1.54\nimages={}\n", rows.len()) } else { "a row".to_owned() };
    described_tiff_row(&note, width, tags, rows)
}

pub fn described_tiff_row(note: &str, width: u16, tags: Tags, rows: &[&[u8]]) -> Vec<u8> {
    const TEXT: u16 = 2;
    const NUMBERS: u16 = 3;
    let required: Tags = &[(256, &[width]), (257, &[1]), (273, &[8]), (279, &[rows[0].len() as u16])];
    let mut entries = BTreeMap::new();
    for &(tag, values) in required.iter().chain(tags) {
        entries.insert(tag, (NUMBERS, values.len(), values.iter().flat_map(|value| value.to_be_bytes()).collect()));
    }
    if entries.contains_key(&324) {
        // It has tiles instead of strips.
        entries.retain(|tag, _| ![273, 279].contains(tag));
    }
    let note = [note.as_bytes(), &[0]].concat();
    entries.insert(270, (TEXT, note.len(), note));
    let (mut data, mut directory) = (rows.concat(), (entries.len() as u16).to_be_bytes().to_vec());
    for (tag, (kind, count, mut bytes)) in entries {
        if bytes.len() > 4 {
            data.extend(std::mem::replace(&mut bytes, (8 + data.len() as u32).to_be_bytes().to_vec()));
        }
        bytes.resize(4, 0);
        directory.extend([tag, kind, 0, count as u16].into_iter().flat_map(u16::to_be_bytes).chain(bytes));
    }
    [b"MM\0*", &(8 + data.len() as u32).to_be_bytes()[..], &data, &directory, &[0; 4]].concat()
}
