// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
//! The reference transition as typestate: only a vacant locus has `attach`, and only an attachment
//! has `detach`. `--cfg skip_copy_out` and the like build a faulty step for the gate to catch.

pub const FRESH_DIGEST: u32 = 0x811c_9dc5;

#[derive(Clone, Copy)]
pub enum Op {
    Attach,
    Detach { gen_at_attach: u64 },
}

#[derive(Clone, Copy)]
#[repr(u64)]
pub enum Possession {
    Vacant,
    Attached,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Lineage {
    context: u64,
    pub possession: Possession,
    pub generation: u64,
    pub transitions: u64,
    /// The step carries this through its copy, and never changes it.
    evidence: [u64; 14],
}

// The contract's record without its ring.
const _: () = assert!(std::mem::size_of::<Lineage>() == 144);

/// Both are 0 for an admitted op.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Verdict {
    pub code: u32,
    pub reason: u32,
}

const ADMITTED: Verdict = Verdict { code: 0, reason: 0 };
const WRONG_GENERATION: Verdict = Verdict { code: 1, reason: 4 };
const BAD_POSSESSION: Verdict = Verdict { code: 2, reason: 6 };

struct VacantLocus<'a>(&'a mut Lineage);
struct LocusAttachment<'a>(&'a mut Lineage);

enum Locus<'a> {
    Vacant(VacantLocus<'a>),
    Attached(LocusAttachment<'a>),
}

impl<'a> VacantLocus<'a> {
    fn attach(self) -> LocusAttachment<'a> {
        self.0.transitions += 1;
        self.0.possession = Possession::Attached;
        LocusAttachment(self.0)
    }
}

impl<'a> LocusAttachment<'a> {
    /// Changes the lineage before its last check: only the copy-out rule protects the original.
    fn detach(self, gen_at_attach: u64) -> Result<VacantLocus<'a>, Verdict> {
        self.0.transitions += 1;
        self.0.possession = Possession::Vacant;
        if gen_at_attach != self.0.generation && !cfg!(skip_generation_check) {
            return Err(WRONG_GENERATION);
        }
        self.0.generation += 1;
        Ok(VacantLocus(self.0))
    }
}

impl Lineage {
    pub fn new(context: u64) -> Self {
        Self {
            context,
            possession: Possession::Vacant,
            generation: 0,
            transitions: 0,
            // Not zeros, so that a copy that loses a word shows in the record.
            evidence: std::array::from_fn(|i| context + i as u64 + 1),
        }
    }

    /// Every byte of the record: it has no padding.
    pub fn words(&self) -> impl Iterator<Item = u64> {
        let possession = self.possession as u64;
        [self.context, possession, self.generation, self.transitions]
            .into_iter()
            .chain(self.evidence)
    }

    fn locus(&mut self) -> Locus<'_> {
        match self.possession {
            Possession::Vacant => Locus::Vacant(VacantLocus(self)),
            Possession::Attached => Locus::Attached(LocusAttachment(self)),
        }
    }
}

fn evolve(copy: &mut Lineage, op: Op) -> Verdict {
    match (copy.locus(), op) {
        (Locus::Vacant(locus), Op::Attach) => {
            locus.attach();
            ADMITTED
        }
        (Locus::Attached(attachment), Op::Detach { gen_at_attach }) => {
            attachment.detach(gen_at_attach).err().unwrap_or(ADMITTED)
        }
        _ => BAD_POSSESSION,
    }
}

fn fold(digest: u32, verdict: Verdict, after: &Lineage) -> u32 {
    let word = u64::from(verdict.code + 4 * verdict.reason)
        + 32 * after.possession as u64
        + 64 * after.context
        + 8191 * after.generation
        + 131_071 * after.transitions;
    (digest ^ (digest >> 15))
        .wrapping_mul(16_777_619)
        .wrapping_add(word as u32)
}

/// Applies `op`, or refuses it and leaves the lineage as it was. Folds the outcome either way.
#[inline(never)]
pub fn step(lineage: &mut Lineage, op: Op, digest: &mut u32) -> Verdict {
    let mut copy = *lineage;
    let verdict = evolve(&mut copy, op);
    if verdict == ADMITTED || cfg!(skip_copy_out) {
        *lineage = copy;
    }
    if !cfg!(skip_fold) {
        *digest = fold(*digest, verdict, lineage);
    }
    verdict
}
