//! The download cache, and the package managers that fill it. None of them needs root.

pub mod conda;
pub mod debian;
pub mod pypi;

use anyhow::{Context, Result, ensure};
use std::{
    env,
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, Write},
    path::{Path, PathBuf},
};

const DONE: &str = ".fetched";

/// `$XDG_CACHE_HOME/pti-rs`, by default `~/.cache/pti-rs`.
fn cache_dir() -> Result<PathBuf> {
    let base = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let base = base.or_else(|| Some(env::home_dir()?.join(".cache")));
    cache_under(&base.context("set HOME or XDG_CACHE_HOME: downloads need a cache directory")?)
}

fn cache_under(base: &Path) -> Result<PathBuf> {
    ensure!(
        !base.to_string_lossy().contains(' '),
        "Intel's OpenCL runtime does not start from a path with a space, such as {}; \
         set XDG_CACHE_HOME to another folder",
        base.display()
    );
    Ok(base.join("pti-rs"))
}

/// The cache's folder `name`, filled by `fill` unless it already holds what `recipe` describes.
pub fn cached(name: &str, recipe: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    fill_once(&cache_dir()?, name, recipe, fill)
}

/// A part of a name that changes with `content`.
pub fn content_hash(content: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    format!("{:08x}", hasher.finish() as u32)
}

/// Conda prefixes cannot be moved, so a folder is filled in place and marked as done last.
fn fill_once(
    cache: &Path,
    name: &str,
    recipe: &str,
    fill: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let folder = cache.join(name);
    let is_done = || fs::read_to_string(folder.join(DONE)).is_ok_and(|done| done == recipe);
    if is_done() {
        return Ok(folder);
    }
    fs::create_dir_all(cache).with_context(|| format!("creating {}", cache.display()))?;
    let lock = File::create(cache.join(format!("{name}.lock")))?;
    lock.lock()?;
    if is_done() {
        return Ok(folder);
    }
    // Not `eprintln!`, which a test would hold back.
    writeln!(io::stderr(), "Fetching {recipe} into {}", folder.display())?;
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir(&folder)?;
    fill(&folder).with_context(|| format!("fetching {recipe}"))?;
    fs::write(folder.join(DONE), recipe)?;
    Ok(folder)
}

/// The files in `folder` whose names end in `.extension`.
fn files_with_extension(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|found| found == extension));
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;
    use anyhow::bail;
    use std::sync::atomic::{AtomicUsize, Ordering};

    fn empty_cache(name: &str) -> Result<PathBuf> {
        let cache = crate::output_dir(name)?;
        fs::remove_dir_all(&cache)?;
        Ok(cache)
    }

    #[test]
    fn a_cache_path_with_a_space_is_refused_with_the_remedy() -> Result<()> {
        assert_eq!(cache_under(Path::new("/cache"))?, Path::new("/cache/pti-rs"));
        let error = cache_under(Path::new("/my cache")).unwrap_err();
        assert!(error.to_string().contains("set XDG_CACHE_HOME"), "{error}");
        Ok(())
    }

    #[test]
    fn an_interrupted_fetch_is_redone_from_nothing() -> Result<()> {
        let cache = empty_cache("cache-interrupted")?;
        let interrupted = fill_once(&cache, "tool", "tool 1", |folder| {
            fs::write(folder.join("half"), "")?;
            bail!("interrupted")
        });
        assert!(interrupted.is_err());
        let folder =
            fill_once(&cache, "tool", "tool 1", |to| Ok(fs::write(to.join("whole"), "")?))?;
        assert!(folder.join("whole").exists() && !folder.join("half").exists());
        Ok(())
    }

    #[test]
    fn each_recipe_is_fetched_once_however_many_ask() -> Result<()> {
        let cache = empty_cache("cache-shared")?;
        let fetches = AtomicUsize::new(0);
        let fill = |_: &Path| {
            fetches.fetch_add(1, Ordering::SeqCst);
            Ok(())
        };
        for (recipe, total) in [("tool 1", 1), ("tool 2", 2)] {
            std::thread::scope(|scope| {
                for _ in 0..8 {
                    scope.spawn(|| fill_once(&cache, "tool", recipe, fill).unwrap());
                }
            });
            assert_eq!(fetches.load(Ordering::SeqCst), total);
        }
        Ok(())
    }
}
