//! Reads the records of a packed frame.

use crate::Frame;

impl Frame {
    /// In a packed frame, one column's value for each object, in order; `None` if there is no such column.
    ///
    /// Names are those of `analyze`'s CSV, such as `x` and `bbox_width`. `class` is an index into `classes`, a flag is
    /// 0 or 1, and what is undefined is NaN.
    pub fn column(&self, name: &str) -> Option<impl ExactSizeIterator<Item = f64>> {
        let index = self.columns.iter().position(|(own, _)| own == name)?;
        let length_of =
            |columns: &[(String, String)]| columns.iter().map(|(_, kind)| bytes(kind)).sum::<Option<usize>>();
        let (start, length) = (length_of(&self.columns[..index])?, length_of(&self.columns)?);
        let read: fn(&[u8]) -> Option<f64> = match self.columns[index].1.get(1..)? {
            "f8" => |bytes| Some(f64::from_le_bytes(*bytes.first_chunk()?)),
            "u8" => |bytes| Some(u64::from_le_bytes(*bytes.first_chunk()?) as f64),
            "u4" => |bytes| Some(u32::from_le_bytes(*bytes.first_chunk()?).into()),
            "u2" => |bytes| Some(u16::from_le_bytes(*bytes.first_chunk()?).into()),
            "u1" | "b1" => |bytes| Some((*bytes.first()?).into()),
            _ => return None,
        };
        Some(self.records.chunks_exact(length).map(move |record| read(&record[start..]).unwrap_or(f64::NAN)))
    }
}

/// The size of a NumPy type such as `<f8`.
fn bytes(kind: &str) -> Option<usize> {
    kind.get(2..)?.parse::<u8>().ok().map(usize::from)
}
