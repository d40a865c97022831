//! A scratch project and home, and ways to run the product in them.

mod snapshot;
mod warnings;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::files::canonical;
use ghost_runtime::base::text::sha256_hex;
use serde_json::{Value, json};

pub use warnings::{assert_only_expected, expect_warnings};

pub const SETUP: &str = env!("CARGO_BIN_EXE_ghost-setup");

pub struct Sandbox {
    /// Holds the project, the home and the temp folder.
    pub base: PathBuf,
    pub project: PathBuf,
    pub home: PathBuf,
    _guard: tempfile::TempDir,
}

impl Sandbox {
    /// An empty folder. The names hold characters that break careless quoting.
    pub fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let base = canonical(guard.path());
        let project = base.join("it's $my projé");
        let home = base.join("home of $me");
        for folder in [&project, &home, &base.join("tmp")] {
            fs::create_dir(folder).unwrap();
        }
        Self { base, project, home, _guard: guard }
    }

    /// An empty git repository.
    #[cfg(unix)]
    pub fn repository() -> Self {
        let sandbox = Self::new();
        sandbox.git(&["init", "-q"]).success();
        sandbox
    }

    /// The least that the runtime needs, made without the installer.
    pub fn with_runtime(self, config: &str) -> Self {
        let record = json!({
            "format_version": 1, "runtime_version": "0.1.0", "level": 2, "store": "yaml", "platforms": ["custom"],
        });
        self.write(".agent/install.json", record.to_string()).write("startup-config.yaml", config);
        let sandbox = self.with_linked_runtime();
        #[cfg(not(unix))]
        fs::copy(SETUP, sandbox.runtime_path()).unwrap();
        sandbox
    }

    /// Spares `init` the copying of the executable, where links can do that. Not for a test that
    /// alters the runtime in place, as that would reach the executable under test.
    pub fn with_linked_runtime(self) -> Self {
        let runtime = self.runtime_path();
        fs::create_dir_all(runtime.parent().unwrap()).unwrap();
        // A copy made here could also still be open in another test's forked child, and not run.
        #[cfg(unix)]
        std::os::unix::fs::symlink(SETUP, &runtime).unwrap();
        self
    }

    /// After `init` with `options`, and with a linked runtime.
    #[track_caller]
    pub fn installed(self, options: &[&str]) -> Self {
        self.with_linked_runtime().after_init(options)
    }

    /// Unless the runtime is in place, `init` copies it, as it does for a user.
    #[track_caller]
    pub fn after_init(self, options: &[&str]) -> Self {
        self.setup(&[&["init", "--yes"], options].concat()).success();
        self
    }

    pub fn runtime_path(&self) -> PathBuf {
        self.home
            .join(".local")
            .join("bin")
            .join(format!("ghost-runtime{}", std::env::consts::EXE_SUFFIX))
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.project.join(relative).components().collect()
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> &Self {
        write_at(&self.path(relative), content);
        self
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative))
            .unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    #[track_caller]
    pub fn read_json(&self, relative: &str) -> Value {
        serde_json::from_str(&self.read(relative)).unwrap()
    }

    pub fn edit_json(&self, relative: &str, change: impl FnOnce(&mut Value)) {
        let mut value = self.read_json(relative);
        change(&mut value);
        self.write(relative, format!("{value:#}\n"));
    }

    /// `program`, in the project, with nothing inherited but what it takes to start programs.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.project).env_clear();
        let outside = Environment::of_process();
        for name in ["PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC"] {
            if let Some(value) = outside.get_os(name) {
                command.env(name, value);
            }
        }

        for name in ["HOME", "USERPROFILE"] {
            command.env(name, &self.home);
        }
        for name in ["TMPDIR", "TEMP", "TMP"] {
            command.env(name, self.base.join("tmp"));
        }
        for name in ["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"] {
            command.env(name, "Test");
        }
        for name in ["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"] {
            command.env(name, "test@example.invalid");
        }
        command
    }

    pub fn setup(&self, arguments: &[&str]) -> Ran {
        run(self.command(SETUP).args(arguments), "")
    }

    /// With only git and `sh` on `PATH`, so that the output does not depend on what else is installed.
    #[cfg(unix)]
    pub fn setup_without_clients(&self, arguments: &[&str]) -> Ran {
        let folder = self.base.join("git and sh");
        if !folder.exists() {
            fs::create_dir(&folder).unwrap();
            for name in ["git", "sh"] {
                let program = Environment::of_process().find_program(name).unwrap();
                std::os::unix::fs::symlink(program, folder.join(name)).unwrap();
            }
        }
        run(self.command(SETUP).args(arguments).env("PATH", folder), "")
    }

    pub fn runtime(&self, arguments: &[&str]) -> Ran {
        run(self.command(self.runtime_path()).args(arguments), "")
    }

    /// Tests that need git are left out on Windows, since Wine has none.
    #[cfg(unix)]
    pub fn git(&self, arguments: &[&str]) -> Ran {
        run(self.command("git").args(arguments), "")
    }

    /// Runs a shell script that must succeed, as the user would.
    #[cfg(unix)]
    #[track_caller]
    pub fn script(&self, script: &str) {
        let output = self.command("sh").args(["-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    }

    #[cfg(unix)]
    pub fn commit_all(&self) {
        self.git(&["add", "-A"]).success();
        self.git(&["commit", "-q", "--allow-empty", "-m", "Save"]).success();
    }
}

/// Every file at or below `folder`, in order. A folder that cannot be listed has none.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else {
        return Vec::new();
    };
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();

    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            files.extend(files_under(&path));
        } else {
            files.push(path);
        }
    }
    files
}

