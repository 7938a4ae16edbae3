//! Seeded random kernels that compute: types, widths, constants, loops and calls, on both sides of the register budget.

use std::fmt::Write;

use fastrand::Rng;

const PROCESSORS: [&str; 8] =
    ["gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200"];
/// Each with its bits. The common ones are listed more than once.
const ELEMENTS: [(&str, u32); 16] = [
    ("double", 64),
    ("double", 64),
    ("double", 64),
    ("float", 32),
    ("float", 32),
    ("half", 16),
    ("bfloat", 16),
    ("i64", 64),
    ("i64", 64),
    ("i32", 32),
    ("i32", 32),
    ("i16", 16),
    ("i8", 8),
    ("i4", 4),
    ("i128", 128),
    ("i256", 256),
];
const LENGTHS: [u32; 14] = [1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 8, 16, 32, 64];
const GLOBAL: &str = "ptr addrspace(1)";
const PARAMETERS: &str = "ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out, i32 %n";

#[derive(Clone, Copy)]
enum Operation {
    Plain,
    Polynomial,
    Division,
    Intrinsic,
    Choice,
    Conversion,
    Indexing,
    Call,
    Assembly,
    Copy,
    Atomic,
}

#[derive(Clone, Copy)]
enum Operand {
    Neighbour,
    Constant,
    Uniform,
    NearLoad,
    FarLoad,
}

struct Generator {
    rng: Rng,
    element: &'static str,
    bits: u32,
    length: u32,
    operations: Vec<Operation>,
    operands: Vec<Operand>,
    values: Vec<String>,
    text: String,
    next_name: u32,
}

