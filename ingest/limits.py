"""The largest and smallest inputs that are read. docs/inputs.md states them."""

UNPACKED_BYTES = 4 * 2**30
LINES = 20_000_000
LINE_BYTES = 16 * 2**20

STREAMED_BYTES = 32 * 2**30
"""For interaction and FIMO files, of which only a few columns are kept."""
STREAMED_LINES = 100_000_000

MATRIX_ROWS = 2_000_000
SAMPLES = 20_000
FEWEST_SAMPLES = 4
CELLS = 250_000_000
GENE_SETS = 100_000
TRIANGLE_GENES = 50_000

SPARSE_VALUES = 1_000_000_000
"""The values other than zero in a matrix of single cells that is held in memory."""
