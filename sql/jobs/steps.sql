SELECT job, step_id, het_component, time_start, time_end, tres, nodelist
  FROM step
 WHERE job BETWEEN :first AND :last
 ORDER BY job, step_id, het_component;
