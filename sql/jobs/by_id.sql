-- A scan: an index for this one question would add a tenth to the ledger.
SELECT * FROM job NOT INDEXED WHERE cluster = :cluster AND :id IN (job_id, nullif(array_id, 0), nullif(het_id, 0));
