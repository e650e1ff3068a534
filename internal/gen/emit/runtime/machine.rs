// The machine that package program defines. Its machine.go names and explains the instructions.

use std::convert::TryFrom;

/// Why there is no such variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(pub &'static str);

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for Error {}

pub(super) struct Program {
    pub(super) code: &'static [u32],
    pub(super) texts: &'static [&'static str],
}

fn apply(op: u32, a: i64, b: i64) -> Option<i64> {
    let shift = u32::try_from(b).ok();
    match op {
        17 => Some((a == b).into()),
        18 => Some((a < b).into()),
        19 => Some(a & b),
        20 => Some(a | b),
        21 => Some(a ^ b),
        22 => a.checked_add(b),
        23 => a.checked_sub(b),
        24 => a.checked_mul(b),
        25 => a.checked_div(b),
        26 => (b != 0).then(|| a.wrapping_rem(b)),
        27 => a.checked_shl(shift?).filter(|n| n >> b == a),
        _ => a.checked_shr(shift?),
    }
}

fn is_plain(word: &str, reserved: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_name = |name: &str| name.chars().all(is_letter) && !reserved.contains(&format!(" {name} "));
    !word.is_empty() && word.split(|c| "<>(),.+- ".contains(c)).all(is_name)
}

impl Program {
    // The last of the registers are the stack of calls.
    pub(super) fn run(&self, mut pc: usize, given: &[i64], count: usize, words: &[&str]) -> Result<String, Error> {
        let mut registers = given.to_vec();
        registers.resize(count, 0);
        let (mut head, mut out) = (String::new(), String::with_capacity(8000));
        let (mut a, mut top, mut turns) = (0, count, 0);
        loop {
            let (op, n) = (self.code[pc] & 31, (self.code[pc] >> 5) as usize);
            pc += 1;
            match op {
                0 if top == count => return Ok(if head.is_empty() { out } else { head + &out }),
                0 => (pc, top) = (registers[top] as usize, top + 1), // return
                1 => out += self.texts[n],                           // text
                2 => out += &registers[n].to_string(),               // number
                3 => out += words[n],                                // word
                4 => (registers[top - 1], pc, top) = (pc as i64, n, top - 1), // call
                5 => pc += n,                                        // jump
                6 => pc += if a == 0 { n } else { 0 },               // jump if zero
                7 if turns + 1 < 4 << 20 && head.len() + out.len() < 64 << 20 => (pc, turns) = (pc - n, turns + 1),
                7 => {}                                                      // repeat
                8 => a = n as i64,                                           // constant
                9 => a = registers[n],                                       // load
                10 => registers[n] = a,                                      // store
                11 => a = (a == n as i64).into(),                            // equals
                12 => a = (words[a as usize] == self.texts[n]).into(),       // word is
                13 => a = is_plain(words[a as usize], self.texts[n]).into(), // word is plain
                14 => return Err(Error(self.texts[n])),                      // fail
                15 => head += &std::mem::take(&mut out),                     // end head
                16 => std::mem::swap(&mut head, &mut out),                   // swap
                29 => a = (registers[n >> 6] == (n & 63) as i64).into(),     // holds
                _ => {
                    if let Some(result) = apply(op, registers[n], a) {
                        (a, pc) = (result, pc + usize::from(op > 21));
                    }
                }
            }
        }
    }
}

// Bytes lets a struct be copied out with no unsafe code.
pub(super) trait Bytes {
    fn put(&self, out: &mut [u8]);
}

macro_rules! scalar_bytes {
    ($($t:ty)*) => {$(
        impl Bytes for $t {
            fn put(&self, out: &mut [u8]) {
                out[..std::mem::size_of::<$t>()].copy_from_slice(&self.to_le_bytes());
            }
        }
    )*};
}

scalar_bytes!(u16 u32 i32 f32);

impl<T: Bytes, const N: usize> Bytes for [T; N] {
    fn put(&self, out: &mut [u8]) {
        for (i, item) in self.iter().enumerate() {
            item.put(&mut out[i * std::mem::size_of::<T>()..]);
        }
    }
}
