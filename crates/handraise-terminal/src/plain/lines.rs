//! Typed lines. One thread reads them for the whole process, since a read cannot be cancelled and
//! a second reader would take lines from the first.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::time::Duration;

use handraise::{NoEcho, limits};
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard, mpsc};
use tokio::time::timeout;

use crate::{Replies, tty};

/// Lines closer together than this were pasted.
const BURST_GAP: Duration = Duration::from_millis(25);
/// What is past the limit makes the answer too large, and need not be held.
const LONGEST_LINE: u64 = limits::ANSWER_BYTES as u64 * 2;

static READER: Mutex<Option<Reader>> = Mutex::const_new(None);

pub(super) struct Reader {
    /// Each is a line. From a terminal, all that came with the line follows it.
    pieces: mpsc::Receiver<io::Result<Vec<u8>>>,
    is_terminal: bool,
    device: Option<File>,
    burst: Vec<u8>,
}

pub(super) type Lines = MappedMutexGuard<'static, Reader>;

pub(super) async fn take(replies: Replies) -> io::Result<Lines> {
    let mut slot = READER.lock().await;
    let reader = match slot.take() {
        Some(reader) => reader,
        None if replies == Replies::Terminal => {
            let device = tty::open_input()?;
            Reader::start(device.try_clone()?, Some(device))?
        }
        None => Reader::start(io::stdin(), tty::standard_input()?)?,
    };
    Ok(MutexGuard::map(slot, |slot| slot.insert(reader)))
}

impl Reader {
    /// `device` is the terminal behind `source`, where it can be told to give up half a line.
    fn start(
        source: impl Read + IsTerminal + Send + 'static,
        device: Option<File>,
    ) -> io::Result<Self> {
        let is_terminal = source.is_terminal();
        let (sender, pieces) = mpsc::channel(64);
        let copy = device.as_ref().map(File::try_clone).transpose()?;
        let read_all = move || {
            let send = |piece| sender.blocking_send(Ok(piece)).is_ok();
            if let Err(error) = read_pieces(BufReader::new(source), copy.as_ref(), send) {
                let _ = sender.blocking_send(Err(error));
            }
        };
        std::thread::Builder::new()
            .name("handraise-lines".to_owned())
            .spawn(read_all)?;
        Ok(Self {
            pieces,
            is_terminal,
            device,
            burst: Vec::new(),
        })
    }

    pub(super) fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// Keeps a terminal from showing what is typed. A file or a pipe shows nothing anyway.
    pub(super) fn hide(&self) -> io::Result<Option<NoEcho>> {
        match &self.device {
            Some(device) => NoEcho::start(device).map(Some),
            None if self.is_terminal => Err(io::ErrorKind::Unsupported.into()),
            None => Ok(None),
        }
    }

    /// Drops what a person typed before they saw the prompt. A script's lines are all meant.
    pub(super) fn discard_typed_ahead(&mut self) {
        if self.is_terminal {
            tty::discard_typed_ahead();
            self.burst.clear();
            while self.pieces.try_recv().is_ok() {}
        }
    }

    /// Drops the rest of the input.
    pub(super) fn end(&mut self) {
        (_, self.pieces) = mpsc::channel(1);
    }

    /// The next line, with all that a terminal sent along. None at the end. Safe to cancel.
    pub(super) async fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        if self.burst.is_empty() {
            let Some(piece) = self.pieces.recv().await else {
                return Ok(None);
            };
            self.burst = piece?;
        }
        while self.is_terminal
            && let Ok(Some(piece)) = timeout(BURST_GAP, self.pieces.recv()).await
        {
            self.burst.extend(piece?);
        }
        Ok(Some(std::mem::take(&mut self.burst)))
    }
}

/// Reads until the input ends or `send` returns false.
fn read_pieces(
    mut source: impl BufRead,
    device: Option<&File>,
    send: impl Fn(Vec<u8>) -> bool,
) -> io::Result<()> {
    let mut piece = Vec::new();
    loop {
        let mut limited = source.by_ref().take(LONGEST_LINE);
        if limited.read_until(b'\n', &mut piece)? == 0 {
            return Ok(());
        }
        let (mut has_ended, mut next) = (false, Vec::new());
        if limited.limit() == 0 {
            source.skip_until(b'\n')?;
        } else if let Some(_unbuffered) = device.and_then(tty::unbuffer) {
            // A terminal holds back a last line with no end, and only that line tells a paste of
            // two from a typed reply.
            limited.read_to_end(&mut piece)?;
            // This is how Linux hands over a Ctrl-D that was waiting.
            has_ended = piece.pop_if(|byte| *byte == 0).is_some();
            if let Err(error) = str::from_utf8(&piece)
                && error.error_len().is_none()
            {
                next = piece.split_off(error.valid_up_to());
            }
        }
        if !send(std::mem::replace(&mut piece, next)) || has_ended {
            return Ok(());
        }
    }
}
