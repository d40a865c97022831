//! Links the release executable statically and at a fixed address on glibc Linux: loading libraries
//! and relocating would be most of a hook's own time. The functions that hooks run are put side by side,
//! so that fewer pages have to be mapped. `cargo install --git` reads no `.cargo/config.toml`, so all
//! this is done here.

// A build script's inputs are its environment variables.
#![allow(clippy::disallowed_methods)]

use std::env;
use std::fs;
use std::path::Path;
use std::process::Command;

const OPT_OUT: &str = "GHOST_SETUP_DYNAMIC";
/// The latency benchmark writes this list of our functions and the C library's objects. A name that is out of date only makes a hook a little slower.
const HOOK_FUNCTIONS: &str = include_str!("hook-functions.txt");
const C_RUNTIME: &[&str] = &["libc.a", "libgcc_eh.a", "libgcc.a"];
/// Each shared library that rustc asks for, and the archives that stand in for it.
const STAND_INS: [(&str, &[&str]); 3] =
    [("libc.so", C_RUNTIME), ("libgcc_s.so", C_RUNTIME), ("libm.so", &["libm.a"])];

fn main() {
    // `include_dir` does not notice added files by itself.
    println!("cargo:rerun-if-changed=templates");
    println!("cargo:rerun-if-env-changed={OPT_OUT}");
    for argument in static_link_arguments().unwrap_or_default() {
        println!("cargo:rustc-link-arg-bins={argument}");
    }
}

/// `None` leaves the link as rustc would do it.
fn static_link_arguments() -> Option<Vec<String>> {
    let variable = |name| env::var(name).unwrap_or_default();
    let is_plain_native_release = variable("PROFILE") == "release"
        && variable("TARGET") == variable("HOST")
        && variable("TARGET").ends_with("-linux-gnu")
        && [OPT_OUT, "CARGO_ENCODED_RUSTFLAGS", "RUSTC_LINKER"]
            .iter()
            .all(|name| variable(name).is_empty());
    if !is_plain_native_release {
        return None;
    }
    let folder = Path::new(&variable("OUT_DIR")).join("static");
    fs::create_dir_all(&folder).ok()?;
    for (library, archives) in STAND_INS {
        let paths: Option<Vec<_>> = archives.iter().map(|name| archive_path(name)).collect();
        fs::write(folder.join(library), format!("GROUP({})\n", paths?.join(" "))).ok()?;
    }
    let (objects, functions): (Vec<_>, Vec<_>) =
        HOOK_FUNCTIONS.lines().partition(|it| it.ends_with(".o"));
    let objects =
        String::from_iter(objects.iter().map(|name| format!("*libc.a:{name}(.text .text.*)\n")));
    let sections = String::from_iter(functions.iter().map(|name| format!(".text*.{name}\n")));
    let script = format!(
        "SECTIONS {{ .text.hooks : {{ *crt1.o(.text) {objects} *({sections}) }} }} INSERT BEFORE .text;\n"
    );
    fs::write(folder.join("order.ld"), script).ok()?;
    let place = folder.to_str()?;
    let arguments = vec![
        format!("-L{place}"),
        format!("-T{place}/order.ld"),
        "-static".into(),
        "-no-pie".into(),
    ];
    probe_runs(&folder, &variable("RUSTC"), &arguments)?.then_some(arguments)
}

fn archive_path(name: &str) -> Option<String> {
    let output = Command::new("cc").arg(format!("-print-file-name={name}")).output().ok()?;
    let path = String::from_utf8(output.stdout).ok()?.trim().to_owned();
    (Path::new(&path).is_absolute() && Path::new(&path).is_file()).then(|| format!("\"{path}\""))
}

/// Whether a program with a thread and a child process links and runs this way on this system.
fn probe_runs(folder: &Path, rustc: &str, arguments: &[String]) -> Option<bool> {
    const PROBE: &str = r#"fn main() {
        let child = std::thread::spawn(|| std::process::Command::new("/bin/sh").args(["-c", ":"]).status());
        assert!(child.join().is_ok_and(|status| status.is_ok()));
    }"#;
    let (source, program) = (folder.join("probe.rs"), folder.join("probe"));
    fs::write(&source, PROBE).ok()?;
    let link_arguments = arguments.iter().map(|argument| format!("-Clink-arg={argument}"));
    let built = Command::new(rustc)
        .arg(&source)
        .arg("-o")
        .arg(&program)
        .args(link_arguments)
        .output()
        .ok()?;
    Some(built.status.success() && Command::new(program).output().ok()?.status.success())
}
