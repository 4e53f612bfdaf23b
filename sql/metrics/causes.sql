SELECT tres, sreport_column, cause, sum(seconds)
  FROM differences
 WHERE cluster = :name AND day >= :from AND day < :to
 GROUP BY tres, sreport_column, cause
 ORDER BY tres, sreport_column, cause;
