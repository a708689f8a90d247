//! `run -o NAME.pticap`.

use super::sandbox::{Sandbox, Start};
use anyhow::Result;

#[test]
fn all_processes_are_kept_in_one_file_that_the_next_run_replaces() -> Result<()> {
    let sandbox = Sandbox::new()?;
    for (script, kernels) in [
        (r#""$0" open increment 1; "$0" open scramble 4"#, "1 Increment, 4 Scramble"),
        (r#""$0" open increment 2"#, "2 Increment"),
    ] {
        sandbox.script("-o t.pticap", script)?.end()?.clean().says("wrote t.pticap");
        sandbox.report(&["t.pticap", "-o", "t.csv"])?.clean();
        assert_eq!(sandbox.table("t.csv")?.kernels(), kernels);
    }
    Ok(())
}
