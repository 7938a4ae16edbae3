//! One pass over the text, which sorts its statements by what they are about.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::data::Variable;
use super::expression::Definitions;
use super::syntax::{integer, split_comment, split_name, unescape};
use crate::codeobject::{TRITON_IDENT, TRITON_PRODUCER};
use crate::program::{Linkage, Location};
use crate::support::problem::Problem;

#[derive(Default)]
pub struct Listing<'a> {
    pub target: Option<&'a str>,
    pub version: Option<u32>,
    pub producers: Vec<Cow<'a, str>>,
    pub descriptors: Vec<Descriptor<'a>>,
    /// YAML documents.
    pub metadata: Vec<&'a str>,
    pub definitions: Definitions<'a>,
    pub bodies: Vec<Body<'a>>,
    pub linkage: FxHashMap<&'a str, Linkage>,
    /// The symbols whose address is stored in data.
    pub in_data: FxHashSet<&'a str>,
    pub variables: Vec<Variable<'a>>,
    /// By the number that `.file` gives it.
    pub files: FxHashMap<i64, Location>,
    /// Those numbers, by the paths that comments give.
    file_numbers: FxHashMap<String, i64>,
    pub has_macros: bool,
    pub is_from_triton: bool,
    /// A compiler wrote it, so it keeps to the calling convention.
    pub is_generated: bool,
}

/// A kernel's `.amdhsa_kernel` or `.amd_kernel_code_t` block.
pub struct Descriptor<'a> {
    pub kernel: Cow<'a, str>,
    pub line: usize,
    /// Each key, with its expression.
    pub fields: Vec<(&'a str, &'a str)>,
}

/// A function's code.
pub struct Body<'a> {
    pub name: &'a str,
    pub statements: Vec<Statement<'a>>,
    /// The comments after it that give a figure, such as `ScratchSize: 16`.
    figures: Vec<(&'a str, &'a str)>,
}

impl<'a> Body<'a> {
    pub fn comment(&self, key: &str) -> Option<&'a str> {
        self.figures.iter().find(|(known, _)| *known == key).map(|&(_, value)| value)
    }
}

#[derive(Clone, Copy)]
pub enum Statement<'a> {
    Label(&'a str),
    /// The operands of a `.loc` directive, and its comment.
    Position(&'a str, &'a str),
    /// A mnemonic and its operands.
    Instruction(&'a str, &'a str),
    /// The comment on the instruction before calls it a spill or a reload.
    SpillMark,
}

#[derive(Default)]
struct Reader<'a> {
    listing: Listing<'a>,
    functions: FxHashSet<&'a str>,
    objects: FxHashSet<&'a str>,
    in_body: bool,
    in_variable: bool,
    section: &'a str,
    in_comdat: bool,
    open_block: Option<Descriptor<'a>>,
    /// How many `.macro`, `.if` and the like are open.
    conditions: usize,
    last_label: &'a str,
    /// That of the line being read.
    comment: &'a str,
}

