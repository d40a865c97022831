//! The ways by which a run could get from the copy to the checkout.

use super::*;
use crate::support::{assert_contains, write_script};

#[test]
fn no_link_leads_back_or_to_what_the_checkout_installs_and_builds_elsewhere() {
    let sandbox = checkout(
        r#"mkdir -p ../shared/packages ../shared/built ../data; echo data > ../data/a
           ln -s ../shared/packages node_modules; ln -s ../shared/built dist; ln -s ../data data
           ln -s "$PWD/src" absolute; ln -s "../${PWD##*/}/src" round; ln -s src near
           ln -s "$PWD/src" ../global; ln -s ../../global node_modules/linked"#,
    );
    let shared = sandbox.base.join("shared");
    let before = [state_of(&sandbox.project), state_of(&shared)];

    let copy = copy_of(&sandbox, &AS_IT_IS);
    let writes = "for folder in absolute round near node_modules/linked; do echo $folder >> $folder/a.txt; done
                  touch node_modules/new dist/new; cat src/a.txt data/a";
    assert_eq!(said_in(&copy, writes), "one\nabsolute\nround\nnear\nnode_modules/linked\ndata\n");
    assert_untouched(&sandbox.project, &before[0]);
    assert_untouched(&shared, &before[1]);
    drop(copy);

    sandbox.script("ln -s .. above");
    assert_contains(&refusal(&sandbox, &AS_IT_IS), "it links to a folder that holds the checkout");
}

