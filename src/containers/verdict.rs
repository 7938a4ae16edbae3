//! What becomes of a file in which no device code was found. It is passed over only if it cannot hide any.

use super::form::Form;
use super::names;
use super::passed::{SPIRV_HAS_NO_FIGURES, Skip};
use super::piece::Role;
use super::scan::Content;
use super::traces::{TRACE_IS_NO_CODE, is_trace};
use crate::support::problem::Problem;

pub enum Verdict {
    PassOver(Skip),
    /// The reader of this content is best placed to say what is wrong with it.
    Read(Content),
}

pub fn without_code(
    form: Form,
    name: &str,
    role: Role,
    may_be_unrelated: bool,
    bytes: &[u8],
) -> Result<Verdict, Problem> {
    let skip = |reason| Ok(Verdict::PassOver(reason));
    let fail = |cause: &str| Err(Problem::input(cause));
    match form {
        Form::Truncated => fail(&format!("the file is cut short or damaged: it has {} bytes", bytes.len())),
        Form::Spirv if role == Role::Named => fail(SPIRV_HAS_NO_FIGURES),
        Form::Spirv => skip(Skip::Spirv),
        Form::GitPointer | Form::Unsupported(_) if may_be_unrelated && names::is_data(name) => {
            skip(Skip::Unrelated)
        }
        Form::GitPointer => {
            fail("it is a pointer of Git LFS or git-annex; fetch the file, as `git lfs pull` does")
        }
        Form::Unsupported(kind) => {
            fail(&format!("{kind} files are not read, and it may hold device code; unpack it first"))
        }
        Form::HostBitcode if may_be_unrelated => skip(Skip::HostBitcode),
        Form::OtherCodeObject if may_be_unrelated => skip(Skip::OtherTarget),
        _ if may_be_unrelated => skip(Skip::Unrelated),
        Form::Sqlite | Form::Unknown | Form::OtherIr if is_trace(bytes) => fail(TRACE_IS_NO_CODE),

        Form::OtherCodeObject | Form::CodeObject => Ok(Verdict::Read(Content::CodeObject)),
        Form::OtherIr => Ok(Verdict::Read(Content::Ir)),
        Form::Unknown if name.ends_with(".ll") => Ok(Verdict::Read(Content::Ir)),

        Form::Host => fail("it is a host file with no device code for AMD GPUs"),
        Form::HostBitcode => {
            fail("it is the host's bitcode, whose device code can be read once it is linked")
        }
        Form::Sqlite => fail("it is an SQLite database with no device code for AMD GPUs"),
        Form::Empty => fail("the file is empty"),
        Form::Utf16 => fail("it is UTF-16 text; save it as UTF-8"),
        _ if role == Role::Named => fail(
            "it is not LLVM IR, AMDGPU assembly or a code object, nor a bundle, host binary or archive of them",
        ),
        _ => fail("it should be device code, but is damaged or in an unknown form"),
    }
}
