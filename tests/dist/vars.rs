//! `env/vars.sh`, in each shell.

use crate::installed::{PREFIX, scratch, unpack};
use anyhow::Result;
use std::{os::unix::fs::symlink, path::Path, process::Command};
use workbench::{packages, process::stdout_of};

fn shells(script: &str, prefix: &Path) -> Result<[Command; 3]> {
    Ok(["sh".into(), "bash".into(), packages::user_tools()?.join("zsh")].map(|program| {
        let mut shell = Command::new(program);
        shell.env_clear().env("PATH", "/usr/bin:/bin").env("CPATH", "/mine").env("P", prefix);
        shell.args(["-fc", script]).current_dir("/");
        shell
    }))
}

#[test]
fn it_finds_its_prefix_however_it_is_sourced() -> Result<()> {
    let link = scratch("vars")?.join("link.sh");
    symlink(PREFIX.join("env/vars.sh"), &link)?;
    let p = PREFIX.display();
    let expected = format!(
        "{p}/lib/cmake/pti\n{p}/bin:/usr/bin:/bin\n{p}/lib\n{p}/lib\n{p}/include:/mine\n\
         {p}/lib/pkgconfig\n{p}\n"
    );
    let show = "printenv Pti_DIR PATH LD_LIBRARY_PATH LIBRARY_PATH CPATH PKG_CONFIG_PATH \
                CMAKE_PREFIX_PATH; ! set | grep -a ^_pti_";
    for source in [
        r#". "$P/env/vars.sh""#,
        r#". "$P/env/vars.sh"; . "$P/env/vars.sh""#,
        r#"cd "$P/env"; . ./vars.sh"#,
        r#"f() { . "$P/env/vars.sh"; }; f"#,
        &format!(". '{}'", link.display()),
    ] {
        for script in [format!("set -eu; {source}; {show}"), format!("({source}; {show}); exit")] {
            for mut shell in shells(&script, &PREFIX)? {
                assert_eq!(stdout_of(&mut shell)?, expected, "{shell:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn it_refuses_a_prefix_that_no_search_path_can_hold() -> Result<()> {
    let script = r#". "$P/env/vars.sh" 2>&1; echo "$? $PATH""#;
    for mut shell in shells(script, &unpack("a:b")?)? {
        let output = stdout_of(&mut shell)?;
        assert!(output.ends_with("rename it without : or ;\n1 /usr/bin:/bin\n"), "{output}");
    }
    Ok(())
}
