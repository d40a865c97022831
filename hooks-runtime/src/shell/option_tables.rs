//! Which options take a value, for git and the common package, container, cloud and file tools.

use super::is_among;

/// In a list, this says that an option which is not listed may take a value too.
pub(super) const OTHERS_MAY: &str = "*";

/// Each row has programs, the first operands after which it applies, and the options that take a
/// value. A last operand `.` ends the row at the next operand. `-x?` has a value only within its word.
#[rustfmt::skip]
const ROWS: &[(&str, &str, &str)] = &[
    ("git", ".", "-C -c --git-dir --work-tree --namespace --config-env --attr-source"),
    ("git", "commit", "-m -F -C -c -t -u? -S? --message --file --author --date --template --fixup --squash --cleanup --trailer --reuse-message --reedit-message --pathspec-from-file"),
    ("git", "push", "-o --push-option --repo --receive-pack --exec --recurse-submodules"),
    ("git", "status", "-u?"),
    ("git", "add|rm|mv|reset", "--chmod --pathspec-from-file"),
    ("git", "tag", "-m -F -u -n? --message --file --local-user --sort --format --contains --points-at --merged --no-merged --no-contains --cleanup --trailer"),
    ("git", "branch", "-u --set-upstream-to --sort --format --contains --no-contains --points-at --merged --no-merged"),
    ("git", "checkout", "-b -B --orphan --conflict --pathspec-from-file"),
    ("git", "switch", "-c -C --create --force-create --orphan --conflict"),
    ("git", "restore", "-s --source --conflict --pathspec-from-file"),
    ("git", "clean", "-e --exclude"),
    ("git", "stash|notes", "-m -F --message"),
    ("git", "merge|pull", "-m -F -s -X -S? --message --strategy --strategy-option --depth --file --cleanup --into-name"),
    ("git", "rebase", "-x -s -X -C -S? --exec --onto --strategy --strategy-option"),
    ("git", "cherry-pick|revert", "-m -X -S? --mainline --strategy --strategy-option"),
    ("git", "fetch|clone", "-b -o -c -j --branch --origin --config --jobs --depth --filter --upload-pack --reference --template --separate-git-dir --shallow-since --deepen"),
    ("git", "config", "-f --file --type --default --blob --comment --value"),
    ("git", "worktree", "-b -B --reason"),
    ("git", "submodule", "-b --branch --name --depth --jobs"),
    ("git", "log|show|diff|rev-list", "-n -S -G -L -O -I -U? -M? -C? -B? --max-count --skip --since --until --after --before --author --committer --grep --date --diff-filter --output"),
    ("git", "shortlog", "-w? --group --since --until --author"),
    ("git", "blame|annotate", "-L -S -M? -C? --date --since --contents --ignore-rev --ignore-revs-file"),
    ("git", "cat-file", "--path"),
    ("git", "grep", "-e -f -m -A -B -C -O? --max-depth --max-count --context --after-context --before-context --threads"),
    ("npm", "", "-w -C -m --workspace --prefix --registry --tag --access --otp --loglevel --cache --userconfig --omit --include --scope --location --package --message --save-prefix --before --script-shell --globalconfig --install-strategy --node-options --auth-type --depth --cpu --os --libc --audit-level --preid --pack-destination --proxy --https-proxy"),
    ("pnpm", "", "-C -F --dir --filter --filter-prod --registry --tag --access --otp --loglevel --reporter --store-dir --package --workspace-concurrency --use-node-version --resume-from --publish-branch --virtual-store-dir --lockfile-dir --network-concurrency --test-pattern --allow-build"),
    ("yarn", "", "--cwd --registry --tag --access --otp --cache-folder --modules-folder --network-timeout --mutex --from --include --exclude -p -j --package --jobs --mode --global-folder --link-folder --network-concurrency --proxy --https-proxy --use-yarnrc"),
    ("bun", "", "-F -e --filter --cwd --registry --tag --eval --env-file -c? -p -r --package --preload --print --backend --cache-dir --omit --linker"),
    ("npx pnpx pnx bunx", ".", "-p -w --package --workspace --registry --prefix --cache --loglevel --userconfig --node-options --script-shell --allow-build"),
    ("pip pipx", "", "-r -c -e -i -f -t --requirement --constraint --editable --index-url --extra-index-url --find-links --target --prefix --root --python --log --proxy --retries --timeout --trusted-host --cert --cache-dir --spec -d --dest --src --platform --python-version --no-binary --only-binary --upgrade-strategy --client-cert --keyring-provider --exists-action --use-feature --pip-args"),
    ("uv uvx", "", "-p -r -c -i -w --python --project --directory --with --with-requirements --with-editable --from --package --group --only-group --no-group --extra --index --index-url --extra-index-url --default-index --find-links --no-extra --python-platform --resolution --prerelease --exclude-newer --link-mode --env-file --config-file --cache-dir --color --optional --token -f -P -C -b --constraints --build-constraints --overrides --torch-backend --index-strategy --keyring-provider --upgrade-package --upgrade-group --fork-strategy --exclude-newer-package --reinstall-package --refresh-package --config-setting --config-settings-package --no-build-isolation-package --no-build-package --no-binary-package --no-sources-package --allow-insecure-host"),
    ("poetry pdm pipenv rye", "", "-C -P -G -E -p --directory --project --group --with --without --only --extras --source --repository --python --venv --pyproject"),
    ("hatch", "", "-e -p --env --project --data-dir --cache-dir --config"),
    ("pixi", "", "-e -m -w -s -c -p --environment --manifest-path --workspace --spec --with --channel --platform --feature --color --auth-file --concurrent-downloads --concurrent-solves --pinning-strategy --pypi-keyring-provider --tls-root-certs"),
    ("coverage", "", "--source --include --omit --rcfile --data-file --context --concurrency --debug"),
    ("conda mamba micromamba", "", "-n -p -c -f --name --prefix --channel --file --cwd -r --root-prefix"),
    ("cargo", "", "-p -F -j -Z -C --package --features --jobs --config --color --manifest-path --target --target-dir --profile --bin --example --test --bench --exclude --registry --token --message-format --path --git --branch --index --version --tag --rev --root --rename --lockfile-path"),
    ("gem bundle", "", "-v -s --version --source --host --key --gemfile --path"),
    ("apt apt-get", "", "-o -c -t --option --config-file --target-release"),
    ("go", "", "-C -o -p -run -tags -count -timeout -ldflags -gcflags -bench -coverprofile"),
    ("make gmake", "", "-C -f -I -o -W --directory --file -E -O? --eval --makefile --include-dir *"),
    ("mvn mvnw", "", "-f -s -T --file --settings --projects *"),
    ("gradle gradlew", "", "-x -p -P? -D? --exclude-task --project-dir --tests *"),
    ("just", ".", "-f -d -E --justfile --working-directory --shell --shell-arg --set --color --command-color --chooser --ceiling --dotenv-filename --dotenv-path --dump-format --group --list-heading --list-prefix --alias-style --tempdir --timestamp-format --completions"),
    ("docker podman nerdctl", ".", "-c -H -l --context --host --config --log-level --connection --tlscacert --tlscert --tlskey --url"),
    ("docker podman nerdctl", "compose .", COMPOSE),
    ("docker-compose podman-compose", ".", COMPOSE),
    ("docker podman nerdctl", "run|create|exec", "-e -v -p -w -u -m -l -h --env --env-file --volume --mount --publish --workdir --user --name --network --entrypoint --platform --memory --label *"),
    ("docker podman nerdctl", "build|buildx", "-t -f -o --tag --file --output --target --platform --build-arg --label *"),
    ("docker podman nerdctl", "system|image|volume|container|network|builder|rm|rmi|push", "--filter --format --platform"),
    ("kubectl oc", "", "-n -s -l -o -c -k -v --namespace --context --cluster --user --server --kubeconfig --token --as --selector --field-selector --output --container --filename --kustomize --request-timeout --timeout --grace-period --replicas --as-group --as-uid --cache-dir --certificate-authority --client-certificate --client-key --tls-server-name --v"),
    ("kubectl oc", "apply|create|delete|replace|diff|get|describe|patch|scale", "-f -p --patch --type"),
    ("helm", "", "-n -f -o --namespace --kube-context --kubeconfig --values --set --set-string --version --timeout --description --output --kube-apiserver --kube-token --kube-as-user --registry-config --repository-config --repository-cache --repo --set-file --set-json"),
    ("terraform tofu terragrunt", "", "-var -var-file -target -replace -out -state -backend-config -parallelism"),
    ("gh glab", "", "-R -t -b -F -B -H -l -q -X --repo --title --body --body-file --base --head --label --jq --json --method --notes --subject --search *"),
    ("aws", "", "--profile --region --output --query --endpoint-url --exclude --include *"),
    ("gcloud gsutil", "", "--project --account --configuration --region --zone --format --filter *"),
    ("az", "", "-g -n -o --resource-group --name --subscription --output --query *"),
    ("curl", "", "-X -d -H -o -u -F -T -A -b -c -e -m -w -x -K --request --data --data-raw --data-binary --data-urlencode --json --header --output --user --form --upload-file --max-time --write-out --url --retry -C -D -E -P -Q -U -r -y -Y -z --connect-timeout --cacert --cert --key --config --cookie --cookie-jar --proxy --user-agent --referer --resolve --dump-header --output-dir"),
    ("wget", "", "-O -o -P -T -t --output-document --header"),
    ("rsync", "", "-e -f --rsh --exclude --include --filter --exclude-from --files-from -B -M -T --include-from --rsync-path --chmod --chown --backup-dir --link-dest --log-file --timeout --bwlimit --port"),
    ("psql", "", "-c -d -f -h -p -U -v -o --command --dbname --file --host --port --username -F -L -P -R -T --set --variable --output"),
    ("rm rmdir unlink tee cat sponge chmod chown ls less more", "", ""),
    ("nl", "", "-b -d -f -h -i -l -n -s -v -w"),
    ("tac", "", "-s --separator"),
    ("cmp strings", "", "-i -n -t -e --bytes --ignore-initial"),
    ("base64", "", "-w -b --wrap"),
    ("diff", "", "-x -X -I -S -F -L -W -C -U -D --exclude --exclude-from --ignore-matching-lines --starting-file --show-function-line --label --width --ifdef --from-file --to-file --tabsize --horizon-lines"),
    ("cp mv ln install", "", "-t -S -m -o -g --target-directory --suffix --mode --owner --group"),
    ("touch truncate shred", "", "-d -r -t -s -n --date --reference --size"),
    ("head tail", "", "-n -c --lines --bytes -s --pid --sleep-interval"),
    ("sed gsed", "", "-e -f -l -i? --expression --file --line-length"),
    ("perl", "", "-e -E -I -M? -m? -i? -F? -C? -D? -V? -x?"),
    ("ruby", "", "-e -E -I -r -C -i? -F? -K? -W? -x?"),
    ("grep egrep fgrep rgrep ggrep", "", "-e -f -m -A -B -C -d -D --regexp --file --max-count --context --after-context --before-context --include --exclude --exclude-dir --exclude-from --directories --devices --binary-files --label --group-separator"),
    ("ag", "", "-A -B -C -G -g -m -p -W --ignore --ignore-dir --depth --pager --max-count --file-search-regex --filename-pattern --path-to-ignore --workers --width"),
    ("ack", "", "-A -B -C -g -m -t -T --match --type --ignore-dir --ignore-file --max-count --output --pager"),
    ("rg", "", "-e -f -m -A -B -C -g -t -T -r -M -j -d --regexp --file --max-count --context --after-context --before-context --color --colors --max-columns --glob --iglob --type --type-not --replace --max-depth --sort -E --encoding --engine --pre --pre-glob --threads --ignore-file --max-filesize --maxdepth --type-add --type-clear --sortr --context-separator --field-context-separator --field-match-separator --path-separator --hostname-bin --hyperlink-format --dfa-size-limit --regex-size-limit --generate"),
    ("awk gawk", "", "-F -v -f -i -e --file --source --assign --field-separator --include"),
    ("jq", "", "-f -L --from-file --indent --arg --argjson --slurpfile --rawfile"),
    ("yq", "", "-o -p -I -f -w --output-format --input-format --indent --front-matter --from-file --expression --split-exp --split-exp-file --width --arg --argjson"),
    ("sort", "", "-k -t -o -S -T --key --output --field-separator --buffer-size --temporary-directory --parallel"),
    ("cut", "", "-b -c -d -f --bytes --characters --delimiter --fields --output-delimiter"),
    ("uniq", "", "-f -s -w --skip-fields --skip-chars --check-chars"),
    ("xxd", "", "-c -g -l -o -s -n"),
    ("find", "", "-name -iname -path -ipath -regex -type -maxdepth -mindepth -mtime -mmin -size -perm -user -newer -printf -iregex -wholename -lname -atime -ctime -amin -cmin -group -links -newermt -regextype"),
    ("sh bash zsh dash ksh ash fish", ".", "-o -O --rcfile --init-file"),
    ("python", ".", "-m -c -W -X"),
    ("node", ".", "-e -p -r --eval --print --require --import --env-file -C --conditions --loader --experimental-loader --input-type --env-file-if-exists --title"),
    ("pwsh powershell", ".", "-executionpolicy -ep -workingdirectory -windowstyle"),
    ("sudo doas", ".", "-u -g -h -p -C -D -r -t -T -U --user --group --host --prompt --chdir -R -a --close-from --chroot --role --type --command-timeout --other-user"),
    ("su runuser script", "", "-c -s -u --command --shell -g -G --user --group"),
    ("env", ".", "-u -C --unset --chdir -P -a --argv0"),
    ("timeout gtimeout", "", "-k -s --kill-after --signal"),
    ("time", ".", "-f -o --format --output"),
    ("nice ionice", ".", "-n -c --adjustment --class --classdata"),
    ("watch", ".", "-n -q -d? --interval --equexit"),
    ("stdbuf", ".", "-i -o -e --input --output --error"),
    ("strace ltrace", ".", "-o -e -s -p -a -u -E -P -I -b -O -S -X --output --trace"),
    ("flock", "", "-w -E --wait --timeout --conflict-exit-code"),
    ("xargs parallel", ".", "-I -n -P -L -d -a -s -E -j -J -i? -l? -e? --max-args --max-procs --delimiter --arg-file --jobs -N -R -S --max-chars --process-slot-var --colsep --joblog --timeout"),
    ("dotenv", ".", "-e -f -c -v -q --file --quote --export"),
    ("dotenv", "run", ""),
    ("dotenvx", "", "-e -f -l --env --env-file --env-keys-file --convention --log-level"),
    ("env-cmd", ".", "-e -f -r --environments --file --rc-file"),
    ("caffeinate", ".", "-t -w"),
    ("xvfb-run", ".", "-e -f -n -p -s -w --error-file --auth-file --server-num --server-args --wait"),
    ("volta fnm", "", "--node --npm --pnpm --yarn --env --using"),
    ("devbox", "", "-c -e --config --env --env-file"),
    ("lerna", "", "--scope --ignore --concurrency"),
    ("nix-shell", "", "-A -I --run --command --attr"),
    ("exec", ".", "-a"),
    ("command builtin nohup setsid eval trap chronic unbuffer cross-env cross-env-shell corepack busybox winpty source . taskset chrt", ".", ""),
    ("pyenv rbenv nodenv asdf direnv nvm rustup sops", "", ""),
    ("ghost-setup ghost-runtime", ".", ""),
    ("ghost-runtime", "config|rule|check", "--text --command --description --fail-message"),
    ("ghost-runtime", "prove", "--criterion --platform --session-id --root"),
    ("get-content set-content add-content clear-content out-file new-item remove-item move-item copy-item rename-item select-string select-object", "", "-path -literalpath -filepath -destination -newname -value -inputobject -encoding -itemtype -pattern -erroraction -totalcount -tail -skip -first -last"),
];

