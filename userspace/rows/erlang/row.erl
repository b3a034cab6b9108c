%% SPDX-License-Identifier: MIT OR GPL-2.0-or-later
%% ref-erlang: the reference step behind the lines protocol (docs/adding-a-row.md).
%% row.script boots the VM without OTP's libraries, so only built-in functions can be called here.
-module(row).
-export([main/0]).

-type table() :: [step:lineage()].
-type state() :: {table(), step:digest()}.

-spec main() -> no_return().
main() ->
    serve(open_port({fd, 0, 1}, [binary, {line, 128}, eof]), {[], step:fresh_digest()}).

-spec serve(port(), state()) -> no_return().
serve(Port, State) ->
    receive
        {Port, {data, {eol, Request}}} ->
            [Verb | Numbers] = binary:split(Request, <<" ">>, [global]),
            {Reply, Next} = answer(Verb, [binary_to_integer(N) || N <- Numbers], State),
            port_command(Port, [Reply, $\n]),
            serve(Port, Next);
        {Port, eof} ->
            port_command(Port, ["vmhwm ", vmhwm(), $\n]),
            halt(0)
    end.

-spec answer(binary(), [integer()], state()) -> {iodata(), state()}.
answer(<<"begin">>, [N], _) ->
    {"ready", {fresh(0, N), step:fresh_digest()}};
answer(<<"attach">>, [Context], State) ->
    apply_op(attach, Context, 0, State);
answer(<<"detach">>, [Context, GenAtAttach], State) ->
    apply_op(detach, Context, GenAtAttach, State);
answer(<<"record">>, [Context], {Table, _} = State) ->
    Term = term_to_binary(element(Context + 1, list_to_tuple(Table))),
    {["record ", hex(Term)], State};
answer(<<"bench">>, [Iters], {Table, Digest}) ->
    {_, Folded} = State = bench(Iters, Table, [], Digest),
    {["done ", hex(<<Folded:32>>)], State}.

-spec fresh(non_neg_integer(), non_neg_integer()) -> table().
fresh(N, N) -> [];
fresh(Context, N) -> [step:new(Context) | fresh(Context + 1, N)].

-spec apply_op(step:op(), non_neg_integer(), non_neg_integer(), state()) -> {iodata(), state()}.
apply_op(Op, Context, GenAtAttach, {Table, Digest}) ->
    Slots = list_to_tuple(Table),
    {{Code, Reason}, After, Folded} =
        step:step(element(Context + 1, Slots), Op, GenAtAttach, Digest),
    Numbers = [[integer_to_binary(N), $\s] || N <- [Code, Reason | step:fields(After)]],
    Next = {tuple_to_list(setelement(Context + 1, Slots, After)), Folded},
    {["outcome ", Numbers, hex(<<Folded:32>>)], Next}.

-spec bench(non_neg_integer(), table(), table(), step:digest()) -> state().
bench(0, Table, [], Digest) ->
    {Table, Digest};
bench(Iters, [Lineage | Rest], Done, Digest) ->
    {_, Attached, Half} = step:step(Lineage, attach, 0, Digest),
    {_, Vacant, Folded} = step:step(Attached, detach, step:generation(Attached), Half),
    bench(Iters, Rest, [Vacant | Done], Folded);
bench(Iters, [], Done, Digest) ->
    bench(Iters - 1, lists:reverse(Done, []), [], Digest).

-spec hex(binary()) -> binary().
hex(Bytes) ->
    <<<<(binary:at(<<"0123456789abcdef">>, Digit))>> || <<Digit:4>> <= Bytes>>.

-spec vmhwm() -> binary().
vmhwm() ->
    {ok, Status, _} = erl_prim_loader:get_file("/proc/self/status"),
    [_, Rest] = binary:split(Status, <<"VmHWM:">>),
    hd(binary:split(Rest, [<<" ">>, <<"\t">>], [global, trim_all])).
