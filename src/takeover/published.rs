//! Fingerprints of everything that the Python harness published: the first ten hex digits of each
//! SHA-256. Content with any other fingerprint was edited by the user.

use ghost_runtime::project::install_record::fingerprint;

pub const START_SCRIPT: &str = "on_session_start.py";
pub const DATABASE_START_SCRIPT: &str = "on_session_start_db.py";
pub const START_SCRIPTS: [&str; 2] = [DATABASE_START_SCRIPT, START_SCRIPT];
pub const GATE_SCRIPT: &str = "gate_check.py";
pub const PROMPT_SCRIPT: &str = "on_prompt_submit.py";
pub const CROSS_CHECK_SCRIPT: &str = "cross_check.py";
pub const EDIT_SCRIPT: &str = "on_edit.py";
pub const STOP_SCRIPT: &str = "on_stop.py";

const DATABASE_START: &str = "c479d652f8 811e099eb5 e1cb31d8c8 5dd8f23455 3b9025a0c8";

pub struct Script {
    pub name: &'static str,
    /// The fingerprints of its versions.
    versions: &'static [&'static str],
}

/// The start scripts come last so that they are removed last, because they are what identifies a
/// folder as the harness's.
pub const SCRIPTS: [Script; 9] = [
    Script {
        name: GATE_SCRIPT,
        versions: &["fbe8dbd600 17f9de09bd 2aba01da59 065381ccf6 732ac5b26e d1cec46e49"],
    },
    Script {
        name: PROMPT_SCRIPT,
        versions: &["9665e4e1c4 becee8d8ae 791471052c 201613ad35 f170785dbc 8a7baa239c"],
    },
    Script { name: CROSS_CHECK_SCRIPT, versions: &["facc63ad78 bdada69e00 55be67120e 5499972720"] },
    Script {
        name: EDIT_SCRIPT,
        versions: &["0f8e48d7a0 b3b1f31033 c8b05221b1 b119205af9 ef6b87f510 8bfba11b04"],
    },
    Script {
        name: STOP_SCRIPT,
        versions: &["438e58d8ca 5693f69b7d de9bc2c3b9 6c73404309 1f99cf3c4b b6535abee7 36dad63f60"],
    },
    Script { name: "validators.py", versions: &["440b89c54d"] },
    Script { name: "audit.py", versions: &["980db00d2f 4f9aece2eb"] },
    Script { name: DATABASE_START_SCRIPT, versions: &[DATABASE_START] },
    Script {
        name: START_SCRIPT,
        versions: &["7d60a8cf06 21235a7ff1 d8047e75f6 9ec90829b9 b29982f856", DATABASE_START],
    },
];

impl Script {
    pub fn is_unedited(&self, content: &[u8]) -> bool {
        self.versions.iter().any(|fingerprints| is_unedited(content, fingerprints))
    }
}

pub const AUDIT_FILE: &str = "2bc419cdb7 c34cdd1968";
pub const DATABASE_AUDIT_FILE: &str = "27e347f07a";
/// The fingerprints of the stock audit commands that needed Python, the harness's scripts or the
/// YAML config.
pub const AUDIT_COMMANDS: &str =
    "8031baea90 2d481b21b5 726561ace1 aa7f3fa312 36c8cd8e23 82030ab61f f39e9b85a6 c96c236cc0";
/// The fingerprints of the blocks of instructions, grouped by each block's number of lines.
pub const INSTRUCTIONS: [(usize, &str); 2] =
    [(18, "bea0953ae2 0a9f3ed993"), (8, "4dff2f237f 7c2d348603")];

/// Whether `content` has one of the `fingerprints`, which have a space between them.
pub fn is_unedited(content: &[u8], fingerprints: &str) -> bool {
    let digest = fingerprint(content);
    fingerprints.split(' ').any(|prefix| digest.starts_with(prefix))
}
