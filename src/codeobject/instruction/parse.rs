//! From an instruction's text to an [`Instruction`].

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::mnemonics::{Field, Mnemonic, Operation, UNLISTED, without_encoding};
use super::operand::number;
use super::{Addressing, ExecChange, Instruction, Kind, MemoryKind, Operand, Outstanding, vectors};

/// `s_trap 2` aborts. The other traps, such as a debugger's, come back.
const ABORT: Operand = Operand::Constant(2);
const ALL_LANES: Operand = Operand::Constant(u32::MAX);

/// One instruction, or two that are issued together, in an order that has the same effect.
#[derive(Debug, Clone)]
pub struct Issued {
    /// Of a pair, it has the `reads` and `writes` of both, since both read before either writes.
    pub first: Rc<Instruction>,
    pub second: Option<Rc<Instruction>>,
}

/// It remembers what the tables say of each mnemonic.
#[derive(Default)]
pub struct Parser {
    mnemonics: FxHashMap<Box<str>, Mnemonic>,
}

struct Operands<'a> {
    values: [Operand; 5],
    /// What follows the last operand, such as `offset:16 glc`.
    modifiers: &'a str,
}

impl Parser {
    pub fn parse(&mut self, mnemonic: &str, operands: &str) -> Issued {
        if !mnemonic.starts_with("v_dual_") {
            return Issued { first: self.single(mnemonic, operands).into(), second: None };
        }
        let (own_operands, other) = operands.split_once("::").unwrap_or((operands, ""));
        let (other_mnemonic, other_operands) = other.trim().split_once(' ').unwrap_or_default();
        let mut first = self.single(mnemonic, own_operands.trim());
        let mut second = self.single(other_mnemonic, other_operands);
        if second.sources.contains(&first.results[0]) {
            // If each reads what the other writes, no order is right, and one value is given up.
            if first.sources.contains(&second.results[0]) {
                first.kind = Kind::Other;
            }
            std::mem::swap(&mut first, &mut second);
        }
        first.reads = [first.reads, std::mem::take(&mut second.reads)].concat().into();
        first.writes = [first.writes, std::mem::take(&mut second.writes)].concat().into();
        Issued { first: first.into(), second: Some(second.into()) }
    }

    fn single(&mut self, mut name: &str, text: &str) -> Instruction {
        let operands = Operands::of(text);
        // Up to gfx8, the addition with a carry has the name that later went to the one without.
        if operands.values[3] != Operand::Absent && without_encoding(name) == "v_add_u32" {
            name = "v_add_co_u32";
        }
        let mnemonic = self.look_up(name);
        let mut instruction = operands.fill(mnemonic.operation).unwrap_or_else(|| operands.unlisted());
        instruction.exec = exec_change(&mnemonic, &instruction, &operands);
        instruction.memory = match mnemonic.memory {
            Some(MemoryKind::Lds) if operands.has("gds") => Some(MemoryKind::Crossbar),
            memory => memory,
        };
        refine(&mut instruction, name, text, &operands);
        let (reads, writes) = vectors::used(mnemonic.first_operand, text, operands.modifiers);
        Instruction { reads: reads.into(), writes: writes.into(), ..instruction }
    }

    fn look_up(&mut self, name: &str) -> Mnemonic {
        match self.mnemonics.get(name) {
            Some(&known) => known,
            None => *self.mnemonics.entry(name.into()).or_insert(Mnemonic::look_up(name)),
        }
    }
}

impl<'a> Operands<'a> {
    fn of(text: &'a str) -> Self {
        let mut parts = text.split(',').map(Operand::parse);
        let values = std::array::from_fn(|_| parts.next().unwrap_or_default());
        let end_of_operands = text.as_bytes().windows(2).position(|two| two[0] != b',' && two[1] == b' ');
        Self { values, modifiers: end_of_operands.map_or("", |at| &text[at + 2..]) }
    }

    fn has(&self, modifier: &str) -> bool {
        self.modifiers.split(' ').any(|word| word == modifier)
    }

    fn offset(&self) -> i32 {
        let stated = self.modifiers.split(' ').find_map(|word| number(word.strip_prefix("offset:")?));
        stated.unwrap_or(0).cast_signed()
    }

    /// `None` if the operands do not fit the row.
    fn fill(&self, (kind, [one, two], [first, second, third]): Operation) -> Option<Instruction> {
        // A load into LDS has one operand fewer than the row expects.
        if self.has("lds") {
            return None;
        }
        let results = [self.field(one)?, self.field(two)?];
        let sources = [self.field(first)?, self.field(second)?, self.field(third)?];
        Some(Instruction { kind, results, sources, ..self.unlisted() })
    }

    fn unlisted(&self) -> Instruction {
        let (kind, results, sources) = UNLISTED;
        Instruction {
            kind,
            results: results.map(|field| self.field(field).unwrap_or_default()),
            sources: sources.map(|field| self.field(field).unwrap_or_default()),
            offset: 0,
            exec: None,
            memory: None,
            reads: Box::default(),
            writes: Box::default(),
        }
    }

