//! Which options take a value, for git and the common package, container, cloud and file tools.

use super::is_among;

/// In a list, this says that an option which is not listed may take a value too.
pub(super) const OTHERS_MAY: &str = "*";

/// Each row has programs, the first operands after which it applies, and the options that take a
/// value. A last operand `.` ends the row at the next operand. `-x?` has a value only within its word.
#[rustfmt::skip]
const ROWS: &[(&str, &str, &str)] = &[
    ("git", ".", "-C -c --git-dir --work-tree --namespace --config-env"),
    ("git", "commit", "-m -F -C -c -t -u? -S? --message --file --author --date --template --fixup --squash --cleanup --trailer --reuse-message --reedit-message --pathspec-from-file"),
    ("git", "push", "-o --push-option --repo --receive-pack --exec"),
    ("git", "status", "-u?"),
    ("git", "add|rm|mv|reset", "--chmod --pathspec-from-file"),
    ("git", "tag", "-m -F -u -n? --message --file --local-user --sort --format --contains --points-at --merged --no-merged"),
    ("git", "branch", "-u --set-upstream-to --sort --format --contains --no-contains --points-at --merged --no-merged"),
    ("git", "checkout", "-b -B --orphan --conflict"),
    ("git", "switch", "-c -C --create --force-create --orphan --conflict"),
    ("git", "restore", "-s --source"),
    ("git", "clean", "-e --exclude"),
    ("git", "stash|notes", "-m -F --message"),
    ("git", "merge|pull", "-m -F -s -X -S? --message --strategy --strategy-option --depth"),
    ("git", "rebase", "-x -s -X -C -S? --exec --onto --strategy --strategy-option"),
    ("git", "cherry-pick|revert", "-m -X -S? --mainline --strategy --strategy-option"),
    ("git", "fetch|clone", "-b -o -c -j --branch --origin --config --jobs --depth --filter --upload-pack"),
    ("git", "config", "-f --file --type --default"),
    ("git", "worktree", "-b -B --reason"),
    ("git", "submodule", "-b --branch --name --depth --jobs"),
    ("git", "log|show|diff|rev-list|shortlog|blame", "-n -S -G -L -O -U? -M? -C? --max-count --skip --since --until --after --before --author --committer --grep --date --diff-filter"),
    ("git", "grep", "-e -f -m -A -B -C -O? --max-depth"),
    ("npm", "", "-w -C -m --workspace --prefix --registry --tag --access --otp --loglevel --cache --userconfig --omit --include --scope --location --package --message --save-prefix --before --script-shell"),
    ("pnpm", "", "-C -F --dir --filter --filter-prod --registry --tag --access --otp --loglevel --reporter --store-dir --package --workspace-concurrency"),
    ("yarn", "", "--cwd --registry --tag --access --otp --cache-folder --modules-folder --network-timeout --mutex --from --include --exclude"),
    ("bun", "", "-F -e --filter --cwd --registry --tag --eval --env-file"),
    ("npx pnpx bunx", ".", "-p -w --package --workspace --registry --prefix"),
    ("pip pipx", "", "-r -c -e -i -f -t --requirement --constraint --editable --index-url --extra-index-url --find-links --target --prefix --root --python --log --proxy --retries --timeout --trusted-host --cert --cache-dir --spec"),
    ("uv uvx", "", "-p -r -c -i -w --python --project --directory --with --with-requirements --with-editable --from --package --group --only-group --no-group --extra --index --index-url --extra-index-url --default-index --find-links --no-extra --python-platform --resolution --prerelease --exclude-newer --link-mode --env-file --config-file --cache-dir --color --optional --token"),
    ("poetry pdm hatch pipenv rye", "", "-C -P -G -p --directory --project --group --with --without --only --source --repository --python"),
    ("conda mamba micromamba", "", "-n -p -c -f --name --prefix --channel --file --cwd"),
    ("cargo", "", "-p -F -j -Z -C --package --features --jobs --config --color --manifest-path --target --target-dir --profile --bin --example --test --bench --exclude --registry --token --message-format --path --git --branch"),
    ("gem bundle", "", "-v -s --version --source --host --key --gemfile --path"),
    ("apt apt-get", "", "-o -c -t --option --config-file --target-release"),
    ("go", "", "-C -o -p -run -tags -count -timeout -ldflags -gcflags -bench -coverprofile"),
    ("make gmake", "", "-C -f -I -o -W --directory --file *"),
    ("mvn mvnw", "", "-f -s -T --file --settings --projects *"),
    ("gradle gradlew", "", "-x -p --exclude-task --project-dir --tests *"),
    ("just", ".", "-f -d --justfile --working-directory --shell"),
    ("docker podman nerdctl", ".", "-c -H -l --context --host --config --log-level --connection"),
    ("docker podman nerdctl", "compose .", COMPOSE),
    ("docker-compose podman-compose", ".", COMPOSE),
    ("docker podman nerdctl", "run|create|exec", "-e -v -p -w -u -m -l -h --env --env-file --volume --mount --publish --workdir --user --name --network --entrypoint --platform --memory --label *"),
    ("docker podman nerdctl", "build|buildx", "-t -f -o --tag --file --output --target --platform --build-arg --label *"),
    ("docker podman nerdctl", "system|image|volume|container|network|builder|rm|rmi|push", "--filter --format --platform"),
    ("kubectl oc", "", "-n -s -l -o -c -k -v --namespace --context --cluster --user --server --kubeconfig --token --as --selector --field-selector --output --container --filename --kustomize --request-timeout --timeout --grace-period --replicas"),
    ("kubectl oc", "apply|create|delete|replace|diff|get|describe|patch|scale", "-f -p --patch --type"),
    ("helm", "", "-n -f -o --namespace --kube-context --kubeconfig --values --set --set-string --version --timeout --description --output"),
    ("terraform tofu terragrunt", "", "-var -var-file -target -replace -out -state -backend-config -parallelism"),
    ("gh glab", "", "-R -t -b -F -B -H -l -q -X --repo --title --body --body-file --base --head --label --jq --json --method --notes --subject --search *"),
    ("aws", "", "--profile --region --output --query --endpoint-url --exclude --include *"),
    ("gcloud gsutil", "", "--project --account --configuration --region --zone --format --filter *"),
    ("az", "", "-g -n -o --resource-group --name --subscription --output --query *"),
    ("curl", "", "-X -d -H -o -u -F -T -A -b -c -e -m -w -x -K --request --data --data-raw --data-binary --data-urlencode --json --header --output --user --form --upload-file --max-time --write-out --url --retry"),
    ("wget", "", "-O -o -P -T -t --output-document --header"),
    ("rsync", "", "-e -f --rsh --exclude --include --filter --exclude-from --files-from"),
    ("psql", "", "-c -d -f -h -p -U -v -o --command --dbname --file --host --port --username"),
    ("rm rmdir unlink tee cat nl tac sponge chmod chown ls diff cmp less more strings base64", "", ""),
    ("cp mv ln install", "", "-t -S -m -o -g --target-directory --suffix --mode"),
    ("touch truncate shred", "", "-d -r -t -s -n --date --reference --size"),
    ("head tail", "", "-n -c --lines --bytes"),
    ("sed gsed", "", "-e -f -l -i? --expression --file"),
    ("perl ruby", "", "-e -E -I -M? -i? -l? -0?"),
    ("grep egrep fgrep", "", "-e -f -m -A -B -C -d --regexp --file --max-count --context --after-context --before-context --include --exclude --exclude-dir"),
    ("rg", "", "-e -f -m -A -B -C -g -t -T -r -M -j -d --regexp --file --max-count --context --after-context --before-context --color --colors --max-columns --glob --iglob --type --type-not --replace --max-depth --sort"),
    ("awk gawk", "", "-F -v -f -i"),
    ("jq yq", "", "-f --from-file --indent --arg --argjson"),
    ("sort", "", "-k -t -o -S -T --key --output"),
    ("cut uniq xxd", "", "-d -f -l -s"),
    ("find", "", "-name -iname -path -ipath -regex -type -maxdepth -mindepth -mtime -mmin -size -perm -user -newer -printf"),
    ("sh bash zsh dash ksh ash fish", ".", "-o -O --rcfile"),
    ("python", ".", "-m -c -W -X"),
    ("node", ".", "-e -p -r --eval --print --require --import --env-file"),
    ("pwsh powershell", ".", "-executionpolicy -ep -workingdirectory -windowstyle"),
    ("sudo doas", ".", "-u -g -h -p -C -D -r -t -T -U --user --group --host --prompt --chdir"),
    ("su runuser script", "", "-c -s -u --command --shell"),
    ("env", ".", "-u -C --unset --chdir"),
    ("timeout gtimeout", "", "-k -s --kill-after --signal"),
    ("time", ".", "-f -o --format --output"),
    ("nice ionice watch", ".", "-n -c --adjustment --interval"),
    ("stdbuf strace ltrace", ".", "-i -o -e -s -p"),
    ("flock", "", "-w -E --wait --timeout"),
    ("xargs parallel", ".", "-I -n -P -L -d -a -s -E -j -J -i? -l? -e? --max-args --max-procs --delimiter --arg-file --jobs"),
    ("dotenv env-cmd", ".", "-e -f -c -v"),
    ("exec", ".", "-a"),
    ("command builtin nohup setsid eval trap chronic unbuffer caffeinate cross-env corepack busybox winpty xvfb-run", ".", ""),
    ("ghost-runtime", "prove", "--criterion --platform --session-id --root"),
    ("get-content set-content add-content clear-content out-file new-item remove-item move-item copy-item rename-item select-string select-object", "", "-path -literalpath -filepath -destination -newname -value -inputobject -encoding -itemtype -pattern -erroraction -totalcount -tail -skip -first -last"),
];

