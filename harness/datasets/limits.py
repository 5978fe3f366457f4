"""The most that flipbench reads."""

PIXELS = 120_000_000
FILE_BYTES = 512 * 2**20
ARCHIVE_BYTES = 200 * 2**30
# Images hardly compress, so an honest archive is nowhere near this ratio.
ARCHIVE_RATIO = 50
ARCHIVE_BYTES_AT_ANY_RATIO = 2**30
