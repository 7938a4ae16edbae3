//! Seeded random modules: call graphs with cycles, frames, tail calls, promotion and LDS.

use std::fmt::Write;

use fastrand::Rng;

struct Callee {
    name: String,
    convention: &'static str,
    /// Parameters after the leading `i32`, with the value that callers pass.
    extra: Option<(String, &'static str)>,
}

struct Generator {
    rng: Rng,
    release: u32,
    callees: Vec<Callee>,
    lds: Vec<(String, String)>,
    has_cycles: bool,
    /// Whether allocas may be left for the back end to promote or share.
    has_loose_allocas: bool,
    uses_agprs: bool,
    next_name: usize,
}

/// A module that the `llc` of `release` can read and compile.
pub fn module(seed: u64, release: u32, uses_agprs: bool) -> String {
    let mut rng = Rng::with_seed(seed);
    let (has_cycles, has_loose_allocas) = (rng.u8(..3) == 0 && release >= 12, rng.bool());
    let mut generator = Generator {
        rng,
        release,
        callees: vec![],
        lds: vec![],
        has_cycles,
        has_loose_allocas,
        uses_agprs,
        next_name: 0,
    };
    generator.module()
}

impl Generator {
    fn one_in(&mut self, odds: u8) -> bool {
        self.rng.u8(..odds) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn name(&mut self) -> String {
        self.next_name += 1;
        format!("%v{}", self.next_name)
    }

    fn pointer(&self, pointee: &str, space: u32) -> String {
        if self.release <= 14 {
            format!("{pointee} addrspace({space})*")
        } else {
            format!("ptr addrspace({space})")
        }
    }

    fn module(&mut self) -> String {
        let mut text = String::from("target triple = \"amdgcn-amd-amdhsa\"\n");
        if self.release >= 11 && self.rng.bool() {
            for number in 0..self.rng.usize(1..6) {
                let element = self.pick(&["i8", "i16", "i32", "i64"]);
                let ty = format!("[{} x {element}]", self.pick(&[1, 2, 3, 5, 16, 33, 200]));
                let align = self.pick(&["", ", align 8", ", align 32"]);
                writeln!(text, "@lds{number} = internal addrspace(3) global {ty} undef{align}").unwrap();
                self.lds.push((format!("@lds{number}"), ty));
            }
            if self.one_in(5) {
                text += "@dynamic = external addrspace(3) global [0 x i32], align 16\n";
                self.lds.push(("@dynamic".into(), "[0 x i32]".into()));
            }
        }
        for number in 0..self.rng.usize(1..9) {
            let extra = match self.rng.u8(..12) {
                0 => Some(("<32 x i32>".to_owned(), "zeroinitializer")),
                1 if self.release >= 12 => {
                    Some((format!("{} byval([10 x i32]) align 4", self.pointer("[10 x i32]", 5)), "undef"))
                }
                _ => None,
            };
            let convention = self.pick(&["", "", "fastcc"]);
            self.callees.push(Callee { name: format!("@f{number}"), convention, extra });
        }
        let mut definitions: Vec<String> =
            (0..self.callees.len()).map(|number| self.function(number)).collect();
        definitions.extend((0..self.rng.usize(2..5)).map(|number| self.kernel(number)));
        self.rng.shuffle(&mut definitions);

        let function_pointer = if self.release <= 14 { "void (i32)*" } else { "ptr" };
        let plain =
            self.callees.iter().rev().find(|callee| callee.extra.is_none() && callee.convention.is_empty());
        let escaped = plain.filter(|_| self.rng.bool()).map_or("null", |callee| &callee.name);
        writeln!(text, "@slot = addrspace(1) global {function_pointer} {escaped}").unwrap();
        let marker = if self.release <= 14 { "p5i8" } else { "p5" };
        for end in ["start", "end"] {
            writeln!(text, "declare void @llvm.lifetime.{end}.{marker}(i64, {})", self.pointer("i8", 5))
                .unwrap();
        }
        text + "declare void @outside(i32)\ndeclare void @outside_marked(i32) norecurse\n"
            + &definitions.concat()
    }

    fn function(&mut self, number: usize) -> String {
        // Some releases crash on an internal function that nothing calls; `kernel` calls the first.
        let local = if number == 0 || self.release >= 20 { "internal" } else { "hidden" };
        let linkage = self.pick(&["", "", local, local, local, "weak", "linkonce_odr"]);
        let sizes = if self.one_in(6) { "\"amdgpu-flat-work-group-size\"=\"32,256\"" } else { "" };
        let marks = format!("{} {sizes}", if self.one_in(3) { "" } else { "norecurse" });
        let body = self.body(if self.has_cycles { 0 } else { number + 1 }, "");
        let Callee { name, convention, extra } = &self.callees[number];
        let extra = extra.as_ref().map(|(ty, _)| format!(", {ty} %extra")).unwrap_or_default();
        format!("define {linkage} {convention} void {name}(i32 %n{extra}) noinline {marks} {{\n{body}}}\n")
    }

    fn kernel(&mut self, number: usize) -> String {
        let sizes = self.pick(&["", "1,64", "1,256", "128,128", "64,512", "1,1024"]);
        let mut attributes = if sizes.is_empty() {
            String::new()
        } else {
            format!("\"amdgpu-flat-work-group-size\"=\"{sizes}\"")
        };
        if self.rng.bool() {
            attributes += " \"uniform-work-group-size\"=\"true\"";
        }
        let first = if number == 0 { self.call_to(0, "") } else { String::new() };
        format!("define amdgpu_kernel void @k{number}(i32 %n) {attributes} {{\n{}}}\n", self.body(0, &first))
    }

    fn body(&mut self, first_callee: usize, opening: &str) -> String {
        let (mut allocas, mut steps) = (String::new(), Vec::new());
        for _ in 0..self.pick(&[0, 0, 1, 1, 2, 3]) {
            let (alloca, step) = if self.has_loose_allocas && self.rng.bool() {
                self.indexed_array()
            } else {
                self.kept_object()
            };
            allocas += &alloca;
            steps.push(step);
        }
        for _ in 0..self.pick(&[0, 1, 1, 2, 3]) {
            steps.push(self.call(first_callee, ""));
        }
        for _ in 0..self.rng.usize(..=self.lds.len().min(2)) {
            let (name, ty) = self.pick(&self.lds.clone());
            let element = ty.trim_end_matches(']').rsplit(' ').next().unwrap().to_owned();
            let (address, whole, part) = (self.name(), self.pointer(&ty, 3), self.pointer(&element, 3));
            steps.push(format!("  {address} = getelementptr {ty}, {whole} {name}, i32 0, i32 0\n  store volatile {element} 1, {part} {address}\n"));
        }
        if self.one_in(12) {
            let (slot, flat) = (self.name(), self.name());
            let (private, generic) = (self.pointer("i8", 5), self.pointer("i8", 0));
            allocas += &format!("  {slot} = alloca i8, i32 8, align 4, addrspace(5)\n");
            steps.push(format!("  {flat} = addrspacecast {private} {slot} to {generic}\n  call void asm sideeffect \"; keep $0\", \"v\"({generic} {flat})\n"));
        }
        if self.uses_agprs && self.one_in(4) {
            steps.push(format!(
                "  call void asm sideeffect \"; clobber\", \"~{{a{}}}\"()\n",
                self.rng.u8(..20)
            ));
        }
        self.rng.shuffle(&mut steps);
        let mut text = allocas + opening + &steps.concat();
        if self.one_in(4) {
            let late =
                if self.one_in(4) && self.release >= 11 { self.kept_object() } else { Default::default() };
            let marker = self.pick(&["", "tail"]);
            let call = self.call(first_callee, marker);
            let late = if late.1.contains("lifetime") { String::new() } else { late.0 + &late.1 };
            write!(text, "  %c = icmp eq i32 %n, 7\n  br i1 %c, label %then, label %end\nthen:\n{late}{call}  br label %end\nend:\n").unwrap();
        } else if self.one_in(3) {
            text += &self.call(first_callee, "tail");
        }
        text + "  ret void\n"
    }

    /// An alloca whose address escapes, and the code that uses it.
    fn kept_object(&mut self) -> (String, String) {
        let largest = self.pick(&[8, 100, 600, 5000]);
        let (bytes, align) = (self.rng.u32(1..largest), self.pick(&[1, 2, 4, 4, 4, 8, 16, 64]));
        let (name, ty) = (self.name(), self.pointer("i8", 5));
        let mut step = format!("  call void asm sideeffect \"; keep $0\", \"v\"({ty} {name})\n");
        if self.has_loose_allocas && self.rng.bool() {
            let suffix = if self.release <= 14 { "p5i8" } else { "p5" };
            let marker =
                |end| format!("  call void @llvm.lifetime.{end}.{suffix}(i64 {bytes}, {ty} {name})\n");
            step = marker("start") + &step + &marker("end");
        }
        (format!("  {name} = alloca i8, i32 {bytes}, align {align}, addrspace(5)\n"), step)
    }

    /// An array that is written and read at variable indices, which the back end may promote.
    fn indexed_array(&mut self) -> (String, String) {
        let element = self.pick(&["i8", "i16", "i32", "i32", "i32", "i64"]);
        let ty = format!("[{} x {element}]", self.pick(&[1, 2, 4, 6, 8, 9, 16, 17, 24, 32, 40, 100]));
        let [array, other, written, read, value] = [(); 5].map(|()| self.name());
        let (whole, part) = (self.pointer(&ty, 5), self.pointer(element, 5));
        let step = format!(
            "  {other} = xor i32 %n, 3\n  {written} = getelementptr inbounds {ty}, {whole} {array}, i32 0, i32 %n\n  \
             store {element} 7, {part} {written}\n  {read} = getelementptr inbounds {ty}, {whole} {array}, i32 0, i32 {other}\n  \
             {value} = load {element}, {part} {read}\n  store volatile {element} {value}, {} undef\n",
            self.pointer(element, 1)
        );
        (format!("  {array} = alloca {ty}, align 8, addrspace(5)\n"), step)
    }

    fn call(&mut self, first_callee: usize, marker: &str) -> String {
        match self.rng.u8(..16) {
            0 => format!("  {marker} call void {}(i32 1)\n", self.pick(&["@outside", "@outside_marked"])),
            1 if self.release >= 13 => {
                let (pointer, ty) = (self.name(), if self.release <= 14 { "void (i32)*" } else { "ptr" });
                format!(
                    "  {pointer} = load volatile {ty}, {} @slot\n  call void {pointer}(i32 1)\n",
                    self.pointer(ty, 1)
                )
            }
            _ if first_callee < self.callees.len() => {
                let callee = self.rng.usize(first_callee..self.callees.len());
                self.call_to(callee, marker)
            }
            _ => String::new(),
        }
    }

    fn call_to(&mut self, callee: usize, marker: &str) -> String {
        let argument = self.pick(&["1", "2", "%n"]);
        let Callee { name, convention, extra } = &self.callees[callee];
        let extra = extra.as_ref().map(|(ty, value)| format!(", {ty} {value}")).unwrap_or_default();
        format!("  {marker} call {convention} void {name}(i32 {argument}{extra})\n")
    }
}
