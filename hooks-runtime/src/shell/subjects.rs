//! The words of a script in which tier 2 triggers are looked for.

use super::purpose::Effect;
use super::{Command, Redirection, Script, is_among};

impl Script {
    /// One text for each thing that the script does. What only looks, and prose such as a commit
    /// message or a here-document, says nothing of that.
    pub fn subjects(&self) -> Vec<String> {
        let mut subjects = Vec::new();
        for command in &self.commands {
            let written = command.redirections.iter().filter(|it| it.0 != Redirection::Reads);
            subjects.extend(written.map(|(_, path)| path.clone()));
            let effect = command.effect_of_program();
            if effect >= Effect::Saves {
                subjects.extend(git_verb_and_options(command));
            }
            if effect == Effect::Works {
                subjects.push(without_prose(command));
            }
        }
        subjects
    }
}

/// This lets the trigger `git push` fire on `git -C api push`.
fn git_verb_and_options(command: &Command) -> Option<String> {
    let arguments = (command.program == "git").then(|| command.arguments())?;
    let verb = arguments.operands.first()?;
    let options = arguments.options.iter().filter(|option| option.position > verb.position);
    Some(options.fold(format!("git {}", verb.text), |text, option| text + " " + &option.name))
}

fn without_prose(command: &Command) -> String {
    let prose = match command.program.as_str() {
        "git" => "-m --message",
        "gh" | "glab" => "-t -b --title --body --notes --subject",
        _ => "",
    };
    let arguments = command.arguments();
    let mut words = Vec::from_iter(command.words.iter().map(String::as_str));
    for option in arguments.options.iter().filter(|it| is_among(&it.name, prose)) {
        let (own, value) = (option.position + 1, option.value.unwrap_or_default());
        match words[own].strip_suffix(value).filter(|rest| rest.len() > 1) {
            Some(rest) => words[own] = rest,
            None => words.get_mut(own + 1).into_iter().for_each(|next| *next = ""),
        }
    }
    words.truncate(command.own_words.unwrap_or(usize::MAX));
    let assignments = command.assignments.iter().map(String::as_str);
    Vec::from_iter(assignments.chain(words).filter(|word| !word.is_empty())).join(" ")
}
