//! Compressed files and tar files.

use crate::{buffer, kernel, with_module};

#[test]
fn zstd_gzip_and_tar_give_what_they_hold() {
    let folder = with_module(&format!("define amdgpu_kernel void @k() {{ {} ret void }}", buffer(300)));
    let pack = "llc-22 -mcpu=gfx90a -filetype=obj k.ll; mkdir in; echo words > words.txt
        zstd -q k.o -o in/k.fatbin.zst; zstd -q --long=30 < k.o > in/piped.zst; gzip -c k.ll > in/k.ll.gz
        tar cf in/k.tar words.txt k.o; tar czf in/k.tgz k.o; gzip -c words.txt > in/words.gz";
    folder.shell(pack).exits(0);
    let expected = &kernel(&folder, "k.o", "k")["scratch_bytes"];
    for name in ["k.fatbin.zst", "piped.zst", "k.ll.gz", "k.tar", "k.tgz"] {
        assert_eq!(&kernel(&folder, &format!("in/{name}"), "k")["scratch_bytes"], expected, "{name}");
        let whole = folder.read(&format!("in/{name}"));
        folder.write(&format!("cut/{name}"), &whole[..if name == "k.tar" { 2048 } else { whole.len() - 9 }]);
        folder.scratchlint(&format!("report cut/{name}")).exits(2);
    }
    let all = folder.scratchlint("report in --format json").exits(0).json();
    assert_eq!(all["kernels"].as_array().unwrap().len(), 5);
}
