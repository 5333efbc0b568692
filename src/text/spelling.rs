//! Advice on what someone meant to type.

pub const DECIMAL_COMMA: &str = "write decimals with a point, and no separator between thousands";

/// Whether byte `at` is a comma between two digits.
pub fn is_comma_in_number(text: &str, at: usize) -> bool {
    matches!(text.as_bytes().get(at.saturating_sub(1)..at + 2), Some([b'0'..=b'9', b',', b'0'..=b'9']))
}

/// The nearest valid spelling, or all of them if none is near.
pub fn suggestion(found: &str, choices: &[&str]) -> String {
    match nearest(found, choices, 0.75) {
        Some(nearest) => format!("did you mean \"{nearest}\"?"),
        None => format!("the choices are {}", choices.join(", ")),
    }
}

/// The choice most like `found`, if its likeness, from 0 to 1, is at least `min_likeness`.
pub fn nearest<'a>(found: &str, choices: &[&'a str], min_likeness: f64) -> Option<&'a str> {
    let found = found.to_lowercase();
    let scored = choices.iter().map(|&choice| (strsim::jaro_winkler(&found, &choice.to_lowercase()), choice));
    scored.filter(|&(likeness, _)| likeness >= min_likeness).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}