    fn field(&self, field: Field) -> Option<Operand> {
        Some(match field {
            Field::At(position) => self.values[position],
            Field::Short(position) => Operand::Constant(short(self.values[position]).cast_unsigned()),
            Field::Words(position) => Operand::Constant((4 * short(self.values[position])).cast_unsigned()),
            Field::PowerOfTwo(position) => match self.values[position] {
                Operand::Constant(bits @ ..31) => Operand::Constant(1 << bits),
                _ => return None,
            },
            Field::Number(number) => Operand::Constant(number),
            Field::Scale if self.has("scale_offset") => {
                Operand::Constant(4 * self.values[0].registers().len() as u32)
            }
            Field::Scale => Operand::Constant(1),
            Field::Unknown => Operand::Other,
            Field::Absent => Operand::Absent,
        })
    }
}

/// A constant's low 16 bits, with their sign. In assembly a label can stand there, which gives 0.
fn short(operand: Operand) -> i32 {
    match operand {
        Operand::Constant(bits) => i32::from(bits as i16),
        _ => 0,
    }
}

fn exec_change(
    mnemonic: &Mnemonic,
    instruction: &Instruction,
    operands: &Operands<'_>,
) -> Option<ExecChange> {
    let reads_exec = instruction.sources[0] == Operand::Exec;
    let change = match mnemonic.implied_exec {
        Some(ExecChange::Compare) => return Some(ExecChange::Compare),
        Some(change) => change,
        None if instruction.results[0] == Operand::Exec && reads_exec => mnemonic.named_exec.0?,
        None if instruction.results[0] == Operand::Exec => mnemonic.named_exec.1,
        None if reads_exec && instruction.kind == Kind::Copy && instruction.results[0].span().is_none() => {
            return Some(ExecChange::Save);
        }
        None => return None,
    };
    let last = operands.values.into_iter().rfind(|&operand| operand != Operand::Absent);
    Some(if last == Some(ALL_LANES) { ExecChange::All } else { change })
}

/// Adds what depends on more than the mnemonic.
fn refine(instruction: &mut Instruction, name: &str, text: &str, operands: &Operands<'_>) {
    let Instruction { kind, results, sources, offset, exec, .. } = instruction;
    match (&mut *kind, sources[0]) {
        (Kind::Branch | Kind::BranchIf(_) | Kind::CallRelative, Operand::Constant(bytes)) => {
            *offset = bytes.cast_signed()
        }
        // `s_add_pc_i64` by a register.
        (Kind::Branch, _) => {
            *kind = Kind::Jump;
            sources[0] = Operand::Other;
        }
        (Kind::Trap, code) if code != ABORT => *kind = Kind::Other,
        (Kind::IndexSource(is_on), _) => *is_on &= text.contains("SRC0"),
        (Kind::Wait(outstanding), _) => *outstanding = after_wait(name, text),
        (Kind::Load, base) => {
            *offset = operands.offset();
            // With no scalar base, the vector register holds the whole address.
            if base == Operand::Absent {
                sources.swap(0, 1);
            }
        }
        (Kind::LoadStack(addressing) | Kind::StoreStack(addressing), _) => {
            *offset = operands.offset();
            if let Addressing::Buffer(descriptor) = addressing {
                *descriptor = operands.values[2].registers().start;
            }
            // The lane's operand is then an index, and no offset.
            if operands.has("idxen") || operands.has("scale_offset") {
                sources[0] = Operand::Other;
            }
        }
        // From gfx10 on, `v_cmpx` has no result but EXEC.
        _ if *exec == Some(ExecChange::Compare) && operands.values[2] == Operand::Absent => {
            *sources = [results[0], sources[0], Operand::Absent];
            results[0] = Operand::Absent;
        }
        _ => {}
    }
}

/// A wait that is not understood is taken to be for everything.
fn after_wait(name: &str, text: &str) -> Outstanding {
    let named =
        |counter: &str| text.split_once(counter).and_then(|(_, rest)| rest.split(')').next()?.parse().ok());
    let [low, high, ..] = number(text.rsplit(' ').next().unwrap_or_default()).unwrap_or(0).to_le_bytes();
    let (device, lds) = match name {
        "s_waitcnt" if text.contains("cnt(") => (named("vmcnt("), named("lgkmcnt(")),
        "s_wait_loadcnt" => (Some(low), None),
        "s_wait_dscnt" | "s_wait_storecnt_dscnt" => (None, Some(low)),
        "s_wait_loadcnt_dscnt" => (Some(high), Some(low)),
        "s_waitcnt_vscnt" | "s_waitcnt_depctr" | "s_wait_alu" | "s_wait_kmcnt" | "s_wait_storecnt"
        | "s_wait_expcnt" | "s_wait_xcnt" => (None, None),
        _ => (Some(0), Some(0)),
    };
    Outstanding { device, lds }
}
