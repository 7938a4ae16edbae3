//! Seeded programs with constant tables, stack arguments, tail calls and weak symbols.

use std::fmt::Write;

use fastrand::Rng;

use crate::{TRIPLE, buffer};

pub struct Program {
    pub text: String,
    pub cpu: &'static str,
    /// The kernel first. A function calls only later ones.
    pub functions: Vec<Function>,
}

pub struct Function {
    pub name: String,
    /// For each call, what it can reach.
    pub calls: Vec<Vec<usize>>,
    /// Whether its last call is marked `tail`.
    pub ends_in_tail_call: bool,
}

struct Generator {
    rng: Rng,
    /// For each function, whether it takes more than fits in registers.
    is_wide: Vec<bool>,
    tables: String,
    names: usize,
}

const WIDE: &str = "<64 x i32>";

pub fn program(seed: u64) -> Program {
    let mut rng = Rng::with_seed(seed);
    let cpu = rng.choice(["gfx803", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250"]).unwrap();
    let is_wide = (0..rng.usize(4..9)).map(|position| position > 0 && rng.u8(..4) == 0).collect();
    let mut generator = Generator { rng, is_wide, tables: String::new(), names: 0 };
    let mut text = format!("{TRIPLE}declare i32 @llvm.amdgcn.workitem.id.x()\n");
    let functions =
        (0..generator.is_wide.len()).map(|position| generator.function(position, &mut text)).collect();
    Program { text: text + &generator.tables, cpu, functions }
}

impl Generator {
    fn function(&mut self, position: usize, text: &mut String) -> Function {
        let name = format!("f{position}");
        let linkage = if self.rng.u8(..8) == 0 { "weak hidden" } else { "hidden" };
        let mut body = match position {
            0 => "define amdgpu_kernel void @f0(i32 %x) {\n".to_owned(),
            _ if self.is_wide[position] => {
                format!("define {linkage} void @{name}(i32 %x, {WIDE} %all) noinline norecurse {{\n")
            }
            _ => format!("define {linkage} void @{name}(i32 %x) noinline norecurse {{\n"),
        };
        // Sizes lie far from the default limit, so that saved registers do not decide the verdict.
        match self.rng.u8(..6) {
            0 => body += &buffer(self.rng.u64(1500..4000)),
            1..4 => body += &buffer(self.rng.u64(4..40)),
            _ => {}
        }
        let is_last = position + 1 == self.is_wide.len();
        let count = if is_last { 0 } else { self.rng.usize(usize::from(position == 0)..3) };
        let ends_in_tail_call = position > 0 && count > 0 && self.rng.u8(..3) == 0;
        let calls = (1..=count)
            .map(|call| self.call(position, ends_in_tail_call && call == count, &mut body))
            .collect();
        writeln!(text, "{body}ret void\n}}").unwrap();
        Function { name, calls, ends_in_tail_call }
    }

    fn call(&mut self, caller: usize, is_tail: bool, body: &mut String) -> Vec<usize> {
        let first = self.rng.usize(caller + 1..self.is_wide.len());
        let alike = Vec::from_iter(
            (caller + 1..self.is_wide.len()).filter(|&other| self.is_wide[other] == self.is_wide[first]),
        );
        let arguments =
            if self.is_wide[first] { format!("i32 %x, {WIDE} zeroinitializer") } else { "i32 %x".into() };
        let marker = if is_tail { "tail " } else { "" };
        if self.rng.bool() {
            writeln!(body, "{marker}call void @f{first}({arguments})").unwrap();
            return vec![first];
        }
        self.names += 1;
        let id = format!("t{}", self.names);
        let entries: Vec<usize> = (0..4).map(|_| alike[self.rng.usize(..alike.len())]).collect();
        let index = if self.rng.bool() {
            format!("%{id}.i = call i32 @llvm.amdgcn.workitem.id.x()")
        } else {
            format!("%{id}.i = call i32 asm sideeffect \"s_mov_b32 $0, m0\", \"=s\"()")
        };
        let call =
            format!("%{id}.f = load ptr, ptr addrspace(4) %{id}.at\n{marker}call void %{id}.f({arguments})");
        let way = self.rng.u8(..if is_tail { 6 } else { 7 });
        writeln!(body, "{index}\n{}", self.index_table(way, &id, &entries, &call)).unwrap();
        entries
    }

    /// Defines a table of `entries`, and gives the code that sets `%ID.at` from `%ID.i` and makes the `call`.
    fn index_table(&mut self, way: u8, id: &str, entries: &[usize], call: &str) -> String {
        let list = |entries: &[usize]| {
            let pointers = Vec::from_iter(entries.iter().map(|entry| format!("ptr @f{entry}")));
            format!("[{} x ptr] [{}]", entries.len(), pointers.join(", "))
        };
        let mut define = |name: &str, value: &str| {
            writeln!(self.tables, "@{name} = internal addrspace(4) constant {value}").unwrap()
        };
        let element = |ty: &str, base: &str, indices: &str| {
            format!("%{id}.at = getelementptr inbounds {ty}, ptr addrspace(4) {base}, {indices}")
        };
        let (table, index) = (format!("@{id}"), format!("i32 %{id}.i"));
        let address = match way {
            0 => {
                define(id, &list(entries));
                element("ptr", &table, &index)
            }
            1 => {
                define(id, &format!("[2 x [2 x ptr]] [{}, {}]", list(&entries[..2]), list(&entries[2..])));
                element("[2 x ptr]", &table, &format!("{index}, i32 %x"))
            }
            2 | 3 => {
                define(id, &list(entries));
                let offset = if way == 2 { 8 } else { -8 };
                element("ptr", &format!("getelementptr (i8, ptr addrspace(4) {table}, i64 {offset})"), &index)
            }
            4 => {
                let row = |entry| format!("{{ i64, i64, ptr }} {{ i64 7, i64 0, ptr @f{entry} }}");
                define(
                    id,
                    &format!(
                        "[4 x {{ i64, i64, ptr }}] [{}]",
                        Vec::from_iter(entries.iter().map(row)).join(", ")
                    ),
                );
                element("{ i64, i64, ptr }", &table, &format!("{index}, i32 2"))
            }
            5 => {
                define(id, &list(&entries[..2]));
                define(&format!("{id}b"), &list(&entries[2..]));
                let choice = format!(
                    "%{id}.c = icmp ugt {index}, 5\n%{id}.t = select i1 %{id}.c, ptr addrspace(4) {table}, ptr addrspace(4) {table}b"
                );
                format!("{choice}\n{}", element("ptr", &format!("%{id}.t"), "i32 %x"))
            }
            _ => {
                define(id, &list(entries));
                return format!(
                    "br label %{id}.before\n{id}.before:\nbr label %{id}.loop\n{id}.loop:
                    %{id}.n = phi i32 [0, %{id}.before], [%{id}.next, %{id}.loop]\n{}\n{call}
                    %{id}.next = add i32 %{id}.n, 1\n%{id}.more = icmp ult i32 %{id}.next, 4
                    br i1 %{id}.more, label %{id}.loop, label %{id}.after\n{id}.after:",
                    element("ptr", &table, &format!("i32 %{id}.n"))
                );
            }
        };
        format!("{address}\n{call}")
    }
}
