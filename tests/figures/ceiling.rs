//! Limits on exact figures, which must follow the figures down.

/// The figure must not pass its ceiling, and the ceiling must be within 2% of it.
#[track_caller]
pub fn assert_ceiling(what: &str, figure: u64, ceiling: u64) {
    assert!(figure <= ceiling, "{what}: {figure} is over the ceiling of {ceiling}");
    assert!(
        100 * ceiling <= 102 * figure,
        "{what}: {figure} leaves the ceiling of {ceiling} slack; lower it to {}, and renew docs/performance.md",
        figure + figure / 100
    );
}
