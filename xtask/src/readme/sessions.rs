//! Renews the shell sessions of a page, by running the commands in them.

use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::{env, fs};
use workbench::runtimes::{Runtime, dpnp_python};
use workbench::{Driver, Pti, Setup, output_dir, prefix, root};

const BEGIN: &str = "<!-- Written by `cargo xtask readme`, from here -->\n";
const END: &str = "<!-- to here. -->\n";

/// The commands run in their order, beside `jacobi.py`.
pub fn renew(page: &Path) -> Result<()> {
    let folder = output_dir("readme")?;
    fs::copy(root().join("samples/jacobi.py"), folder.join("jacobi.py"))?;
    let old = fs::read_to_string(page)?;
    let mut parts = old.split(BEGIN);
    let mut new = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (session, after) =
            part.split_once(END).with_context(|| format!("{} lacks {END}", page.display()))?;
        new += &format!("{BEGIN}\n```console\n");
        for line in session.lines().filter_map(|line| line.strip_prefix("$ ")) {
            new += &format!("$ {line}\n{}", run(line, &folder)?);
        }
        new += &format!("```\n\n{END}{after}");
    }
    Ok(fs::write(page, new)?)
}

/// Gives all that a shell line prints. It finds `pti-trace`, and a `python` that has dpnp.
fn run(line: &str, folder: &Path) -> Result<String> {
    let programs = [prefix::pti_trace()?, dpnp_python()?];
    let folders = programs.iter().filter_map(|program| program.parent().map(Path::to_owned));
    let system = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(folders.chain(env::split_paths(&system)))?;
    let mut command = Runtime::Sycl2026.command(Setup::new(Pti::None, Driver::Software), "sh")?;
    command.args(["-c", &format!("exec 2>&1; {line}")]).current_dir(folder);
    let output = command.env("PATH", path).env("COLUMNS", "110").output()?;
    let printed = String::from_utf8(output.stdout)?;
    ensure!(output.status.success(), "`{line}` failed ({})\n{printed}", output.status);
    Ok(printed)
}
