//! The `checks` table.

use rusqlite::params;

use super::database::Database;
use crate::base::problem::{Problem, Result};
use crate::settings::check::{Check, CheckKind};

use crate::settings::timeout::Timeout;

impl Database {
    pub fn checks(&self) -> Result<Vec<Check>> {
        self.all("checks", |row| Check {
            name: row.text_or_empty("name"),
            command: row.text_or_empty("command"),
            validator: row.filled("validator"),
            optional: row.flag("optional").unwrap_or(false),
            fail_message: row.filled("fail_message"),
            cwd: row.filled("cwd"),
            timeout: row.filled("timeout").map(Timeout),
            active: row.flag("active").unwrap_or(true),
            ..Check::of_kind(CheckKind::Startup)
        })
    }

    /// The check called `name`. The table allows two checks to share a name, which is an error
    /// here, since no command could tell which one is meant.
    pub fn check(&self, name: &str) -> Result<Check> {
        let mut named = self.checks()?.into_iter().filter(|check| check.name == name);
        let found = named.next().ok_or_else(|| self.no_such("check", name))?;
        if named.next().is_some() {
            let cause = format!("more than one check is named `{name}`");
            let next_step = "Remove them with `ghost-runtime check remove`, then add each again.";
            return Err(Problem::in_file(&self.path, cause, next_step));
        }
        Ok(found)
    }

    pub fn add_check(&self, check: &Check) -> Result<()> {
        let insert = "INSERT INTO checks (name, command, validator, fail_message, optional, \
            active, cwd, timeout) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)";
        self.write_check(insert, check)
    }

    pub fn update_check(&self, check: &Check) -> Result<()> {
        let update = "UPDATE checks SET command = ?2, validator = ?3, fail_message = ?4, \
            optional = ?5, active = ?6, cwd = ?7, timeout = ?8 WHERE name = ?1";
        self.write_check(update, check)
    }

    pub fn remove_check(&self, name: &str) -> Result<()> {
        match self.execute("DELETE FROM checks WHERE name = ?1", [name])? {
            0 => Err(self.no_such("check", name)),
            _ => Ok(()),
        }
    }

    fn write_check(&self, statement: &str, check: &Check) -> Result<()> {
        let values = params![
            check.name,
            check.command,
            check.validator,
            check.fail_message,
            check.optional,
            check.active,
            check.cwd,
            check.timeout.as_ref().map(|Timeout(written)| written),
        ];
        self.execute(statement, values)?;
        Ok(())
    }
}
