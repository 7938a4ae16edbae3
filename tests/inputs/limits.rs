use crate::fixtures::*;

#[test]
fn declared_sizes_are_refused_before_anything_is_decompressed() {
    let folder = project();
    for (size, cause) in
        [(1 << 40, "past the limit of 8 GiB"), (4 << 30, "500 times the file's size"), (100, "damaged")]
    {
        let mut bytes = compressed(3, ZSTD, &bundle(&[(GFX90A, object())]));
        bytes[16..24].copy_from_slice(&u64::to_le_bytes(size));
        folder.write("big", bytes);
        refuses(&folder, "big", "big", cause);
    }
}

#[test]
fn nesting() {
    let folder = project();
    let nested = |depth| (0..depth).fold(object().to_vec(), |inner, _| bundle(&[(GFX90A, &inner)]));
    folder.write("deep", nested(16));
    assert_eq!(figures(&kernels(&folder, "deep")), readelf(&folder, "k.co"));
    folder.write("deeper", nested(17));
    refuses(&folder, "deeper", "deeper", "nest deeper than the limit of 16");
}

#[test]
fn member_counts() {
    let folder = project();
    folder.write("many", [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &1_000_001u64.to_le_bytes()].concat());
    refuses(&folder, "many", "many", "more members than the limit of 1000000");
}

#[test]
fn entries_cannot_share_their_bytes() {
    let folder = project();
    let mut bytes = bundle(&[(GFX90A, object()), (GFX90A, b"")]);
    bytes.copy_within(32..48, 32 + 24 + GFX90A.len());
    folder.write("twice", bytes);
    refuses(&folder, "twice", "twice", "its entries overlap");
}
