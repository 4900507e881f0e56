#!/usr/bin/env bash
# Writes the machines that `tta new` can make into the current folder. dsp6.adf and wide12.adf are not among them.
set -euo pipefail
tta=${TTA:-tta}

machine() {
    local name=$1 comment=$2
    shift 2
    "$tta" new --comment "$comment" --output "$name.adf" "$@"
}

machine one_bus "The smallest useful machine: one bus, one ALU, no multiplier" \
    --buses 1 --immediate 32 --reads 1
machine tiny "One bus, eight registers, shifts by one bit, no sub-word loads and no sign extension" \
    --buses 1 --immediate 32 --reads 1 --registers 8 --delay-slots 3 \
    remove-operation ALU shl,shr,shru,sxqw,sxhw add-operation ALU shr1_32,shru1_32 \
    remove-operation LSU ld16,ldu16,ld8,ldu8
machine small3 "Three buses and a multiplier" \
    --multipliers 1
machine big_endian "Four buses, big-endian, with a divider that is not pipelined" \
    --endian big --buses 4 --alus 2 --multipliers 1 --dividers 1 --registers 32 --delay-slots 3
machine word64 "Four buses of 64 bits" \
    --word 64 --buses 4 --multipliers 1 --registers 32
machine sparse "Four buses, thinly wired: many moves need a copy through a register" \
    --buses 4 --multipliers 1 --files 2 --registers 12 --reads 1 --immediate 8 \
    set-connections RF0.rd0 B0 set-connections RF0.wr0 B0,B1,B2 \
    set-connections RF1.rd0 B1,B2 set-connections RF1.wr0 B0,B1 \
    set-connections ALU.in1t B0,B3 set-connections ALU.in2 B1,B3 set-connections ALU.out1 B0,B3 \
    set-connections LSU.in1t B0,B3 set-connections LSU.in2 B2 set-connections LSU.out1 B2 \
    set-connections MUL B1 set-connections IO B2 set-connections BOOL,gcu B0 set-connections IU B0,B1
machine clustered "Two clusters of three buses, joined by the write ports of their register files" \
    --buses 6 --alus 2 --multipliers 2 --lsus 2 --files 2 \
    set-connections RF0.rd0,RF0.rd1,ALU0,MUL0,LSU0,IO,gcu B0,B1,B2 \
    set-connections RF1.rd0,RF1.rd1,ALU1,MUL1,LSU1 B3,B4,B5 \
    set-connections RF0.wr0 B0,B1,B2,B3 set-connections RF1.wr0 B0,B3,B4,B5
machine no_guards "No guards: conditions go to the branch operations bnz1 and bz1" \
    --multipliers 1 --predicates 0
machine port_guards "No guard registers: moves are guarded by the ALU's result port" \
    --multipliers 1 remove-file BOOL add-guard ALU.out1
machine guard_latency "A guard sees its register three cycles after the write" \
    --multipliers 1 set-control guard-latency=2 set-file BOOL guard-latency=1
machine no_call "No call operation and no delay slots: calls are jumps" \
    --multipliers 1 --delay-slots 0 remove-operation gcu call
machine relative_jumps "Every jump, call and branch is relative" \
    --multipliers 1 --predicates 0 \
    add-operation gcu jumpr,callr,bnzr,beqr,bner,bgtr,bgtur remove-operation gcu jump,call,bnz1,bz1
machine hardware_loop "Four buses and a hardware loop" \
    --buses 4 --alus 2 --multipliers 1 --registers 32 add-operation gcu hwloop
machine no_register "The multiplier's operand and result ports, and the second ALU's result port, have no latch" \
    --buses 4 --alus 2 --multipliers 1 set-port MUL.in2,MUL.out1,ALU1.out1 register=no
machine two_spaces "A second data space, address_space(1), and a store every other cycle in the first" \
    --buses 4 --multipliers 1 set-space data id=0 set-operation LSU st32,st16,st8 interval=2 \
    add-space scratch bytes=65536 id=1 add-unit SCRATCH lsu space=scratch latency=1

for bits in 128 512; do
    "$tta" edit --adf "$(dirname "$0")/dsp6.adf" --output "simd$bits.adf" add-vectors "$bits"
done
