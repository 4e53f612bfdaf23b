-- Without its sign, so that one hour's excess cannot hide another's shortfall.
SELECT tres, sreport_column, sum(ledger), sum(sreport), sum(abs(unexplained))
  FROM balance
 WHERE cluster = :name AND day >= :from AND day < :to
 GROUP BY tres, sreport_column
 ORDER BY tres, sreport_column;
