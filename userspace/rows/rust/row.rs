// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
//! ref-rust: the reference step behind the lines protocol (docs/adding-a-row.md).

mod step;

use std::error::Error;
use std::{fs, io};

use step::{step, Lineage, Op, FRESH_DIGEST};

struct Row {
    table: Vec<Lineage>,
    digest: u32,
}

impl Row {
    fn new(n: u64) -> Self {
        Self {
            table: (0..n).map(Lineage::new).collect(),
            digest: FRESH_DIGEST,
        }
    }

    fn apply(&mut self, context: usize, op: Op) {
        let lineage = &mut self.table[context];
        let verdict = step(lineage, op, &mut self.digest);
        println!(
            "outcome {} {} {} {} {} {:08x}",
            verdict.code,
            verdict.reason,
            lineage.possession as u64,
            lineage.generation,
            lineage.transitions,
            self.digest
        );
    }

    fn print_record(&self, context: usize) {
        print!("record ");
        for word in self.table[context].words() {
            print!("{word:016x}");
        }
        println!();
    }

    fn bench(&mut self, iters: u64) {
        for _ in 0..iters {
            for lineage in &mut self.table {
                step(lineage, Op::Attach, &mut self.digest);
                let gen_at_attach = lineage.generation;
                step(lineage, Op::Detach { gen_at_attach }, &mut self.digest);
            }
        }
        println!("done {:08x}", self.digest);
    }

    fn answer(&mut self, request: &str) -> Result<(), Box<dyn Error>> {
        match request.split(' ').collect::<Vec<_>>()[..] {
            ["begin", n] => {
                *self = Self::new(n.parse()?);
                println!("ready");
            }
            ["attach", context] => self.apply(context.parse()?, Op::Attach),
            ["detach", context, generation] => {
                let gen_at_attach = generation.parse()?;
                self.apply(context.parse()?, Op::Detach { gen_at_attach });
            }
            ["record", context] => self.print_record(context.parse()?),
            ["bench", iters] => self.bench(iters.parse()?),
            _ => return Err(format!("unknown request: {request}").into()),
        }
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut row = Row::new(0);
    for request in io::stdin().lines() {
        row.answer(&request?)?;
    }
    let status = fs::read_to_string("/proc/self/status")?;
    let mut words = status.split_whitespace().skip_while(|&w| w != "VmHWM:");
    println!("vmhwm {}", words.nth(1).ok_or("no VmHWM in the status")?);
    Ok(())
}
