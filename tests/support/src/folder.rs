//! A scratch folder that holds `game.zl`.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

pub struct Folder(pub TempDir);

impl Folder {
    pub fn with(source: &str) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("game.zl", source);
        folder
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn zlisp(&self, arguments: &str) -> Command {
        let mut command = super::zlisp();
        command.args(arguments.split(' ')).current_dir(&self.0);
        command
    }

    /// Runs zlisp, which must exit with `status`. Gives its standard error.
    #[track_caller]
    pub fn run(&self, arguments: &str, status: i32) -> String {
        let output = super::feed(&mut self.zlisp(arguments), "");
        let errors = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{errors}");
        errors
    }
}
