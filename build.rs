//! `include_dir` does not notice a template that is added, so cargo is told to watch the folder.

fn main() {
    println!("cargo:rerun-if-changed=templates");
}
