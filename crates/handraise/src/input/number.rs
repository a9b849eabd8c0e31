//! A number as people type it. It stays text throughout, so that no digit is rounded away.
//!
//! `1,500.5`, `1.500,5` and `1 500,5` are all `1500.5`, and `1'500` and `1.5e3` are `1500`. `1,500`
//! and `1.500` have two readings, so the person is shown both and asked again.

use std::cmp::Ordering;

use crate::text::fold;

const NOT_A_NUMBER: &str = "is not a number: write one in digits, such as 1500 or 2.5";

/// Gives the number as `-1500.5`, or else what is wrong with it, in words that follow it.
pub(super) fn read(typed: &str) -> Result<String, String> {
    let text = (fold(typed).replace(['−', '–'], "-"))
        .replace('\u{66b}', ".")
        .replace(['\'', '_', '\u{66c}'], " ");
    let (sign, digits) = match text.strip_prefix('-') {
        Some(digits) => ("-", digits.trim_start()),
        None => ("", text.strip_prefix('+').unwrap_or(&text)),
    };
    let digits = match digits.parse::<f64>() {
        Ok(number) if digits.contains('e') && number.is_normal() => &number.to_string(),
        _ => digits,
    };
    let plain = |(whole, fraction)| plain(sign, whole, fraction);
    let is_decimal_mark = |mark: &&str| digits.matches(mark).count() == 1;
    let last_mark = digits.rmatches(['.', ',']).next().filter(is_decimal_mark);
    let as_decimal = last_mark.and_then(|mark| plain(digits.split_once(mark)?));
    match (plain((digits, "")), as_decimal) {
        // `1.125` is the form in which numbers are given, so it must read as itself.
        (Some(grouped), Some(decimal)) if decimal != format!("{sign}{digits}") => Err(format!(
            "could be {grouped} or {decimal}: write the one that you mean"
        )),
        (grouped, decimal) => decimal.or(grouped).ok_or_else(|| NOT_A_NUMBER.to_owned()),
    }
}

fn plain(sign: &str, whole: &str, fraction: &str) -> Option<String> {
    let whole = ungrouped(whole)?;
    if !is_digits(fraction) || (whole.is_empty() && fraction.is_empty()) {
        return None;
    }
    Some(
        match (
            whole.trim_start_matches('0'),
            fraction.trim_end_matches('0'),
        ) {
            ("", "") => "0".to_owned(),
            (whole, "") => format!("{sign}{whole}"),
            (whole, fraction) => format!("{sign}{whole:0>1}.{fraction}"),
        },
    )
}

/// The digits of `1 500 000`, or of `15,00,000` as it is grouped in India.
fn ungrouped(whole: &str) -> Option<String> {
    let Some(mark) = whole.matches([' ', '.', ',']).next() else {
        return is_digits(whole).then(|| whole.to_owned());
    };
    let groups: Vec<_> = whole.split(mark).collect();
    let [first, middle @ .., last] = &groups[..] else {
        return None;
    };
    let is_in = |size| (1..=size).contains(&first.len()) && middle.iter().all(|g| g.len() == size);
    let is_grouped = last.len() == 3 && !first.starts_with('0');
    Some(groups.concat())
        .filter(|digits| is_digits(digits) && is_grouped && (is_in(3) || mark == "," && is_in(2)))
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Compares whole numbers exactly, since a float cannot tell large ones apart.
pub(super) fn compare(number: &str, bound: &str) -> Option<Ordering> {
    match (number.parse::<i128>(), bound.parse::<i128>()) {
        (Ok(number), Ok(bound)) => Some(number.cmp(&bound)),
        _ => (number.parse::<f64>().ok()?).partial_cmp(&bound.parse().ok()?),
    }
}
