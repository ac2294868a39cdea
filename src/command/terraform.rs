//! `statecheck terraform install`.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};

use super::{Session, cannot};
use crate::text::{Problem, quoted, shell_word};

/// No registry answers for this host, so nobody else's provider can ever be fetched under the name.
const SOURCE: &str = "localhost/statecheck/statecheck";
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn install(session: &Session, plugins: Option<PathBuf>) -> Result<u8, Problem> {
    let init = match &plugins {
        Some(folder) => format!("terraform init -plugin-dir={}", shell_word(&folder.to_string_lossy())),
        None => "terraform init".to_owned(),
    };
    let plugins = plugins.map_or_else(|| usual_folder(session), Ok)?;
    let file = plugins
        .join(SOURCE)
        .join(VERSION)
        .join(platform())
        .join(format!("terraform-provider-statecheck_v{VERSION}{EXE_SUFFIX}"));
    let program = std::env::current_exe().map_err(cannot("find this program's file"))?;
    let name = quoted(&file.to_string_lossy());
    copy_whole(&program, &file).map_err(|error| {
        Problem::new(format!("cannot write {name}: {error}")).hint("choose another folder with --to")
    })?;
    session.console.progress(&format!("Installed {name}.\nAdd this to your configuration, and run `{init}`:\n"));
    Ok(session.print(format!(
        r#"terraform {{
  required_providers {{
    statecheck = {{
      source  = "{SOURCE}"
      version = "{VERSION}"
    }}
  }}
}}
"#
    )))
}

/// Terraform and OpenTofu both look here before they ask a registry.
fn usual_folder(session: &Session) -> Result<PathBuf, Problem> {
    let (variable, below) = if cfg!(windows) { ("APPDATA", "terraform.d") } else { ("HOME", ".terraform.d") };
    let unset = || Problem::new(format!("{variable} is not set")).hint("name a folder with --to");
    Ok(Path::new(session.environment.get(variable).ok_or_else(unset)?).join(below).join("plugins"))
}

/// In Go's words.
fn platform() -> String {
    let system = if OS == "macos" { "darwin" } else { OS };
    let processor = match ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    format!("{system}_{processor}")
}

/// By a rename, so that a Terraform that is running the old file is not disturbed.
fn copy_whole(from: &Path, to: &Path) -> std::io::Result<()> {
    let folder = to.parent().unwrap_or(to);
    fs::create_dir_all(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    fs::copy(from, &draft)?;
    Ok(draft.persist(to)?)
}
