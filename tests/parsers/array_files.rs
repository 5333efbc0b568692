//! Writes FITS and NumPy files.

/// One header and its data. `cards` are words such as `NAXIS=2`.
pub fn fits(cards: &str, data: &[u8]) -> Vec<u8> {
    let cards = cards.split(' ').map(|card| card.split_once('=').unwrap());
    let lines = cards.map(|(keyword, value)| format!("{keyword:8}= {value:>20} / a comment")).chain(["END".into()]);
    let mut unit: Vec<u8> = lines.flat_map(|line| format!("{line:80}").into_bytes()).collect();
    unit.resize(unit.len().next_multiple_of(2880), b' ');
    unit.extend(data);
    unit.resize(unit.len().next_multiple_of(2880), 0);
    unit
}

pub fn npy(number: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{number}', 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}
