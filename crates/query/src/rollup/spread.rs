//! Percentiles from a roll-up that has the value among its keys, and counts.

/// Up to this many instances in an activity, every value is kept as it is.
const EXACT_INSTANCES: u64 = 250_000;
/// A float's leading 1 and six bits after it.
const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - 7;

/// Rounding leaves 64 values for each doubling, so that a roll-up stays small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    Exact,
    Rounded,
}

impl Precision {
    pub(crate) fn for_instances(instances: u64, exact: bool) -> Self {
        if exact || instances <= EXACT_INSTANCES { Self::Exact } else { Self::Rounded }
    }

    pub(crate) fn keep(self, value: f64) -> f64 {
        let rounded = f64::from_bits((value.to_bits() + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS << DROPPED_BITS);
        if self == Self::Rounded && value.is_normal() && rounded.is_finite() { rounded } else { value }
    }

    pub(crate) fn relative_error(self) -> Option<f64> {
        (self == Self::Rounded).then_some(1.0 / 128.0)
    }
}

/// Interpolates as SQL's `percentile_cont` does. `counted` is sorted by value.
pub(crate) fn percentile(counted: &[(f64, i64)], fraction: f64) -> Option<f64> {
    let rank = fraction * (counted.iter().map(|(_, count)| count).sum::<i64>() - 1) as f64;
    let at = |rank: f64| {
        let mut passed = 0;
        counted.iter().find_map(|(value, count)| {
            passed += count;
            (passed > rank as i64).then_some(*value)
        })
    };
    let (below, above) = (at(rank.floor())?, at(rank.ceil())?);
    Some(below + (above - below) * rank.fract())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_keeps_the_stated_error_and_small_whole_numbers() {
        let error = Precision::Rounded.relative_error().unwrap();
        let values = (1..200_000).map(|step| 1.0001f64.powi(step) * 1e-4).flat_map(|value| [value, -value]);
        let worst = values.map(|value| (Precision::Rounded.keep(value) / value - 1.0).abs()).fold(0.0, f64::max);
        assert!(worst <= error && worst > error * 0.9, "{worst}");
        assert!((-128..=128).map(f64::from).chain([f64::MAX]).all(|value| Precision::Rounded.keep(value) == value));
    }
}
