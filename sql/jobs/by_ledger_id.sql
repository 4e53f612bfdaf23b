SELECT * FROM job WHERE id = :job;
