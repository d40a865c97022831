//! The commands that a package has by the custom of its ecosystem.

use ghost_runtime::base::text::shell_word;
use ghost_runtime::shell::recipes::TaskRunner;
use ghost_runtime::shell::{Script, Syntax, testing};

use super::candidates::{Breadth, Candidate, Form, Origin};
use super::packages::{GRADLE_FILES, Package, Task};
use super::steps::Run;
use super::tools::Tool;
use super::{node, python, writing};

/// The usual names of tasks, the best first.
const USUAL_NAMES: &str = "test tests test:ci test:run test:once test:unit test-unit unit-test unit test:all \
    lint lint:check lint:ci lint:all test:lint \
    typecheck type-check check-types check:types types:check check:type type:check test:types test:type test:typecheck \
    lint:types lint:tsc typecheck:all ts:check check:ts mypy tsc";
const FRAMEWORK_ENDINGS: [&str; 3] = [".vue", ".svelte", ".astro"];

/// `packages` are all of the project's.
pub fn of(package: Package<'_>, packages: &[Package<'_>]) -> Vec<Candidate> {
    let mut guesses = named(package, USUAL_NAMES, Origin::UsualTask);
    let manifest = package.package_json();
    for name in node::script_names(&manifest).filter(|name| node::only_checks_types(package, name))
    {
        guesses.extend(Candidate::read(
            package,
            &node::run_script(package, name),
            Origin::UsualTask,
        ));
    }
    // The list is in order already.
    for guess in &mut guesses {
        guess.breadth = Breadth::Whole;
    }

    let by_language = [
        cargo(package),
        go(package),
        java(package),
        javascript(package),
        Vec::from_iter(python::command(package, Task::Test, packages)),
        Vec::from_iter(python::command(package, Task::Lint, packages)),
        Vec::from_iter(python::type_check(package, packages)),
    ];
    for command in by_language.into_iter().flatten() {
        let script = Script::parse(&command, Syntax::Posix);
        if let Some(tool) = script.commands.iter().find_map(|step| Tool::of(&step.words)) {
            let form = Form::Tool(tool);
            guesses.push(Candidate {
                command,
                origin: Origin::Ecosystem,
                form,
                breadth: Breadth::Whole,
            });
        }
    }
    guesses.extend(named(package, "check", Origin::LastResort));
    guesses
}

/// The package's own tasks of these `names`. A task runner's come first, since they stand for all its languages.
fn named(package: Package<'_>, names: &str, origin: Origin) -> Vec<Candidate> {
    let poe = match package.and_above().find_map(Package::locked_python_manager) {
        Some(manager) => format!("{manager} run poe "),
        None => "poe ".to_owned(),
    };
    let starts: [(&[&str], &str); 8] = [
        (&TaskRunner::Just.files(), "just "),
        (&TaskRunner::Make.files(), "make "),
        (&["script/test", "script/lint"], "script/"),
        (&["scripts/test", "scripts/lint"], "scripts/"),
        (&["package.json"], "npm run "),
        (&["Taskfile.yml", "Taskfile.yaml"], "task "),
        (&["pyproject.toml"], &poe),
        (&["pdm.lock"], "pdm run "),
    ];

    let mut candidates = Vec::new();
    for (_, start) in starts.iter().filter(|(files, _)| package.has_any(files)) {
        for name in names.split_whitespace() {
            let candidate = Candidate::read(package, &format!("{start}{name}"), origin);
            candidates.extend(candidate.filter(|found| matches!(found.form, Form::Named(_))));
        }
    }
    candidates
}

/// The modules of a Cargo, Gradle or Maven build depend on each other, so it is tested as a whole.
fn is_top_of_build(package: Package<'_>, manifests: &[&str]) -> bool {
    package.has_any(manifests) && !package.and_above().skip(1).any(|outer| outer.has_any(manifests))
}

