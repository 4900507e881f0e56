# A program in the PS3's format. It prints through the system and through imports, and exits with status 7.
# Its data lies far above its code, as a game's does. With MISSING it calls an import that nothing defines.

.macro address register, label
    lis \register,\label@h
    ori \register,\register,\label@l
.endm

.macro import name, hash
    .text
\name:
    address 12,slot_\name
    lwz 12,0(12)
    std 2,40(1)
    lwz 0,0(12)
    lwz 2,4(12)
    mtctr 0
    bctr
    .section .rodata.sceFNID,"a"
    .long \hash
    .section .data.sceFStub,"aw"
slot_\name: .long \name
.endm

.macro call name
    bl \name
    ld 2,40(1)
.endm

.section .rodata.sceFNID,"a"
hashes:
.section .data.sceFStub,"aw"
slots:
import sys_process_exit, 0xe6f2c1e7
import greet, GREET_HASH
import scale, 0x0badcafe
import missing, 0x12345678

.section .opd,"aw"
.globl _start
_start: .long start, toc
print_descriptor: .long print, toc

.section .got,"aw"
toc: .long table, text, print_descriptor

.text
# r3: text, r4: length
print:
    mr 5,4
    mr 4,3
    li 3,0
    addi 6,1,-8
    li 11,403
    sc
    lwz 3,-8(1)
    blr

start:
    stdu 1,-128(1)
    li 31,0
next:
    lwz 11,0(2)
    rlwinm 9,31,2,22,29
    lwzx 0,9,11
    extsw 0,0
    add 0,0,11
    mtctr 0
    bctr
table: .long by_pointer - table, from_heap - table, by_import - table, finish - table

by_pointer:
    lwz 3,4(2)
    li 4,6
    lwz 9,8(2)
    lwz 0,0(9)
    std 2,40(1)
    mtctr 0
    lwz 2,4(9)
    bctrl
    ld 2,40(1)
    mr 30,3
    b step

from_heap:
    lis 3,1
    li 4,0x200
    addi 5,1,112
    li 11,348
    sc
    lwz 3,112(1)
    addi 3,3,1
    address 9,0x50533320
    stw 9,0(3)
    li 4,4
    bl print
    b step

by_import:
    lwz 3,4(2)
    addi 3,3,6
    call greet
    mr 4,3
    address 9,half
    lfs 1,0(9)
    call scale
    fctiwz 1,1
    stfd 1,112(1)
    lwz 9,116(1)
    add 30,30,9
step:
    addi 31,31,1
    b next

finish:
.ifdef MISSING
    call missing
.endif
    mr 3,30
    call sys_process_exit
    trap

.data
text: .asciz "Hello world"
.balign 4
half: .float 0.5

.section .rodata.sceResident,"a"
library: .asciz "testLibrary"
.section .lib.stub,"a"
.balign 4
records:
    .short 0x2c00, 1, 9, 4
    .long 0, 0, library, hashes, slots, 0, 0, 0, 0
records_end:
.section .sys_proc_prx_param,"a"
.long 0x40, 0x1b434cec, 4, 0, 0, 0, records, records_end
.space 32
