//! The forms that some bytes can have, and how each begins.

pub const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub const COMPRESSED_BUNDLE_MAGIC: &[u8] = b"CCOB";
pub const OFFLOAD_BINARY_MAGIC: &[u8] = b"\x10\xff\x10\xad";
pub const TEXT_BUNDLE_START: &[u8] = b" __CLANG_OFFLOAD_BUNDLE____START__ ";
pub const KPACK_MAGIC: &[u8] = b"KPAK";
pub const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";
pub const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
pub const TAR_BLOCK_BYTES: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    CodeObject,
    /// An AMDGPU object, or assembly, for graphics.
    OtherCodeObject,
    Assembly,
    /// Text or bitcode for AMDGPU.
    Ir,
    /// Text or bitcode with another triple, or with no sign of what it is for.
    OtherIr,
    /// The host's bitcode, as from `-flto`, which holds device code as a constant.
    HostBitcode,
    Spirv,
    Host,
    /// One or more bundles, compressed bundles or offload binaries.
    Bundles,
    TextBundle,
    Kpack,
    StaticArchive,
    Zip,
    Tar,
    Sqlite,
    /// SQLite's write-ahead log, which holds the rows that are not in the database yet.
    SqliteLog,
    Compressed(Compressor),
    /// An archive or a compressed file of this kind, which is not read.
    Unsupported(&'static str),
    /// What Git leaves in a file's place until the file is fetched.
    GitPointer,
    Utf16,
    /// The start of a form that can hold device code, without the rest.
    Truncated,
    Empty,
    Unknown,
}

/// The programs whose output is read, when they have compressed a whole file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compressor {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

impl Form {
    pub fn of_triple(triple: &str) -> Self {
        let is_amdgpu = triple.starts_with("amdgcn") || triple.starts_with("amdgpu");
        match triple {
            _ if triple.starts_with("spirv") => Self::Spirv,
            _ if is_amdgpu && !triple.contains("amdpal") && !triple.contains("mesa3d") => Self::Ir,
            _ => Self::OtherIr,
        }
    }
}

pub fn starts_bundle(bytes: &[u8]) -> bool {
    [BUNDLE_MAGIC, COMPRESSED_BUNDLE_MAGIC, OFFLOAD_BINARY_MAGIC].iter().any(|magic| bytes.starts_with(magic))
}