#[test]
fn files_and_variables_name_the_copy_however_they_named_the_checkout() {
    let sandbox = checkout(r#"ln -s "$PWD" ../alias; echo "$PWD/src" > dist"#);
    let alias = sandbox.base.join("alias");
    sandbox.write("node_modules/.bin/tool", format!("{}/src\n", alias.display()));
    let sibling = format!("{}-2", sandbox.project.display());
    let environment = environment(&sandbox)
        .with("DIRECT", sandbox.path("src"))
        .with("LINKED", format!("/usr:{}/src", alias.display()))
        .with("SIBLING", &sibling);

    let copy = try_in(&environment, &AS_IT_IS).unwrap();
    let source = copy.project.path("src").display().to_string();
    assert_eq!(
        said_in(&copy, "cat dist node_modules/.bin/tool; printenv DIRECT LINKED SIBLING"),
        format!("{source}\n{source}\n{source}\n/usr:{source}\n{sibling}\n")
    );
}

#[test]
fn a_recipe_that_names_the_checkout_is_rewritten_if_a_shell_can_take_that() {
    let sandbox =
        checkout(r#"ln -s "$PWD" ../alias; echo "cat ${PWD%/*}/alias/src/a.txt" > test.sh"#);
    let replacements = [file("src/a.txt", "old\n")];
    let staging = Staging { replacements: &replacements, command: "sh test.sh", ..AS_IT_IS };
    assert_contains(&refusal(&sandbox, &staging), "it names the checkout by its full path");

    sandbox.script(r#"rm ../alias; mv "$PWD" ../alias"#);
    let plain = Environment { working_dir: sandbox.base.join("alias"), ..environment(&sandbox) };
    let plain = plain.with("HOME", sandbox.base.join("home"));
    assert_eq!(said_in(&try_in(&plain, &staging).unwrap(), "sh test.sh"), "old\n");
}

#[test]
fn a_proof_that_names_the_checkout_or_its_cargo_folder_gets_no_copy() {
    let sandbox = checkout(
        r#"ln -s "$PWD" ~/work; mkdir ~/built; touch ~/built/.rustc_info.json
           printf 'test:\n\tcargo test --target-dir $(HOME)/built\n' > Makefile"#,
    );
    let direct = format!("cd \"{}\" && pytest", sandbox.project.display());
    for command in [&direct, "pytest ~/work/src", "cd $HOME/work; pytest"] {
        let said = refusal(&sandbox, &Staging { command, ..AS_IT_IS });
        assert_eq!(said, "the proof names the checkout by its full path", "{command}");
    }
    for command in ["CARGO_TARGET_DIR=~/built cargo test", "make test"] {
        assert_contains(
            &refusal(&sandbox, &Staging { command, ..AS_IT_IS }),
            "as the checkout does",
        );
    }
    for cwd in [sandbox.project.to_str(), Some("~/work"), Some("..")] {
        assert_contains(&refusal(&sandbox, &Staging { cwd, ..AS_IT_IS }), "`cwd`");
    }
}

#[test]
fn packages_above_only_one_of_the_two_are_refused() {
    let sandbox = checkout("echo {} > package.json; mkdir ~/node_modules");
    assert_contains(&refusal(&sandbox, &AS_IT_IS), "tools in the copy would find");

    sandbox.script(
        "mv ~/node_modules .; git add -A; git commit -qm Package; git worktree add -q inner",
    );
    let inner = Environment { working_dir: sandbox.path("inner"), ..environment(&sandbox) };
    assert_contains(
        &try_in(&inner, &AS_IT_IS).err().unwrap(),
        "node_modules, which lies outside it",
    );
}

#[test]
fn output_that_names_the_checkout_is_a_doubt() {
    let sandbox = checkout("");
    let copy = copy_of(&sandbox, &AS_IT_IS);
    let checkout = sandbox.project.display();
    assert_eq!(
        copy.doubt(&format!("rootdir: {}, {checkout}-2", copy.project.root.display())),
        None
    );
    for output in [format!("File \"{checkout}/a.py\""), format!("\x1b[31m{checkout}/a.py:3")] {
        assert_eq!(
            copy.doubt(&output).unwrap(),
            "the run in the copy reached the checkout's own files"
        );
    }
}

#[test]
fn a_program_on_the_path_that_links_to_the_checkout_is_the_copys() {
    let sandbox = checkout(r#"mkdir ../bin; ln -s "$PWD/tool" ../bin/tool"#);
    write_script(&sandbox.path("tool"), "echo new");
    let usual = environment(&sandbox);
    let path = format!("{}/bin:{}", sandbox.base.display(), usual.get("PATH").unwrap());

    let copy = try_in(&usual.with("PATH", path), &AS_IT_IS).unwrap();
    assert_eq!(said_in(&copy, "echo 'echo old' >> tool; tool"), "new\nold\n");
}

#[test]
fn only_a_proof_that_reaches_a_container_or_a_shared_install_is_refused_for_it() {
    let sandbox = checkout("");
    sandbox.write("Makefile", "unit:\n\tpytest\nall: unit\n\tnpm run inside\n");
    sandbox.write("package.json", r#"{"scripts": {"test": "jest", "inside": "sh run.sh"}}"#);
    sandbox.write("run.sh", "docker compose exec app pytest\n");
    for command in ["make unit", "npm test", "mvn verify"] {
        drop(copy_of(&sandbox, &Staging { command, ..AS_IT_IS }));
    }
    for (command, program) in [("make all", "`docker`"), ("./mvnw install", "`mvnw`")] {
        assert_contains(&refusal(&sandbox, &Staging { command, ..AS_IT_IS }), program);
    }
}

#[test]
fn a_run_of_what_was_compiled_from_a_replaced_file_is_a_doubt_unless_it_builds() {
    let sandbox = checkout("mkdir dist; touch src/a.test.ts dist/a.test.js");
    let replacements = [file("src/a.test.ts", "old")];
    let of_sources = Staging { replacements: &replacements, command: "vitest run src", ..AS_IT_IS };
    assert_eq!(copy_of(&sandbox, &of_sources).doubt("src/a.test.ts passed"), None);

    let copy = copy_of(&sandbox, &Staging { command: "node --test dist/", ..of_sources });
    assert_eq!(copy.doubt("").unwrap(), "the proof runs dist/a.test.js without building it");
    said_in(&copy, "cp src/a.test.ts dist/a.test.js");
    assert_eq!(copy.doubt(""), None);
}
