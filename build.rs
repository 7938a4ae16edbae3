//! Gives the build an id: a hash of its sources, by which a worker and its client know that they belong together.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

const FOLDERS: [&str; 2] = ["src", "rules"];

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for folder in FOLDERS {
        println!("cargo::rerun-if-changed={folder}");
        hash_sources(Path::new(folder), &mut hasher)?;
    }
    println!("cargo::rustc-env=SCRATCHLINT_BUILD_ID={:016x}", hasher.finish());
    Ok(())
}

fn hash_sources(folder: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        if path.is_dir() {
            hash_sources(&path, hasher)?;
        } else if path.is_file() && path.extension().is_some_and(|ending| ending == "rs" || ending == "toml")
        {
            fs::read(&path)?.hash(hasher);
        }
    }
    Ok(())
}
