//! Turns samples that have no full scale of their own (float, signed and wide ones) into 16-bit values.

use super::interpreter::{Doubt, Interpreter, Purpose};
use anyhow::{Result, ensure};

/// Fills `words` with the values of `samples`.
pub fn convert(samples: impl Iterator<Item = f64>, words: &mut [[u8; 2]], interpreter: &Interpreter) -> Result<()> {
    interpreter.meet_numbers();
    if interpreter.purpose == Purpose::Mask {
        samples.zip(words).for_each(|(sample, word)| *word = [if sample.abs() > 0.0 { 0xff } else { 0 }; 2]);
        return Ok(());
    }
    let reading = interpreter.reading;
    let (scale, offset) = (reading.scale.unwrap_or(1.0), reading.offset.unwrap_or(0.0));
    let top = reading.depth().filter(|depth| depth.shift == 0).map_or(u16::MAX, |depth| depth.full_scale());
    // Unscaled values beyond `source.bits` are kept, to be refused as those of any other file are.
    let ceiling = if reading.is_scaled() { top } else { u16::MAX };
    let mut spread = Spread::default();
    samples.enumerate().for_each(|(index, sample)| {
        spread.add(sample);
        words[index] = ((sample * scale + offset + 0.5) as u16).min(ceiling).to_le_bytes();
    });

    let Spread { low, high, .. } = spread;
    let fits = |sample: f64| (-0.5..f64::from(ceiling) + 0.5).contains(&(sample * scale + offset));
    let is_within = !spread.has_infinity && (low > high || fits(low) && fits(high));
    if !reading.is_scaled() {
        // The mean of some frames is a good reference for them. Shares of 1 are on another scale.
        let may_round = interpreter.purpose == Purpose::Reference && high > 1.0;
        ensure!(
            is_within && (!spread.has_fractions || may_round),
            "its samples, {spread}, are not all whole numbers from 0 to 65535; {} would fit them",
            spread.suggestion(top)
        );
    } else if !is_within {
        let advice = spread.suggestion(top);
        let message = format_args!("its samples, {spread}, are clipped to 0 and {top} once scaled; {advice} would fit");
        interpreter.warn_once(Doubt::Clipped, message);
    }
    if spread.has_nan {
        let message = format_args!("samples that are NaN or blank are read as 0; detect.mask can leave them out");
        interpreter.warn_once(Doubt::NotANumber, message);
    }
    Ok(())
}

/// What a frame's samples are like. `low` and `high` are those of the finite ones.
struct Spread {
    low: f64,
    high: f64,
    has_fractions: bool,
    has_infinity: bool,
    has_nan: bool,
}

impl Default for Spread {
    fn default() -> Self {
        Self { low: f64::MAX, high: f64::MIN, has_fractions: false, has_infinity: false, has_nan: false }
    }
}

impl Spread {
    #[inline]
    fn add(&mut self, sample: f64) {
        if sample.is_finite() {
            (self.low, self.high) = (self.low.min(sample), self.high.max(sample));
            self.has_fractions |= sample as i64 as f64 != sample;
        } else {
            self.has_nan |= sample.is_nan();
            self.has_infinity |= sample.is_infinite();
        }
    }

    /// Round settings that bring the samples within 0 to `top`, with room for later frames where there is some.
    fn suggestion(&self, top: u16) -> String {
        let (top, low, high) = (f64::from(top), self.low.min(0.0), self.high.max(0.0));
        let (scale, low) = match () {
            () if !self.has_fractions && high - low <= top => (1.0, low),
            () if !self.has_fractions && self.high - self.low <= top && low == 0.0 => (1.0, self.low),
            () if low == 0.0 && (0.1..=1.0).contains(&high) => (top, 0.0),
            () => {
                // Halved, since the span of two finite numbers may not be finite.
                let exponent = ((top - 1.0) / 2.0 / (high / 2.0 - low / 2.0)).log10().floor().min(308.0);
                (format!("1e{exponent}").parse().unwrap_or(1.0), low)
            }
        };
        let least = (-low * scale).ceil() + 0.0;
        let roomy = if least > 0.0 { 2.0 * f64::from((least as u32).next_power_of_two()) } else { least };
        let offset = [roomy, roomy / 2.0].into_iter().find(|offset| *offset >= least && high * scale + offset <= top);
        format!("source.scale = {scale:?} and source.offset = {:?}", offset.filter(|_| least > 0.0).unwrap_or(least))
    }
}

impl std::fmt::Display for Spread {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // Most files hold single precision, whose shortest form is the one that their users know.
        let short = |number: f64| match number as f32 {
            single if f64::from(single) == number => format!("{single:?}"),
            _ => format!("{number:?}"),
        };
        match (self.low <= self.high, self.has_infinity) {
            (false, _) => f.write_str("which are infinite"),
            (true, false) => write!(f, "from {} to {}", short(self.low), short(self.high)),
            (true, true) => write!(f, "from {} to {} or infinite", short(self.low), short(self.high)),
        }
    }
}
