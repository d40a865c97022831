//! A copy from one use to the next, and the limits on all copies.

use std::fs;
use std::time::{Duration, Instant};

use super::*;
use crate::support::{assert_contains, backdate, wait_until, write_at};

#[test]
fn a_warm_copy_gets_only_what_differs_on_either_side_and_with_a_new_time() {
    let sandbox =
        checkout("for name in same edited spoiled deleted; do echo one > src/$name; done");
    let first = copy_of(&sandbox, &AS_IT_IS);
    assert!(first.is_cold);
    let source = first.project.path("src");
    drop(first);
    // A file that was written a moment ago is copied again.
    wait_until(|| {
        let before = state_of(&source);
        drop(copy_of(&sandbox, &AS_IT_IS));
        state_of(&source) == before
    });

    let edit_unseen =
        |name| format!("cp -p {name} ../then; echo two > {name}; touch -r ../then {name}");
    let before = state_of(&source);
    let edited_at = source.join("edited").metadata().unwrap().modified().unwrap();
    sandbox.script(&(edit_unseen("src/edited") + "; rm src/deleted"));
    let litter = "; mkdir -p left/closed src/__pycache__; touch left/closed/x src/__pycache__/a; chmod 0 left/closed";
    said_in(&copy_of(&sandbox, &AS_IT_IS), &(edit_unseen("src/spoiled") + litter));

    let copy = copy_of(&sandbox, &AS_IT_IS);
    assert!(!copy.is_cold);
    assert_eq!(
        said_in(&copy, "cat src/edited src/spoiled; ls; ls src | xargs; ls .. | grep -c ."),
        "two\none\nsrc\n__pycache__ a.txt edited same spoiled\n1\n"
    );
    assert_eq!(state_of(&source)[&source.join("same")], before[&source.join("same")]);
    assert!(source.join("edited").metadata().unwrap().modified().unwrap() > edited_at);
}

#[test]
fn a_copy_is_refused_before_it_is_written_if_it_is_too_large_or_too_late() {
    let sandbox = checkout("mkdir node_modules");
    let late = Staging { deadline: Some(Instant::now()), ..AS_IT_IS };
    assert_eq!(refusal(&sandbox, &late), "there was no time left to copy the project");

    fs::File::create(sandbox.path("node_modules/huge")).unwrap().set_len(5 << 30).unwrap();
    assert_contains(&refusal(&sandbox, &AS_IT_IS), "it has over 4 GB");
    assert_eq!(fs::read_dir(place(&sandbox).join("tree")).unwrap().count(), 0);
}

#[test]
fn a_copy_in_use_is_not_given_out_again() {
    let sandbox = checkout("");
    let _held = copy_of(&sandbox, &AS_IT_IS);
    let hurried = Staging { deadline: Some(Instant::now()), ..AS_IT_IS };
    assert_contains(&refusal(&sandbox, &hurried), "another process");
}

#[test]
fn copies_go_when_their_checkout_is_gone_when_they_are_old_and_when_room_is_short() {
    const DAY: Duration = Duration::from_hours(24);
    let sandbox = checkout("");
    let names = ["gone", "old", "large", "fresh"];
    let others = names.map(|name| {
        let working_dir = sandbox.base.join(name);
        write_at(&working_dir.join("a"), "");
        Environment { working_dir, ..environment(&sandbox) }
    });
    let [gone, old, large, fresh] = others.each_ref().map(|other| {
        drop(try_in(other, &AS_IT_IS).unwrap());
        Place::of(other, &Project::at(&other.working_dir)).unwrap().folder().to_owned()
    });

    fs::remove_dir_all(sandbox.base.join("gone")).unwrap();
    backdate(&old.join("size"), 15 * DAY);
    backdate(&large.join("size"), 13 * DAY);
    drop(copy_of(&sandbox, &AS_IT_IS));
    assert_eq!(
        [&gone, &old, &large, &fresh].map(|folder| folder.exists()),
        [false, false, true, true]
    );

    fs::write(large.join("size"), (12_u64 << 30).to_string()).unwrap();
    backdate(&large.join("size"), DAY);
    drop(copy_of(&sandbox, &AS_IT_IS));
    assert_eq!([&large, &fresh].map(|folder| folder.exists()), [false, true]);
}

#[test]
fn doctor_shows_the_copy_and_only_a_purge_deletes_it() {
    let sandbox = checkout("").installed(&["--platform", "custom"]);
    drop(copy_of(&sandbox, &AS_IT_IS));
    let shown = environment(&sandbox).display(&place(&sandbox));
    assert_contains(&sandbox.setup(&["doctor", "--json"]).stdout, &shown);

    assert_contains(&sandbox.setup(&["uninstall", "--yes"]).success().stdout, &shown);
    assert!(place(&sandbox).exists());
    let sandbox = sandbox.after_init(&["--platform", "custom"]);
    sandbox.setup(&["uninstall", "--purge", "--yes"]).success();
    assert!(!place(&sandbox).exists());
}
