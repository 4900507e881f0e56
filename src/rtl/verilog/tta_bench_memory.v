// A memory of any size, with any number of ports. It keeps only the pages that are used, in a hash table.
// The reads of one edge see none of its writes, and of two writes, the higher port wins.
module tta_bench_memory #(
    parameter IMAGE = "",
    parameter SPACE = 0,
    parameter PORTS = 1,
    parameter ADDRESS_BITS = 1,
    parameter MAUS = 1,
    parameter MAU_BITS = 8,
    parameter KEPT_BITS = ADDRESS_BITS < 7 ? 7 : ADDRESS_BITS < 21 ? ADDRESS_BITS : 21    // of the number of rows
) (
    input  wire clk,
    input  wire advances,
    input  wire is_after_host,
    input  wire [PORTS-1:0] request,
    input  wire [PORTS*ADDRESS_BITS-1:0] address,
    input  wire [PORTS*MAUS-1:0] write_mask,
    input  wire [PORTS*MAUS*MAU_BITS-1:0] write_data,
    output reg  [PORTS*MAUS*MAU_BITS-1:0] read_data
);
    localparam ROW_BITS = MAUS * MAU_BITS, PAGE_BITS = 6, SLOT_BITS = KEPT_BITS - PAGE_BITS;
    localparam JUNK_COPIES = ROW_BITS / 64 + 1;

    reg [ROW_BITS-1:0] rows [0:(1 << KEPT_BITS)-1];
    reg [63:0] pages [0:(1 << SLOT_BITS)-1];    // each one's number plus 1; 0 for a free slot
    reg [63:0] junk, next;
    reg [64*JUNK_COPIES-1:0] unused_junk;
    reg [ROW_BITS-1:0] row;
    reg [KEPT_BITS-1:0] place;
    integer page_count, file, port, mau, host_space, host_signal;

    // The table is this module's own, so blocking assignments to it race with nothing.
    /* verilator lint_off BLKSEQ */
    task make_junk;
        begin
            junk = (junk ^ (junk >> 29)) * 64'hbf58476d1ce4e5b9;
            unused_junk = {JUNK_COPIES{junk}};
            row = unused_junk[ROW_BITS-1:0];
        end
    endtask

    task find_place(input [63:0] wanted);
        reg [SLOT_BITS-1:0] slot;
        reg [63:0] page;
        integer i;
        begin
            page = (wanted >> PAGE_BITS) + 1;
            slot = page[SLOT_BITS-1:0];
            for (i = 0; i < 1 << SLOT_BITS && pages[slot] != page && pages[slot] != 0; i = i + 1)
                slot = slot + 1'b1;
            if (pages[slot] != page) begin
                if (page_count == 1 << SLOT_BITS) begin
                    $display("error: the program uses more of %0s than the bench keeps; raise KEPT_BITS", IMAGE);
                    $finish;
                end
                page_count = page_count + 1;
                pages[slot] = page;
                for (i = 0; i < 1 << PAGE_BITS; i = i + 1) begin
                    make_junk;
                    rows[{slot, i[PAGE_BITS-1:0]}] = row;
                end
            end
            place = {slot, wanted[PAGE_BITS-1:0]};
        end
    endtask

    task find_place_of_port;
        begin
            next = 0;
            next[ADDRESS_BITS-1:0] = address[port*ADDRESS_BITS +: ADDRESS_BITS];
            find_place(next);
        end
    endtask

    // For `ttasim --engine rtl`, whose host serves the program's files. Once a byte comes through the pipe
    // host.signal, host.txt has a line for each MAU that the host has written: its row, its place there, its value.
    task await_host;
        reg [MAU_BITS-1:0] value;
        begin
            file = 0;
            if ($fgetc(host_signal) >= 0) file = $fopen("host.txt", "r");
            if (file == 0) $finish;
            else begin
                while ($fscanf(file, "%h %h %h", next, mau, value) == 3) begin
                    find_place(next);
                    rows[place][mau*MAU_BITS +: MAU_BITS] = value;
                end
                $fclose(file);
            end
        end
    endtask

    reg [ROW_BITS-1:0] loaded;
    initial begin
        host_signal = 0;
        if ($value$plusargs("host_space=%d", host_space) && host_space == SPACE) host_signal = $fopen("host.signal", "r");
        if ($value$plusargs("junk=%d", junk)) junk = ~junk ^ ROW_BITS;
        else junk = 0;
        page_count = 0;
        for (port = 0; port < 1 << SLOT_BITS; port = port + 1)
            pages[port] = 0;
        file = $fopen(IMAGE, "r");
        if (file == 0) begin
            $display("error: cannot read %0s; run the bench in the folder of its design", IMAGE);
            $finish;
        end else if ($fscanf(file, "@%h", next) == 1)
            while ($fscanf(file, "%h", loaded) == 1) begin
                find_place(next);
                rows[place] = loaded;
                next = next + 1;
            end
    end

    // What a port gives lasts only until the core advances again.
    always @(posedge clk)
        if (advances) begin
            if (is_after_host && host_signal != 0) await_host;
            for (port = 0; port < PORTS; port = port + 1)
                if (request[port] && write_mask[port*MAUS +: MAUS] == 0) begin
                    find_place_of_port;
                    read_data[port*ROW_BITS +: ROW_BITS] <= rows[place];
                end else begin
                    make_junk;
                    read_data[port*ROW_BITS +: ROW_BITS] <= row;
                end
            for (port = 0; port < PORTS; port = port + 1)
                if (request[port] && write_mask[port*MAUS +: MAUS] != 0) begin
                    find_place_of_port;
                    row = rows[place];
                    for (mau = 0; mau < MAUS; mau = mau + 1)
                        if (write_mask[port*MAUS + mau])
                            row[mau*MAU_BITS +: MAU_BITS] = write_data[port*ROW_BITS + mau*MAU_BITS +: MAU_BITS];
                    rows[place] = row;
                end
        end
    /* verilator lint_on BLKSEQ */
endmodule
