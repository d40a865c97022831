//! What each runner's reader does.

use super::runs::Runs;

/// Reads one runner's lines on one stream.
pub trait Reader {
    fn hear(&mut self, line: &str, runs: &mut Runs);

    /// Whether its runner has certainly begun, and has more to say.
    fn is_running(&self) -> bool;

    /// The stream has ended.
    fn finish(&mut self, runs: &mut Runs) {
        if self.is_running() {
            runs.doubt();
        }
    }
}