impl<'a> Listing<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Problem> {
        let mut reader = Reader::default();
        let mut offset = 0;
        let mut metadata_start = None;
        let mut in_comment = false;
        for (number, line) in (1..).zip(text.split_inclusive('\n')) {
            let line_start = offset;
            offset += line.len();
            if let Some(start) = metadata_start {
                if line.trim_ascii_start().starts_with(".end_amd") {
                    reader.listing.metadata.push(&text[start..line_start]);
                    metadata_start = None;
                }
                continue;
            }
            match split_comment(line, &mut in_comment) {
                (".amdgpu_metadata" | ".amd_amdgpu_hsa_metadata", _) => {
                    reader.require_unconditional(number)?;
                    metadata_start = Some(offset);
                }
                ("", comment) => reader.comment(comment),
                (code, comment) => {
                    reader.comment = comment;
                    reader.line(code, number)?;
                    if comment.ends_with(" Spill") || comment.ends_with(" Reload") {
                        reader.push(Statement::SpillMark);
                    }
                }
            }
        }
        // A compiler ends every file with the metadata.
        let lacks_metadata = reader.listing.is_generated && reader.listing.metadata.is_empty();
        let is_for_hsa = reader.listing.target.is_none_or(|target| target.contains("amdhsa"));
        if reader.open_block.is_some() || metadata_start.is_some() || (lacks_metadata && is_for_hsa) {
            return Err(Problem::input("the assembly is cut short: it ends before its kernel metadata does"));
        }
        Ok(reader.listing)
    }

    /// From the file number, line and column of a `.loc`.
    pub fn location(&self, operands: &str) -> Option<Location> {
        let mut numbers = operands.split_ascii_whitespace().map(|number| number.parse::<u32>().ok());
        let file = self.files.get(&numbers.next()??.into())?;
        let line = numbers.next()?.filter(|&line| line > 0)?;
        Some(Location { line, column: numbers.next().flatten().unwrap_or(0), ..file.clone() })
    }

    /// The place of a `.loc`, then those that it is inlined into. Newer releases write them in its comment:
    /// `fit.h:9:3 @[ k.hip:2:7 ]`.
    pub fn places(&self, operands: &str, comment: &str) -> Vec<Location> {
        let mut places = Vec::from_iter(self.location(operands));
        let outer = comment.split(" @[ ").skip(1);
        if comment.contains(".jl:") {
            places.extend(outer.filter_map(julias_place));
        } else {
            places.extend(outer.filter_map(|text| self.commented_place(text)));
        }
        places
    }

    /// From `k.hip:2:7 ] ]`, where a column of 0 is left out.
    fn commented_place(&self, text: &str) -> Option<Location> {
        let (rest, last) = text.trim_end_matches([' ', ']']).rsplit_once(':')?;
        let (path, line, column) = match rest.rsplit_once(':') {
            Some((path, line)) => (path, line, last),
            None => (rest, last, "0"),
        };
        let file = self.files.get(self.file_numbers.get(path.trim_start_matches("./"))?)?;
        let line = line.parse().ok().filter(|&line| line > 0)?;
        Some(Location { line, column: column.parse().ok()?, ..file.clone() })
    }

    fn add_file(&mut self, number: i64, mut file: Location) {
        // A relative folder lies within that of file 0, where the compiler ran.
        if let Some(first) = self.files.get(&0).filter(|first| first.directory.starts_with('/'))
            && !file.directory.starts_with('/')
            && !file.file.starts_with('/')
            && !file.is_julia()
        {
            if !matches!(&*file.directory, "" | ".") {
                file.file = format!("{}/{}", file.directory, file.file).into();
            }
            file.directory = first.directory.clone();
        }
        let whole = format!("{}/{}", file.directory, file.file);
        self.file_numbers.insert(whole.trim_start_matches("./").into(), number);
        self.file_numbers.entry(file.file.trim_start_matches("./").into()).or_insert(number);
        self.files.insert(number, file);
    }
}

impl<'a> Reader<'a> {
    fn comment(&mut self, comment: &'a str) {
        if let Some(figure @ ("ScratchSize" | "NumVgprs" | "NumAgprs", _)) = comment.split_once(':')
            && let Some(body) = self.listing.bodies.last_mut()
        {
            body.figures.push(figure);
        }
    }

    fn line(&mut self, code: &'a str, number: usize) -> Result<(), Problem> {
        let (mut word, mut rest) = split_name(code);
        while let Some(after) = rest.strip_prefix(':') {
            self.label(word);
            (word, rest) = split_name(after.trim_ascii_start());
        }
        if self.nests(word) {
            return Ok(());
        }
        if self.open_block.is_some() {
            self.require_unconditional(number)?;
        }
        match (word, rest.strip_prefix('='), &mut self.open_block) {
            ("", ..) => {}
            (".end_amdhsa_kernel" | ".end_amd_kernel_code_t", ..) => {
                self.listing.descriptors.extend(self.open_block.take());
            }
            (_, value, Some(block)) => block.fields.push((word, value.unwrap_or(rest))),
            (_, Some(value), None) => self.listing.definitions.add(word, value, self.conditions > 0),
            _ if word.starts_with('.') => self.directive(word, rest, number)?,
            _ => self.push(Statement::Instruction(word, rest)),
        }
        Ok(())
    }

    /// Follows the directives that make other lines conditional or repeat them. Whether `word` is one.
    fn nests(&mut self, word: &str) -> bool {
        match word {
            ".endm" | ".endmacro" | ".endr" | ".endif" => self.conditions = self.conditions.saturating_sub(1),
            ".macro" | ".rept" | ".irp" | ".irpc" => self.conditions += 1,
            _ if word.starts_with(".if") => self.conditions += 1,
            ".include" => {}
            _ => return false,
        }
        self.listing.has_macros = true;
        true
    }

    fn require_unconditional(&self, line: usize) -> Result<(), Problem> {
        match self.conditions {
            0 => Ok(()),
            _ => Err(Problem::input(format!(
                "line {line}: a macro or condition describes a kernel; assemble the file first"
            ))),
        }
    }

