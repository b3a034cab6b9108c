%% SPDX-License-Identifier: MIT OR GPL-2.0-or-later
%% The reference transition over terms. -DMUTANT=NAME builds a faulty one for the gate to catch.
-module(step).
-export([new/1, fresh_digest/0, step/4, generation/1, fields/1]).
-export_type([lineage/0, op/0, digest/0]).

-compile({inline, [evolve/3, check_generation/2, copy_out/3, fold/3, possession_code/1]}).

-ifndef(MUTANT).
-define(MUTANT, none).
-endif.

-record(lineage, {
    context :: non_neg_integer(),
    possession = vacant :: vacant | attached,
    generation = 0 :: non_neg_integer(),
    transitions = 0 :: non_neg_integer(),
    %% The step carries these into each new term, and never changes them.
    evidence :: tuple(),
    ring :: tuple()
}).

-opaque lineage() :: #lineage{}.
-type op() :: attach | detach.
-type digest() :: 0..16#ffffffff.
-type verdict() :: {0, 0} | {1, 4} | {2, 6}.

-define(ADMITTED, {0, 0}).
-define(WRONG_GENERATION, {1, 4}).
-define(BAD_POSSESSION, {2, 6}).

-spec new(non_neg_integer()) -> lineage().
new(Context) ->
    #lineage{
        context = Context,
        evidence = erlang:make_tuple(14, Context + 1),
        ring = erlang:make_tuple(21, bnot Context)
    }.

-spec fresh_digest() -> digest().
fresh_digest() -> 16#811c9dc5.

-spec generation(lineage()) -> non_neg_integer().
generation(#lineage{generation = Generation}) -> Generation.

%% Possession, generation and transitions, as the protocol prints them.
-spec fields(lineage()) -> [non_neg_integer(), ...].
fields(#lineage{possession = Possession, generation = Generation, transitions = Transitions}) ->
    [possession_code(Possession), Generation, Transitions].

%% Applies Op, or refuses it and returns the lineage as it was. Folds the outcome either way.
-spec step(lineage(), op(), non_neg_integer(), digest()) -> {verdict(), lineage(), digest()}.
step(Lineage, Op, GenAtAttach, Digest) ->
    {Verdict, Copy} = evolve(Lineage, Op, GenAtAttach),
    After = copy_out(Verdict, Copy, Lineage),
    {Verdict, After, fold(Digest, Verdict, After)}.

%% A refusal's copy is already changed: only the copy-out rule protects the original.
-spec evolve(lineage(), op(), non_neg_integer()) -> {verdict(), lineage()}.
evolve(#lineage{possession = vacant, transitions = T} = Lineage, attach, _) ->
    {?ADMITTED, Lineage#lineage{possession = attached, transitions = T + 1}};
evolve(#lineage{possession = attached, generation = G, transitions = T} = Lineage, detach, Given) ->
    Copy = Lineage#lineage{possession = vacant, generation = G + 1, transitions = T + 1},
    {check_generation(Given, G), Copy};
evolve(Lineage, _, _) ->
    {?BAD_POSSESSION, Lineage}.

-spec check_generation(non_neg_integer(), non_neg_integer()) -> {0, 0} | {1, 4}.
-if(?MUTANT =/= skip_generation_check).
check_generation(Generation, Generation) -> ?ADMITTED;
check_generation(_, _) -> ?WRONG_GENERATION.
-else.
check_generation(_, _) -> ?ADMITTED.
-endif.

-spec copy_out(verdict(), lineage(), lineage()) -> lineage().
-if(?MUTANT =/= skip_copy_out).
copy_out(?ADMITTED, Copy, _) -> Copy;
copy_out(_, _, Original) -> Original.
-else.
copy_out(_, Copy, _) -> Copy.
-endif.

%% The product is under 2^57, so it stays a small integer and the fold allocates nothing.
-spec fold(digest(), verdict(), lineage()) -> digest().
-if(?MUTANT =/= skip_fold).
fold(Digest, {Code, Reason}, #lineage{context = C, possession = P} = After) ->
    #lineage{generation = G, transitions = T} = After,
    Word = Code + 4 * Reason + 32 * possession_code(P) + 64 * C + 8191 * G + 131071 * T,
    ((Digest bxor (Digest bsr 15)) * 16777619 + Word) band 16#ffffffff.
-else.
fold(Digest, _, _) -> Digest.
-endif.

-spec possession_code(vacant | attached) -> 0 | 1.
possession_code(vacant) -> 0;
possession_code(attached) -> 1.
