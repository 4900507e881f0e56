/* How a program asks the simulator's host for something. It fills the words of HOST_MAILBOX and calls
 * HOST_PROCEDURE, which does nothing. A simulator serves the request after that procedure's first
 * instruction, in no time; hardware leaves HOST_ABSENT as the result.
 *
 * All of this is stored in programs, so no name or number ever changes. */
#ifndef LIBC_HOST_PROTOCOL_H
#define LIBC_HOST_PROTOCOL_H

#define HOST_PROCEDURE "__tta_host"
#define HOST_MAILBOX "__tta_host_mailbox"
enum { HOST_REQUEST, HOST_FIRST, HOST_SECOND, HOST_THIRD, HOST_RESULT, HOST_MAILBOX_WORDS };

/* A result is not negative, or is HOST_ABSENT, or is an error of newlib's with a minus sign. */
enum { HOST_ABSENT = -0x7fff };

typedef enum {
    HOST_OPEN = 1,      /* path, HOST_READS and so on; gives a descriptor */
    HOST_CLOSE = 2,     /* descriptor */
    HOST_READ = 3,      /* descriptor, address, size; gives a size */
    HOST_WRITE = 4,     /* likewise */
    HOST_SEEK = 5,      /* descriptor, offset, SEEK_SET and so on; gives a position */
    HOST_SIZE = 6,      /* descriptor */
    HOST_REMOVE = 7,    /* path */
    HOST_RENAME = 8,    /* old path, new path */
    HOST_CYCLES = 9,    /* puts the low word of the count in HOST_FIRST */
    HOST_ARGUMENTS = 10 /* address: writes argv, and gives argc. With the address 0, gives the size of that */
} HostRequest;

enum {
    HOST_READS = 1,
    HOST_WRITES = 2,
    HOST_CREATES = 4,
    HOST_TRUNCATES = 8,
    HOST_APPENDS = 16,
    HOST_IS_NEW = 32
};
enum { HOST_STANDARD_DESCRIPTORS = 3 };
#endif