    fn label(&mut self, name: &'a str) {
        self.last_label = name;
        self.listing.is_generated |= name.starts_with(".Lfunc_end");
        if self.functions.remove(name) {
            self.listing.bodies.push(Body { name, statements: Vec::new(), figures: Vec::new() });
            self.in_body = true;
            self.in_variable = false;
        } else if self.objects.remove(name) {
            self.listing.variables.push(Variable::new(name, self.section));
            self.in_variable = true;
        } else {
            self.push(Statement::Label(name));
        }
    }

    fn push(&mut self, statement: Statement<'a>) {
        if self.in_body
            && let Some(body) = self.listing.bodies.last_mut()
        {
            body.statements.push(statement);
        }
    }

    fn directive(&mut self, directive: &'a str, operands: &'a str, line: usize) -> Result<(), Problem> {
        let (first, rest) = split_name(operands);
        let rest = rest.strip_prefix(',').unwrap_or(rest).trim_ascii_start();
        let listing = &mut self.listing;
        self.in_variable &= ![".size", ".section", ".text", ".data", ".rodata", ".type"].contains(&directive);
        if self.in_variable
            && let Some(variable) = listing.variables.last_mut()
        {
            variable.add(directive, operands);
        }
        match directive {
            ".amdgcn_target" | ".amd_amdgpu_isa" => {
                if let Some(other) = listing.target.replace(first).filter(|&other| other != first) {
                    return Err(Problem::input(format!(
                        "line {line}: the file is for both {other} and {first}; split it"
                    )));
                }
            }
            ".amdhsa_code_object_version" | ".hsa_code_object_version" => {
                listing.version = first.parse().ok()
            }
            ".ident" => {
                listing.is_from_triton |= first.starts_with(TRITON_IDENT);
                listing.producers.push(unescape(first));
            }
            ".asciz" if self.section == ".debug_str" => listing.is_from_triton |= first == TRITON_PRODUCER,
            ".amdhsa_kernel" | ".amd_kernel_code_t" => {
                self.require_unconditional(line)?;
                let kernel = match operands {
                    "" => unescape(self.last_label),
                    _ if operands.starts_with('"') => unescape(first),
                    // LLVM does not quote this name, whatever it holds.
                    _ => operands.into(),
                };
                self.open_block = Some(Descriptor { kernel, line, fields: Vec::new() });
            }
            ".set" | ".equ" | ".equiv" => listing.definitions.add(first, rest, self.conditions > 0),
            ".type" if rest.ends_with("function") => drop(self.functions.insert(first)),
            ".type" if rest.ends_with("object") => drop(self.objects.insert(first)),
            ".size" => self.in_body &= listing.bodies.last().is_none_or(|body| body.name != first),
            ".section" => (self.section, self.in_comdat) = (first, operands.contains("comdat")),
            ".text" | ".data" | ".rodata" | ".bss" => (self.section, self.in_comdat) = (directive, false),
            ".globl" | ".global" => drop(listing.linkage.insert(first, Linkage::External)),
            ".weak" if self.in_comdat => drop(listing.linkage.insert(first, Linkage::Merged)),
            ".weak" => drop(listing.linkage.insert(first, Linkage::Replaceable)),
            ".quad" => drop(listing.in_data.insert(first)),
            ".file" => {
                if let Some(number) = integer(first) {
                    listing.add_file(number, source_file(rest));
                }
            }
            ".loc" => self.push(Statement::Position(operands, self.comment)),
            _ => {}
        }
        Ok(())
    }
}

/// From `/src/k.jl:2 ] ]`. Julia records no columns.
fn julias_place(text: &str) -> Option<Location> {
    let (file, line) = text.trim_end_matches([' ', ']']).rsplit_once(':')?;
    let line = line.parse().ok().filter(|&line| line > 0)?;
    Some(Location { file: file.into(), directory: ".".into(), checksum: None, line, column: 0 })
}

/// From `"file"` or `"directory" "file"`, which `md5 0x...` may follow.
fn source_file(operands: &str) -> Location {
    let (first, rest) = split_name(operands);
    let (directory, (file, rest)) =
        if rest.starts_with('"') { (first, split_name(rest)) } else { ("", (first, rest)) };
    Location {
        file: Arc::from(unescape(file)),
        directory: Arc::from(unescape(directory)),
        checksum: rest.strip_prefix("md5 0x").map(|digits| format!("{:0>32}", split_name(digits).0).into()),
        line: 0,
        column: 0,
    }
}
