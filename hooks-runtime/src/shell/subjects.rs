//! The words of a script in which tier 2 triggers are looked for.

use super::purpose::Effect;
use super::{Command, Redirection, Script, is_among};

impl Script {
    /// One text for each thing that the script does. What only looks, and prose such as a commit
    /// message or a here-document, says nothing of that.
    pub fn subjects(&self) -> Vec<String> {
        let mut subjects = Vec::new();
        for command in &self.commands {
            for (kind, path) in &command.redirections {
                if *kind != Redirection::Reads {
                    subjects.push(path.clone());
                }
            }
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
    if command.program != "git" {
        return None;
    }
    let arguments = command.arguments();
    let verb = arguments.operands.first()?;

    let mut text = format!("git {}", verb.text);
    for option in arguments.options.iter().filter(|option| option.position > verb.position) {
        text.push(' ');
        text.push_str(&option.name);
    }
    Some(text)
}

fn without_prose(command: &Command) -> String {
    let prose_options = match command.program.as_str() {
        "git" => "-m --message",
        "gh" | "glab" => "-t -b --title --body --notes --subject",
        _ => "",
    };
    let arguments = command.arguments();
    let mut words: Vec<&str> = command.words.iter().map(String::as_str).collect();
    for option in arguments.options.iter().filter(|option| is_among(&option.name, prose_options)) {
        // The prose is at the end of the option's own word, or else it is the next word.
        let own = option.position + 1;
        if let Some(name) = words[own].strip_suffix(option.value.unwrap_or(""))
            && name.len() > 1
        {
            words[own] = name;
        } else if let Some(next) = words.get_mut(own + 1) {
            *next = "";
        }
    }
    if let Some(own_words) = command.own_words {
        words.truncate(own_words);
    }

    let assignments = command.assignments.iter().map(String::as_str);
    let kept: Vec<&str> = assignments.chain(words).filter(|word| !word.is_empty()).collect();
    kept.join(" ")
}
