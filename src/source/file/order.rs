//! Orders file names as people number them: `2` before `10`, and the time `0.125` before `0.5`.
//!
//! What follows a number's dot may be a fraction or a counter (`scan1.9`, `scan1.10`). One name cannot tell, so all
//! the numbers that stand at the same place in their names are judged together.

/// A whole part this long is seconds since 1970.
const CLOCK_DIGITS: usize = 9;

pub struct NameOrder {
    /// For each name, text that [`alphanumeric_sort`] puts in the right place.
    pub keys: Vec<String>,
    /// What was assumed, if the names could be meant otherwise.
    pub doubt: Option<&'static str>,
}

/// A number in a name, with what follows its last dot.
#[derive(Clone, Copy)]
struct Dotted<'a> {
    whole: &'a str,
    fraction: &'a str,
    /// Where it ends in the name.
    end: usize,
    /// It follows a `v`, or has several dots.
    is_version: bool,
}

pub fn of(names: &[&str]) -> NameOrder {
    let numbers: Vec<_> = names.iter().map(|name| numbers_in(name)).collect();
    let (mut keys, mut doubt) = (names.iter().map(|&name| name.to_owned()).collect::<Vec<_>>(), None);
    // From the right, so that padding moves no number that is still to come.
    for place in (0..numbers.iter().map(Vec::len).max().unwrap_or(0)).rev() {
        let column: Vec<_> = numbers.iter().filter_map(|numbers| numbers.get(place).copied()).collect();
        let (are_fractions, is_sure) = judge(&column);
        if !is_sure {
            doubt = Some(if are_fractions {
                "decimals, so 1.25 comes before 1.5"
            } else {
                "counters, so 1.5 comes before 1.25"
            });
        }
        let width = column.iter().map(|number| number.fraction.len()).max().unwrap_or(0);
        for (key, numbers) in keys.iter_mut().zip(&numbers).filter(|_| are_fractions) {
            if let Some(Dotted { fraction, end, .. }) = numbers.get(place) {
                let dot = if fraction.is_empty() { "." } else { "" };
                key.insert_str(*end, &format!("{dot}{}", "0".repeat(width - fraction.len())));
            }
        }
    }
    NameOrder { keys, doubt }
}

fn numbers_in(name: &str) -> Vec<Dotted<'_>> {
    let (mut numbers, mut end) = (Vec::<Dotted>::new(), 0);
    while let Some(gap) = name[end..].find(|letter: char| letter.is_ascii_digit()) {
        let (before, start) = (&name[end..end + gap], end + gap);
        end = name[start..].find(|letter: char| !letter.is_ascii_digit()).map_or(name.len(), |length| start + length);
        let digits = &name[start..end];
        match numbers.last_mut().filter(|_| before == ".") {
            Some(number) if number.fraction.is_empty() => (number.fraction, number.end) = (digits, end),
            Some(number) => *number = Dotted { whole: number.fraction, fraction: digits, end, is_version: true },
            None => {
                let word = before.rsplit(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
                let is_version = matches!(word, "v" | "ver" | "version");
                numbers.push(Dotted { whole: digits, fraction: "", end, is_version });
            }
        }
    }
    numbers
}

/// Whether the numbers have fractions that need padding, and whether that is beyond doubt.
fn judge(column: &[Dotted]) -> (bool, bool) {
    let mut sorted = column.to_vec();
    let whole = |number: &Dotted| number.whole.trim_start_matches('0').to_owned();
    sorted.sort_by_cached_key(|number| (whole(number).len(), whole(number), number.fraction));
    let is_disputed = |pair: &[Dotted]| {
        let [first, second] = [pair[0].fraction, pair[1].fraction];
        whole(&pair[0]) == whole(&pair[1])
            && first != second
            && (first.is_empty() || alphanumeric_sort::compare_str(first, second).is_gt())
    };
    if !sorted.windows(2).any(is_disputed) {
        return (false, true);
    }
    let fractions = || column.iter().map(|number| number.fraction).filter(|fraction| !fraction.is_empty());
    let widths = || fractions().map(str::len);
    let (narrowest, widest) = (widths().min().unwrap_or(0), widths().max().unwrap_or(0));
    let long = || fractions().filter(|fraction| fraction.len() > 1);
    let is_clock = column.iter().any(|number| number.whole.len() >= CLOCK_DIGITS);
    match () {
        // A counter is padded to one width, or not at all.
        () if long().any(|fraction| fraction.starts_with('0') && fraction.len() > narrowest) => (true, true),
        () if narrowest == widest => (true, true),
        // Fractions of several widths are printed without their last zeros.
        () if long().any(|fraction| fraction.ends_with('0')) => (false, !is_clock),
        // Unpadded nanoseconds are mostly nine digits long, which is more than a double holds beside a clock.
        () if is_clock => (true, widest != 9),
        () if column.iter().any(|number| number.is_version) => (false, true),
        () if long().any(|fraction| fraction.starts_with('0')) || is_evenly_spaced(&sorted) => (true, true),
        // Halves, quarters and long tails are more like times than like a counter with gaps.
        () => (widest > 2 || long().all(|fraction| fraction.ends_with('5')), false),
    }
}

fn is_evenly_spaced(sorted: &[Dotted]) -> bool {
    let value = |number: &Dotted| format!("{}.{}0", number.whole, number.fraction).parse().unwrap_or(f64::NAN);
    let steps: Vec<f64> =
        sorted.windows(2).map(|pair| value(&pair[1]) - value(&pair[0])).filter(|&step| step != 0.0).collect();
    steps.len() > 1 && steps.iter().all(|step| (step / steps[0] - 1.0).abs() < 0.1)
}