const COMPOSE: &str =
    "-f -p --file --project-name --project-directory --profile --env-file --progress --ansi";

/// The rows for `program`, each as its operands and its options.
pub(super) fn rows_of(program: &str) -> Vec<(&'static str, &'static str)> {
    let program = without_version(program);
    // Each command asks this several times, and most rows are ruled out by the quicker search.
    let finder = memchr::memmem::Finder::new(program);
    let rows = ROWS.iter().filter(|(programs, ..)| {
        finder.find(programs.as_bytes()).is_some() && is_among(program, programs)
    });
    rows.map(|(_, verbs, options)| (*verbs, *options)).collect()
}

pub fn known_programs() -> impl Iterator<Item = &'static str> {
    ROWS.iter().flat_map(|(programs, ..)| programs.split(' '))
}

/// `python3.12` is `python`, and `pip3` is `pip`.
pub fn without_version(program: &str) -> &str {
    match program.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.') {
        "py" | "python" => "python",
        "pip" => "pip",
        _ => program,
    }
}

/// How many of a command's operands have an order. The rest are a list of targets or files, as in
/// `make build deploy`.
pub(super) fn ordered_operands(program: &str, first: &str) -> usize {
    match program {
        "make" | "gmake" | "mvn" | "mvnw" | "gradle" | "gradlew" | "rm" => 0,
        "git" if is_among(first, "add rm restore checkout") => 1,
        _ => usize::MAX,
    }
}

/// Such a program writes a whole word after one dash, as in `find -delete`.
pub(super) fn has_no_clusters(program: &str) -> bool {
    takes_either_dashes(program)
        || ignores_case(program)
        || is_among(program, "find java mvn mvnw dotnet openssl ffmpeg xcodebuild gcc clang")
}

fn takes_either_dashes(program: &str) -> bool {
    is_among(program, "go terraform tofu terragrunt packer vault")
}

/// PowerShell and its commands, which are named by a verb and a noun.
fn ignores_case(program: &str) -> bool {
    const VERBS: &str =
        "get set add clear out new remove move copy rename select invoke start stop";
    is_among(program, "pwsh powershell")
        || program.split_once('-').is_some_and(|(verb, _)| is_among(verb, VERBS))
}

/// One spelling for the ways in which `program` lets an option be written.
pub(super) fn usual_spelling(program: &str, option: &str) -> String {
    match option.strip_prefix("--") {
        _ if ignores_case(program) => option.to_ascii_lowercase(),
        Some(name) if !name.is_empty() && takes_either_dashes(program) => format!("-{name}"),
        _ => option.to_owned(),
    }
}
