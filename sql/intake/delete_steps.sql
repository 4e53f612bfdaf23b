DELETE FROM step_list WHERE job = :job;
