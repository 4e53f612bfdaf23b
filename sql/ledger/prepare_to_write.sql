-- The write-ahead log lets reports read during a run. A full sync makes a commit survive a power cut.
PRAGMA page_size = 8192;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA journal_size_limit = 0;
PRAGMA cache_size = -32768;
