"""The stated limits. Input past one is refused with `limit-exceeded`."""

YAML_BYTES = 1 << 20
YAML_DEPTH = 32
YAML_NODES = 100_000
ROW_BYTES = 16 << 20
TABLE_ROWS = 20_000_000
TABLE_BYTES = 20 << 30
# A table that is one JSON object is read whole.
JSON_OBJECT_BYTES = 256 << 20
WORKBOOK_BYTES = 256 << 20
WORKBOOK_CELLS = 10_000_000
# Each of the two files that `score` reads whole.
SCORED_FILE_BYTES = 1 << 30
# An archive that unpacks to more than both of these is no log. The ratio is to its own size.
ARCHIVE_BYTES = 256 << 20
ARCHIVE_RATIO = 500
SLICES = 1_000
# One comparison reads no further into its pool. Results for later cases do no harm.
POOL_CASES_READ = 200_000
COMMENT_BYTES = 60_000
# Of each kind, in a report.
LISTED_CASES = 100
# Characters of one reason or text in a report. `evalgate cases` gives them whole.
LISTED_TEXT = 20_000
# Of all the cases on an HTML page, with their markup.
PAGE_CASE_BYTES = 4_000_000
