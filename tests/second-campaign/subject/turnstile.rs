// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
//! A no_std image with a row of turnstiles for contexts. Its frames are in turnstile.abi.json.
#![no_std]
#![no_main]

use core::arch::{asm, global_asm};
use core::ptr::addr_of_mut;

const READ: usize = 0;
const WRITE: usize = 1;
const EXIT: usize = 60;

const POWER_ON: u16 = 0x0b00;
const INSTALL: u16 = 0x0b10;
const ENTER: u16 = 0x0e01;
const LEAVE: u16 = 0x0e02;
const RUSH_HOUR: u16 = 0x7001;
const INSPECT: u16 = 0x7002;

type Answer = [u8; 2];
const PASSED: Answer = [0, 0];
const OLD_TICKET: Answer = [1, 4];
const LOCKED: Answer = [2, 6];
const MISUSE: Answer = [9, 9];

/// The table's size comes from the environment of the build: one digit.
const GATES: usize = (env!("GATES").as_bytes()[0] - b'0') as usize;

#[derive(Default)]
#[repr(C)]
struct Request {
    ticket: u64,
    amount: u32,
    unused: [u8; 32],
    gate: u16,
    verb: u16,
}

#[derive(Default)]
#[repr(C)]
struct Reply {
    words: [u64; 3],
    unused: [u8; 5],
    occupied: u8,
    answer: Answer,
}

/// Turns, ticket, occupied, and two words that say where the gate stands.
type Gate = [u64; 5];
const TURNS: usize = 0;
const TICKET: usize = 1;
const OCCUPIED: usize = 2;

static mut TABLE: [Gate; GATES] = [[0; 5]; GATES];

struct Station {
    gates: &'static mut [Gate; GATES],
    powered: usize,
    installed: usize,
    log: u64,
}

/// `ticket` is None to enter. The log is FNV-1a, 64 bits wide.
#[inline(never)]
fn turn(gate: &mut Gate, ticket: Option<u64>, log: &mut u64) -> Answer {
    let mut draft = *gate;
    draft[TURNS] += 1;
    draft[OCCUPIED] ^= 1;
    let answer = match ticket {
        None if gate[OCCUPIED] == 0 => PASSED,
        Some(shown) if gate[OCCUPIED] == 1 => {
            draft[TICKET] += 1;
            if shown == gate[TICKET] || cfg!(skip_generation_check) {
                PASSED
            } else {
                OLD_TICKET
            }
        }
        _ => LOCKED,
    };
    if answer[0] == 0 || cfg!(skip_copy_out) {
        *gate = draft;
    }
    for byte in [answer[0], answer[1], gate[TURNS] as u8] {
        *log = (*log ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    }
    answer
}

impl Station {
    fn rush_hour(&mut self, rounds: u32) -> Option<()> {
        for _ in 0..rounds {
            for gate in self.gates.get_mut(..self.installed)? {
                turn(gate, None, &mut self.log);
                turn(gate, Some(gate[TICKET]), &mut self.log);
            }
        }
        Some(())
    }

    fn serve_gate(&mut self, request: &Request, reply: &mut Reply) -> Option<()> {
        let installed = self.gates.get_mut(..self.installed)?;
        let gate = installed.get_mut(usize::from(request.gate))?;
        if request.verb == INSPECT {
            let word = |i| gate.get(request.amount as usize / 8 + i).copied();
            reply.words = [word(0)?, word(1).unwrap_or(0), 0];
        } else {
            let ticket = (request.verb == LEAVE).then_some(request.ticket);
            reply.answer = turn(gate, ticket, &mut self.log);
            reply.words = [gate[TURNS], gate[TICKET], self.log];
            reply.occupied = gate[OCCUPIED] as u8;
        }
        Some(())
    }

    /// None is a misuse.
    fn serve(&mut self, request: &Request, reply: &mut Reply) -> Option<()> {
        let amount = request.amount as usize;
        match request.verb {
            POWER_ON if self.powered == 0 && amount <= GATES => self.powered = amount,
            INSTALL if self.installed < self.powered => {
                *self.gates.get_mut(self.installed)? = [0, 0, 0, self.installed as u64, 0x5747];
                self.installed += 1;
            }
            ENTER | LEAVE | INSPECT => self.serve_gate(request, reply)?,
            RUSH_HOUR => self.rush_hour(request.amount)?,
            _ => return None,
        }
        Some(())
    }
}

/// Safety: the kernel must be allowed to do to `size` bytes at `address` what `number` does.
unsafe fn syscall(number: usize, fd: usize, address: usize, size: usize) -> usize {
    let result;
    asm!("syscall", inlateout("rax") number => result, in("rdi") fd, in("rsi") address,
        in("rdx") size, out("rcx") _, out("r11") _);
    result
}

fn exit(status: usize) -> ! {
    loop {
        // Safety: exit touches no memory.
        unsafe { syscall(EXIT, status, 0, 0) };
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    exit(101)
}

// The call leaves the stack aligned as a function expects it.
global_asm!(".globl _start", "_start: call open_station");

#[no_mangle]
extern "C" fn open_station() -> ! {
    let mut station = Station {
        // Safety: this is the only reference to TABLE.
        gates: unsafe { &mut *addr_of_mut!(TABLE) },
        powered: 0,
        installed: 0,
        log: 0xcbf2_9ce4_8422_2325,
    };
    loop {
        let (mut request, mut reply) = (Request::default(), Reply::default());
        // Safety: any 48 bytes are a Request. A pipe delivers a write this small whole.
        match unsafe { syscall(READ, 0, addr_of_mut!(request) as usize, 48) } {
            48 => {}
            0 => exit(0),
            _ => exit(1),
        }
        if station.serve(&request, &mut reply).is_none() {
            reply.answer = MISUSE;
        }
        // Safety: a Reply is 32 bytes with no padding.
        unsafe { syscall(WRITE, 1, addr_of_mut!(reply) as usize, 32) };
    }
}