const COMPOSE: &str =
    "-f -p --file --project-name --project-directory --profile --env-file --progress --ansi";

/// PowerShell's commands take a file by these.
pub(super) const PATH_OPTIONS: &str = "-path -literalpath -filepath";
/// These print the files that their operands name.
pub(super) const PRINTERS: &str = "cat tac nl head tail less more bat batcat cut sort uniq paste column \
    diff sdiff comm join rev fold fmt expand od xxd hexdump strings base64 get-content gc";
/// These give only a size or a digest of what they read.
pub(super) const COUNTERS: &str =
    "wc md5 md5sum sha1sum sha256sum sha512sum shasum cksum b2sum measure-object";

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
    match program.trim_end_matches(|character: char| character.is_ascii_digit() || character == '.')
    {
        "py" | "python" => "python",
        "pip" => "pip",
        _ => program,
    }
}

/// How many of a command's operands have an order. The rest are a list of targets or files, as in
/// `make build deploy`.
pub(super) fn ordered_operands(program: &str, first: &str) -> usize {
    match program {
        _ if is_among(program, "make gmake just task rake mvn mvnw gradle gradlew rm") => 0,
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
    if ignores_case(program) {
        return option.to_ascii_lowercase();
    }
    match option.strip_prefix("--") {
        Some(name) if !name.is_empty() && takes_either_dashes(program) => format!("-{name}"),
        _ => option.to_owned(),
    }
}
