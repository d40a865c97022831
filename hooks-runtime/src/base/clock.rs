//! The time, in the forms that our files use.

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

/// `YYYY-MM-DDTHH:MM:SSZ`.
pub fn utc_now() -> String {
    utc_at(micros_now())
}

/// The same, for a time in microseconds since the Unix epoch.
pub fn utc_at(micros: i64) -> String {
    timestamp_at(micros).strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

/// `YYYY-MM-DD HH:MM:SS` in the user's time zone.
pub fn local_second_at(micros: i64) -> String {
    timestamp_at(micros)
        .to_zoned_datetime(TimeZone::system())
        .strftime("%Y-%m-%d %H:%M:%S")
        .to_string()
}

/// A time that no calendar has shows as the epoch.
fn timestamp_at(micros: i64) -> Timestamp {
    Timestamp::from_microsecond(micros).unwrap_or(Timestamp::UNIX_EPOCH)
}

/// `YYYY-MM-DD` in the user's time zone.
pub fn local_date() -> String {
    ZonedDateTime::now().strftime("%Y-%m-%d").to_string()
}

/// `YYYY-MM-DD HH:MM` in the user's time zone.
pub fn local_minute() -> String {
    ZonedDateTime::now().strftime("%Y-%m-%d %H:%M").to_string()
}

/// Microseconds since the Unix epoch.
pub fn micros_now() -> i64 {
    Timestamp::now().as_microsecond()
}

/// A time that a file system gives in two parts, as one number.
pub fn nanoseconds(seconds: impl Into<i128>, nanoseconds: impl Into<i128>) -> i128 {
    seconds.into() * 1_000_000_000 + nanoseconds.into()
}
