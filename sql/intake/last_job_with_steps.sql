SELECT max(job) FROM step_list;
