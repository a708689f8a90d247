//! A length of time on the command line.

use std::time::Duration;

pub fn time(text: &str) -> Result<Duration, &'static str> {
    let time = match text.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    time.ok_or("give a number of seconds, or a time such as 500ms or 2min")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_seconds_unless_they_have_a_unit() {
        for (text, milliseconds) in
            [("2", 2000), (".5", 500), ("1.5s", 1500), ("20 ms", 20), ("1min 30s", 90_000)]
        {
            assert_eq!(time(text), Ok(Duration::from_millis(milliseconds)), "{text}");
        }
        for text in ["", "-1", "nan", "inf", "1e99", "soon", "1,5"] {
            assert!(time(text).is_err(), "{text}");
        }
    }
}
