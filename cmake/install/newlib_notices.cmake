# cmake -DARCHIVE=newlib.tar.xz -DFOLDER=... -P newlib_notices.cmake writes FOLDER/COPYING.NEWLIB.
file(ARCHIVE_EXTRACT INPUT ${ARCHIVE} DESTINATION ${FOLDER}/newlib PATTERNS */COPYING.NEWLIB)
file(GLOB notices ${FOLDER}/newlib/*/COPYING.NEWLIB)
file(COPY_FILE ${notices} ${FOLDER}/COPYING.NEWLIB)
