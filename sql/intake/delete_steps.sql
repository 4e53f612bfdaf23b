DELETE FROM step WHERE job = :job;
