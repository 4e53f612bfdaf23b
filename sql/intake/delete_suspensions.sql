DELETE FROM suspension WHERE job = :job;
