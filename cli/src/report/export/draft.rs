//! A file that takes its name only once it is whole. A failure or a signal leaves nothing of it.

use std::ffi::{CString, c_char, c_int};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicPtr, Ordering};
use tempfile::NamedTempFile;

/// The latest draft's path. It is never freed, since a handler may be reading it.
static PATH: AtomicPtr<c_char> = AtomicPtr::new(std::ptr::null_mut());

pub struct Draft {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Draft {
    pub fn new(path: &Path) -> io::Result<Self> {
        let destination = behind_links(path)?;
        let folder = destination.parent().unwrap_or(&destination);
        let mut builder = tempfile::Builder::new();
        let file = builder.prefix(".pti-trace-").make_in(folder, |path| File::create_new(path))?;
        Ok(Self { file, destination })
    }

    /// Fills the file, and puts it in its place.
    pub fn publish(self, fill: impl FnOnce(&File) -> anyhow::Result<()>) -> anyhow::Result<()> {
        remove_on_signals(self.file.path())?;
        let file = self.file.as_file();
        if let Ok(old) = fs::metadata(&self.destination) {
            file.set_permissions(old.permissions())?;
        }
        fill(file)?;
        // A network file system may report only here that it is full.
        file.sync_data()?;
        self.file.persist(&self.destination).map_err(|failure| failure.error)?;
        Ok(())
    }
}

/// Where a write to the path would go, even if no file is there yet.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..40 {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::from_raw_os_error(libc::ELOOP))
}

fn remove_on_signals(path: &Path) -> io::Result<()> {
    extern "C" fn remove_and_die(signal: c_int) {
        // SAFETY: a handler may call these three, and the path is a C string that stays.
        unsafe {
            libc::unlink(PATH.load(Ordering::Acquire));
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    PATH.store(CString::new(path.as_os_str().as_bytes())?.into_raw(), Ordering::Release);
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGXFSZ] {
        // SAFETY: zeros are a valid `sigaction`, and the handler is safe at any moment.
        unsafe {
            let mut current: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut current);
            if current.sa_sigaction == libc::SIG_DFL {
                libc::signal(signal, remove_and_die as *const () as libc::sighandler_t);
            }
        }
    }
    Ok(())
}
