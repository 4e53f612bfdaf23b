DELETE FROM holding WHERE job = :job;
