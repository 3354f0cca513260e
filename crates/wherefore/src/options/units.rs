//! Reads times, sizes and counts.

const MAX_THREADS: u16 = 1024;

pub(crate) fn seconds(text: &str) -> Result<f64, String> {
    let number = text.trim().trim_end_matches('s').parse::<f64>().ok();
    let positive = number.filter(|seconds| seconds.is_finite() && *seconds > 0.0);
    positive.ok_or_else(|| "expected a number of seconds above 0".into())
}

/// A number with an optional `K`, `M`, `G` or `T`, each 1024 times the one before.
pub(crate) fn bytes(text: &str) -> Result<u64, String> {
    let size = parse_size::Config::new().with_binary().parse_size(text.trim()).ok();
    size.filter(|&size| size > 0).ok_or_else(|| "expected a size such as 512M or 2G".into())
}

pub(crate) fn threads(text: &str) -> Result<u16, String> {
    let count = text.parse().ok().filter(|count| (1..=MAX_THREADS).contains(count));
    count.ok_or_else(|| format!("expected a number from 1 to {MAX_THREADS}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_the_usual_spellings() {
        let sizes = ["2G", "2gb", "2 GiB", "2048M", "2147483648"].map(bytes);
        assert!(sizes.iter().all(|size| *size == Ok(2 << 30)), "{sizes:?}");
        assert!(["", "G", "-1M", "2X", "inf"].iter().all(|text| bytes(text).is_err()));
    }
}
