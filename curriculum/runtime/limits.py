"""Bounds on input, set well above real use so that a wrong or hostile file is refused before it fills the memory."""

CORPUS_LINE_CHARS = 2**28  # text8 is one line of 10^8
LINE_CHARS = 2**22
TOKEN_CHARS = 100_000
SENTENCE_TOKENS = 2_000  # tagged or parsed
DOCUMENT_TOKENS = 100_000  # classified
DOCUMENT_CHARS = 1_000_000
TARGET_CHARS = 50_000_000  # of the sample that a language model is meant for
LABELS = 1_000  # a CRF over n labels costs n² a token
TREE_DEPTH = 500
VECTOR_WORDS = 50_000_000
VECTOR_WIDTH = 20_000

# A compressed file may expand to the larger of these two. Text shrinks 3 to 10 times.
EXPANDED_BYTES = 2**27
EXPANSION_RATIO = 100
EXPANDED_ROWS = 2**20  # or one row for each stored byte, if that is more
