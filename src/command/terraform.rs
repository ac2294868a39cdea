//! `statecheck terraform install`.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};

use super::{Session, cannot};
use crate::model::environment::Environment;
use crate::text::{Problem, quoted, shell_word};

/// No registry answers for this host, so nobody else's provider can ever be fetched under the name.
const SOURCE: &str = "localhost/statecheck/statecheck";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const LICENSE: &str = include_str!("../../LICENSE");

pub fn install(session: &Session, plugins: Option<PathBuf>) -> Result<u8, Problem> {
    let init = match &plugins {
        Some(folder) => format!("terraform init -plugin-dir={}", shell_word(&folder.to_string_lossy())),
        None => "terraform init".to_owned(),
    };
    let folders = match plugins {
        Some(folder) => vec![folder],
        None => usual_folders(&session.environment, OS)?,
    };
    let program = std::env::current_exe().map_err(cannot("find this program's file"))?;
    for (index, folder) in folders.iter().enumerate() {
        match install_in(folder, &program) {
            Ok(name) => session.console.progress(&format!("Installed {name}.")),
            Err(problem) if index == 0 => return Err(problem),
            // Only the first folder is needed in this shell, and the home folder may be read-only.
            Err(problem) => {
                session.console.progress(&format!("No copy for other shells: {}.", problem.reason.with_flags()))
            }
        }
    }
    session.console.progress(&format!("Add this to your configuration, and run `{init}`:\n"));
    Ok(session.print(format!(
        r#"terraform {{
  required_providers {{
    statecheck = {{
      source  = "{SOURCE}"
      version = "~> {VERSION}"
    }}
  }}
}}
"#
    )))
}

/// Copies the program into a plugin folder. Returns the path of the copy, in quotes.
fn install_in(plugins: &Path, program: &Path) -> Result<String, Problem> {
    let package = plugins.join(SOURCE).join(VERSION).join(platform());
    let file = package.join(format!("terraform-provider-statecheck_v{VERSION}{EXE_SUFFIX}"));
    let name = quoted(&file.to_string_lossy());
    // A lock file's checksum covers the whole folder, so the folder must hold the same two files as a release archive.
    copy_atomically(program, &file).and_then(|()| fs::write(package.join("LICENSE"), LICENSE)).map_err(|error| {
        Problem::new(format!("cannot write {name}: {error}")).hint("choose another folder with --to")
    })?;
    Ok(name)
}

/// Folders that Terraform and OpenTofu both search before they ask a registry.
///
/// `~/.terraform.d` is never created: once it exists, OpenTofu stops reading `$XDG_CONFIG_HOME/opentofu`, credentials
/// included. Even if that variable is unset here, the user's other shells may set it.
fn usual_folders(environment: &Environment, system: &str) -> Result<Vec<PathBuf>, Problem> {
    let folder_in = |variable: &str| {
        let unset = || Problem::new(format!("{variable} is not set")).hint("name a folder with --to");
        environment.get(variable).map(Path::new).ok_or_else(unset)
    };
    if system == "windows" {
        return Ok(vec![folder_in("APPDATA")?.join("terraform.d").join("plugins")]);
    }
    let home = folder_in("HOME")?;
    if home.join(".terraform.d").exists() {
        return Ok(vec![home.join(".terraform.d/plugins")]);
    }
    if system == "macos" {
        return Ok(vec![home.join("Library/Application Support/io.terraform/plugins")]);
    }
    // Both tools ignore a relative path. The default gets a copy too, for shells that lack the variable.
    let chosen = environment.get("XDG_DATA_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let mut data_folders: Vec<PathBuf> = chosen.into_iter().chain([home.join(".local/share")]).collect();
    data_folders.dedup();
    Ok(data_folders.iter().map(|folder| folder.join("terraform/plugins")).collect())
}

/// The platform as Go and Terraform name it, such as `linux_amd64`.
fn platform() -> String {
    let system = if OS == "macos" { "darwin" } else { OS };
    let processor = match ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    format!("{system}_{processor}")
}

/// Copies to a temporary file and renames it, so that a Terraform that is running the old file is not disturbed.
fn copy_atomically(from: &Path, to: &Path) -> std::io::Result<()> {
    let folder = to.parent().unwrap_or(to);
    fs::create_dir_all(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    fs::copy(from, &draft)?;
    Ok(draft.persist(to)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn macos_and_windows_have_folders_of_their_own_whatever_xdg_says() {
        let home = tempfile::tempdir().unwrap();
        let variables = ["HOME", "APPDATA", "XDG_DATA_HOME"].map(|name| (name, home.path().display().to_string()));
        let folders = |system| usual_folders(&variables.iter().cloned().collect(), system).unwrap();
        assert_eq!(folders("macos"), [home.path().join("Library/Application Support/io.terraform/plugins")]);
        fs::create_dir(home.path().join(".terraform.d")).unwrap();
        assert_eq!(folders("macos"), [home.path().join(".terraform.d/plugins")]);
        assert_eq!(folders("windows"), [home.path().join("terraform.d/plugins")]);
    }
}
