// SPDX-License-Identifier: MIT OR GPL-2.0-or-later

// ref-go: the reference step behind the lines protocol (docs/adding-a-row.md).
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
)

type row struct {
	table  []lineage
	digest uint32
}

func (r *row) begin(n uint64) {
	*r = row{make([]lineage, n), freshDigest}
	for context := range r.table {
		r.table[context] = newLineage(uint64(context))
	}
	fmt.Println("ready")
}

func (r *row) apply(o op, context, genAtAttach uint64) {
	l := &r.table[context]
	v := step(l, o, genAtAttach, &r.digest)
	fmt.Printf("outcome %d %d %d %d %d %08x\n",
		v.code(), v.reason(), l.possession, l.generation, l.transitions, r.digest)
}

func (r *row) bench(iters uint64) {
	table := r.table
	for ; iters > 0; iters-- {
		for context := range table {
			l := &table[context]
			step(l, attach, 0, &r.digest)
			step(l, detach, l.generation, &r.digest)
		}
	}
	fmt.Printf("done %08x\n", r.digest)
}

func number(word string) uint64 {
	value, err := strconv.ParseUint(word, 10, 64)
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func (r *row) answer(request string) {
	verb, rest, _ := strings.Cut(request, " ")
	first, second, _ := strings.Cut(rest, " ")
	switch verb {
	case "begin":
		r.begin(number(first))
	case "attach":
		r.apply(attach, number(first), 0)
	case "detach":
		r.apply(detach, number(first), number(second))
	case "record":
		fmt.Printf("record %x\n", r.table[number(first)].record()[:])
	case "bench":
		r.bench(number(first))
	default:
		log.Fatalf("unknown request: %s", request)
	}
}

func printVmHWM() {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		log.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	fmt.Println("vmhwm", strings.Fields(rest)[0])
}

func main() {
	var r row
	for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
		r.answer(requests.Text())
	}
	printVmHWM()
}
