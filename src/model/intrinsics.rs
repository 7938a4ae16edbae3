//! The intrinsics that become a few instructions, with no call, no loop of their own and no stack slot.
//!
//! Upstream: `Intrinsics.td` and `IntrinsicsAMDGPU.td`, as `SITargetLowering` lowers them.

use crate::ir::llvm::CHANGED_INTRINSIC;

/// Upstream: names after `llvm.`, up to the next dot.
const GENERIC: &str = "abs annotation assume bitreverse bswap canonicalize ceil copysign cos ctlz ctpop cttz dbg \
    debugtrap donothing exp exp10 exp2 expect fabs fake floor fma fmuladd fptosi fptoui fptrunc frexp fshl fshr \
    get invariant is launder ldexp lifetime llrint llround log log10 log2 lrint lround maximum maximumnum maxnum \
    memcpy memmove memset minimum minimumnum minnum nearbyint objectsize pow powi prefetch ptr ptrmask read_register \
    readcyclecounter readsteadycounter rint round roundeven sadd scmp sideeffect sin smax smin smul sqrt ssub \
    stackrestore stacksave strip threadlocal trap trunc uadd ubsantrap ucmp umax umin umul usub va_copy va_end \
    va_start var write_register";
/// Upstream: beginnings of longer names after `llvm.`.
const GENERIC_FAMILIES: [&str; 2] = ["experimental.noalias.", "vector.reduce."];
/// Upstream: beginnings of names after `llvm.amdgcn.`.
const TARGET_FAMILIES: &str = "addrspacecast. alignb ashr. atomic. ballot bitop3 buffer. class cluster. cos cube cvt. \
    dispatch. div. ds. else end.cf endpgm exp2 fcmp fdiv. fdot flat. fma fmed3 fmul. fract frexp. global. \
    groupstaticsize icmp if iglp. image. implicitarg. inverse.ballot is. kernarg. ldexp lds.kernel.id lerp load.to.lds \
    log loop make.buffer. mbcnt. mfma. mov.dpp mqsad. msad. mul perm prng. qsad. queue. raw. rcp readfirstlane readlane \
    rsq s. sad. sbfe sched. sdot sffbh sin smfmac. sqrt struct. sudot swmmac. tanh tbuffer. tensor. trig.preop ubfe udot \
    unreachable update.dpp wave. wavefrontsize wmma. workgroup. workitem. writelane";

/// `name` is what follows `llvm.`.
pub fn is_counted(name: &str) -> bool {
    if let Some(rest) = name.strip_prefix(CHANGED_INTRINSIC).or(name.strip_prefix("amdgcn.")) {
        return TARGET_FAMILIES.split(' ').any(|family| rest.starts_with(family));
    }
    let first_part = name.split('.').next().unwrap_or(name);
    GENERIC.split(' ').any(|known| known == first_part)
        || GENERIC_FAMILIES.iter().any(|family| name.starts_with(family))
}
