// SPDX-License-Identifier: MIT OR GPL-2.0-or-later

package main

import "unsafe"

// A build tag sets the constant mutant to one of these. The tests on it fold away.
const (
	none = iota
	skipCopyOut
	skipGenerationCheck
	skipFold
)

const freshDigest uint32 = 0x811c9dc5

type op int

const (
	attach op = iota
	detach
)

const (
	vacant = iota
	attached
)

type lineage struct {
	context     uint64
	possession  uint64
	generation  uint64
	transitions uint64
	// The step carries these through its copy, and never changes them.
	evidence [14]uint64
	ring     [21]uint64
}

// record is a lineage's bytes. The contract's record is 312 of them.
type record [312]byte

var _ record = [unsafe.Sizeof(lineage{})]byte{}

// verdict is a code and a reason, one byte each.
type verdict uint16

const (
	admitted        verdict = 0
	wrongGeneration verdict = 1<<8 | 4
	badPossession   verdict = 2<<8 | 6
)

func (v verdict) code() uint64   { return uint64(v >> 8) }
func (v verdict) reason() uint64 { return uint64(v & 0xff) }

func newLineage(context uint64) lineage {
	l := lineage{context: context}
	// Not zeros, so that a copy that loses a word shows in the record.
	for i := range l.evidence {
		l.evidence[i] = context + uint64(i) + 1
	}
	for i := range l.ring {
		l.ring[i] = ^(context + uint64(i))
	}
	return l
}

func (l *lineage) record() *record {
	return (*record)(unsafe.Pointer(l))
}

// evolve changes l before its last check: only the copy-out rule protects the original.
func (l *lineage) evolve(o op, genAtAttach uint64) verdict {
	if (o == attach) != (l.possession == vacant) {
		return badPossession
	}
	l.transitions++
	if o == attach {
		l.possession = attached
		return admitted
	}
	l.possession = vacant
	if genAtAttach != l.generation && mutant != skipGenerationCheck {
		return wrongGeneration
	}
	l.generation++
	return admitted
}

func fold(digest uint32, v verdict, after *lineage) uint32 {
	word := v.code() + 4*v.reason() + 32*after.possession + 64*after.context +
		8191*after.generation + 131071*after.transitions
	return (digest^digest>>15)*16777619 + uint32(word)
}

// step applies o, or refuses it and leaves l as it was. It folds the outcome either way.
//
//go:noinline
func step(l *lineage, o op, genAtAttach uint64, digest *uint32) verdict {
	working := *l
	v := working.evolve(o, genAtAttach)
	if v == admitted || mutant == skipCopyOut {
		*l = working
	}
	if mutant != skipFold {
		*digest = fold(*digest, v, l)
	}
	return v
}
