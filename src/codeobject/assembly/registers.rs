//! Where the addresses of functions are.
//!
//! An address is built in a pair of scalar registers. It may be copied, parked in the lanes of a vector
//! register, and spilled with that. Only its low half is followed.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::syntax::{integer, split_name};

/// The low half of the pair that holds the return address.
pub const RETURN_ADDRESS: u32 = 30;
/// More than a function keeps at once. It bounds the work for each block.
const MOST_ADDRESSES: usize = 256;
const SCALARS: &str = "s";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value<'a> {
    Address(&'a str),
    /// Where in the GOT the symbol's address can be loaded from.
    TableEntry(&'a str),
    ReturnAddress,
}

/// The scalar file, a vector register or a stack slot, and a register or lane within it.
type Cell<'a> = (&'a str, u32);

/// Shared until it is changed, since most blocks move no address.
#[derive(Clone, Default)]
pub struct Registers<'a>(Rc<BTreeMap<Cell<'a>, Value<'a>>>);

impl<'a> Registers<'a> {
    pub fn on_entry() -> Self {
        Self(Rc::new([((SCALARS, RETURN_ADDRESS), Value::ReturnAddress)].into()))
    }

    pub fn get(&self, scalar: &str) -> Option<Value<'a>> {
        self.0.get(&(SCALARS, scalars(scalar)?.0)).copied()
    }

    /// Keeps what `other` agrees on. Whether that changed anything.
    pub fn meet(&mut self, other: &Self) -> bool {
        let agrees = |cell: &Cell<'a>, value: &Value<'a>| other.0.get(cell) == Some(value);
        let changes =
            !Rc::ptr_eq(&self.0, &other.0) && !self.0.iter().all(|(cell, value)| agrees(cell, value));
        if changes {
            Rc::make_mut(&mut self.0).retain(|cell, value| agrees(cell, value));
        }
        changes
    }

    pub fn step(&mut self, mnemonic: &str, operands: &'a str) {
        let mut each = operands.splitn(3, ',').map(str::trim_ascii);
        let [first, second, rest] = [(); 3].map(|()| each.next().unwrap_or_default());
        let is = |start| mnemonic.starts_with(start);
        let lane = || u32::try_from(integer(rest)?).ok();
        let is_stack = |access| (is("buffer_") || is("scratch_")) && mnemonic.contains(access);
        // A stack slot is named by the operands that address it, without cache hints.
        let slot = || rest.split(" th:").next().unwrap_or(rest).trim_end_matches(" nv");
        match scalars(first) {
            Some(_) if is("s_cmp") || is("s_bitcmp") || is("s_store") => {}
            Some((low, high)) => {
                let value = match (mnemonic, self.get(second)) {
                    ("s_mov_b32" | "s_mov_b64", Some(copied)) => Some(copied),
                    ("v_readlane_b32", _) => lane().and_then(|lane| self.0.get(&(second, lane)).copied()),
                    (_, Some(Value::TableEntry(name))) if is("s_load_") => Some(Value::Address(name)),
                    _ => symbol_in(operands).map(|(_, value)| value),
                };
                (low..=high)
                    .for_each(|register| self.set((SCALARS, register), value.filter(|_| register == low)));
            }
            None if mnemonic == "v_writelane_b32" => {
                self.set((first, lane().unwrap_or(u32::MAX)), self.get(second))
            }
            None if is("v_accvgpr_") || is("v_mov_b32") => self.copy_lanes(first, second),
            None if is_stack("_load_") => self.copy_lanes(first, slot()),
            None if is_stack("_store_") => {
                self.copy_lanes(slot(), if is("buffer_") { first } else { second })
            }
            None => {}
        }
    }

    fn set(&mut self, cell: Cell<'a>, value: Option<Value<'a>>) {
        if self.0.get(&cell) != value.as_ref() {
            let cells = Rc::make_mut(&mut self.0);
            cells.remove(&cell);
            cells.extend(value.filter(|_| cells.len() < MOST_ADDRESSES).map(|value| (cell, value)));
        }
    }

    fn copy_lanes(&mut self, to: &'a str, from: &'a str) {
        let lanes = |holder| self.0.range((holder, 0)..=(holder, u32::MAX));
        let cleared = lanes(to).map(|(&(_, lane), _)| (lane, None));
        let copied = lanes(from).map(|(&(_, lane), &value)| (lane, Some(value)));
        for (lane, value) in cleared.chain(copied).collect::<Vec<_>>() {
            self.set((to, lane), value);
        }
    }
}

/// The symbol in an operand such as `f@rel32@lo+4` or `f@gotpcrel+4`, and what the instruction makes of it.
pub fn symbol_in(operands: &str) -> Option<(&str, Value<'_>)> {
    let last = operands.find('"').or_else(|| operands.rfind([' ', ',', '(']).map(|at| at + 1))?;
    let (name, rest) = split_name(&operands[last..]);
    let relocation = rest.strip_prefix('@').filter(|relocation| !relocation.contains("@hi"))?;
    let name = name.strip_suffix("$local").unwrap_or(name);
    Some((name, if relocation.starts_with("got") { Value::TableEntry(name) } else { Value::Address(name) }))
}

/// The first and last register of `s4` or `s[4:7]`.
pub fn scalars(operand: &str) -> Option<(u32, u32)> {
    let numbers = operand.strip_prefix('s')?.trim_start_matches('[').trim_end_matches(']');
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    Some((first.parse::<u8>().ok()?.into(), last.parse::<u8>().ok()?.into()))
}
