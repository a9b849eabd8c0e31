//! Tells a folder that is on another machine's disk.
//!
//! SQLite's processes meet in shared memory and take file locks, and neither reaches across such a
//! mount. One machine alone may get away with it, so this warns and does not refuse.

use std::path::Path;

/// File systems of networks, and those by which Docker Desktop, WSL and virtual machines see their host's files.
const SHARED: &str = "9p afpfs afs ceph cifs drvfs fakeowner glusterfs gpfs grpcfuse lustre nfs nfs4 osxfs \
    prl_fs rclone s3fs smb3 smbfs sshfs vboxsf virtiofs vmhgfs-fuse webdav";

/// What to tell the owner of an inbox in this folder, if that is on a share.
pub(crate) fn warning(folder: &Path) -> Option<String> {
    let folder = (folder.ancestors()).find_map(|path| dunce::canonicalize(path).ok())?;
    warning_for(&folder, &file_system(&folder)?)
}

fn warning_for(folder: &Path, file_system: &str) -> Option<String> {
    let name = file_system.trim_start_matches("fuse.");
    SHARED.split_whitespace().any(|shared| shared == name).then(|| {
        format!(
            "{} is on a shared file system ({name}), where a second machine or container can damage the inbox or miss an answer. Set HANDRAISE_HOME to a local disk or a Docker volume, and share the inbox with `handraise serve`",
            folder.display()
        )
    })
}

#[cfg(target_os = "linux")]
fn file_system(folder: &Path) -> Option<String> {
    let mounts = std::fs::read("/proc/self/mounts").ok()?;
    mounted_at(folder, &String::from_utf8_lossy(&mounts))
}

/// The nearest mount above the folder counts, and of two at one place the later.
#[cfg(any(target_os = "linux", test))]
fn mounted_at(folder: &Path, mounts: &str) -> Option<String> {
    let above = mounts.lines().filter_map(|line| {
        let mut fields = line.split(' ').skip(1);
        let (place, kind) = (fields.next()?.replace(r"\040", " "), fields.next()?);
        folder.starts_with(&place).then_some((place.len(), kind))
    });
    let (_, kind) = above.max_by_key(|&(length, _)| length)?;
    Some(kind.to_owned())
}

#[cfg(target_os = "macos")]
fn file_system(folder: &Path) -> Option<String> {
    let name = rustix::fs::statfs(folder).ok()?.f_fstypename;
    let name = name.into_iter().take_while(|&byte| byte != 0);
    Some(name.map(|byte| char::from(byte as u8)).collect())
}

/// On Windows, the real path of a mapped drive starts with its server's name too.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn file_system(folder: &Path) -> Option<String> {
    use std::path::{Component, Prefix};
    let is_remote = matches!(folder.components().next()?, Component::Prefix(start)
        if matches!(start.kind(), Prefix::UNC(..) | Prefix::VerbatimUNC(..)));
    is_remote.then(|| "cifs".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_shared_if_the_nearest_mount_above_it_is() {
        let mounts = r"overlay / overlay rw 0 0
files:/export /home nfs4 rw 0 0
/dev/sdb1 /home/local ext4 rw 0 0
/run/host_mark/Users /my\040work fakeowner rw 0 0
far:/ /mnt/far fuse.sshfs rw 0 0
/dev/sdc1 /mnt/usb fuseblk rw 0 0";
        for (folder, shared) in [
            ("/root/.handraise", None),
            ("/home/a/.handraise", Some("(nfs4)")),
            ("/home/local/.handraise", None),
            ("/homely", None),
            ("/my work/.handraise", Some("(fakeowner)")),
            ("/mnt/far", Some("(sshfs)")),
            ("/mnt/usb/inbox", None),
        ] {
            let folder = Path::new(folder);
            let warning = warning_for(folder, &mounted_at(folder, mounts).unwrap());
            assert_eq!(warning.is_some(), shared.is_some(), "{folder:?}");
            assert!(
                warning
                    .unwrap_or_default()
                    .contains(shared.unwrap_or_default())
            );
        }
    }
}
