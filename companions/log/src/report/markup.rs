//! Text and numbers for the page.

use crate::units::SECOND_US;
use std::fmt::{self, Write};

/// What came from the log. It is shown as text, whatever it holds.
pub struct Text<'a>(pub &'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '<' | '>' | '&' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            _ => f.write_char(character),
        })
    }
}

/// To three figures, or to a whole number if that has more.
pub fn rounded(number: f64) -> String {
    let decimals = if number.fract() == 0.0 { 0.0 } else { (2.0 - number.abs().log10().floor()).clamp(0.0, 9.0) };
    format!("{number:.*}", decimals as usize)
}

pub fn length_of_time(seconds: f64) -> String {
    let units = [(86_400.0, "d"), (3600.0, "h"), (60.0, "min")];
    let (length, unit) = units.into_iter().find(|&(length, _)| seconds >= length).unwrap_or((1.0, "s"));
    format!("{} {unit}", rounded(seconds / length))
}

/// As in "1:05:09".
pub fn clock(us: i64) -> String {
    let seconds = us / SECOND_US;
    format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// Headings and cells must be markup already.
pub fn table(page: &mut String, headings: &[String], rows: &[Vec<String>]) {
    *page += &format!("<div class=scroller><table><thead><tr><th>{}<tbody>", headings.join("<th>"));
    rows.iter().for_each(|cells| *page += &format!("\n<tr><td>{}", cells.join("<td>")));
    *page += "</table></div>";
}
