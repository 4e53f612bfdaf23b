SELECT * FROM step_list WHERE job BETWEEN :first AND :last ORDER BY job;
