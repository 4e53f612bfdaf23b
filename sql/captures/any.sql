-- Whether the ledger has a capture at all.
SELECT EXISTS (SELECT 1 FROM capture);
