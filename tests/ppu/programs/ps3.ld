ENTRY(_start)
PHDRS { code PT_LOAD FLAGS(5); data PT_LOAD FLAGS(6); empty PT_LOAD FLAGS(4); parameters 0x60000002; }
SECTIONS {
    . = 0x10000;
    .text : { *(.text) } :code
    .rodata : { *(.rodata.sceFNID) *(.rodata.*) . = ALIGN(4); *(.lib.stub) } :code
    .sys_proc_prx_param : { *(.sys_proc_prx_param) } :code :parameters
    . = 0x10000000;
    .opd : { *(.opd) } :data
    .got : { *(.got) } :data
    .data : { *(.data.sceFStub) *(.data) } :data
    /DISCARD/ : { *(.note.*) }
}
