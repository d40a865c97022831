//! Size limits on outside data. Each refusal names the limit it hit.

const KB: u64 = 1024;
pub const MB: u64 = 1024 * KB;

/// Config, settings, backlog and rule files.
pub const FILE_BYTES: u64 = 4 * MB;
pub const PAYLOAD_BYTES: u64 = 64 * MB;
/// A longer shell script is not parsed, as its syntax tree can take a hundred times its size.
pub const SCRIPT_BYTES: u64 = 2 * MB;
pub const DELTA_BYTES: u64 = 64 * KB;
pub const LEDGER_TEXT_CHARS: usize = 2_000;
/// Anything a command prints beyond this is drained and dropped.
pub const COMMAND_OUTPUT_BYTES: u64 = MB;
/// Files that the runtime wrote itself, which can hold a whole config and more.
pub const STATE_BYTES: u64 = 64 * MB;
/// Undo keeps no copy of a larger file.
pub const COPIED_FILE_BYTES: u64 = 50 * MB;
/// Databases and executables, which the installer handles whole.
pub const BINARY_BYTES: u64 = 1024 * MB;

pub fn describe(bytes: u64) -> String {
    if bytes >= 1024 * MB && bytes.is_multiple_of(1024 * MB) {
        format!("{} GB", bytes / 1024 / MB)
    } else if bytes >= MB {
        format!("{} MB", bytes / MB)
    } else {
        format!("{} KB", bytes / KB)
    }
}
