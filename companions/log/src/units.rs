//! Sizes and times as people type them.

pub const SECOND_US: i64 = 1_000_000;
/// Less leaves no room beside the picture of the scene and SQLite's own journal.
const LEAST_BYTES: i64 = 4_000_000;

pub fn bytes(text: &str) -> Result<i64, String> {
    let unit = |name: &str| {
        let name = name.strip_suffix('b').unwrap_or(name);
        let (prefix, base) = name.strip_suffix('i').map_or((name, 1000f64), |prefix| (prefix, 1024.0));
        ["", "k", "m", "g", "t"].iter().position(|known| *known == prefix).map(|power| base.powi(power as i32))
    };
    let bytes = quantity(text, unit).ok_or("it must be a size such as 500MB or 1.5GiB")?;
    if bytes < LEAST_BYTES { Err(format!("it must be at least {}MB", LEAST_BYTES / 1_000_000)) } else { Ok(bytes) }
}

pub fn microseconds(text: &str) -> Result<i64, &'static str> {
    let unit = |name: &str| match name {
        "s" | "sec" | "second" | "seconds" => Some(1e6),
        "m" | "min" | "minute" | "minutes" => Some(60e6),
        "h" | "hour" | "hours" => Some(3600e6),
        "d" | "day" | "days" => Some(86_400e6),
        "w" | "week" | "weeks" => Some(7.0 * 86_400e6),
        _ => None,
    };
    // To some, "6M" is six months.
    let time = quantity(text, unit).filter(|_| !text.trim().ends_with('M'));
    time.ok_or("it must be a time such as 30s, 15min, 12h, 90d or 8w")
}

/// A number above 0, times what `unit` makes of the letters after it.
fn quantity(text: &str, unit: impl Fn(&str) -> Option<f64>) -> Option<i64> {
    let text = text.trim().to_lowercase();
    let (number, name) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let amount = number.trim().parse::<f64>().ok()? * unit(name)?;
    (1.0..1e18).contains(&amount).then_some(amount as i64)
}

pub fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate: &f64| rate.is_finite() && *rate > 0.0).ok_or("it must be a number above 0")
}

pub fn pixels(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|pixels: &f64| pixels.is_finite() && *pixels >= 0.0)
        .ok_or("it must be a number, 0 or more")
}

pub fn unix_us() -> i64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_take_any_case_and_spacing_but_no_guess() {
        assert_eq!(["1.5GB", " 1500 mb", "1.5G", "1500000000"].map(bytes), [const { Ok(1_500_000_000) }; 4]);
        assert_eq!(bytes("4MiB"), Ok(4 << 20));
        assert!(["500", "1,5GB", "-1GB", "GB", "1e9", "3 parsecs"].into_iter().all(|text| bytes(text).is_err()));
        assert_eq!(["36h", "1.5 Days", "2160m"].map(microseconds), [Ok(129_600 * SECOND_US); 3]);
        assert!(["30", "0d", "6M", "1month", "nand"].into_iter().all(|text| microseconds(text).is_err()));
    }
}
