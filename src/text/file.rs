//! Reads a file as text in UTF-8 or UTF-16, and writes a file atomically.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use encoding_rs::UTF_8;

use crate::text::{Problem, quoted};

const MAX_BYTES: u64 = 64 << 20;
/// The time limit for reading a file that should be there already, such as a certificate.
pub const SHORT_READ_TIMEOUT: Duration = Duration::from_secs(2);
/// The time limit for writing to a pipe or a device. It is short because a report may be written after the deadline.
const PIPE_WRITE_TIMEOUT: Duration = Duration::from_millis(400);

pub fn label(path: &str) -> String {
    if path == "-" { "standard input".to_owned() } else { quoted(path) }
}

/// Reads a file, or standard input for `-`. Either may be a pipe that stays silent, so the read gives up after `limit`.
pub fn read_text(path: &str, limit: Duration) -> Result<String, Problem> {
    let path = path.to_owned();
    let read = move || {
        let source: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = Vec::new();
        source.take(MAX_BYTES + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = with_timeout(limit, read).map_err(|error| match error.kind() {
        io::ErrorKind::TimedOut => Problem::new("it was still open at the deadline")
            .hint("check the command that feeds it, or allow a longer --timeout"),
        _ => Problem::new(format!("cannot be read: {error}")),
    })?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Problem::new("it is larger than the limit of 64 MiB"));
    }
    decode(&bytes)
}

/// Writes a temporary file in the same folder and renames it, so that a reader never sees a partly written file.
pub fn write_atomically(path: &Path, text: String) -> io::Result<()> {
    // A rename would replace a link or a device instead of writing to it.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    if fs::metadata(&path).is_ok_and(|existing| !existing.is_file()) {
        return with_timeout(PIPE_WRITE_TIMEOUT, move || fs::write(path, text));
    }
    // By default only the owner can read a file that tempfile creates, but an agent that runs as another user may have
    // to read this one.
    let mut draft = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |name| File::create_new(name))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft.into_temp_path().persist(path)?)
}

/// Whether the path is a pipe or a device, or refers to an open file descriptor, as `/dev/stdout` does.
pub fn is_a_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start))
        || fs::metadata(path).is_ok_and(|existing| !existing.is_file() && !existing.is_dir())
}

/// A blocked read or write cannot be cancelled, so it runs on a thread that is abandoned after `limit`.
fn with_timeout<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let (done, result) = mpsc::channel();
    std::thread::Builder::new().spawn(move || done.send(work()))?;
    result.recv_timeout(limit).map_err(|_| io::Error::from(io::ErrorKind::TimedOut))?
}

/// Decodes UTF-8, or UTF-16 with a byte order mark. Any byte order mark is dropped.
pub fn decode(bytes: &[u8]) -> Result<String, Problem> {
    let (text, _, is_broken) = UTF_8.decode(bytes);
    if is_broken {
        let readable = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        let line = 1 + readable.matches('\n').count();
        return Err(Problem::new(format!("line {line} is neither UTF-8 nor UTF-16")).hint("save the file as UTF-8"));
    }
    Ok(text.into_owned())
}
