//! Keeps files in their user's hands when root runs us, as under `sudo` or in a container.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

/// Root's new files and folders would lock the user out of their own project, so each goes to the
/// owner of the folder that it is in. Where the file system refuses, it stays root's.
#[cfg(unix)]
pub fn give_to_folders_owner(new: &Path) {
    use std::os::unix::fs::{MetadataExt, lchown};

    if rustix::process::geteuid().is_root()
        && let Some(folder) = new.parent().and_then(|folder| folder.metadata().ok())
        && folder.uid() != 0
    {
        let _ = lchown(new, Some(folder.uid()), Some(folder.gid()));
    }
}

#[cfg(not(unix))]
pub fn give_to_folders_owner(_: &Path) {}

#[cfg(unix)]
pub fn is_roots(file: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::uid(file) == 0
}

#[cfg(not(unix))]
pub fn is_roots(_: &Metadata) -> bool {
    false
}

/// Gives `new` the owner, group, mode and extended attributes of `old`. The last include its ACL.
pub fn copy_attributes(old: &File, new: &File) -> io::Result<()> {
    let metadata = old.metadata()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let fresh = new.metadata()?;
        if fresh.uid() != metadata.uid() || fresh.gid() != metadata.gid() {
            fchown(new, Some(metadata.uid()), Some(metadata.gid()))?;
        }
    }
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    copy_extended_attributes(old, new)?;
    new.set_permissions(metadata.permissions())
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn copy_extended_attributes(old: &File, new: &File) -> io::Result<()> {
    use rustix::fs::{
        XattrFlags, fgetxattr, fgetxattr_query, flistxattr, flistxattr_query, fsetxattr,
    };

    // A file system without such attributes refuses to list them.
    let Ok(length @ 1..) = flistxattr_query(old) else { return Ok(()) };
    let mut names = vec![0u8; length];
    flistxattr(old, &mut names[..])?;
    for name in names.split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        let mut value = vec![0u8; fgetxattr_query(old, name)?];
        fgetxattr(old, name, &mut value[..])?;
        fsetxattr(new, name, &value, XattrFlags::empty())?;
    }
    Ok(())
}