fn cargo(package: Package<'_>) -> Vec<String> {
    if !is_top_of_build(package, &["Cargo.toml"]) {
        return Vec::new();
    }
    // In a workspace that is a package too, Cargo takes that package alone unless it is told otherwise.
    let manifest = package.text("Cargo.toml");
    let is_both = manifest.contains("[workspace") && manifest.contains("[package");
    let scope = if is_both { " --workspace" } else { "" };
    vec![format!("cargo test{scope}"), format!("cargo clippy{scope}")]
}

fn go(package: Package<'_>) -> Vec<String> {
    // A module without tests below the root mostly just pins tools.
    let is_tested = package.names().any(|name| name.ends_with("_test.go"));
    if !package.has("go.mod") || !(is_tested || package.folder.is_empty()) {
        return Vec::new();
    }

    let mut commands = vec!["go test ./..."];
    if writing::fixes_by_config(package, "golangci-lint") {
        commands.push("golangci-lint run --fix=false");
    } else if package.names().any(|name| name.starts_with(".golangci.")) {
        commands.push("golangci-lint run");
    }
    commands.push("go vet ./...");
    commands.into_iter().map(str::to_owned).collect()
}

fn java(package: Package<'_>) -> Vec<String> {
    let mut commands = Vec::new();
    if is_top_of_build(package, &GRADLE_FILES) {
        commands.push(if package.has("gradlew") { "./gradlew test" } else { "gradle test" });
    }
    if is_top_of_build(package, &["pom.xml"]) {
        commands.push(if package.has("mvnw") { "./mvnw test" } else { "mvn test" });
    }
    commands.into_iter().map(str::to_owned).collect()
}

fn javascript(package: Package<'_>) -> Vec<String> {
    // The config of a workspace's root is mostly just the base of its packages' own.
    if !package.has("package.json") || node::members(package).is_some() {
        return Vec::new();
    }
    let mut commands = Vec::new();
    let manifest = package.package_json();
    if package.nearest_node_manager() == "bun"
        && manifest["scripts"]["test"].is_null()
        && package
            .names()
            .any(|name| name.contains(".test.") && package.text(name).contains("bun:test"))
    {
        commands.push("bun test".to_owned());
    }
    commands
        .extend(typescript(package).map(|check| format!("{} {check}", node::launcher(package))));
    commands
}

/// The compiler as the package's build runs it, if it does, since that is known to pass.
fn typescript(package: Package<'_>) -> Option<String> {
    node::wanted_version(package, "tsc")?;
    let has_sources = package
        .names()
        .any(|name| (name.ends_with(".ts") || name.ends_with(".tsx")) && !name.ends_with(".d.ts"));
    if !package.has("tsconfig.json") || !has_sources {
        return None;
    }

    let build = Run::of(package, "npm run build");
    let compiler = build.workers().find(|step| {
        step.package.folder == package.folder
            && ["tsc", "vue-tsc"].contains(&step.command.program.as_str())
    });
    let program = compiler.map_or("tsc", |step| step.command.program.as_str());
    let has_components =
        package.names().any(|name| FRAMEWORK_ENDINGS.iter().any(|ending| name.ends_with(ending)));
    // A workspace holds many small packages that nobody has ever checked by themselves.
    let is_minor = compiler.is_none()
        && !package.folder.is_empty()
        && !package.names().any(testing::is_test_file);
    if is_minor || (has_components && program == "tsc") {
        return None;
    }

    let words = compiler.map_or(&[][..], |step| &step.command.words);
    let config = words.iter().find(|word| word.starts_with("tsconfig") && package.has(word));
    let text = package.text(config.map_or("tsconfig.json", String::as_str));
    if text.contains("\"references\"") {
        // Without `-b`, a config that only refers to others checks nothing.
        let configs = package.matching("tsconfig.*.json");
        let writes_nothing = !configs.is_empty()
            && configs.iter().all(|name| package.text(name).contains("\"noEmit\": true"));
        return writes_nothing.then(|| format!("{program} -b"));
    }
    Some(match config.filter(|name| *name != "tsconfig.json") {
        Some(name) => {
            format!("{program} --noEmit -p {}", shell_word(name))
        }
        None => format!("{program} --noEmit"),
    })
}