/// A module with one kernel, and the processor that it is for.
pub fn module(seed: u64) -> (String, &'static str) {
    use Operand::*;
    use Operation::*;
    let mut rng = Rng::with_seed(seed);
    let processor = pick(&mut rng, &PROCESSORS);
    let (element, bits) = pick(&mut rng, &ELEMENTS);
    let length = if bits > 64 { 1 } else { pick(&mut rng, &LENGTHS) };
    let kinds = [
        Plain, Polynomial, Polynomial, Division, Intrinsic, Intrinsic, Choice, Conversion, Indexing, Call,
        Assembly, Copy, Atomic,
    ];
    let operations = vec![Plain, pick(&mut rng, &kinds), pick(&mut rng, &kinds)];
    let sources = [Neighbour, Constant, Uniform, NearLoad, FarLoad];
    let operands = vec![Neighbour, pick(&mut rng, &sources), pick(&mut rng, &sources)];
    let mut generator = Generator {
        rng,
        element,
        bits,
        length,
        operations,
        operands,
        values: Vec::new(),
        text: String::new(),
        next_name: 0,
    };
    (generator.module(), processor)
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

impl Generator {
    fn module(&mut self) -> String {
        self.body();
        let ty = self.ty();
        let block = pick(&mut self.rng, &[1024, 1024, 1024, 512]);
        let bound = format!(r#""amdgpu-flat-work-group-size"="1,{block}""#);
        let mut module = format!("target triple = \"amdgcn-amd-amdhsa\"\ndeclare {ty} @external({ty})\n");
        let body = &self.text;
        // LLVM 19 crashes on an internal function that nothing calls.
        if body.contains("@helper(") {
            module += &format!(
                "define internal {ty} @helper({ty} %x) noinline norecurse {bound} {{\n  ret {ty} %x\n}}\n"
            );
        }
        if self.rng.u8(..4) == 0 {
            module += &format!(
                "define void @work({PARAMETERS}) noinline norecurse {bound} {{\n{body}}}
define amdgpu_kernel void @k({PARAMETERS}) {bound} {{\n  call void @work({PARAMETERS})\n  ret void\n}}\n"
            );
        } else {
            module += &format!("define amdgpu_kernel void @k({PARAMETERS}) {bound} {{\n{body}}}\n");
        }
        module
    }

    /// Loads some values, changes each of them straight away, under a branch or in a loop, and stores them.
    fn body(&mut self) {
        let ty = self.ty();
        let words = pick(&mut self.rng, &[2, 8, 16, 24, 40, 56, 80, 120]);
        let count = (words / (self.bits.max(16) * self.length).div_ceil(32)).clamp(1, 60);
        self.text += "entry:\n  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr [4096 x i8], ptr addrspace(1) %in, i32 %lane
  %to = getelementptr [4096 x i8], ptr addrspace(1) %out, i32 %lane\n";
        let base = pick(&mut self.rng, &["%from", "%from", "%from", "%in"]);
        let first: Vec<String> = (0..count).map(|index| self.load(base, 3 * index)).collect();
        let limit = pick(&mut self.rng, &["%n", "%lane"]);
        let last = match self.rng.u8(..5) {
            0 => {
                self.text += "  %turn = add i32 %n, 1\n";
                self.change(first)
            }
            1 => self.branch(first, limit),
            _ => self.repeat(first, limit),
        };
        for (index, value) in last.iter().enumerate() {
            let address = self.add(format!("getelementptr {ty}, {GLOBAL} %to, i32 {index}"));
            writeln!(self.text, "  store {ty} {value}, {GLOBAL} {address}").unwrap();
        }
        self.text += "  ret void\n";
    }

    fn branch(&mut self, first: Vec<String>, limit: &str) -> Vec<String> {
        let ty = self.ty();
        let is_taken = self.add(format!("icmp sgt i32 {limit}, 7"));
        writeln!(self.text, "  br i1 {is_taken}, label %work, label %done\nwork:\n  %turn = add i32 %n, 1")
            .unwrap();
        let changed = self.change(first.clone());
        self.text += "  br label %done\ndone:\n";
        let pairs = first.iter().zip(changed);
        pairs.map(|(old, new)| self.add(format!("phi {ty} [{old}, %entry], [{new}, %work]"))).collect()
    }

    fn repeat(&mut self, first: Vec<String>, limit: &str) -> Vec<String> {
        let ty = self.ty();
        self.text += "  br label %work\nwork:\n  %turn = phi i32 [0, %entry], [%next, %work]\n";
        let before = std::mem::take(&mut self.text);
        let changed = self.change((0..first.len()).map(|index| format!("%held{index}")).collect());
        let work = std::mem::replace(&mut self.text, before);
        for (index, (old, new)) in first.iter().zip(&changed).enumerate() {
            writeln!(self.text, "  %held{index} = phi {ty} [{old}, %entry], [{new}, %work]").unwrap();
        }
        writeln!(
            self.text,
            "{work}  %next = add i32 %turn, 1\n  %more = icmp slt i32 %next, {limit}
  br i1 %more, label %work, label %done\ndone:"
        )
        .unwrap();
        changed
    }

    fn change(&mut self, values: Vec<String>) -> Vec<String> {
        self.values = values;
        for index in 0..self.values.len() {
            let operation = pick(&mut self.rng, &self.operations);
            self.values[index] = self.operate(operation, &self.values[index].clone());
        }
        self.values.clone()
    }

    fn operate(&mut self, operation: Operation, value: &str) -> String {
        let ty = self.ty();
        let other = self.operand();
        match operation {
            Operation::Plain => {
                let name = self.one_of(&["fadd", "fmul", "fsub"], &["add", "mul", "xor", "shl", "lshr"]);
                self.add(format!("{name} {ty} {value}, {other}"))
            }
            Operation::Polynomial => self.polynomial(value, other),
            Operation::Division => {
                let name = self.one_of(&["fdiv", "fdiv", "frem"], &["udiv", "sdiv", "urem"]);
                self.add(format!("{name} {ty} {value}, {other}"))
            }
            Operation::Intrinsic => self.intrinsic(value, &other),
            Operation::Choice => {
                let comparison = self.one_of(&["fcmp olt"], &["icmp slt"]);
                let is_less = self.add(format!("{comparison} {ty} {value}, {other}"));
                let constant = self.constant();
                self.add(format!("select {} {is_less}, {ty} {value}, {ty} {constant}", self.shaped("i1")))
            }
            Operation::Conversion => {
                let changed = self.convert(value);
                let name = self.one_of(&["fadd"], &["add"]);
                self.add(format!("{name} {ty} {changed}, {other}"))
            }
            Operation::Indexing if self.length > 1 => {
                let index = pick(&mut self.rng, &["%turn", "%lane", "1"]);
                let element = self.add(format!("extractelement {ty} {other}, i32 {index}"));
                self.add(format!("insertelement {ty} {value}, {} {element}, i32 %n", self.element))
            }
            Operation::Call => {
                let callee = pick(&mut self.rng, &["helper", "helper", "external"]);
                self.add(format!("call {ty} @{callee}({ty} {value})"))
            }
            Operation::Assembly => {
                let clobber = pick(&mut self.rng, &["~{memory}", "~{v[8:15]}", "~{v[16:47]}", "~{s[40:47]}"]);
                writeln!(self.text, r#"  call void asm sideeffect "", "{clobber}"()"#).unwrap();
                self.operate(Operation::Plain, value)
            }
            Operation::Copy if self.rng.usize(..self.values.len()) < 3 => {
                let bytes = pick(&mut self.rng, &["24", "100", "256", "1000", "4096", "%n"]);
                let name = pick(&mut self.rng, &["memcpy", "memmove"]);
                let align = pick(&mut self.rng, &[1, 4, 16]);
                let arguments =
                    format!("{GLOBAL} align {align} %to, {GLOBAL} align {align} %from, i32 {bytes}");
                writeln!(self.text, "  call void @llvm.{name}.p1.p1.i32({arguments}, i1 false)").unwrap();
                self.operate(Operation::Plain, value)
            }
            Operation::Atomic => {
                let update = pick(&mut self.rng, &["add", "umax", "xchg"]);
                self.add(format!("atomicrmw {update} {GLOBAL} %out, i32 %lane monotonic"));
                self.operate(Operation::Plain, value)
            }
            Operation::Indexing | Operation::Copy => self.operate(Operation::Plain, value),
        }
    }

    fn polynomial(&mut self, value: &str, mut sum: String) -> String {
        let ty = self.ty();
        let most_terms = 120 / (self.values.len() as u32 * self.length);
        for _ in 0..self.rng.u32(1..=most_terms.max(1)) {
            let multiply = self.one_of(&["fmul contract"], &["mul"]);
            let product = self.add(format!("{multiply} {ty} {sum}, {value}"));
            let add = self.one_of(&["fadd contract"], &["add"]);
            let constant = self.constant();
            sum = self.add(format!("{add} {ty} {product}, {constant}"));
        }
        sum
    }

    fn intrinsic(&mut self, value: &str, other: &str) -> String {
        let ty = self.ty();
        let for_floats = ["sqrt", "floor", "rint", "round", "maxnum", "minimum", "copysign", "fma"];
        let for_integers = ["ctpop", "bitreverse", "smax", "umin", "uadd.sat", "ssub.sat", "fshl"];
        let name = self.one_of(&for_floats, &for_integers);
        let arguments = match name {
            "sqrt" | "floor" | "rint" | "round" | "ctpop" | "bitreverse" => format!("{ty} {value}"),
            "fma" | "fshl" => format!("{ty} {value}, {ty} {other}, {ty} {}", self.operand()),
            _ => format!("{ty} {value}, {ty} {other}"),
        };
        let element = if self.is_float() { self.float_suffix() } else { self.element };
        let length = if self.length > 1 { format!("v{}", self.length) } else { String::new() };
        self.add(format!("call {ty} @llvm.{name}.{length}{element}({arguments})"))
    }

    /// To the other kind of number, and back.
    fn convert(&mut self, value: &str) -> String {
        let ty = self.ty();
        let element = self.one_of(&["i32", "i64", "i8"], &["float", "double"]);
        let between = self.shaped(element);
        let (there, back) = if self.is_float() { ("fptosi", "uitofp") } else { ("sitofp", "fptoui") };
        let converted = self.add(format!("{there} {ty} {value} to {between}"));
        self.add(format!("{back} {between} {converted} to {ty}"))
    }

    fn operand(&mut self) -> String {
        let offset = self.rng.u32(..64);
        match pick(&mut self.rng, &self.operands) {
            Operand::Neighbour => self.values[self.rng.usize(..self.values.len())].clone(),
            Operand::Constant => self.constant(),
            Operand::Uniform => self.load("%in", 500 + offset),
            Operand::NearLoad => self.load_this_turn(offset),
            Operand::FarLoad => self.load_this_turn(offset * 100_000),
        }
    }

    fn load_this_turn(&mut self, offset: u32) -> String {
        let row = self.add(format!("getelementptr [512 x i8], {GLOBAL} %from, i32 %turn"));
        self.load(&row, offset)
    }

    fn load(&mut self, base: &str, offset: u32) -> String {
        let ty = self.ty();
        let address = self.add(format!("getelementptr {ty}, {GLOBAL} {base}, i32 {offset}"));
        self.add(format!("load {ty}, {GLOBAL} {address}"))
    }

    fn constant(&mut self) -> String {
        let elements: Vec<String> = (0..self.length).map(|_| self.number()).collect();
        if let [only] = &elements[..] {
            return only.clone();
        }
        let typed: Vec<String> = elements.iter().map(|number| format!("{} {number}", self.element)).collect();
        format!("<{}>", typed.join(", "))
    }

    fn number(&mut self) -> String {
        match self.element {
            "double" => format!("0x{:016X}", self.rng.f64().to_bits()),
            "float" => format!("0x{:016X}", f64::from(self.rng.f32()).to_bits()),
            "half" => format!("0xH{:04X}", self.rng.u16(0x3000..0x4000)),
            "bfloat" => format!("0xR{:04X}", self.rng.u16(0x3E00..0x4000)),
            _ => self.rng.u64(1..1 << (self.bits.min(64) - 1)).to_string(),
        }
    }

    fn add(&mut self, instruction: String) -> String {
        self.next_name += 1;
        writeln!(self.text, "  %v{} = {instruction}", self.next_name).unwrap();
        format!("%v{}", self.next_name)
    }

    fn one_of(&mut self, for_floats: &[&'static str], for_integers: &[&'static str]) -> &'static str {
        let choices = if self.is_float() { for_floats } else { for_integers };
        pick(&mut self.rng, choices)
    }

    fn is_float(&self) -> bool {
        !self.element.starts_with('i')
    }

    fn float_suffix(&self) -> &'static str {
        match self.element {
            "double" => "f64",
            "float" => "f32",
            "half" => "f16",
            _ => "bf16",
        }
    }

    fn ty(&self) -> String {
        self.shaped(self.element)
    }

    fn shaped(&self, element: &str) -> String {
        if self.length > 1 { format!("<{} x {element}>", self.length) } else { element.to_owned() }
    }
}
