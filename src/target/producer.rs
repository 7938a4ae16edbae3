//! Which compiler made a module or a code object, from the words in which it names itself.

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::{Compiler, Lineage, Release, RocmVersion};

/// What precedes the version of LLVM.
const VERSION_MARKERS: [&str; 6] =
    ["clang version ", "flang version ", "flang-new version ", "LLVM version ", "LLVM", "LLD "];
/// Some builds of the fork omit `AMD`, and later ones no longer name the release of ROCm.
const FORK_MARKERS: [&str; 5] =
    ["AOMP", "AFAR", " roc-", "RadeonOpenCompute/llvm-project", "ROCm/llvm-project"];
/// An ident is not longer than this.
const LONGEST_IDENT: usize = 400;

const JULIA: &str = "Julia";

/// A compiler, as it names itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Producer {
    /// Its own words, such as `AMD clang version 19.0.0git (...)` or `LLVM14.0.6`.
    pub text: String,
    /// The back end behind it, if those words tell.
    pub compiler: Option<Compiler>,
}

impl Producer {
    /// Reads an `llvm.ident` string, a bitcode identification, a line of an ELF `.comment` or of `--version`.
    pub fn parse(text: &str) -> Self {
        let compiler = version_in(text).and_then(|version| {
            let llvm = major_of(version)?;
            Some(Compiler { llvm, lineage: lineage(text, version) })
        });
        Self { text: text.trim().to_owned(), compiler }
    }

    /// Julia's code does not name its back end. Any ident in it is that of the device libraries that were linked in.
    pub fn julia() -> Self {
        Self { text: JULIA.into(), compiler: None }
    }

    pub fn is_julia(&self) -> bool {
        self.text == JULIA
    }

    /// The first clang that a file of IR names, for one that cannot be parsed. Bitcode holds such strings whole.
    pub fn mentioned_in(ir: &[u8]) -> Option<Self> {
        let found = memmem::find(ir, VERSION_MARKERS[0].as_bytes())?;
        let start = if ir[..found].ends_with(b"AMD ") { found - "AMD ".len() } else { found };
        let rest = String::from_utf8_lossy(&ir[start..ir.len().min(start + LONGEST_IDENT)]);
        // In bitcode the next string follows at once, so only a bracket after the version shows the end.
        let (version, tail) = rest.split_at(version_end(&rest)?);
        let build = tail.split_inclusive(')').next().filter(|build| build.starts_with(" ("));
        Some(Self::parse(&format!("{version}{}", build.unwrap_or_default())))
    }

    /// The major version of its LLVM.
    pub fn llvm(&self) -> Option<u32> {
        self.compiler.map(|compiler| compiler.llvm)
    }

    /// The numbers of its LLVM's version, as far as it gives them.
    pub fn version(&self) -> Vec<u32> {
        let numbers = version_in(&self.text).into_iter().flat_map(|version| version.split('.'));
        numbers.map_while(|number| number.parse().ok()).collect()
    }

    /// Whether it is clang or flang, whose drivers link device code with link-time optimization.
    pub fn is_llvm_front_end(&self) -> bool {
        ["clang version ", "flang version ", "flang-new version "].iter().any(|name| self.text.contains(name))
    }

    /// Joins what a module's ident says with what wrote its bitcode. Where they disagree, the writer came last.
    pub fn written_by(self, writer: Self) -> Self {
        let (Some(named), Some(written)) = (self.compiler, writer.compiler) else {
            return Self { compiler: self.compiler.or(writer.compiler), ..self };
        };
        match named.merged_with(written) {
            Some(merged) => Self { compiler: Some(merged), ..self },
            // A vendor's release can call its bitcode writer by the plain version.
            None if named.llvm == written.llvm && written.lineage == Lineage::Upstream => self,
            None => writer,
        }
    }
}

/// Such as `21.0.0git`.
fn version_in(text: &str) -> Option<&str> {
    let mut candidates =
        VERSION_MARKERS.iter().filter_map(|marker| text.split_once(marker)?.1.split_whitespace().next());
    candidates.find(|version| major_of(version).is_some())
}

fn major_of(version: &str) -> Option<u32> {
    version.split_once('.')?.0.parse().ok()
}

fn version_end(ident: &str) -> Option<usize> {
    let start = ident.find(|letter: char| letter.is_ascii_digit())?;
    let length = ident[start..].find(|letter: char| !letter.is_ascii_digit() && letter != '.');
    let end = length.map_or(ident.len(), |length| start + length);
    Some(if ident[end..].starts_with("git") { end + "git".len() } else { end })
}

fn lineage(text: &str, version: &str) -> Lineage {
    let mut words = text.split_whitespace();
    if words.any(|word| word == "AMD") || FORK_MARKERS.iter().any(|marker| text.contains(marker)) {
        let named = RocmVersion::after("roc-", text).or_else(|| RocmVersion::after("rocm-", text));
        named.or_else(|| Release::rocm_built_from(text)).map_or(Lineage::AmdFork, Lineage::Rocm)
    } else if version.contains(".0.0git") {
        Lineage::Development
    } else {
        Lineage::Upstream
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD_HOME: &str = "https://github.com/RadeonOpenCompute/llvm-project";
    const NEW_HOME: &str = "https://github.com/ROCm/llvm-project.git";

    #[test]
    fn idents_in_all_their_spellings() {
        let cases = [
            (format!("AMD clang version 19.0.0git ({OLD_HOME} roc-6.4.4 25224 d366fa84)"), "ROCm 6.4"),
            (format!("clang version 18.0.0git ({OLD_HOME} roc-6.2.0 24292 26466ce8)"), "ROCm 6.2"),
            (format!("AMD flang version 22.0.0git ({OLD_HOME} roc-7.2.4 26084 f58b06dc)"), "ROCm 7.2"),
            (format!("AMD clang version 23.0.0git ({NEW_HOME} 8f497e0992fb7513)"), "ROCm 10.0"),
            (format!("clang version 22.0.0git ({NEW_HOME} c849bc16b0e4+PATCHED:0123)"), "ROCm 7.12"),
            (format!("clang version 23.0.0git ({NEW_HOME} 0123456789ab)"), "AMD's fork of LLVM 23"),
            ("AOMP_STANDALONE_21.0-1 clang version 21.0.0_AOMP".into(), "AMD's fork of LLVM 21"),
            ("Linker: AMD LLD 19.0.0".into(), "AMD's fork of LLVM 19"),
            ("LLVM19.0.0git".into(), "a development build of LLVM 19"),
            ("Debian clang version 19.1.7 (3~deb12u1)".into(), "LLVM 19"),
            ("LLVM22.1.2-rust-1.95.0-stable".into(), "LLVM 22"),
        ];
        for (ident, expected) in cases {
            assert_eq!(Producer::parse(&ident).compiler.unwrap().to_string(), expected, "{ident}");
        }
    }

    #[test]
    fn an_ident_is_found_among_other_strings() {
        let ident = format!("AMD clang version 19.0.0git ({OLD_HOME} roc-6.4.4 25224 d366fa84)");
        assert_eq!(
            Producer::mentioned_in(format!("wchar_size{ident}int (x)").as_bytes()).unwrap().text,
            ident
        );
        assert_eq!(
            Producer::mentioned_in(b"clang version 23.1.3int (x)").unwrap().text,
            "clang version 23.1.3"
        );
    }
}
