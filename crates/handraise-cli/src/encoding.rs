//! Text files as Windows tools save them: with a byte-order mark, and perhaps in UTF-16.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

/// None unless all of it is UTF-8 or UTF-16.
pub(crate) fn decode(bytes: &[u8]) -> Option<String> {
    to_utf8(bytes).and_then(io::read_to_string).ok()
}

/// Drops a byte-order mark, and converts what it marks as UTF-16. Other bytes pass unchecked.
pub(crate) fn to_utf8<'a>(
    mut source: impl Read + Send + 'a,
) -> io::Result<Box<dyn BufRead + Send + 'a>> {
    let mut start = Vec::new();
    source.by_ref().take(3).read_to_end(&mut start)?;
    let (mark, unit): (_, Option<Unit>) = match start[..] {
        [0xff, 0xfe, ..] => (2, Some(u16::from_le_bytes)),
        [0xfe, 0xff, ..] => (2, Some(u16::from_be_bytes)),
        [0xef, 0xbb, 0xbf] => (3, None),
        _ => (0, None),
    };
    let source = BufReader::new(Cursor::new(start.split_off(mark)).chain(source));
    Ok(match unit {
        None => Box::new(source),
        Some(unit) => Box::new(BufReader::new(Utf16 {
            source,
            unit,
            ready: VecDeque::new(),
        })),
    })
}

type Unit = fn([u8; 2]) -> u16;

/// Refuses what is damaged, where a replacement character would change the text unseen.
struct Utf16<R> {
    source: R,
    unit: Unit,
    ready: VecDeque<u8>,
}

impl<R: BufRead> Utf16<R> {
    fn next_char(&mut self) -> io::Result<char> {
        let first = self.next_unit()?;
        let is_half = (0xd800..0xdc00).contains(&first);
        let second = is_half.then(|| self.next_unit()).transpose()?;
        let mut decoded = char::decode_utf16([first].into_iter().chain(second));
        decoded.next().and_then(Result::ok).ok_or_else(damaged)
    }

    fn next_unit(&mut self) -> io::Result<u16> {
        let mut pair = [0; 2];
        match self.source.read_exact(&mut pair) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(damaged()),
            read => read.map(|()| (self.unit)(pair)),
        }
    }
}

impl<R: BufRead> Read for Utf16<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // Never past a line's end, so that an error comes while its own line is read.
        while self.ready.len() < buffer.len()
            && self.ready.back() != Some(&b'\n')
            && !self.source.fill_buf()?.is_empty()
        {
            let next = self.next_char()?;
            self.ready.extend(next.encode_utf8(&mut [0; 4]).bytes());
        }
        self.ready.read(buffer)
    }
}

fn damaged() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "its UTF-16 is damaged or cut off")
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn text_of_any_length_comes_back_as_it_was() {
        for text in ["", "a", "ab", &"é😀\n€".repeat(3000), &"😀a".repeat(5000)] {
            let marked = format!("\u{feff}{text}");
            let utf16 = |unit: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(unit).collect();
            let saved: [Vec<u8>; 4] = [
                text.into(),
                marked.clone().into(),
                utf16(u16::to_le_bytes),
                utf16(u16::to_be_bytes),
            ];
            for bytes in saved {
                assert_eq!(decode(&bytes).as_deref(), Some(text));
            }
        }
    }

    #[test]
    fn damage_is_refused() {
        for bytes in [
            &b"caf\xe9"[..],
            b"\xff\xfea\0b",
            b"\xff\xfe\x3d\xd8",
            b"\xff\xfe\x3d\xd8a\0",
            b"\xfe\xff\xde\x00",
        ] {
            assert_eq!(decode(bytes), None, "{bytes:?}");
        }
    }
}
