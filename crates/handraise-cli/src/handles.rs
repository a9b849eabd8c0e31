//! What Windows must be asked about this process's handles. Neither the standard library nor a
//! well-kept crate offers these two calls, so this is the workspace's only unsafe code.

#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::AsRawHandle as _;

use windows_sys::Wdk::Storage::FileSystem::{
    FILE_PIPE_CLOSING_STATE, FILE_PIPE_LOCAL_INFORMATION, FilePipeLocalInformation,
    NtQueryInformationFile,
};
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::IO::IO_STATUS_BLOCK;

/// Handles are small multiples of four, and an inherited one keeps the number that it had.
const HIGHEST_SWEPT: usize = 0x1000;

/// Keeps what this process inherited from passing on to its children.
///
/// A child gets every inheritable handle, whatever its own streams are. A notifier would so hold
/// the pipes of our caller, who may be reading them to their end. A launcher such as `uv run` leaves
/// second copies of those pipes here, so the three streams are not enough.
///
/// This must run before any thread can start a process, as that makes handles to be inherited.
pub(crate) fn keep_from_children() {
    let streams = [
        io::stdin().as_raw_handle(),
        io::stdout().as_raw_handle(),
        io::stderr().as_raw_handle(),
    ];
    let others = (4..=HIGHEST_SWEPT).step_by(4);
    for handle in others.map(std::ptr::without_provenance_mut).chain(streams) {
        // SAFETY: The call touches no memory of ours, and fails for a number that is no handle.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// Whether standard output is a pipe that has lost its reader. An empty write would tell that too,
/// but a reader may take it for the end of the output.
pub(crate) fn is_output_closed() -> bool {
    let mut pipe = FILE_PIPE_LOCAL_INFORMATION::default();
    // SAFETY: Both pointers are to live values of the types and the size that the call expects,
    // and a query is complete when it returns.
    let status = unsafe {
        NtQueryInformationFile(
            io::stdout().as_raw_handle(),
            &mut IO_STATUS_BLOCK::default(),
            (&raw mut pipe).cast(),
            size_of::<FILE_PIPE_LOCAL_INFORMATION>() as u32,
            FilePipeLocalInformation,
        )
    };
    status >= 0 && pipe.NamedPipeState == FILE_PIPE_CLOSING_STATE
}
