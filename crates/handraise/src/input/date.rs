//! A date as people type it.
//!
//! `3 March 2027`, `March 3rd, 2027` and `2027/3/3` are all `2027-03-03`. Names are read in
//! English, and the year is required. Day and month may come in either order where only one gives a
//! date, so `25/12/2027` is taken, and `03/04/2027` is asked again.

use jiff::civil::Date;

use crate::text::fold;

const NOT_A_DATE: &str = "is not a date: write it as 2027-03-01 or 1 March 2027";
const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
/// These stand between the parts of a date, and add nothing to them.
const FILLERS: [&str; 12] = [
    "st", "nd", "rd", "th", "of", "the", "年", "月", "日", "년", "월", "일",
];

#[derive(Clone, Copy)]
enum Part {
    Year(i16),
    /// A day, or the number of a month.
    Small(i8),
    Month(i8),
}

/// Gives the date as `2027-03-01`, or else what is wrong with it, in words that follow it.
pub(super) fn read(typed: &str) -> Result<String, String> {
    let (parts, weekday) = parts(&fold(typed)).ok_or(NOT_A_DATE)?;
    let readings = match parts[..] {
        [
            Part::Year(y),
            Part::Small(m) | Part::Month(m),
            Part::Small(d),
        ]
        | [Part::Small(d), Part::Month(m), Part::Year(y)]
        | [Part::Month(m), Part::Small(d), Part::Year(y)] => vec![(y, m, d)],
        [Part::Small(a), Part::Small(b), Part::Year(y)] => vec![(y, b, a), (y, a, b)],
        [_, _] | [_, _, _] if !parts.iter().any(|part| matches!(part, Part::Year(_))) => {
            return Err("needs its year in four digits, as in 1 March 2027".to_owned());
        }
        _ => return Err(NOT_A_DATE.to_owned()),
    };
    let mut dates: Vec<_> = (readings.into_iter())
        .flat_map(|(year, month, day)| Date::new(year, month, day))
        .collect();
    dates.dedup();
    let in_words = |date: Date| date.strftime("%-d %B %Y");
    match dates[..] {
        [date] if weekday.is_some_and(|day| day != date.weekday().to_monday_one_offset()) => {
            Err(format!(
                "names the wrong day: {} is a {}",
                in_words(date),
                date.strftime("%A")
            ))
        }
        [date] => Ok(date.to_string()),
        [one, other] => Err(format!(
            "could be {} or {}: write the one that you mean",
            in_words(one),
            in_words(other)
        )),
        _ => Err("is not a day in the calendar".to_owned()),
    }
}

/// The parts of a date in their order, and the day of the week if it is named.
fn parts(text: &str) -> Option<(Vec<Part>, Option<i8>)> {
    let (mut parts, mut weekday) = (Vec::new(), None);
    let pieces = text.split([' ', '-', '/', '.', ',', '–']);
    let runs = pieces.flat_map(|piece| {
        (piece.as_bytes()).chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
    });
    for run in runs {
        let word = str::from_utf8(run).ok()?;
        let number = |digits: std::ops::Range<usize>| word[digits].parse().ok();
        match (word.len(), run[0].is_ascii_digit()) {
            (1 | 2, true) => parts.push(Part::Small(word.parse().ok()?)),
            (4, true) if !word.starts_with('0') => parts.push(Part::Year(word.parse().ok()?)),
            // As in `20270301`. A phone's number pad has no separator.
            (8, true) if word.starts_with("19") || word.starts_with("20") => parts.extend([
                Part::Year(word[..4].parse().ok()?),
                Part::Month(number(4..6)?),
                Part::Small(number(6..8)?),
            ]),
            _ if FILLERS.contains(&word) => {}
            _ => match position(MONTHS, word) {
                Some(month) => parts.push(Part::Month(month)),
                None => weekday = Some(position(WEEKDAYS, word)?),
            },
        }
    }
    Some((parts, weekday))
}

/// Which of the names, counted from 1, is this word or starts with its three or more letters.
fn position(names: &str, word: &str) -> Option<i8> {
    let mut names = names.split(' ').zip(1..);
    let (_, number) = names.find(|(name, _)| word.len() >= 3 && name.starts_with(word))?;
    Some(number)
}
