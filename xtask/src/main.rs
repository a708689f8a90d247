//! The project's commands.

mod api_ids;

use std::{fs, path::Path};

fn main() -> anyhow::Result<()> {
    let abi = Path::new(env!("CARGO_MANIFEST_DIR")).join("../src/abi");
    for (name, text) in api_ids::generate(&abi)? {
        fs::write(abi.join("generated").join(name), text)?;
    }
    Ok(())
}
