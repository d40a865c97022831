//! Exclusive locks between our own processes.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use super::private::open_private;
use crate::base::problem::{Problem, Result};

/// It is held until it is dropped. The system frees it if its holder is killed.
#[derive(Debug)]
pub struct Lock {
    _file: Option<File>,
}

impl Lock {
    /// This is long enough for a queue of hooks on a busy machine, and far below any agent's timeout.
    pub const USUAL_WAIT: Duration = Duration::from_secs(20);

    pub fn acquire(path: &Path, wait: Duration) -> Result<Self> {
        wait_for(path, wait, || Self::if_free(path))
    }

    /// `None` when another process holds the lock.
    pub fn if_free(path: &Path) -> Result<Option<Self>> {
        let file = open_private(path, File::options().write(true))
            .map_err(|error| cannot_lock(path, &error))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _file: Some(file) })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(cannot_lock(path, &error)),
        }
    }

    /// Locks a folder, and leaves no file in it. Where the file system cannot lock a folder nothing
    /// is locked, and writers still refuse a file that changed since they read it.
    #[cfg(unix)]
    pub fn on_folder(folder: &Path) -> Result<Self> {
        wait_for(folder, Self::USUAL_WAIT, || {
            let Ok(file) = File::options().read(true).open(folder) else {
                return Ok(Some(Self { _file: None }));
            };
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => Ok(None),
                Ok(()) | Err(TryLockError::Error(_)) => Ok(Some(Self { _file: Some(file) })),
            }
        })
    }

    /// Windows cannot lock a folder, so this holds a file that nobody else may open, and that the
    /// system deletes when it is closed.
    #[cfg(windows)]
    pub fn on_folder(folder: &Path) -> Result<Self> {
        use std::os::windows::fs::OpenOptionsExt;
        const DELETE_ON_CLOSE: u32 = 0x0400_0000;
        const SHARING_VIOLATION: i32 = 32;

        let mut options = File::options();
        options.write(true).create(true).share_mode(0).custom_flags(DELETE_ON_CLOSE);
        wait_for(folder, Self::USUAL_WAIT, || {
            match options.open(folder.join(".ghost-setup.lock")) {
                Ok(file) => Ok(Some(Self { _file: Some(file) })),
                // Access is denied for the moment in which the last holder's file is being deleted.
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(None),
                Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => Ok(None),
                Err(error) => Err(cannot_lock(folder, &error)),
            }
        })
    }
}

fn cannot_lock(path: &Path, error: &io::Error) -> Problem {
    Problem::io(path, "lock it", error)
}

/// Tries again and again until `attempt` gets what another process holds at `path`.
pub(super) fn wait_for<T>(
    path: &Path,
    wait: Duration,
    mut attempt: impl FnMut() -> Result<Option<T>>,
) -> Result<T> {
    let started = Instant::now();
    let mut pause = Duration::from_micros(100);
    loop {
        if let Some(held) = attempt()? {
            return Ok(held);
        }
        if started.elapsed() > wait {
            let cause = format!("another process has kept this locked for {} s", wait.as_secs());
            return Err(Problem::in_file(path, cause, "Wait for it or stop it, then try again."));
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(5));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_held_lock_ends_the_wait_with_its_name() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let _held = Lock::acquire(&path, Duration::ZERO).unwrap();
        let problem = Lock::acquire(&path, Duration::ZERO).unwrap_err();
        assert!(problem.cause.contains("another process"), "{problem}");
    }
}