/// The digest of every file at or below `folder`.
pub fn digests_under(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut digests = BTreeMap::new();
    for file in files_under(folder) {
        let digest = sha256_hex(fs::read(&file).unwrap());
        digests.insert(file, digest);
    }
    digests
}

pub fn write_at(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

#[cfg(unix)]
pub fn write_script(path: &Path, body: &str) {
    // Copied into place by a child, since a file that we hold open while a thread forks cannot run.
    let draft = path.with_extension("draft");
    write_at(&draft, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(&draft, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    // There may be no earlier script to replace.
    let _ = fs::remove_file(path);
    run(Command::new("cp").arg(&draft).arg(path), "").success();
    fs::remove_file(draft).unwrap();
}

pub fn backdate(file: &Path, age: Duration) {
    let file = fs::File::options().write(true).open(file).unwrap();
    file.set_modified(SystemTime::now() - age).unwrap();
}

/// Waits for what another process is sure to do. The limit only keeps a failing test from hanging.
#[cfg(unix)]
#[track_caller]
pub fn wait_until(has_happened: impl Fn() -> bool) {
    for _ in 0..6_000 {
        if has_happened() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

pub fn wiring_file(platform: &str) -> &'static str {
    ghost_runtime::agents::named(platform).unwrap().setup.wiring_file().unwrap()
}

pub fn fixture(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(relative)
}

/// Fails the test on a crash, and on a warning that was not expected.
#[track_caller]
pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = spawn(command);
    let mut stdin = child.stdin.take().unwrap();
    let input = input.as_ref();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || {
            // The child may rightly stop reading early.
            let _ = stdin.write_all(input);
        });
        child.wait_with_output().unwrap()
    });

    let ran = Ran {
        code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    };
    assert!(ran.code.is_some(), "a signal ended {command:?}: {ran:?}");
    if command.get_program() != "git" {
        assert_only_expected(&ran.stderr);
    }
    ran
}

#[track_caller]
fn spawn(command: &mut Command) -> Child {
    // Once in some thousand starts, Wine fails with this code before the program has run.
    const INTERNAL_ERROR: i32 = 1359;

    match command.spawn() {
        Err(error) if error.raw_os_error() == Some(INTERNAL_ERROR) => command.spawn().unwrap(),
        started => started.unwrap(),
    }
}

#[derive(Debug, Clone)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn success(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

#[track_caller]
pub fn assert_contains(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "expected {wanted:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, unwanted: &str) {
    assert!(!text.contains(unwanted), "did not expect {unwanted:?} in:\n{text}");
}
